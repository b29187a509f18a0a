"""Boxes and points in pixel coordinates."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from chromaseg.arrays import Bools
from chromaseg.errors import InputError


class Box(NamedTuple):
    """Columns from x0 up to but not including x1, and rows likewise."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> "Box":
        return cls(0, 0, shape[1], shape[0])

    @classmethod
    def around(cls, mask: Bools) -> "Box | None":
        """The tightest box, or None for an empty mask."""
        rows = np.flatnonzero(mask.any(axis=1))
        if not len(rows):
            return None
        columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
        return cls(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.y1 - self.y0, self.x1 - self.x0

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y0, self.y1), slice(self.x0, self.x1)

    def mask(self, shape: tuple[int, ...]) -> Bools:
        mask = np.zeros(shape[:2], bool)
        mask[self.slices] = True
        return mask

    def of(self, mask: Bools | None) -> Bools | None:
        """This part of a mask. None stands for everything."""
        return None if mask is None else mask[self.slices]

    def moved(self, dx: int, dy: int) -> "Box":
        return Box(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)

    def scaled(self, old: tuple[int, ...], new: tuple[int, ...]) -> "Box":
        """This box of an image of the `old` shape, rounded outward in one of the `new`."""
        x0, y0 = self.x0 * new[1] // old[1], self.y0 * new[0] // old[0]
        return Box(x0, y0, -(-self.x1 * new[1] // old[1]), -(-self.y1 * new[0] // old[0]))

    def intersection(self, other: "Box") -> "Box | None":
        x0, y0 = max(self.x0, other.x0), max(self.y0, other.y0)
        box = Box(x0, y0, min(self.x1, other.x1), min(self.y1, other.y1))
        return box if min(box.shape) > 0 else None

    def relative_to(self, other: "Box") -> "Box":
        """This box in the coordinates of a crop to the other."""
        return self.moved(-other.x0, -other.y0)

    def grown(self, dx: float, dy: float, shape: tuple[int, ...]) -> "Box":
        """With these margins, as far as an image of that shape allows."""
        dx, dy = round(dx), round(dy)
        x0, y0 = max(self.x0 - dx, 0), max(self.y0 - dy, 0)
        return Box(x0, y0, min(self.x1 + dx, shape[1]), min(self.y1 + dy, shape[0]))


def parse_box(values: Any, shape: tuple[int, ...]) -> Box:
    """A user's (x0, y0, x1, y1), cut to an image of that shape."""
    corners = _numbers(values)
    if corners.shape != (4,):
        raise InputError(f"a box is four numbers, x0, y0, x1, y1, not {values!r}")
    box = Box(*np.rint(corners.clip(0, [shape[1], shape[0]] * 2)).astype(int).tolist())
    if min(box.shape) <= 0:
        raise InputError(
            f"the box {values!r} holds no pixel of the {shape[1]}×{shape[0]} image; "
            "its order is x0, y0, x1, y1"
        )
    return box


def parse_points(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    """A user's (x, y) points, or a single one, as rows of whole numbers."""
    points = np.atleast_2d(_numbers(values)) if values is not None else np.empty((0, 2))
    if points.shape in ((0, 2), (1, 0)):
        return np.empty((0, 2), int)
    if points.shape[1:] != (2,):
        raise InputError(f"points are pairs of numbers, x and y, not {values!r}")
    for x, y in points:
        if not (0 <= x < shape[1] and 0 <= y < shape[0]):
            raise InputError(f"the point ({x:g}, {y:g}) is outside the {shape[1]}×{shape[0]} image")
    return points.astype(int)


def _numbers(values: Any) -> np.ndarray:
    with suppress(TypeError, ValueError, OverflowError):
        numbers = np.array(values, float)
        if np.isfinite(numbers).all():
            return numbers
    raise InputError(f"expected coordinates, not {values!r}")
