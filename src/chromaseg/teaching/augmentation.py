"""Data augmentation: random crops, tiling, flips, quarter turns and color jitter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chromaseg.arrays import Floats
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import Shape
from chromaseg.nn.mobilenet import STRIDE
from chromaseg.pipeline.taught import cell_side
from chromaseg.pipeline.working_image import working_shape
from chromaseg.targets.config import PipelineConfig
from chromaseg.teaching.examples import Example

# The standard deviation of each kind of color jitter, as a logarithm.
_EXPOSURE, _SATURATION, _GAMMA, _TONE = 0.8, 0.3, 0.2, 0.25


@dataclass(frozen=True, kw_only=True)
class AugmentationConfig:
    """How many views are made of the examples, and the shares of them that get each change.

    Attributes:
        zoom: The range of a view's side, relative to the usual one.
        stretch: The most by which each side then changes, as a logarithm.
        crop_side: The size of a view for a target that is worked in tiles.
        tiled: One small patch, repeated, which shows a cover near all or nothing.
        turned: By a quarter, a half or three quarters.
        jittered: In gamma, saturation and illuminant.
        toned: Of the jittered ones: each class is made lighter or darker than its surroundings.
        cast: The standard deviations of the illuminant's log warmth and log tint.
        mild: Of the jittered ones: the light changes little, so absolute color stays informative.
    """

    views: int = 360
    zoom: tuple[float, float] = (0.55, 1.8)
    stretch: float = 0.12
    crop_side: int = 288
    tiled: float = 0.15
    turned: float = 0.5
    jittered: float = 0.7
    toned: float = 0.5
    cast: tuple[float, float] = (0.13, 0.09)
    mild: float = 0.25


class View(NamedTuple):
    example: Example
    source: int  # The index of the example that it shows.
    tiled: bool


def views_of(
    examples: Sequence[Example], pipeline: PipelineConfig, config: AugmentationConfig,
    rng: Generator,
) -> Iterator[View]:  # fmt: skip
    """Each example as it is, and then augmented views of each in turn, at the working scale."""
    for index in range(max(config.views, len(examples))):
        source = index % len(examples)
        example, is_plain = examples[source], index < len(examples)
        zoom = 1 if is_plain else np.exp(rng.uniform(*np.log(config.zoom)))
        zoom *= np.exp(np.array([1, -1]) * rng.uniform(-1, 1) * config.stretch * (not is_plain))
        tiled = not is_plain and rng.random() < config.tiled
        if pipeline.region_features:
            shape = working_shape(example.rgb.shape, pipeline.working_side)
            size = np.multiply(example.classes.shape, zoom)
            view = _tiling(example, rng) if tiled else _crop(example, size, None, rng)
        else:
            cell = example_cell(example, pipeline)
            shape = _crop_shape(example, cell, config.crop_side)
            # A third are centered on a label, so that a rare class is seen.
            center = _labelled_pixel(example, rng) if is_plain or rng.random() < 1 / 3 else None
            view = _crop(example, np.multiply(shape, zoom * cell / STRIDE), center, rng)
        if not is_plain:
            view = _flipped(view.resized(shape), rng.random() < config.turned, rng)
            if rng.random() < config.jittered:
                # On scribbles, a tone would paint the strokes in.
                toned = rng.random() < config.toned and example.is_dense
                view = _jittered(view, toned, config, rng)
        yield View(view.resized(shape) if is_plain else view, source, tiled)


def example_cell(example: Example, pipeline: PipelineConfig) -> float:
    """The example's pixels to 16 working pixels, for a target that is worked in tiles."""
    given = tuple(round(side / example.scale) for side in example.classes.shape)
    return cell_side(given, pipeline) * example.scale


def _crop_shape(example: Example, cell: float, side: int) -> Shape:
    height, width = (min(max(round(x / cell), 1) * STRIDE, side) for x in example.classes.shape)
    return height, width


