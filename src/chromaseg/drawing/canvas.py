"""A drawing surface. It supersamples by 2, since Pillow does not antialias lines."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from chromaseg.arrays import Bytes
from chromaseg.imaging.geometry import Box

Color = tuple[int, ...]
PAGE, CARD, INK, MUTED = (22, 24, 29), (36, 39, 47), (234, 236, 242), (150, 157, 173)
HALVES = ((80, 200, 255), (255, 190, 70))  # The two sides of a split.
_SCALE = 2


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGB", (_SCALE * width, _SCALE * height), PAGE)
        self._pen = ImageDraw.Draw(self._image)

    def text(
        self, x: float, y: float, text: str, size: int, color: Color = INK, anchor: str = "lm"
    ) -> None:
        self._pen.text((_SCALE * x, _SCALE * y), text, color, _font(size), anchor)

    def line(self, points: ArrayLike, color: Color, width: float = 1) -> None:
        self._pen.line(_scaled(points), color, round(_SCALE * width), "curve")

    def dot(self, x: float, y: float, radius: float, color: Color) -> None:
        self._pen.circle(_scaled([x, y]), _SCALE * radius, color)

    def card(self, box: Box, color: Color = CARD, radius: int = 8) -> None:
        self._pen.rounded_rectangle(_scaled(box), _SCALE * radius, color)

    def picture(self, box: Box, rgb: Bytes, shape: tuple[int, ...] | None = None) -> None:
        """As large as fits the box, in the proportions of `shape` if that is given."""
        height, width = (shape or rgb.shape)[:2]
        scale = _SCALE * min(box.shape[0] / height, box.shape[1] / width)
        size = (max(round(scale * width), 1), max(round(scale * height), 1))
        corner = (
            (_SCALE * (box.x0 + box.x1) - size[0]) // 2,
            (_SCALE * (box.y0 + box.y1) - size[1]) // 2,
        )
        self._image.paste(Image.fromarray(rgb).resize(size, Image.Resampling.BILINEAR), corner)

    def finish(self) -> Image.Image:
        return self._image.reduce(_SCALE)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(_SCALE * size)


def _scaled(points: ArrayLike) -> list[float]:
    return list(map(float, _SCALE * np.ravel(points)))
