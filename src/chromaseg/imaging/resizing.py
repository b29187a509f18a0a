"""Resizes images and masks, and changes their memory layout."""

from functools import lru_cache
from typing import Any

import numpy as np

from chromaseg.arrays import Array, Bools, Bytes, Floats, Indices, read_only
from chromaseg.kernels.jit import kernel
from chromaseg.kernels.simd import LANES, SHUFFLE_BYTES, load, repeat, store, transpose_block

Shape = tuple[int, int]
_BLOCK = 4 * LANES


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
    """An (H, W, channels) image at another size: area averaging, or bilinear when enlarging."""
    height, width, channels = image.shape
    if (height, width) == shape[:2]:
        return image.copy()
    rows = _resize_rows(np.ascontiguousarray(image).reshape(height, -1), shape[0])
    if width != shape[1]:  # Combining whole rows vectorizes, so this pass works on the transpose.
        columns = _resize_rows(transpose(rows).reshape(width, -1), shape[1])
        rows = transpose(columns.reshape(-1, shape[0]))
    result: Array = rows.reshape(*shape[:2], channels)
    return result


def subsample(image: Array, side: int) -> Array:
    """Evenly spaced pixels of an image or a mask, at most about side² of them."""
    return resize_nearest(image, shrunk_shape(image.shape, side**2))


def resize_nearest(image: Array, shape: tuple[int, ...]) -> Array:
    rows, columns = map(subsampled_indices, image.shape[:2], shape)
    result: Array = image[rows].take(columns, axis=1)
    return result


def subsampled_indices(old: int, new: int) -> np.ndarray:
    """The old pixel under the center of each new one."""
    return (2 * np.arange(new) + 1) * old // (2 * new)


def resize_plane(plane: Floats, shape: tuple[int, ...]) -> Floats:
    """Like `resize`, for one plane."""
    return resize(plane[..., None], shape)[..., 0]


def transpose(matrix: Any, out: Any = None) -> Any:
    """Much faster than NumPy. If `out` has spare columns, the last one is repeated."""
    out = np.empty(matrix.shape[::-1], matrix.dtype) if out is None else out
    _transpose(read_only(matrix), out)
    return out


def as_planes(rgb: Bytes) -> Floats:
    """(3, height, width), several times as fast as NumPy transposes it."""
    return _deinterleave(read_only(rgb.ravel())).reshape(3, *rgb.shape[:2])


def swap_red_and_blue(image: Bytes) -> Bytes:
    result = np.empty(image.shape, np.uint8)  # NumPy asks for huge pages, and Numba does not.
    _swap_ends(read_only(image.ravel()), result.ravel())
    return result


def mask_coverage(mask: Bools, shape: tuple[int, ...]) -> Floats:
    """The share of each pixel that the mask covers, at another size."""
    return as_fractions(resize_mask(mask, shape))


def resize_mask(mask: Bools, shape: tuple[int, ...]) -> Bytes:
    """Like `mask_coverage`, but from 0 to 255."""
    return resize((mask.view(np.uint8) * np.uint8(255))[..., None], shape)[..., 0]


def as_fractions(levels: Bytes) -> Floats:
    return np.divide(levels, 255, dtype=np.float32)


def resize_binary(mask: Bools | None, shape: tuple[int, ...]) -> Bools:
    """The mask at another size, with at least one pixel set. None stands for everything."""
    if mask is None:
        return np.ones(shape, bool)
    share = mask_coverage(mask, shape)
    return share >= share.max() / 2


@lru_cache(maxsize=64)
def centers_in(old: int, new: int) -> Floats:
    """Where the center of each new pixel lies among the old ones, for linear interpolation."""
    places: Floats = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1, dtype=np.float32)
    return places


def _resize_rows(rows: np.ndarray, count: int) -> Any:
    if len(rows) == count:
        return rows
    rounding = np.float32(0.5 if rows.dtype == np.uint8 else 0)
    return _combine_rows(read_only(rows), *_taps(len(rows), count), rounding)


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
    for y in range(len(firsts)):
        if length < _BLOCK:
            for x in range(length):
                total = rounding
                for tap in range(weights.shape[1]):
                    total += weights[y, tap] * np.float32(rows[firsts[y] + tap, x])
                result[y, x] = total
            continue
        for start in range(0, length, _BLOCK):
            x = min(start, length - _BLOCK)
            a = b = c = d = repeat(rounding)
            for tap in range(weights.shape[1]):
                w, row = weights[y, tap], firsts[y] + tap
                a, b = a + w * load(rows, (row, x)), b + w * load(rows, (row, x + LANES))
                c = c + w * load(rows, (row, x + 2 * LANES))
                d = d + w * load(rows, (row, x + 3 * LANES))
            for k, sums in enumerate((a, b, c, d)):
                store(result, (y, x + k * LANES), sums)
    return result


@kernel
def _transpose(matrix: np.ndarray, out: np.ndarray) -> None:
    width, height = out.shape
    side = SHUFFLE_BYTES // out.itemsize
    if min(width, height) < LANES:
        for x in range(width):
            for y in range(height):
                out[x, y] = matrix[min(y, len(matrix) - 1), x]
        return
    # The inner loop takes the shorter side, whose cache lines last until the next turn.
    for along in range(0, max(width, height), LANES):
        for across in range(0, min(width, height), LANES):
            top, left = (across, along) if height < width else (along, across)
            top, left = min(top, height - LANES), min(left, width - LANES)
            for x in range(0, LANES, side):
                for y in range(0, LANES, side):
                    transpose_block(matrix, (top + y, left + x), out)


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