def _labelled_pixel(example: Example, rng: Generator) -> tuple[int, int]:
    """Of the target or of the background, equally often if it has both."""
    on_target = example.has_target and (rng.random() < 0.5 or not example.has_background)
    chosen = example.classes > 0 if on_target else (example.weights > 0) & (example.classes == 0)
    counts = np.count_nonzero(chosen, axis=1)
    y = rng.choice(len(counts), p=counts / counts.sum())
    return y, int(rng.choice(np.flatnonzero(chosen[y])))


def _crop(
    example: Example, size: np.ndarray, center: tuple[int, int] | None, rng: Generator
) -> Example:
    """A crop, or reflection padding, which is left unlabelled."""
    spans = []
    for axis, old in enumerate(example.classes.shape):
        length = max(round(size[axis]), 1)
        if length >= old:
            start = (old - length) // 2
        elif center:
            start = min(max(center[axis] - length // 2, 0), old - length)
        else:
            start = rng.integers(old - length + 1)
        spans.append(start + np.arange(length))
    crop = _reflected(example, Box.whole(example.rgb.shape), *spans)
    rows, columns = (
        (span < 0) | (span >= old) for span, old in zip(spans, example.classes.shape, strict=True)
    )
    crop.labels[rows, :, :2] = crop.labels[:, columns, :2] = 0
    return crop


def _tiling(example: Example, rng: Generator) -> Example:
    (y, x), shape = _labelled_pixel(example, rng), example.classes.shape
    reach = rng.uniform(0.05, 0.2) * example.classes.size**0.5
    patch = Box(x, y, x + 1, y + 1).grown(reach, reach, shape)
    return _reflected(example, patch, *map(np.arange, shape))


def _reflected(example: Example, box: Box, rows: np.ndarray, columns: np.ndarray) -> Example:
    """These rows and columns of the box, with reflection padding."""
    rows, columns = (
        np.minimum(span % (2 * side), (-1 - span) % (2 * side))
        for span, side in zip((rows, columns), box.shape, strict=True)
    )
    return Example(
        *(part[box.slices][rows].take(columns, axis=1) for part in (example.rgb, example.labels))
    )


def _flipped(view: Example, turned: bool, rng: Generator) -> Example:
    step, turns = rng.choice([1, -1]), int(rng.integers(1, 4)) if turned else 0
    return Example(*(np.rot90(part[:, ::step], turns).copy() for part in (view.rgb, view.labels)))


def _jittered(view: Example, toned: bool, config: AugmentationConfig, rng: Generator) -> Example:
    levels = np.arange(256, dtype=np.float32) / 255
    colors = (255 * levels ** np.float32(np.exp(rng.normal(0, _GAMMA)))).take(view.rgb)
    if toned:
        count = int(view.classes.max()) + 1
        tones = np.exp(rng.normal(0, _TONE, (count, 1)) + rng.normal(0, _TONE / 5, (count, 3)))
        tones[0] = 1
        colors *= tones.astype(np.float32).take(view.classes, axis=0)
    colors = colors.reshape(-1, 3) @ _random_illuminant(config, rng) + np.float32(0.5)
    return Example(colors.clip(0, 255).astype(np.uint8).reshape(view.rgb.shape), view.labels)


def _random_illuminant(config: AugmentationConfig, rng: Generator) -> Floats:
    """A color matrix."""
    strength = 1 if rng.random() < 1 - config.mild else 0.2
    warmth, tint = rng.normal(0, np.multiply(config.cast, strength))
    gains = np.exp([warmth, tint, -warmth])
    gains *= np.exp(rng.uniform(-_EXPOSURE * strength, 0.15)) / gains.max()
    saturation = np.exp(rng.normal(0, _SATURATION))
    matrix: Floats = ((saturation * np.eye(3) + (1 - saturation) / 3) * gains).astype(np.float32)
    return matrix
