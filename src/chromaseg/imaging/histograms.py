"""Statistics of color histograms."""

import numpy as np

from chromaseg.arrays import Bytes


def count_colors(colors: Bytes) -> int:
    """Of (N, 3) colors, the cells of a 32³ histogram that hold more than a stray one."""
    cells = np.ravel_multi_index(tuple(colors.T >> 3), (32, 32, 32))
    return int(np.count_nonzero(np.bincount(cells) > 2))
