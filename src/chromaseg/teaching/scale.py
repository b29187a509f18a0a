"""Chooses a target's working scale from the shapes of its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bools, Bytes, Doubles
from chromaseg.imaging.components import Components
from chromaseg.imaging.resizing import Shape, shrunk_shape
from chromaseg.targets.config import MAX_SIDE, MIN_SCALE, PipelineConfig


@dataclass(frozen=True, kw_only=True)
class ScaleConfig:
    """Thickness is twice the area over the perimeter, which is the width of a line.

    Attributes:
        min_thickness: A class that is thinner in the whole frame's working pixels needs tiles.
        thickness: Tiles are scaled to make it this thick, but are never enlarged.
        many_parts: A target of this many parts is a texture, and the frame is an arbitrary crop.
        size_ratio: Examples that differ this much in side show what the thickness goes with.
        slack: An example is kept this many times finer than its own labels need.
        max_pixels: The most that is kept of a fully labelled example without a boundary.
    """

    min_thickness: float = 4
    thickness: float = 5
    many_parts: float = 12
    size_ratio: float = 1.4
    slack: float = 1.7
    max_pixels: int = 4_000_000


class LabelShape(NamedTuple):
    """Measures of one example's labels, in its own pixels."""

    side: float  # The root of the number of pixels.
    thickness: Doubles  # Of each class but the first; NaN where no other label borders it.
    parts: float  # The effective number of the target's connected parts, by their areas.

    @classmethod
    def of(cls, classes: Bytes, known: Bools, count: int) -> "LabelShape":
        perimeters = np.zeros(count)
        for near, far in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
            border = (classes[near] != classes[far]) & known[near] & known[far]
            for side in (near, far):
                perimeters += np.bincount(classes[side][border], minlength=count)
        areas = np.array([np.count_nonzero(classes == index) for index in range(1, count)])
        thickness = 2 * areas / np.where(perimeters[1:] > 0, perimeters[1:], np.nan)
        sizes = Components.of(classes > 0).sizes().astype(float)
        return cls(classes.size**0.5, thickness, sizes.sum() ** 2 / max((sizes**2).sum(), 1))

    @property
    def thinnest(self) -> float:
        return float(np.fmin.reduce(self.thickness))


def kept_shape(
    shape: tuple[int, ...], labels: LabelShape, side: int, is_dense: bool, config: ScaleConfig
) -> Shape:
    """The size at which to keep an example until the others are known."""
    if np.isnan(labels.thinnest):
        needed = config.max_pixels**0.5 * is_dense
    else:
        needed = config.slack * labels.side * config.thickness / labels.thinnest
    return shrunk_shape(shape, int(max(needed, config.slack * side) ** 2))


def with_scale(
    pipeline: PipelineConfig, shapes: Sequence[LabelShape], config: ScaleConfig
) -> PipelineConfig:
    """The pipeline as it is for a coarse target, and otherwise set to work in tiles."""
    by_class = np.array([x.thickness for x in shapes]).reshape(len(shapes), -1 if shapes else 0).T
    sides = np.array([x.side for x in shapes])
    measured = [(row[row > 0], sides[row > 0]) for row in by_class if (row > 0).any()]
    if not measured:
        return pipeline
    thickness, sides = min(measured, key=lambda pair: np.median(pair[0] / pair[1]))
    share = float(np.median(thickness / sides))
    is_fine = share * pipeline.working_side < config.min_thickness
    follows_pixel = is_fine or np.median([x.parts for x in shapes if x.parts]) >= config.many_parts
    if len(sides) > 2 and sides.max() > config.size_ratio * sides.min():
        in_pixels, in_frames = (np.log(x).std() for x in (thickness, thickness / sides))
        if max(in_pixels, in_frames) > 2 * min(in_pixels, in_frames):
            follows_pixel = in_pixels < in_frames
    if not (is_fine or follows_pixel):
        return pipeline

    side = max(config.thickness / share, pipeline.working_side)
    scale = np.clip(side / np.median(sides), MIN_SCALE, 1) if follows_pixel else 0
    return replace(
        pipeline,
        working_side=min(round(side), MAX_SIDE),
        region_features=(),
        head=replace(pipeline.head, pixel_scale=float(scale)),
    )
