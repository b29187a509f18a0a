"""Draws and writes the pictures that photos and mosaics have in common."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from chromaseg.arrays import Bytes, Ints
from chromaseg.drawing import overlays
from chromaseg.drawing.captions import Caption, with_captions
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import resize, resize_nearest, shrunk_shape
from chromaseg.io.encoding import save_image
from chromaseg.measuring.zones import Zone

_THUMBNAIL_PIXELS, _PREVIEW_PIXELS = 400 * 300, 1440 * 1080


def mask_palette(count: int) -> Bytes | None:
    """(count, 3) the colors of a mask of class indexes. One class needs none."""
    return (
        np.array([(0, 0, 0), *overlays.CLASS_COLORS[: count - 1]], np.uint8) if count > 2 else None
    )


def mask_levels(labels: Bytes, count: int) -> Bytes:
    """What a mask file holds: 0 and 255 for one class, and indexes for several."""
    return labels if count > 2 else labels * np.uint8(255)


def write_report_pictures(
    rgb: Bytes, labels: Bytes, instances: Ints | None, outputs: dict[str, Path]
) -> None:
    """The page lays the tint over the preview, so that it can be switched off."""
    shape = shrunk_shape(rgb.shape, _PREVIEW_PIXELS)
    rgb, labels = resize(rgb, shape), resize_nearest(labels, shape)
    parts = labels if instances is None else resize_nearest(instances, shape)
    indexes, palette = overlays.tint_layer(labels, parts)
    save_image(rgb, outputs["previews"])
    save_image(indexes, outputs["tints"], palette)
    masks = overlays.class_masks(labels)
    save_image(overlays.overlay_preview(rgb, masks, _THUMBNAIL_PIXELS), outputs["thumbnails"])


def with_zones(overlay: Bytes, zones: Sequence[Zone], shape: tuple[int, ...]) -> Bytes:
    """Outline and name the zones of an image of this shape, of which the overlay may be smaller."""
    numbers, captions = np.zeros(overlay.shape[:2], np.int32), []
    for number, zone in enumerate(zones, 1):
        if part := zone.box.intersection(Box.whole(shape)):
            box = part.scaled(shape, overlay.shape)
            # A mosaic's zone may be too large to draw in one piece.
            step = max(2**24 * box.shape[0] // (part.shape[0] * part.shape[1]), 1)
            for top in range(box.y0, box.y1, step):
                band = box._replace(y0=top, y1=min(top + step, box.y1))
                source = band.scaled(overlay.shape, shape).intersection(part) or part
                inside = resize_nearest(zone.mask_in(source), band.shape) if zone.mask_in else ...
                numbers[band.slices][inside] = number
            x, y = (box.x0 + box.x1) / 2, box.y0 + box.shape[0] / 8
            captions.append(Caption(zone.name, x, y, min(box.shape) / 4))
    return with_captions(overlay, numbers, captions)
