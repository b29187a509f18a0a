"""Finds the target that a user names: a built-in, a color or a file."""

import os
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import ImageColor

from chromaseg.arrays import Doubles
from chromaseg.errors import InputError
from chromaseg.io.files import PathLike
from chromaseg.targets.color_names import TERMS, term_table
from chromaseg.targets.color_samples import color_mixture, sample_table
from chromaseg.targets.color_table import ColorTable
from chromaseg.targets.config import PipelineConfig
from chromaseg.targets.file_format import SUFFIX
from chromaseg.targets.paper import direction_of
from chromaseg.targets.target import Target

TargetLike = Target | PathLike

DEFAULT = "skin"
BUILT_IN = (DEFAULT, "vegetation")
DATA = Path(__file__).with_name("data")


def find_target(target: TargetLike) -> Target:
    if isinstance(target, Target):
        return target
    if not isinstance(target, str | os.PathLike):
        raise InputError(f"a target is a name, a color, a file or a Target, not {target!r}")
    name = os.fspath(target).strip().lower()
    if name in BUILT_IN:
        return load_builtin(name)
    if name.endswith(SUFFIX):
        return Target.load(Path(target))
    if (term := name.replace("grey", "gray")) in TERMS:
        return color_target(name, np.array(TERMS[term], float), term_table(term))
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


def parse_color(text: str) -> Doubles:
    """A hex code or a CSS color as RGB. Raises `ValueError` for other text."""
    return np.array(list(bytes(ImageColor.getrgb(text.replace(" ", ""))[:3])), float)


def color_target(name: str, typical: Doubles, table: ColorTable) -> Target:
    return Target(
        name=name, direction=direction_of(typical), config=PipelineConfig(), color_table=table
    )


@lru_cache(maxsize=32)
def _table_of(*color: float) -> ColorTable:
    return sample_table(color_mixture([np.array(color)]), [], white_balance="either")


@cache
def load_builtin(name: str) -> Target:
    return Target.load(DATA / f"{name}{SUFFIX}")
