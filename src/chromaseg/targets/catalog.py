"""Finds the target that a user names: a built-in, a color or a file."""

import os
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache, lru_cache
from numbers import Real
from pathlib import Path

import numpy as np
from PIL import ImageColor

from chromaseg.arrays import Doubles
from chromaseg.errors import InputError
from chromaseg.io.files import PathLike
from chromaseg.targets.classes import MAX_CLASSES
from chromaseg.targets.color_names import TERMS, term_table
from chromaseg.targets.color_samples import color_table
from chromaseg.targets.color_table import ColorTable
from chromaseg.targets.config import PipelineConfig
from chromaseg.targets.file_format import SUFFIX
from chromaseg.targets.paper import direction_of
from chromaseg.targets.target import BACKGROUND_NAME, Target

TargetLike = Target | PathLike | Sequence[Target | PathLike]

DEFAULT = "skin"
BUILT_IN = (DEFAULT, "vegetation")
_CONFIG = PipelineConfig()
DATA = Path(__file__).with_name("data")


def find_target(target: TargetLike) -> Target:
    if isinstance(target, Target):
        return target
    if isinstance(target, list | tuple) and target and not isinstance(target[0], Real):
        members = [find_target(one) for one in target]
        return members[0] if len(members) == 1 else combined(members)
    if not isinstance(target, str | os.PathLike):
        raise InputError(
            f"a target is a name, a color, a file, a Target or a list of them, not {target!r}"
        )
    name = os.fspath(target).strip().lower()
    if name in BUILT_IN:
        return load_builtin(name)
    if name.endswith(SUFFIX):
        return Target.load(Path(target))
    if (term := name.replace("grey", "gray")) in TERMS:
        return _term_target(name, term)
    try:
        color = parse_color(name)
    except ValueError:
        known = [*BUILT_IN, *ImageColor.colormap]
        files = [f"{target}{SUFFIX}"] if os.path.lexists(f"{target}{SUFFIX}") else []
        hint = "".join(
            f" (did you mean {x}?)" for x in files or get_close_matches(name, known, 1, 0.8)
        )
        raise InputError(
            f"unknown target {os.fspath(target)!r}{hint}: give {' or '.join(BUILT_IN)}, "
            f"a color such as orange or #d02020, or a file that ends in {SUFFIX}"
        ) from None
    table = _table_of(*color.tolist())
    return color_target(name, color, table)


def combined(targets: list[Target], background: str = BACKGROUND_NAME) -> Target:
    """One target with the classes of all."""
    names = (background, *(name for target in targets for name in target.classes[1:]))
    if len(names) > MAX_CLASSES:
        raise InputError(f"a target has at most {MAX_CLASSES} classes, with the background")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two classes are named {twice[0]!r}")
    return Target(
        name="+".join(target.name for target in targets),
        direction=targets[0].direction,
        config=_CONFIG,
        class_names=names,
        members=tuple(member for target in targets for member in target.members or [target]),
    )


def parse_color(text: str) -> Doubles:
    """A hex code or a CSS color as RGB. Raises `ValueError` for other text."""
    return np.array(list(bytes(ImageColor.getrgb(text.replace(" ", ""))[:3])), float)


def color_target(name: str, typical: Doubles, table: ColorTable) -> Target:
    return Target(name=name, direction=direction_of(typical), config=_CONFIG, color_table=table)


@cache
def _term_target(name: str, term: str) -> Target:
    return color_target(name, np.array(TERMS[term], float), term_table(term))


@lru_cache(maxsize=32)
def _table_of(*color: float) -> ColorTable:
    return color_table(np.array(color))


@cache
def load_builtin(name: str) -> Target:
    return Target.load(DATA / f"{name}{SUFFIX}")
