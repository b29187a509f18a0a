"""Visualizes masks, regions and probabilities."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import ImageColor

from chromaseg.arrays import Bools, Bytes, Doubles, Floats, Ints
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import mask_coverage, resize, shrunk_shape
from chromaseg.kernels.jit import kernel

# Magenta stands out against skin, plants and sky alike.
TINT = (255, 0, 200)
# Each next hue is a golden angle on, so that any first few differ widely.
CLASS_COLORS = [TINT] + [
    ImageColor.getrgb(
        f"hsv({(313 + 222.5 * k) % 360},{100 - 35 * (k // 8 % 2)}%,{100 - 30 * (k // 16)}%)"
    )[:3]
    for k in range(1, 32)
]
_ALPHA = 100  # The opacity of a tint, out of 256.
_HEAT = np.array([(8, 8, 30), (80, 20, 110), (190, 55, 85), (250, 140, 20), (252, 250, 180)])


def overlay(rgb: Bytes, *masks: Bools) -> Bytes:
    """(H, W, 3): each mask alpha-blended over the image, with an outline that scales with it."""
    picture = rgb.copy()
    for mask, color in zip(masks, CLASS_COLORS, strict=False):
        edge = outline(mask, line_width(mask))
        if part := Box.around(mask | edge):
            _tint(picture, mask.view(np.uint8), edge.view(np.uint8), color, *part)
    return picture


def overlay_preview(rgb: Bytes, masks: Sequence[Bools], pixels: int) -> Bytes:
    """An overlay of at most that many pixels."""
    shape = shrunk_shape(rgb.shape, pixels)
    if shape == rgb.shape[:2]:
        return overlay(rgb, *masks)
    return overlay(resize(rgb, shape), *(mask_coverage(mask, shape) > 0.5 for mask in masks))


def class_masks(labels: Bytes) -> list[Bools]:
    return [labels == index for index in range(1, int(labels.max()) + 1)]


def tint_layer(labels: Bytes, parts: np.ndarray) -> tuple[Bytes, Bytes]:
    """An overlay without its image, as indexes and an RGBA palette. The `parts` are outlined."""
    palette = [(*color, alpha) for color in [(0, 0, 0), *CLASS_COLORS] for alpha in (_ALPHA, 255)]
    palette[0] = palette[1] = (0, 0, 0, 0)
    edge = outline(parts) | outline(parts[::-1, ::-1])[::-1, ::-1]
    return labels * np.uint8(2) + edge, np.array(palette, np.uint8)


def cutout(rgb: Bytes, mask: Bools) -> Bytes:
    """(H, W, 4) RGBA. Transparent pixels are zeroed, so that their colors cannot be recovered."""
    rgba = np.empty((*mask.shape, 4), np.uint8)
    for channel in range(4):
        np.multiply(
            rgb[..., channel] if channel < 3 else np.uint8(255), mask, out=rgba[..., channel]
        )
    return rgba


def paint_regions(labels: Ints, colors: Doubles) -> Bytes:
    """Labels from 1 in these colors, with dark outlines. Label 0 is black."""
    table = np.vstack([np.zeros(3), colors])
    shades = np.stack([table, 0.3 * table], axis=1).round().astype(np.uint8).reshape(-1, 3)
    return _paint(labels, outline(labels, line_width(labels)), shades)


def heat(values: Floats) -> Bytes:
    """Values from 0 to 1 as colors from dark blue to pale yellow."""
    return heat_palette().take(to_levels(values), axis=0)


def heat_palette() -> Bytes:
    stops = np.linspace(0, 255, len(_HEAT))
    table = np.column_stack([np.interp(np.arange(256), stops, channel) for channel in _HEAT.T])
    return table.astype(np.uint8)


def to_levels(values: Floats) -> Bytes:
    levels: Bytes = (values * np.float32(255) + np.float32(0.5)).astype(np.uint8)
    return levels


def outline(labels: np.ndarray, width: int = 1) -> Bools:
    """The pixels whose label differs from that `width` pixels below or to the right."""
    edge = np.zeros(labels.shape, bool)
    edge[:-width] = labels[:-width] != labels[width:]
    edge[:, :-width] |= labels[:, :-width] != labels[:, width:]
    return edge


def line_width(plane: np.ndarray) -> int:
    return max(round(math.sqrt(plane.size) / 600), 1)


@kernel
def _paint(labels: Ints, edge: Bools, shades: Bytes) -> Bytes:
    picture = np.empty((*labels.shape, 3), np.uint8)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            shade = np.uint32(2 * labels[y, x] + edge[y, x])
            for c in range(3):
                picture[y, x, c] = shades[shade, c]
    return picture


@kernel
def _tint(
    rgb: Bytes, mask: Bytes, edge: Bytes, color: tuple[int, ...], x0: int, y0: int, x1: int, y1: int
) -> None:
    for y in range(y0, y1):
        row, inside, outlined = rgb[y, x0:], mask[y, x0:], edge[y, x0:]
        for x in range(x1 - x0):
            if inside[x] | outlined[x]:
                weight = 256 if outlined[x] else _ALPHA
                for c in range(3):
                    row[x, c] = (row[x, c] * (256 - weight) + color[c] * weight) >> 8
