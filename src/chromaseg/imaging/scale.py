"""The size of a pixel, which gives measures their unit."""

from typing import NamedTuple

from chromaseg.errors import check_number


class Scale(NamedTuple):
    """A pixel's width and height in `unit`. They differ in maps whose coordinates are degrees."""

    x: float = 1.0
    y: float = 1.0
    unit: str = "px"

    @property
    def pixel_area(self) -> float:
        return self.x * self.y

    def overruled(self, pixel_size: float | None) -> "Scale":
        """The scale of a user's `pixel_size` in millimeters, or this one if there is none."""
        if pixel_size is None:
            return self
        check_number("pixel_size", pixel_size, 1e-9, 1e9)
        return Scale(float(pixel_size), float(pixel_size), "mm")


PIXELS = Scale()
