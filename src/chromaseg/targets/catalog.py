"""Finds the target that a user names: a built-in, a color or a file."""

import os
from difflib import get_close_matches
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ImageColor

from chromaseg.errors import InputError
from chromaseg.io.files import PathLike
from chromaseg.nn.layers import Layer
from chromaseg.nn.mlp import MLP
from chromaseg.targets.color_prior import EVERYDAY_COLORS, ColorPrior
from chromaseg.targets.config import PipelineConfig, feature_count, feature_rows
from chromaseg.targets.file_format import SUFFIX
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
    prior, config = ColorPrior((red, green, blue)), PipelineConfig()
    return Target(
        name=name,
        direction=prior.direction(),
        config=config,
        region_classifier=_linear(config.region_features, prior_logit=1),
        pixel_classifier=_linear(config.pixel_features, region=0.4, prior=0.6),
        prior=prior,
    )


def _linear(features: tuple[str, ...], **weights: float) -> MLP:
    row = np.zeros((1, feature_count(features)), np.float32)
    for name, weight in weights.items():
        row[0, feature_rows(features)[name]] = weight
    return MLP((Layer(row, np.zeros(1, np.float32)),))


@cache
def load_builtin(name: str) -> Target:
    return Target.load(DATA / f"{name}{SUFFIX}")
