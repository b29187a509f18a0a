"""Object proposals for clicks, and their ranking by predicted F1.

A click is ambiguous in scale: a wound, or the foot that it is on. So the object U-Net segments
windows of many sizes around it, and a small MLP scores each mask, as the IoU head does in SAM
(Kirillov et al., 2023).
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.imaging.filters import box_blur, sigmoid
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import as_planes
from chromaseg.nn.layers import WEIGHTS, read_network
from chromaseg.nn.mlp import MLP
from chromaseg.pipeline.adaptation import color_log_ratio

RANKER = WEIGHTS / "click_ranker.json.gz"
_SMALLEST_WINDOW, _WINDOW_STEP = 20, 1.6  # In pixels, and as a factor.


class Proposal(NamedTuple):
    """A mask in a window of the image. All planes are at the U-Net's size."""

    window: Box
    rgb: Bytes
    logits: Floats
    mask: Bools
    box: Box  # Around the mask, in the image.


def windows_around(points: np.ndarray, shape: tuple[int, ...]) -> Iterator[Box]:
    """Squares of growing size that hold all the points, and last the whole image."""
    clicked = Box(*points.min(axis=0).tolist(), *(points.max(axis=0) + 1).tolist())
    side = float(max(_SMALLEST_WINDOW, _WINDOW_STEP * max(clicked.shape)))
    while side < max(shape[:2]):
        yield clicked.grown((side - clicked.shape[1]) / 2, (side - clicked.shape[0]) / 2, shape)
        side *= _WINDOW_STEP
    yield Box.whole(shape)


def ranking_features(
    pairs: list[tuple[Proposal, Proposal]], click: np.ndarray, shape: tuple[int, ...]
) -> Floats:
    """(features, proposals). Each pair is a first mask and its refinement, which is scored."""
    boxes = [refined.box for _, refined in pairs]
    rows = [
        [
            _box_iou(first.box, refined.box),
            np.log(_area(first) / _area(refined)),
            sum(_box_iou(refined.box, other) ** 2 for other in boxes),
            np.log(_area(refined) / (shape[0] * shape[1])),
            np.log(min(_area(refined), 2000)),
            _sharpness(first),
            _sharpness(refined),
            _truncation(first, shape),
            *_appearance(refined, click),
        ]
        for first, refined in pairs
    ]
    return np.array(rows, np.float32).T


def predicted_f1(features: Floats) -> Floats:
    return _ranker().logits(features)


@cache
def _ranker() -> MLP:
    return MLP(read_network(RANKER))


def _area(proposal: Proposal) -> float:
    return float(proposal.mask.mean() * np.prod(proposal.window.shape))


def _box_iou(one: Box, other: Box) -> float:
    sides = np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])
    shared = sides.clip(0).prod()
    return float(shared / (np.prod(one.shape) + np.prod(other.shape) - shared))


def _dice(mask: Bools, probability: Floats | Bools) -> float:
    return float(2 * probability[mask].sum() / (probability.sum() + np.count_nonzero(mask)))


def _sharpness(proposal: Proposal) -> float:
    return _dice(proposal.mask, sigmoid(proposal.logits))


def _truncation(proposal: Proposal, shape: tuple[int, ...]) -> float:
    """The share of the window's rim that the mask covers, other than at the image's border."""
    mask = proposal.mask
    rims = np.array([rim.mean() for rim in (mask[:, 0], mask[0], mask[:, -1], mask[-1])])
    return float(np.sqrt(rims @ np.not_equal(proposal.window, Box.whole(shape))))


def _appearance(proposal: Proposal, click: np.ndarray) -> list[float]:
    """Contrast with the surroundings, homogeneity, and how central and typical the click is."""
    mask, window = proposal.mask, proposal.window
    cover, planes = mask.astype(np.float32), as_planes(proposal.rgb)
    x, y = ((click + 0.5 - window[:2]) / window.shape[::-1] * len(mask)).astype(int)
    near, wide = (box_blur(cover[None], radius)[0] for radius in (2, 8))
    edge, ring = (near > 0.01) & (near < 0.99), ~mask & (wide > 0.01)
    smooth = box_blur(planes, 1)
    gradient = np.abs(np.gradient(smooth, axis=(1, 2))).sum(axis=(0, 1))

    def mean(values: Floats, where: Bools) -> np.ndarray:
        return values.reshape(-1, where.size) @ where.ravel() / (np.count_nonzero(where) + 1e-6)

    inside, outside = mean(planes, mask), mean(planes, ring)
    spread = np.sqrt(np.maximum(mean(planes**2, mask) - inside**2, 0).sum())
    distances = inside - outside, smooth[:, y, x] - inside, smooth[:, y, x] - outside
    levels = [*(np.abs(d).sum() for d in distances), np.abs(np.diff(distances[0])).sum(), spread]
    levels += [mean(gradient, where)[0] for where in (edge, mask & ~edge, ring & ~edge)]
    typical = color_log_ratio(proposal.rgb, cover[::2, ::2].copy()) > 0
    ys, xs = np.nonzero(edge)
    depth = np.hypot(ys - y, xs - x).min(initial=len(mask))
    return [
        *np.log(np.add(levels, 2)),
        _dice(mask, typical),
        mean(typical.astype(np.float32), ring)[0],
        np.log((len(ys) + 1) / cover.sum() ** 0.5),
        (depth + 2) / cover.sum() ** 0.5,
        wide[y, x] / wide.max(),
        np.hypot(*(np.argwhere(mask).mean(axis=0) - (y, x))) / cover.sum() ** 0.5,
    ]
