"""Finds targets that are too small to see in a shrunk copy of a large image.

A sliding window scans the image near its full size. A large image has many small patches that
resemble the target, so each candidate must be confirmed by a closer, mirrored pass.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.filters import sigmoid
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import fit_shape, resize, resize_plane
from chromaseg.nn.fpn import FPN
from chromaseg.nn.mobilenet import STRIDE
from chromaseg.pipeline.confidence import agreement
from chromaseg.pipeline.prediction import Prediction
from chromaseg.targets.config import ScanConfig

_TILE, _OVERLAP = 512, 16
_NEGLIGIBLE = 0.05  # A probability.


def with_small_targets(
    prediction: Prediction, rgb: Bytes, network: FPN, config: ScanConfig
) -> Prediction:
    """The prediction, joined by what a scan finds and confirms."""
    pixels = min(config.scale**2 * rgb[..., 0].size, 1e6 * config.max_megapixels)
    small = resize(rgb, fit_shape(rgb.shape, int(pixels), multiple=STRIDE))
    scanned = _tiled_logits(small, network)
    probability, confirmed = prediction.resized(rgb.shape, small.shape), False
    for box in _candidates(scanned, config):
        margin = max(config.context, max(box.shape) / 2)
        window = box.grown(margin, margin, small.shape)
        shape = fit_shape(window.shape, config.confirming_side**2, multiple=STRIDE)
        patch = resize(rgb[window.scaled(small.shape, rgb.shape).slices], shape)
        closer = resize_plane(network.logits(patch[:, ::-1].copy())[:, ::-1], window.shape)
        own = box.grown(config.context / 4, config.context / 4, small.shape)
        logits = closer[own.relative_to(window).slices]
        if logits.max() > config.confirmed_logit:
            probability[own.slices], confirmed = sigmoid(logits), True
    if not confirmed or (found := Box.around(probability > _NEGLIGIBLE)) is None:
        return prediction
    found = found.grown(2, 2, small.shape)
    probability, prior = probability[found.slices], scanned[found.slices]
    return replace(
        prediction,
        window=found.scaled(small.shape, rgb.shape),
        rgb=small[found.slices].copy(),
        probability=probability.copy(),
        prior_logits=prior.copy(),
        reliability=agreement(probability > 0.5, prior > config.candidate_logit),
    )


def _tiled_logits(rgb: Bytes, network: FPN) -> Floats:
    logits = np.empty(rgb.shape[:2], np.float32)
    for top in range(0, rgb.shape[0], _TILE):
        for left in range(0, rgb.shape[1], _TILE):
            tile = Box(left, top, left + _TILE, top + _TILE).grown(0, 0, rgb.shape)
            wide = tile.grown(_OVERLAP, _OVERLAP, rgb.shape)
            own = network.logits(np.ascontiguousarray(rgb[wide.slices]))
            logits[tile.slices] = own[tile.relative_to(wide).slices]
    return logits


def _candidates(logits: Floats, config: ScanConfig) -> Iterator[Box]:
    """The boxes of the connected parts that have the highest peaks."""
    marked = logits > config.candidate_logit
    (ys, xs), parts = np.nonzero(marked), mask_components(marked)[marked]
    peaks = np.full(parts.max(initial=0) + 1, -np.inf)
    np.maximum.at(peaks, parts, logits[marked])
    for part in 1 + np.argsort(-peaks[1:])[: config.max_candidates]:
        rows, columns = ys[parts == part], xs[parts == part]
        yield Box(int(columns.min()), int(rows[0]), int(columns.max()) + 1, int(rows[-1]) + 1)
