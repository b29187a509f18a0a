"""Traces objects as polygons, whose coordinates put a pixel's corners at whole numbers."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.measure import approximate_polygon, find_contours

from chromaseg.arrays import Bools, Doubles, Ints

# The Douglas-Peucker tolerance is a share of an object's size, within these limits in pixels.
_TOLERANCE, _TOLERANCE_RANGE = 0.01, (0.3, 0.8)


def object_polygons(instances: Ints) -> Iterator[Doubles]:
    """(N, 2) x and y for each 4-connected object. A slit of no width joins each of its holes."""
    for number, part in enumerate(ndimage.find_objects(instances), 1):
        outer, *holes = _rings(instances[part] == number)
        yield _with_holes(outer, holes) + np.array([part[1].start, part[0].start])


def _rings(mask: Bools) -> list[Doubles]:
    """Closed rings by marching squares. They come in reading order, so the outer one is first."""
    tolerance = np.clip(_TOLERANCE * np.count_nonzero(mask) ** 0.5, *_TOLERANCE_RANGE)
    rings = []
    for contour in find_contours(np.pad(mask, 1), 0.5):
        simple = approximate_polygon(contour, tolerance)
        rings.append((simple if len(simple) > 4 else contour)[:, ::-1] - 0.5)
    return rings


def _with_holes(outer: Doubles, holes: list[Doubles]) -> Doubles:
    """One open ring, which visits each hole from its nearest vertex."""
    stops = [[vertex[None]] for vertex in outer[:-1]]
    tree = KDTree(outer[:-1])
    for hole in holes:
        distances, nearest = tree.query(hole[:-1])
        start = int(distances.argmin())
        stop = stops[nearest[start]]
        stop += [hole[start:-1], hole[: start + 1], stop[0]]
    return np.concatenate([part for stop in stops for part in stop])
