"""Groups regions that have the same color, wherever they lie."""

import numpy as np

from chromaseg.arrays import Doubles

_SAME = 24.0  # Colors nearer than this many levels count as one.


def group_colors(colors: Doubles, areas: Doubles) -> np.ndarray:
    """Leader clustering, by falling area: each region's group."""
    groups = np.full(len(colors), -1)
    nearest = np.full(len(colors), _SAME)
    muted = colors - 0.4 * colors.mean(axis=1, keepdims=True)  # Shade matters less than hue.
    count = 0
    for region in np.argsort(-areas, kind="stable"):
        if groups[region] < 0:
            distances = np.linalg.norm(muted - muted[region], axis=1)
            groups[distances < nearest] = count
            nearest = np.minimum(nearest, distances)
            count += 1
    return groups
