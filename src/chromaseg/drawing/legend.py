"""Names the classes of an overlay."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from chromaseg.arrays import Bytes
from chromaseg.drawing.overlays import CLASS_COLORS

_LONGEST_NAME = 24


def with_legend(rgb: Bytes, names: Sequence[str]) -> Bytes:
    """The image with a key to `CLASS_COLORS` in its top left corner."""
    image = Image.fromarray(rgb)
    size = max(
        min(round((image.width * image.height) ** 0.5 / 36), image.height // (2 * len(names))), 8
    )
    pen, font, step = ImageDraw.Draw(image), ImageFont.load_default(size), 1.4 * size
    names = [" ".join(name.split())[:_LONGEST_NAME] for name in names]
    width = max(pen.textlength(name, font) for name in names) + 2.4 * size
    pen.rectangle([0, 0, width, step * len(names) + size / 2], (22, 24, 29))
    for row, (name, color) in enumerate(zip(names, CLASS_COLORS, strict=False)):
        top = size / 2 + row * step
        pen.rectangle([size / 2, top, 1.4 * size, top + 0.9 * size], color)
        pen.text((1.9 * size, top + 0.45 * size), name, "white", font, "lm")
    return np.array(image)
