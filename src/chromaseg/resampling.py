"""Brings an image to the size and the layout in which it is analyzed."""

from functools import lru_cache
from typing import Any

import numpy as np

from chromaseg.arrays import Array, Bools, Bytes, Floats, Indices, frozen
from chromaseg.jit import kernel

Shape = tuple[int, int]


def fit_shape(shape: tuple[int, ...], pixels: int, *, multiple: int = 1) -> Shape:
    """A shape of about that many pixels and the same proportions, in whole multiples."""
    scale = (pixels / (shape[0] * shape[1])) ** 0.5
    longest = pixels // multiple**2
    height, width = (min(max(round(side * scale / multiple), 1), longest) for side in shape[:2])
    return height * multiple, width * multiple


def shrunk_shape(shape: tuple[int, ...], pixels: int) -> Shape:
    """Like `fit_shape`, but a smaller image keeps its size."""
    return (shape[0], shape[1]) if shape[0] * shape[1] <= pixels else fit_shape(shape, pixels)


def resize(image: Array, shape: tuple[int, ...]) -> Array:
    """Average areas of an (H, W, channels) image; enlarging interpolates linearly."""
    height, width, _ = image.shape
    image = _resize_rows(image, shape[0]) if height != shape[0] else image.copy()
    if width == shape[1]:
        return image
    # Combining whole rows vectorizes, so the second pass works on the transpose.
    return _transpose(_resize_rows(_transpose(image), shape[1]))


def stretch(plane: Floats, shape: tuple[int, ...]) -> Floats:
    """Like `resize`, for one plane."""
    return resize(plane[..., None], shape)[..., 0]


def as_planes(rgb: Bytes) -> Floats:
    """(3, height, width), several times as fast as NumPy transposes it."""
    return _deinterleave(frozen(rgb.ravel())).reshape(3, *rgb.shape[:2])


def swap_red_and_blue(image: Bytes) -> Bytes:
    result = np.empty(image.shape, np.uint8)  # NumPy asks for huge pages, and Numba does not.
    _swap_ends(frozen(image.ravel()), result.ravel())
    return result


def share_of(mask: Bools, shape: tuple[int, ...]) -> Floats:
    """The share of each pixel that the mask covers, at another size."""
    return as_shares(resize_mask(mask, shape))


def resize_mask(mask: Bools, shape: tuple[int, ...]) -> Bytes:
    """Like `share_of`, but from 0 to 255."""
    return resize((mask.view(np.uint8) * np.uint8(255))[..., None], shape)[..., 0]


def as_shares(levels: Bytes) -> Floats:
    return np.divide(levels, 255, dtype=np.float32)


def mostly(mask: Bools | None, shape: tuple[int, ...]) -> Bools:
    """The mask at another size, with at least one pixel set. None stands for everything."""
    if mask is None:
        return np.ones(shape, bool)
    share = share_of(mask, shape)
    return share >= share.max() / 2


def _resize_rows(image: np.ndarray, count: int) -> Any:
    rows = frozen(np.ascontiguousarray(image).reshape(len(image), -1))
    rounding = np.float32(0.5 if image.dtype == np.uint8 else 0)
    return _combine_rows(rows, *_taps(len(image), count), rounding).reshape(count, *image.shape[1:])


@lru_cache(maxsize=256)
def _taps(old: int, new: int) -> tuple[Indices, Floats]:
    """For each new row, the first old row that it overlaps, and the weights from there on."""
    span = max(old / new, 1)
    starts = np.clip((np.arange(new) + 0.5) * old / new - span / 2, 0, old - span)
    count = min(int(np.ceil(span)) + 1, old)
    firsts = np.minimum(starts.astype(np.uint32), old - count)
    edges = np.clip((firsts - starts)[:, None] + np.arange(count + 1), 0, span)
    return firsts, (np.diff(edges) / span).astype(np.float32)


@kernel
def _combine_rows(rows: np.ndarray, firsts: Indices, weights: Floats, rounding: np.float32) -> Any:
    length = rows.shape[1]
    result = np.empty((len(firsts), length), rows.dtype)
    sums = np.empty(length, np.float32)
    for y in range(len(firsts)):
        for x in range(length):
            sums[x] = rounding
        for tap in range(weights.shape[1]):
            weight, row = weights[y, tap], rows[firsts[y] + tap]
            if weight > 0:
                for x in range(length):
                    sums[x] += weight * np.float32(row[x])
        for x in range(length):
            result[y, x] = sums[x]
    return result


@kernel
def _deinterleave(values: Bytes) -> Floats:
    planes = np.empty((3, len(values) // 3), np.float32)
    for j in range(len(values) // 3):
        for c in range(3):
            planes[c, j] = values[3 * j + c]
    return planes


@kernel
def _swap_ends(values: Bytes, result: Bytes) -> None:
    for j in range(len(values) // 3):
        for c in range(3):
            result[3 * j + c] = values[3 * j + 2 - c]


@kernel
def _transpose(image: np.ndarray) -> Any:
    height, width, channels = image.shape
    result = np.empty((width, height, channels), image.dtype)
    for x in range(width):
        if channels == 3:
            for y in range(height):
                for c in range(3):
                    result[x, y, c] = image[y, x, c]
        else:
            for y in range(height):
                result[x, y, 0] = image[y, x, 0]
    return result
