import ast
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import chromaseg
from chromaseg.kernels.jit import dependencies

SOURCE = Path(chromaseg.__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (SOURCE / "chromaseg").rglob("*.py")
}
# A part may import itself, and the parts of the lines above its own.
LAYERS = [
    {"arrays", "errors", "progress"},
    {"kernels"},
    {"imaging"},
    {"tree", "nn", "io", "drawing", "measuring"},
    {"targets"},
    {"pipeline"},
    {"teaching", "zones"},
    {"result"},
    {"segmentation"},
    {"region_merging", "tracking", "explanation"},
    {"batch"},
    {"studio"},
    {"cli"},
    {"__main__"},
]
RANKS = {part: rank for rank, layer in enumerate(LAYERS) for part in layer}


def imports_of(module):
    """Every module that it imports anywhere, also inside functions."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


IMPORTS = {module: set(imports_of(module)) for module in MODULES}
GRAPH = {
    module: {x for x in names if x.startswith("chromaseg.")} for module, names in IMPORTS.items()
}


def part(module):
    return module.split(".")[1]


def test_imports_point_one_way():
    edges = [(own, other) for own in GRAPH.keys() - {"chromaseg"} for other in GRAPH[own]]
    assert [
        (a, b) for a, b in edges if part(a) != part(b) and RANKS[part(b)] >= RANKS[part(a)]
    ] == []


def test_there_is_no_import_cycle():
    assert set(TopologicalSorter(GRAPH).static_order()) == set(MODULES)


def test_only_the_interfaces_use_the_public_names():
    """They are looked up lazily, and so would hide an import from these tests."""
    users = {part(module) for module, names in IMPORTS.items() if "chromaseg" in names}
    assert users <= {"batch", "studio", "cli"}


def test_only_kernels_touches_numba():
    users = (
        x for x, names in IMPORTS.items() if any(n.startswith(("numba", "llvm")) for n in names)
    )
    assert set(map(part, users)) == {"kernels"}


def test_a_kernel_is_cached_under_all_that_it_imports():
    def closure(module):
        return {module}.union(*map(closure, GRAPH[module]))

    for module in (x for x in GRAPH if "@kernel" in MODULES[x].read_text(encoding="utf-8")):
        assert dependencies(import_module(module).__name__) >= closure(module), module
