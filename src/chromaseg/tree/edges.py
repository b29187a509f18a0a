"""The edge distance image D (section 3.1, Eq. 1)."""

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.imaging.resizing import as_planes
from chromaseg.kernels.jit import kernel

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_MIN_EDGE_SCALE = 48.0  # Quantization steps in a smooth gradient stay far below this.


def edge_distance(rgb: Bytes, window: int, *, color: bool = False) -> Floats:
    """(H, W): how near each pixel is to a strong edge, from 0 to 1."""
    if color:
        edges = np.abs(laplacian(as_planes(rgb))).max(axis=0)
        # Unlike the maximum, the mean is not moved by one hot pixel.
        scale = max(5 * float(edges.mean()), _MIN_EDGE_SCALE)
    else:
        edges = laplacian((rgb @ _LUMA)[None])[0]
        scale = min(max(float(edges.max()), 1), 255)
    return _dilate(np.clip(edges / scale, 0, 1), window // 2)


@kernel
def laplacian(planes: Floats) -> Floats:
    """The 3×3 Laplacian of each plane, with mirrored borders."""
    count, height, width = planes.shape
    result = np.empty_like(planes)
    pairs = np.empty(width + 2, np.float32)
    for c in range(count):
        for y in range(height):
            above = planes[c, y - 1 if y else min(1, height - 1)]
            below = planes[c, y + 1 if y + 1 < height else max(y - 1, 0)]
            for x in range(width):
                pairs[x + 1] = above[x] + below[x]
            pairs[0], pairs[width + 1] = pairs[min(2, width)], pairs[max(width - 1, 1)]
            for x in range(width):
                corners = pairs[x] + pairs[x + 2]
                result[c, y, x] = np.float32(2) * corners - np.float32(8) * planes[c, y, x]
    return result


@kernel
def _dilate(edges: Floats, radius: int) -> Floats:
    """Eq. 1: a grayscale dilation, in which each edge is weighted by 1 / (distance + 1)."""
    height, width = edges.shape
    result = np.zeros((height, width), np.float32)
    for dy in range(-radius, radius + 1):
        for dx in range(-radius, radius + 1):
            weight = np.float32(1 / (np.sqrt(dx * dx + dy * dy) + 1))
            for y in range(max(0, -dy), min(height, height - dy)):
                best, neighbor = result[y, max(0, -dx) :], edges[y + dy, max(0, dx) :]
                for x in range(width - abs(dx)):
                    best[x] = max(best[x], weight * neighbor[x])
    return result
