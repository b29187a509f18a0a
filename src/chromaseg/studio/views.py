"""The images that the page shows: a whole photo at a bounded size, or a box of it up close."""

from typing import Literal

import numpy as np
from PIL import Image, ImageColor

from chromaseg.arrays import Bytes, Picture
from chromaseg.drawing import overlays
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import mask_coverage, resize, shrunk_shape
from chromaseg.io.encoding import encode
from chromaseg.region_merging.regions import regions
from chromaseg.result import Result
from chromaseg.studio.image_folder import SHOWN_PIXELS
from chromaseg.studio.marks import resize_labels
from chromaseg.studio.model import Model

View = Literal["overlay", "cutout", "probability", "regions", "objects"]
_THUMBNAIL_PIXELS = 240 * 180
_FILL_ALPHA, _OBJECT_COLORS = 90, overlays.CLASS_COLORS[:8]
_CUTOUT = np.array([(13, 14, 18, 255), (0, 0, 0, 0)], np.uint8)


def photo(picture: Picture, box: Box | None = None) -> bytes:
    """A JPEG, or for a box a PNG, in which single pixels can be judged."""
    return encode(_flattened(picture, box, SHOWN_PIXELS), "PNG" if box else "JPEG")


def layer(result: Result, model: Model, view: View, box: Box | None = None) -> bytes:
    """A PNG to lay over the photo."""
    box = box or Box.whole(result.mask.shape)
    shape = shrunk_shape(box.shape, SHOWN_PIXELS)
    if view == "regions":
        return encode(regions(_flattened(result.picture, box, 10**6)).picture())
    if view == "probability":
        levels = overlays.to_levels(result.probability[box.slices])
        return encode(resize(levels[..., None], shape)[..., 0], palette=overlays.heat_palette())
    if view == "cutout":
        return encode(resize_labels(result.mask.view(np.uint8), shape, box), palette=_CUTOUT)
    labels, colors = result.labels, _colors(model)
    if view == "objects":
        numbers, colors = result.instances(), _OBJECT_COLORS
        labels = ((numbers - 1) % len(colors) + 1).astype(np.uint8) * result.mask
    indexes, palette = _outlined(resize_labels(labels, shape, box), colors)
    return encode(indexes, palette=palette)


def thumbnail(result: Result, model: Model | None = None) -> bytes:
    rgb = _flattened(result.picture, None, _THUMBNAIL_PIXELS)
    if model:
        indexes, palette = _outlined(resize_labels(result.labels, rgb.shape), _colors(model))
        image, tint = Image.fromarray(rgb), Image.fromarray(palette[indexes])
        image.paste(tint, mask=tint)
        rgb = np.asarray(image)
    return encode(rgb, "JPEG")


def _colors(model: Model) -> list[tuple[int, int, int]]:
    return [ImageColor.getrgb(one.color)[:3] for one in model.classes]


def _outlined(labels: Bytes, colors: list[tuple[int, int, int]]) -> tuple[Bytes, Bytes]:
    """Indexes and an RGBA palette: nothing, each label's fill, and then each one's outline."""
    higher = labels.copy()  # An outline takes the higher label of the two that it divides.
    np.maximum(higher[:-1], labels[1:], out=higher[:-1])
    np.maximum(higher[:, :-1], labels[:, 1:], out=higher[:, :-1])
    higher += overlays.outline(labels) * np.uint8(len(colors))
    palette = [(0, 0, 0, 0), *((*rgb, alpha) for alpha in (_FILL_ALPHA, 255) for rgb in colors)]
    return higher, np.array(palette, np.uint8)


def _flattened(picture: Picture, box: Box | None, pixels: int) -> Bytes:
    """A box of the photo in at most that many pixels, with a checkerboard where it is clear."""
    box = box or Box.whole(picture.rgb.shape)
    shape = shrunk_shape(box.shape, pixels)
    rgb = resize(np.ascontiguousarray(picture.rgb[box.slices]), shape)
    if (opaque := box.of(picture.opaque)) is not None:
        ys, xs = np.nonzero(mask_coverage(np.ascontiguousarray(opaque), shape) < 0.5)
        side = max(max(shape) // 64, 1)
        rgb[ys, xs] = (70 + 40 * ((ys // side + xs // side) % 2))[:, None]
    return rgb
