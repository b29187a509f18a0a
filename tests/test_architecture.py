import ast
from pathlib import Path

import pytest

import chromaseg

PACKAGE = Path(chromaseg.__file__).parent
# A part may import itself, and the parts of the lines above its own.
LAYERS = [
    {"arrays", "errors", "jit", "progress"},
    {"geometry", "vectors"},
    {"resampling"},
    {"tree", "io", "pictures"},
    {"targets", "measurement", "metrics"},
    {"merging", "trackers", "results"},
    {"segmentation", "teaching"},
    {"partition", "tracking", "explanation"},
    {"batch", "footage"},
    {"studio"},
    {"cli"},
    {"__init__", "__main__"},
]
RANKS = {part: rank for rank, layer in enumerate(LAYERS) for part in layer}


def imported_parts(statements):
    for node in statements:
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "chromaseg":
            for name in node.names:
                yield f"{node.module}.{name.name}".split(".")[1]


@pytest.mark.parametrize(
    "path", sorted(PACKAGE.rglob("*.py")), ids=lambda p: str(p.relative_to(PACKAGE))
)
def test_imports_point_one_way(path):
    own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
    parts = set(imported_parts(ast.walk(ast.parse(path.read_text(encoding="utf-8")))))
    upward = {part for part in parts - {own, "__version__"} if RANKS[part] >= RANKS[own]}
    # `Result.to_target` is a shortcut to `teach`, and imports it only when it is called.
    assert upward == ({"teaching"} if own == "results" else set())
