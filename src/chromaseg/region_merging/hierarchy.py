"""Greedy agglomerative merging, weakest border first. Any cut of it gives nested regions."""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Doubles, Ints
from chromaseg.kernels.jit import kernel

# A border's strength is (contour + COLOR × difference) × (smaller area / LARGE)^SIZE.
COLOR, SIZE = 0.4, 0.3
LARGE = 0.03  # As a share of the image. Larger regions are all alike.


class Hierarchy(NamedTuple):
    merges: (
        Ints  # In each row, the second region merges into the first, which has the lower number.
    )
    strengths: Doubles

    def regions(self, superpixel_count: int, merges: int) -> Ints:
        """The region of each superpixel after that many merges, numbered from 0 in raster order."""
        parents = np.arange(superpixel_count)
        parents[self.merges[:merges, 1]] = self.merges[:merges, 0]
        while (parents != (roots := parents[parents])).any():
            parents = roots
        return np.unique(parents, return_inverse=True)[1].astype(np.int32)

    def merges_below(self, strength: float) -> int:
        return int(np.searchsorted(np.maximum.accumulate(self.strengths), strength))


def strength_at(detail: float) -> float:
    """The weakest border that survives at this detail."""
    return float(np.interp(detail, [0, 0.5, 0.75, 1], [0.85, 0.45, 0.17, 0.03]))


def merge_all(pairs: Ints, borders: Doubles, moments: Doubles) -> Hierarchy:
    areas = moments[:, 0] / moments[:, 0].sum()
    colors = moments[:, 3:6] / moments[:, :1] / 255
    return Hierarchy(*_merge_all(pairs.copy(), borders.copy(), areas, colors))


@kernel
def _merge_all(
    pairs: Ints, borders: Doubles, areas: Doubles, colors: Doubles
) -> tuple[Ints, Doubles]:
    merges, strengths = np.empty((len(areas), 2), np.int32), np.empty(len(areas))
    costs = np.empty(len(pairs))
    border_with = np.full(len(areas), -1, np.int32)
    touching = np.empty(len(pairs), np.int32)
    count, done = len(pairs), 0
    for e in range(count):
        costs[e] = _strength(pairs[e], borders[e], areas, colors)
    while count:
        least, weakest = costs[0], 0
        for e in range(count):  # Unlike a search for its index, this vectorizes.
            least = min(least, costs[e])
        while costs[weakest] > least:
            weakest += 1
        keep, gone = (
            min(pairs[weakest, 0], pairs[weakest, 1]),
            max(pairs[weakest, 0], pairs[weakest, 1]),
        )
        merges[done, 0], merges[done, 1], strengths[done] = keep, gone, costs[weakest]
        done += 1
        areas[keep] += areas[gone]
        for c in range(3):
            colors[keep, c] += (colors[gone, c] - colors[keep, c]) * areas[gone] / areas[keep]

        # Edge contraction: borders with the same neighbor are summed, and the list is compacted.
        e = found = 0
        while e < count:
            a, b = pairs[e, 0], pairs[e, 1]
            first, second = (a == keep) | (a == gone), (b == keep) | (b == gone)
            if first | second:
                other = b if first else a
                if first != second and border_with[other] < 0:
                    pairs[e, 0], pairs[e, 1] = keep, other
                    border_with[other] = touching[found] = e
                    found += 1
                else:
                    count -= 1
                    for k in range(2):
                        if first != second:
                            borders[border_with[other], k] += borders[e, k]
                        pairs[e, k], borders[e, k] = pairs[count, k], borders[count, k]
                    costs[e] = costs[count]
                    continue
            e += 1
        for e in touching[:found]:
            border_with[pairs[e, 1]] = -1
            costs[e] = _strength(pairs[e], borders[e], areas, colors)
    return merges[:done], strengths[:done]


@kernel
def _strength(pair: Ints, border: Doubles, areas: Doubles, colors: Doubles) -> float:
    red, green, blue = (
        colors[pair[0], 0] - colors[pair[1], 0],
        colors[pair[0], 1] - colors[pair[1], 1],
        colors[pair[0], 2] - colors[pair[1], 2],
    )
    gray = (red + green + blue) / 3  # Shading changes this most, so it counts least.
    difference = np.sqrt(red * red + green * green + blue * blue - 2.8 * gray * gray)
    smaller = min(areas[pair[0]], areas[pair[1]], LARGE)
    strength: float = (border[1] / border[0] + COLOR * difference) * (smaller / LARGE) ** SIZE
    return strength
