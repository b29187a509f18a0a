"""What the user draws on a photo, and the labels that it stands for."""

from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
from PIL import Image, ImageDraw
from pydantic import BaseModel, Field

import chromaseg
from chromaseg.arrays import BACKGROUND, TARGET, UNLABELLED, Bytes

_PAINT = {"target": TARGET, "background": BACKGROUND, "erase": UNLABELLED}
Share = Annotated[float, Field(ge=-1, le=2)]


class Mark(BaseModel, frozen=True):
    """A brush stroke, a click or a box. Lengths are shares of the photo's width and height."""

    kind: Literal["target", "background", "erase", "click", "box"]
    points: tuple[tuple[Share, Share], ...] = Field(min_length=1, max_length=10_000)
    radius: float = Field(default=0.01, gt=0, le=1)  # As a share of the width.

    @property
    def adds_target(self) -> bool:
        return self.kind not in ("background", "erase")


def selection(mark: Mark, preview: Bytes) -> Bytes:
    """The labels of a click or a box, at the preview's size."""
    size = np.array(preview.shape[1::-1])
    points = np.multiply(mark.points, size).clip(0, size - 1)
    if mark.kind == "click":
        result = chromaseg.segment(preview, points=points)
    else:
        result = chromaseg.segment(preview, box=[*points.min(axis=0), *points.max(axis=0) + 1])
    labels = np.full(result.mask.shape, UNLABELLED, np.uint8)
    if mark.kind == "box":  # A box also labels the background around it. A click does not.
        labels[result.evidence.window.slices] = BACKGROUND
    labels[result.mask] = TARGET
    return labels


def paint(marks: Iterable[Mark | Bytes], shape: tuple[int, ...]) -> Bytes:
    """Labels of that shape, from strokes and selections in the order in which they were made."""
    height, width = shape[:2]
    canvas = Image.new("L", (width, height), UNLABELLED)
    for mark in marks:
        if isinstance(mark, Mark):
            pen, value = ImageDraw.Draw(canvas), _PAINT[mark.kind]
            points = [(x * width, y * height) for x, y in mark.points]
            radius = max(mark.radius * width, 0.5)
            pen.line(points, value, round(2 * radius))
            for point in points:
                pen.circle(point, radius, value)
        else:
            # A selection's target covers earlier marks, but its background does not.
            new = np.asarray(Image.fromarray(mark).resize(canvas.size, Image.Resampling.NEAREST))
            old = np.asarray(canvas)
            canvas = Image.fromarray(np.where((new == TARGET) | (old == UNLABELLED), new, old))
    return np.asarray(canvas)
