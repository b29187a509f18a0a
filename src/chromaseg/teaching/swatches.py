"""`teach_colors`: a target from swatches and listed colors, with no masks."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from chromaseg.arrays import Bools, Bytes
from chromaseg.errors import InputError, check_number
from chromaseg.imaging.resizing import resize_binary, subsample
from chromaseg.io.decoding import ImageLike
from chromaseg.io.images import load_image
from chromaseg.targets.catalog import color_target, combined, parse_color
from chromaseg.targets.classes import MAX_CLASSES
from chromaseg.targets.color_samples import Mixture, class_tables, color_mixture
from chromaseg.targets.config import ColorConfig, PipelineConfig
from chromaseg.targets.target import Target
from chromaseg.tree.division import grow_tree

Sample = ImageLike | Sequence[float]

MAX_SAMPLES = 200
_TREE = replace(ColorConfig().tree, balanced=True, min_share=0.02, min_parent_share=0.08)


def teach_colors(
    samples: Mapping[str, Sample | Iterable[Sample]], *, name: str | None = None
) -> Target:
    """Learn a target from samples of its colors and of its background's, in the photos' own light.

    Args:
        samples: For each name, one sample or a list. A sample is an image that shows nothing else,
            an (r, g, b) color from 0 to 255, a hex code or a CSS name. The first name is the
            background, and each other one is a class.
        name: The target's name; by default made of its samples' names.

    Returns:
        A target that decides each full-size pixel by its color.

    Raises:
        InputError: If there are fewer than two names, or a sample cannot be read.

    Example:
        >>> target = chromaseg.teach_colors({"ground": "gray", "suit": [(225, 110, 60), "#b04a20"]})
        >>> chromaseg.segment("portrait.jpg", target).found
        True
    """
    if not isinstance(samples, Mapping) or len(samples) < 2:
        raise InputError("give samples under two names or more; the first is the background")
    check_number("the number of names", len(samples), 2, MAX_CLASSES, whole=True)
    target = swatch_target({str(key): _mixture(str(key), value) for key, value in samples.items()})
    return replace(target, name=name or target.name)


def swatch_target(mixtures: dict[str, Mixture]) -> Target:
    """From the colors of the background, and then of each class."""
    (background, *names), (ground, *classes) = mixtures, mixtures.values()
    # Swatches show the shades that count, and a darker one may be another class's.
    config, members = PipelineConfig(color=ColorConfig(max_shading=1)), []
    for name, mixture, table in zip(names, classes, class_tables(ground, classes), strict=True):
        if table.codes.max() <= 0:
            raise InputError(f"the colors of {name} cannot be told from the background's")
        typical = np.mean([gaussian.mean for gaussian in mixture], axis=0)
        members.append(replace(color_target(name, typical, table), config=config))
    target = combined(members, background)
    return target if len(members) > 1 else replace(members[0], class_names=target.classes)


def swatch_mixture(rgb: Bytes, opaque: Bools | None) -> Mixture:
    """The leaves of the swatch's color tree."""
    sample = subsample(rgb, 64)
    tree = grow_tree(sample, resize_binary(opaque, sample.shape[:2]), _TREE)
    return [leaf.gaussian for leaf in tree.leaves]


def _mixture(name: str, given: Any) -> Mixture:
    is_list = isinstance(given, list | tuple | set) and not all(isinstance(x, Real) for x in given)
    is_table = isinstance(given, np.ndarray) and given.ndim == 2 and given.shape[1] == 3
    samples = list(given) if is_list or is_table else [given]
    if len(samples) > MAX_SAMPLES:
        raise InputError(f"{name} has over {MAX_SAMPLES} samples; give them as one image")
    try:
        return [part for sample in samples for part in _components(sample)]
    except InputError as error:
        raise InputError(f"the sample of {name}: {error}") from None


def _components(sample: Any) -> Mixture:
    if isinstance(sample, str) and not Path(sample).is_file():
        with suppress(ValueError):
            return color_mixture([parse_color(sample)])
    if isinstance(sample, list | tuple) or getattr(sample, "ndim", None) == 1:
        if len(sample) != 3:
            raise InputError(f"a color is three numbers, red, green and blue, not {sample!r}")
        for value in sample:
            check_number("a color's channel", value, 0, 255)
        return color_mixture([np.array(sample, float)])
    picture = load_image(sample)
    if picture.opaque is not None and not picture.opaque.any():
        raise InputError("it is transparent all over")
    return swatch_mixture(*picture)
