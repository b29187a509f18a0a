"""Shape descriptors of every object in a label image, in two passes over its pixels."""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Doubles, Ints
from chromaseg.imaging.scale import PIXELS, Scale
from chromaseg.kernels.jit import kernel

# The (dx, dy) of Crofton's lines, by angle. With eight, a straight edge is off by at most 1.5%.
_STEPS = np.array([(1, 0), (2, 1), (1, 1), (1, 2), (0, 1), (-1, 2), (-1, 1), (-2, 1)])


class Shapes(NamedTuple):
    """An entry for each of N objects.

    Attributes:
        pixels: (N,) how many it has.
        centroids: (N, 2) their mean x and y.
        boxes: (N, 4) x0, y0, x1, y1, half-open.
        first_x: (N,) the column of its first pixel, which lies in row y0.
        perimeters: (N,) by the Crofton formula, with the rims of holes.
        solidities: (N,) its share of the pixels in the convex hull of its pixels' centers.
        lengths: (N,) the Feret diameter at a right angle to the width.
        widths: (N,) the minimum Feret diameter.
    """

    pixels: np.ndarray
    centroids: Doubles
    boxes: np.ndarray
    first_x: np.ndarray
    perimeters: Doubles
    solidities: Doubles
    lengths: Doubles
    widths: Doubles

    @classmethod
    def of(cls, instances: Ints, scale: Scale = PIXELS) -> "Shapes":
        """Measure connected objects numbered 1 to N. Lengths are in the scale's unit."""
        instances = np.require(instances, np.int32, ["C", "W"])
        sums, boxes, exits = _scan(instances, int(instances.max()), _STEPS)
        offsets = np.append(0, np.cumsum(boxes[:, 3] - boxes[:, 1]))
        ends = _row_ends(instances, offsets[:-1] - boxes[:, 1], offsets[-1])
        hull_pixels, lengths, widths = _measure_hulls(ends, offsets, scale.x, scale.y).T
        pixels, perimeters = sums[:, 0], exits @ _crofton_weights(scale)
        centroids, first_x = sums[:, 1:] / pixels[:, None], ends[offsets[:-1], 0]
        solidities = pixels / hull_pixels
        return cls(pixels, centroids, boxes, first_x, perimeters, solidities, lengths, widths)


def _crofton_weights(scale: Scale) -> Doubles:
    """For each direction, its share of the half circle times the spacing of its lines."""
    dx, dy = (_STEPS * (scale.x, scale.y)).T
    gaps = np.diff(np.arctan2(dy, dx), append=np.pi)
    return (gaps + np.roll(gaps, 1)) / 2 * scale.pixel_area / np.hypot(dx, dy)


@kernel
def _scan(instances: Ints, count: int, steps: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each object's sums of 1, x and y, its box, and how often each step leads out of it."""
    height, width = instances.shape
    sums, boxes = np.zeros((count, 3), np.int64), np.zeros((count, 4), np.int64)
    exits = np.zeros((count, len(steps)), np.int64)
    for y in range(height):
        for x in range(width):
            own = instances[y, x]
            if own:
                i = own - 1
                if sums[i, 0] == 0:
                    boxes[i, 0], boxes[i, 1] = x, y
                boxes[i, 0], boxes[i, 2] = min(boxes[i, 0], x), max(boxes[i, 2], x + 1)
                boxes[i, 3] = y + 1
                sums[i, 0], sums[i, 1], sums[i, 2] = sums[i, 0] + 1, sums[i, 1] + x, sums[i, 2] + y
                for k in range(len(steps)):
                    u, v = x + steps[k, 0], y + steps[k, 1]
                    if not (0 <= u < width and v < height and instances[v, u] == own):
                        exits[i, k] += 1
    return sums, boxes, exits


@kernel
def _row_ends(instances: Ints, offsets: np.ndarray, total: int) -> np.ndarray:
    """The first and last column of each row of each object, at `offsets[object] + row`."""
    ends = np.full((total, 2), -1, np.int64)
    for y in range(instances.shape[0]):
        for x in range(instances.shape[1]):
            if instances[y, x]:
                row = offsets[instances[y, x] - 1] + y
                if ends[row, 0] < 0:
                    ends[row, 0] = x
                ends[row, 1] = x
    return ends


@kernel
def _measure_hulls(ends: np.ndarray, offsets: np.ndarray, sx: float, sy: float) -> Doubles:
    """Each convex hull's count of pixels, by Pick's theorem, and its length and width."""
    measures = np.empty((len(offsets) - 1, 3))
    for i in range(len(measures)):
        hull = _convex_hull(ends[offsets[i] : offsets[i + 1]])
        twice_area, on_edges, length, width = 0, 0, max(sx, sy), np.inf
        for a in range(len(hull) - 1):
            dx, dy = hull[a + 1, 0] - hull[a, 0], hull[a + 1, 1] - hull[a, 1]
            twice_area += hull[a, 0] * dy - hull[a, 1] * dx
            on_edges += np.gcd(dx, dy)
            if dx or dy:  # The narrowest calipers lie flat on an edge.
                norm = np.hypot(sx * dx, sy * dy)
                ux, uy = sx * dx / norm, sy * dy / norm
                across = _extent(hull, -sx * uy, sy * ux)
                if across < width:
                    length, width = _extent(hull, sx * ux, sy * uy), across
        width = min(width, sx, sy) if on_edges == 0 else width
        measures[i, 0] = (abs(twice_area) + on_edges) / 2 + 1
        measures[i, 1], measures[i, 2] = max(length, width), min(length, width)
    return measures


@kernel
def _convex_hull(ends: np.ndarray) -> np.ndarray:
    """Andrew's monotone chain, down the left ends and up the right ones. The ring is closed."""
    hull, count = np.empty((2 * len(ends) + 1, 2), np.int64), 0
    for side in range(2):
        start = count
        for row in range(len(ends)):
            y = len(ends) - 1 - row if side else row
            x = ends[y, side]
            while count - start >= 2:
                ax, ay = hull[count - 2, 0], hull[count - 2, 1]
                if (hull[count - 1, 0] - ax) * (y - ay) < (hull[count - 1, 1] - ay) * (x - ax):
                    break
                count -= 1
            hull[count, 0], hull[count, 1] = x, y
            count += 1
    hull[count, 0], hull[count, 1] = hull[0, 0], hull[0, 1]
    return hull[: count + 1]


@kernel
def _extent(hull: np.ndarray, wx: float, wy: float) -> float:
    """The range of a linear function over the hull, plus its range over one pixel."""
    low = high = wx * hull[0, 0] + wy * hull[0, 1]
    for j in range(1, len(hull)):
        value = wx * hull[j, 0] + wy * hull[j, 1]
        low, high = min(low, value), max(high, value)
    return high - low + max(abs(wx), abs(wy))
