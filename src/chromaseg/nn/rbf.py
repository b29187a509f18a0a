"""A normalized radial basis function (RBF) network, which corrects an FPN's logits locally.

Its kernel has compact support, so a pixel that is unlike every center keeps its logit exactly.
"""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.imaging.filters import upsample
from chromaseg.imaging.resizing import as_planes
from chromaseg.kernels.jit import kernel
from chromaseg.nn.layers import Layer
from chromaseg.nn.mobilenet import CHANNELS
from chromaseg.nn.separable import packed, pointwise

COLORS = 3
FEATURES = COLORS + CHANNELS[2] + CHANNELS[-1]
CELL = 8  # The stride of the encoder's features, in pixels.
_BACKGROUND = np.float32(0.02)  # A weight for "no change", which fades the rim of the support.


class Features(NamedTuple):
    """What makes two pixels alike."""

    colors: Floats  # (3, H, W): log brightness and log-chroma.
    cells: Floats  # (H / 8, W / 8, channels): the encoder's last two maps, each of unit length.

    @classmethod
    def of(cls, rgb: Bytes, maps: list[Floats]) -> "Features":
        red, green, blue = np.log(as_planes(rgb) + np.float32(12))
        fine, coarse = (
            one / np.sqrt(np.square(one).sum(axis=2, keepdims=True) + np.float32(1e-6))
            for one in (maps[k][..., : CHANNELS[k]] for k in (2, -1))
        )
        cells = np.dstack([fine, coarse.repeat(2, axis=0).repeat(2, axis=1)])
        return cls(np.stack([(red + green + blue) / 3, red - green, blue - green]), cells)

    def at(self, ys: np.ndarray, xs: np.ndarray) -> Floats:
        """(pixels, FEATURES)"""
        return np.hstack([self.colors[:, ys, xs].T, self.cells[ys // CELL, xs // CELL]])


class RBFNetwork(NamedTuple):
    """A weighted mean of offsets, by nearness to their centers.

    Attributes:
        centers: (count, FEATURES), already multiplied by `scales`.
        scales: (FEATURES,), one over the kernel's radius along each feature.
        offsets: (count,), what each center adds to the logit.
    """

    centers: Floats
    scales: Floats
    offsets: Floats

    def __call__(self, features: Features) -> Floats:
        """(H, W), the change of each logit. The features' part of the distance is interpolated."""
        own, cells = self.centers[:, COLORS:], features.cells * self.scales[COLORS:]
        distances = pointwise(cells, packed(Layer(-2 * own, np.square(own).sum(axis=1))))
        distances += np.square(cells).sum(axis=2, keepdims=True)
        planes = upsample(upsample(distances.transpose(2, 0, 1)[: len(own)].copy()))
        colors = features.colors * self.scales[:COLORS, None, None]
        return _blend(colors, planes, self.centers, self.offsets)

    def basis(self, rows: Floats) -> Floats:
        """(pixels, count), each center's share in the output for these rows of features."""
        rows = rows * self.scales
        squares = np.square(rows).sum(axis=1)[:, None] + np.square(self.centers).sum(axis=1)
        weights = np.maximum(1 - squares + 2 * rows @ self.centers.T, 0) ** 4
        shares: Floats = weights / (weights.sum(axis=1, keepdims=True) + _BACKGROUND)
        return shares


@kernel
def _blend(colors: Floats, distances: Floats, centers: Floats, offsets: Floats) -> Floats:
    """The squared distances in all but color are given at half the size."""
    _, height, width = colors.shape
    result = np.zeros((height, width), np.float32)
    totals, rest = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(height):
        totals[:] = _BACKGROUND
        for k in range(len(centers)):
            first, second, third, offset = centers[k, 0], centers[k, 1], centers[k, 2], offsets[k]
            for x in range(width // 2):
                rest[2 * x] = rest[2 * x + 1] = np.float32(1) - distances[k, y // 2, x]
            for x in range(width):
                a, b, c = colors[0, y, x] - first, colors[1, y, x] - second, colors[2, y, x] - third
                weight = max(rest[x] - a * a - b * b - c * c, np.float32(0))
                weight = (weight * weight) * (weight * weight)
                totals[x] += weight
                result[y, x] += weight * offset
        for x in range(width):
            result[y, x] /= totals[x]
    return result
