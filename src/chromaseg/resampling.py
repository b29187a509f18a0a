"""Brings an image to the size at which it is analyzed."""

from functools import lru_cache

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Indices, frozen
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


def resize(image: Bytes, shape: tuple[int, ...]) -> Bytes:
    """Average areas of an (H, W, channels) image; enlarging interpolates linearly."""
    height, width, channels = image.shape
    if height != shape[0]:
        rows = frozen(np.ascontiguousarray(image).reshape(height, -1))
        image = _combine_rows(rows, *_taps(height, shape[0])).reshape(-1, width, channels)
    else:
        image = image.copy()
    if width == shape[1]:
        return image
    # Combining whole rows vectorizes, so the second pass works on the transpose.
    turned = frozen(_transpose(image).reshape(width, -1))
    return _transpose(
        _combine_rows(turned, *_taps(width, shape[1])).reshape(shape[1], -1, channels)
    )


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


@lru_cache(maxsize=64)
def _taps(old: int, new: int) -> tuple[Indices, Floats]:
    """For each new row, the first old row that it overlaps, and the weights from there on."""
    span = max(old / new, 1)
    starts = np.clip((np.arange(new) + 0.5) * old / new - span / 2, 0, old - span)
    count = min(int(np.ceil(span)) + 1, old)
    firsts = np.minimum(starts.astype(np.uint32), old - count)
    edges = np.clip((firsts - starts)[:, None] + np.arange(count + 1), 0, span)
    return firsts, (np.diff(edges) / span).astype(np.float32)


@kernel
def _combine_rows(rows: Bytes, firsts: Indices, weights: Floats) -> Bytes:
    length = rows.shape[1]
    result = np.empty((len(firsts), length), np.uint8)
    sums = np.empty(length, np.float32)
    for y in range(len(firsts)):
        for x in range(length):
            sums[x] = 0.5
        for tap in range(weights.shape[1]):
            weight, row = weights[y, tap], rows[firsts[y] + tap]
            if weight > 0:
                for x in range(length):
                    sums[x] += weight * np.float32(row[x])
        for x in range(length):
            result[y, x] = np.int32(sums[x])
    return result


@kernel
def _transpose(image: Bytes) -> Bytes:
    height, width, channels = image.shape
    result = np.empty((width, height, channels), np.uint8)
    for x in range(width):
        if channels == 3:
            for y in range(height):
                for c in range(3):
                    result[x, y, c] = image[y, x, c]
        else:
            for y in range(height):
                result[x, y, 0] = image[y, x, 0]
    return result
