"""Marks objects and zones on an overlay, so that each can be found from its row in a table."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from chromaseg.arrays import Bytes, Ints
from chromaseg.drawing.overlays import line_width, outline

_SMALLEST_FONT = 10


class Caption(NamedTuple):
    """Text that is centered on (x, y), and sized to fit a thing of this width."""

    text: str
    x: float
    y: float
    width: float


def with_captions(rgb: Bytes, numbers: Ints, captions: Iterable[Caption]) -> Bytes:
    """The image with the captions, and with white outlines around the areas of these numbers."""
    picture = rgb.copy()
    picture[outline(numbers, line_width(numbers))] = 255
    image, largest = Image.fromarray(picture), numbers.size**0.5 / 30
    pen = ImageDraw.Draw(image)
    for text, x, y, width in captions:
        size = round(max(min(width / 2, largest), _SMALLEST_FONT))
        line = " ".join(text.split())
        pen.text(
            (x, y),
            line,
            "white",
            _font(size),
            "mm",
            stroke_width=1 + size // 16,
            stroke_fill="black",
        )
    return np.array(image)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
