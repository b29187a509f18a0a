"""Runs a taught target's head: on the whole frame, or at a finer scale in overlapping tiles."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Picture
from chromaseg.imaging.filters import sigmoid
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.illuminant import estimate_illuminant
from chromaseg.imaging.resizing import resize, subsample, subsampled_indices
from chromaseg.nn.mobilenet import STRIDE
from chromaseg.pipeline.hypercolumns import Hypercolumns
from chromaseg.pipeline.prediction import FullSize, Prediction
from chromaseg.pipeline.upsampling import best_classes, probability_bands
from chromaseg.pipeline.working_image import working_shape
from chromaseg.targets.config import PipelineConfig
from chromaseg.targets.head import Head

_OVERVIEW_SIDE = 320  # Of the subsampled planes that stand for a tiled image.
_MAX_TILE_SIDE = 3072  # In image pixels. It bounds the memory of a tile at a small scale.


def predict_with_head(
    rgb: Bytes, opaque: Bools | None, head: Head, config: PipelineConfig
) -> Prediction:
    if config.region_features:
        prediction, descriptor = _whole(rgb, opaque, head, config)
    else:
        prediction, descriptor = _tiled(rgb, head, config)
    similarity = (head.descriptors * descriptor).sum(axis=1).max() / np.linalg.norm(descriptor)
    if similarity < config.head.min_similarity:
        return replace(prediction, flags=("unfamiliar",), reliability=0.3)
    return prediction


def cell_side(shape: tuple[int, ...], config: PipelineConfig) -> int:
    """The image pixels to 16 working pixels. It is whole, so that all tiles share one grid."""
    scale = config.head.pixel_scale or config.working_side / (shape[0] * shape[1]) ** 0.5
    return max(round(STRIDE / scale), STRIDE)


def _whole(
    rgb: Bytes, opaque: Bools | None, head: Head, config: PipelineConfig
) -> tuple[Prediction, Floats]:
    small = resize(rgb, working_shape(rgb.shape, config.working_side))
    features = Hypercolumns.of(small, opaque, config)
    assert features.image
    logits = features.logits(head)
    before = sigmoid(logits[:, ::2, ::2].max(axis=0))
    features.adapt(logits)
    prediction = Prediction.of_logits(Box.whole(rgb.shape), small, logits, config)
    return replace(
        prediction, tree=features.image.tree, regions=before, has_head=True
    ), features.descriptor()


def _tiled(rgb: Bytes, head: Head, config: PipelineConfig) -> tuple[Prediction, Floats]:
    """Keeps a byte of probability and a byte of class for each pixel, and a small overview."""
    shape, cell, count = rgb.shape[:2], cell_side(rgb.shape, config), len(head.output.biases)
    overview = subsample(rgb, _OVERVIEW_SIDE)
    illuminant = estimate_illuminant(overview)
    full = FullSize(np.empty(shape, np.uint8), np.empty(shape, np.uint8) if count > 1 else None)
    logits = np.empty((count, *overview.shape[:2]), np.float32)
    ys, xs = map(subsampled_indices, shape, overview.shape)
    descriptors = []
    for core, tile in _tiles(shape, cell, config):
        pixels = rgb[tile.slices]
        pixels = np.pad(pixels, [*((0, -side % cell) for side in tile.shape), (0, 0)], "edge")
        small = resize(pixels, tuple(side // cell * STRIDE for side in pixels.shape))
        features = Hypercolumns.of(small, None, config, illuminant)
        own = features.logits(head)
        descriptors.append(features.descriptor())

        part = Prediction.of_logits(Box.whole(pixels.shape), small, own, config)
        inner = core.moved(-tile.x0, -tile.y0).slices
        full.levels[core.slices] = _levels(pixels, part)[inner]
        if full.classes is not None:
            full.classes[core.slices] = best_classes(part)[inner]
        rows, columns = (
            np.flatnonzero((x >= span.start) & (x < span.stop))
            for x, span in zip((ys, xs), core.slices, strict=True)
        )
        own_rows, own_columns = ys[rows, None] - tile.y0, xs[columns] - tile.x0
        logits[:, rows[:, None], columns] = own[
            :, own_rows * STRIDE // cell, own_columns * STRIDE // cell
        ]
    prediction = Prediction.of_logits(Box.whole(shape), overview, logits, config)
    return replace(prediction, full_size=full, has_head=True), np.mean(descriptors, axis=0)


def _tiles(shape: tuple[int, ...], cell: int, config: PipelineConfig) -> Iterator[tuple[Box, Box]]:
    """Boxes of about equal size that cover the image, each also with its margin."""
    side = min(config.head.tile_side // STRIDE, max(_MAX_TILE_SIDE // cell, 1))
    margin, edges = config.head.tile_margin // STRIDE * cell, []
    for length in shape:
        cells = -(-length // cell)
        count = -(-cells // side)
        edges.append([min(i * cells // count * cell, length) for i in range(count + 1)])
    for (y0, y1), (x0, x1) in product(*map(pairwise, edges)):
        core = Box(x0, y0, x1, y1)
        yield core, core.grown(margin, margin, shape)


def _levels(rgb: Bytes, prediction: Prediction) -> Bytes:
    """The probability at the image's size, from 0 to 255."""
    levels, bands = np.empty(rgb.shape[:2], np.uint8), [(np.s_[:, :], prediction.probability)]
    is_resized = rgb.shape != prediction.rgb.shape
    for part, values in probability_bands(Picture(rgb, None), prediction) if is_resized else bands:
        levels[part] = values * np.float32(255) + np.float32(0.5)
    return levels
