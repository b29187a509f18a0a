"""Counts each class in each zone of an image: a pot, a well or a plot."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np

from chromaseg.arrays import Bools, Bytes
from chromaseg.errors import InputError, check_number
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.scale import Scale

_MAX_GRID_SIDE = 500


class Zone(NamedTuple):
    """`mask_in` gives its pixels in any part of its box. None stands for all of them."""

    number: int
    name: str
    box: Box
    mask_in: Callable[[Box], Bools] | None = None


class ZoneRow(NamedTuple):
    """One class in one zone.

    Attributes:
        zone: The zone's value in a label image, or else its number from 1.
        name: A grid's "A1", "A2" and so on, a polygon's name, or a label's value or color.
        unit: "mm" or "px". Areas are in its square.
        coverage: The class's share of the zone's valid pixels; None if it has none.
        zone_area: The area of those valid pixels.
    """

    zone: int
    name: str
    class_name: str
    unit: str
    pixels: int
    coverage: float | None
    area: float
    zone_area: float


def check_grid(grid: Any) -> tuple[int, int]:
    if len(grid) != 2:
        raise InputError(f"a grid is two numbers, its rows and its columns, not {grid!r}")
    for name, count in zip(("rows", "columns"), grid, strict=True):
        check_number(f"a grid's {name}", count, 1, _MAX_GRID_SIDE, whole=True)
    return int(grid[0]), int(grid[1])


def grid_zones(grid: Sequence[int], extent: Box) -> list[Zone]:
    """Equal cells in reading order, named as the wells of a plate are."""
    rows, columns = check_grid(grid)
    height, width = extent.shape
    if rows > height or columns > width:
        raise InputError(f"{rows} rows and {columns} columns do not fit {width}×{height} pixels")
    ys = np.linspace(extent.y0, extent.y1, rows + 1).round().astype(int).tolist()
    xs = np.linspace(extent.x0, extent.x1, columns + 1).round().astype(int).tolist()
    letters = ["".join(pair) for pair in product(["", *ascii_uppercase], ascii_uppercase)]
    return [
        Zone(row * columns + column, f"{letters[row]}{column}", Box(x0, y0, x1, y1))
        for row, (y0, y1) in enumerate(pairwise(ys))
        for column, (x0, x1) in enumerate(pairwise(xs), 1)
    ]


def count_classes(labels: Bytes, valid: Bools | None, count: int) -> np.ndarray:
    """(count,) the valid pixels of each class."""
    marked = labels if valid is None else labels * valid
    counts = [np.count_nonzero(marked == index) for index in range(1, count)]
    total = labels.size if valid is None else np.count_nonzero(valid)
    return np.array([total - sum(counts), *counts], np.int64)


def count_in_zones(
    zones: Sequence[Zone], labels: Bytes, valid: Bools | None, count: int, window: Box
) -> np.ndarray:
    """(zones, count) pixels, where the arrays show this window of the image."""
    counts = np.zeros((len(zones), count), np.int64)
    for index, zone in enumerate(zones):
        if part := zone.box.intersection(window):
            own = part.relative_to(window)
            inside = own.of(valid)
            if zone.mask_in:
                inside = zone.mask_in(part) & (True if inside is None else inside)
            counts[index] = count_classes(labels[own.slices], inside, count)
    return counts


def zone_rows(
    zones: Sequence[Zone], counts: np.ndarray, classes: Sequence[str], scale: Scale
) -> list[ZoneRow]:
    """A row for each zone and each class but the background."""
    rows = []
    for zone, own in zip(zones, counts.tolist(), strict=True):
        total = sum(own)
        for name, pixels in zip(classes[1:], own[1:], strict=True):
            share, areas = pixels / total if total else None, (pixels, total)
            sizes = (scale.pixel_area * area for area in areas)
            rows.append(ZoneRow(zone.number, zone.name, name, scale.unit, pixels, share, *sizes))
    return rows
