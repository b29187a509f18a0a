"""What the user draws on a photo, and the labels that it stands for."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from pydantic import BaseModel, Field

from chromaseg.arrays import BACKGROUND, NO_CLASS, TARGET, UNLABELLED, Bytes, Picture
from chromaseg.imaging.geometry import Box
from chromaseg.segmentation import SegmentOptions

FIRST_CLASS = "target"
_DOT_RADIUS = 0.005  # Of a click's dot, as a share of the width.

Id = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
Share = Annotated[float, Field(ge=-1, le=2)]


class Mark(BaseModel, frozen=True):
    """A brush stroke, a click or a box. Lengths are shares of the photo's width and height."""

    kind: Literal["target", "background", "erase", "click", "box"]
    points: tuple[tuple[Share, Share], ...] = Field(min_length=1, max_length=10_000)
    radius: float = Field(default=0.01, gt=0, le=1)  # As a share of the width.
    class_id: Id = FIRST_CLASS

    @property
    def has_class(self) -> bool:
        return self.kind not in ("background", "erase")

    @property
    def is_selection(self) -> bool:
        return self.kind in ("click", "box")

    @property
    def touches_photo(self) -> bool:
        if self.kind == "box":
            return bool(np.ptp(np.clip(self.points, 0, 1), axis=0).all())
        return any(0 <= x <= 1 and 0 <= y <= 1 for x, y in self.points)


class Selection(NamedTuple):
    """What a click or a box found: packed bits, in a window of a photo of that shape."""

    bits: Bytes
    window: Box
    shape: tuple[int, ...]

    @classmethod
    def of(cls, mark: Mark, picture: Picture) -> "Selection":
        shape = picture.rgb.shape
        points = np.multiply(mark.points, shape[1::-1]).clip(0, np.subtract(shape[1::-1], 1))
        if mark.kind == "click":
            options = SegmentOptions(None, points=points[:1])
        else:
            options = SegmentOptions(None, box=[*points.min(axis=0), *points.max(axis=0) + 1])
        result = options.run(picture)
        window = result.evidence.window
        return cls(np.packbits(result.mask[window.slices]), window, shape)

    def mask(self) -> Bytes:
        height, width = self.window.shape
        return np.unpackbits(self.bits, count=height * width).reshape(height, width)


def paint(
    marks: Iterable[Mark],
    shape: tuple[int, ...],
    class_ids: Sequence[str] = (FIRST_CLASS,),
    select: Callable[[Mark], Selection] | None = None,
) -> Bytes:
    """Labels: 0 for the background, the classes from 1, and `NO_CLASS`. Later marks win."""
    canvas = Image.new("L", _size(shape), NO_CLASS)
    for mark in marks:
        if mark.has_class:
            value = class_ids.index(mark.class_id) + 1
        else:
            value = NO_CLASS if mark.kind == "erase" else 0
        if not mark.is_selection:
            _draw_stroke(canvas, mark.points, mark.radius, value)
        elif select:
            selection = select(mark)
            window = selection.window.scaled(selection.shape, shape)
            labels = np.array(canvas.crop(window))
            # With several classes, what surrounds a boxed thing may be another one.
            if mark.kind == "box" and len(class_ids) == 1:
                labels[labels == NO_CLASS] = 0
            labels[resize_labels(selection.mask(), window.shape) > 0] = value
            canvas.paste(Image.fromarray(labels), window)
    return np.asarray(canvas)


def is_hit(selection: Mark, stroke: Mark, shape: tuple[int, ...]) -> bool:
    """Whether a stroke touches a click's dot or a box's outline."""
    points = list(selection.points[:1])
    if selection.kind == "box":
        (x0, y0), (x1, y1) = np.clip([selection.points[0], selection.points[-1]], 0, 1).tolist()
        points = [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]
    handle, brushed = Image.new("L", _size(shape)), Image.new("L", _size(shape))
    _draw_stroke(handle, points, _DOT_RADIUS if selection.kind == "click" else 0, 1)
    _draw_stroke(brushed, stroke.points, stroke.radius, 1)
    return bool((np.asarray(handle) & np.asarray(brushed)).any())


def as_mask(labels: Bytes) -> Bytes:
    """The labels of one class, as `teach` takes them without `classes`."""
    table = np.full(256, UNLABELLED, np.uint8)
    table[:2] = BACKGROUND, TARGET
    return table.take(labels)


def resize_labels(
    labels: Bytes, shape: tuple[int, ...], box: tuple[float, float, float, float] | None = None
) -> Bytes:
    """Nearest-neighbor resampling of all the labels, or of those in a box."""
    return np.asarray(Image.fromarray(labels).resize(_size(shape), Image.Resampling.NEAREST, box))


def _size(shape: tuple[int, ...]) -> tuple[int, int]:
    return shape[1], shape[0]


def _draw_stroke(
    canvas: Image.Image, shares: Iterable[tuple[float, float]], radius: float, value: int
) -> None:
    pen, radius = ImageDraw.Draw(canvas), max(radius * canvas.width, 0.5)
    points = [(x * canvas.width, y * canvas.height) for x, y in shares]
    pen.line(points, value, round(2 * radius))
    for point in points:
        pen.circle(point, radius, value)
