"""Reads the zones that a user gives, and lays them over an image."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from chromaseg.arrays import Bools
from chromaseg.errors import InputError
from chromaseg.imaging.geometry import Box
from chromaseg.io.class_maps import ClassMap
from chromaseg.io.decoding import ImageLike
from chromaseg.io.masks import check_fits, load_classes
from chromaseg.measuring.zones import Zone, check_grid, grid_zones

if TYPE_CHECKING:
    from chromaseg.io.geojson import Polygons
    from chromaseg.io.georeference import Georeference

ZonesLike = ImageLike | Sequence[int]


@dataclass(frozen=True)
class Zones:
    """A grid, a label image or polygons. One of the three is set."""

    grid: tuple[int, int] | None = None
    labels: ClassMap | None = None
    polygons: "Polygons | None" = None

    @classmethod
    def read(cls, zones: ZonesLike) -> "Zones":
        if isinstance(zones, tuple | list):
            return cls(grid=check_grid(zones))
        if isinstance(zones, str | os.PathLike) and Path(zones).suffix.lower().endswith("json"):
            from chromaseg.io.geojson import Polygons

            return cls(polygons=Polygons.read(Path(zones)))
        return cls(labels=load_classes(zones))  # type: ignore[arg-type]

    def laid_over(
        self, shape: tuple[int, ...], extent: Box | None, place: "Georeference | None"
    ) -> list[Zone]:
        """The zones of an image of this shape. A grid covers the `extent`, or else all of it."""
        if self.polygons:
            placed = enumerate(self.polygons.in_pixels(place), 1)
            zones = [Zone(number, x.name, x.box(), x.mask_in) for number, x in placed]
            if not any(zone.box.intersection(Box.whole(shape)) for zone in zones):
                raise InputError("no zone lies on it; check the polygons' coordinate system")
            return zones
        if self.labels:
            check_fits(self.labels.indexes.shape, shape)
            return _label_zones(self.labels)
        assert self.grid
        return grid_zones(self.grid, extent or Box.whole(shape))


def _label_zones(labels: ClassMap) -> list[Zone]:
    """A zone for each value but 0, or for each color but black."""
    from scipy.ndimage import find_objects

    is_zone = ~labels.matching("black" if labels.values is None else 0)
    if not is_zone.any():
        raise InputError("the label image holds no zone: 0, or black, stands for none")
    parts, names = find_objects(labels.indexes.astype(np.int32) + 1), labels.names
    numbers = np.cumsum(is_zone) if labels.values is None else labels.values
    return [
        Zone(int(numbers[i]), names[i], Box(x.start, y.start, x.stop, y.stop), mask_in)
        for i in np.flatnonzero(is_zone).tolist()
        for (y, x), mask_in in [(parts[i], partial(_has_index, labels.indexes, i))]
    ]


def _has_index(indexes: np.ndarray, index: int, window: Box) -> Bools:
    return indexes[window.slices] == index
