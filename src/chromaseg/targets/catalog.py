"""Finds the target that a user names: a built-in, a color or a file."""

import os
from difflib import get_close_matches
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ImageColor

from chromaseg.errors import InputError
from chromaseg.io.files import PathLike
from chromaseg.targets.color import EVERYDAY_COLORS, ColorPrior
from chromaseg.targets.features import PIXEL_FEATURES, REGION_FEATURES, rows_of
from chromaseg.targets.layers import Layer
from chromaseg.targets.scorer import Scorer
from chromaseg.targets.storage import SUFFIX, read_target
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
        return shipped(name)
    if name.endswith(SUFFIX):
        return read_target(Path(target))
    try:
        red, green, blue, *_ = bytes(
            EVERYDAY_COLORS.get(name) or ImageColor.getrgb(name.replace(" ", ""))
        )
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
    prior = ColorPrior((red, green, blue))
    regions = _weighted_sum(REGION_FEATURES, prior_logit=1)
    pixels = _weighted_sum(PIXEL_FEATURES, region=0.4, prior=0.6)
    return Target(name, prior.direction(), regions, pixels, prior)


@cache
def shipped(name: str) -> Target:
    return read_target(DATA / f"{name}{SUFFIX}")


def _weighted_sum(features: dict[str, int], **weights: float) -> Scorer:
    row = np.zeros((1, sum(features.values())), np.float32)
    for name, weight in weights.items():
        row[0, rows_of(name, features)] = weight
    return Scorer((Layer(row, np.zeros(1, np.float32)),))
