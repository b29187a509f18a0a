"""The layers of a U-Net, on maps of (height, width, channels) with whole vectors of channels.

Convolution is Winograd's F(4×4, 3×3), after Lavin and Gray (2016). In its basis, a tile of 4×4
outputs takes 36 products for each pair of channels, in place of 144.
"""

from typing import Any, NamedTuple

import numpy as np

from chromaseg.arrays import Floats
from chromaseg.imaging.resizing import transpose
from chromaseg.kernels.jit import kernel
from chromaseg.kernels.simd import (
    LANES,
    SUMS,
    Vector,
    add_to,
    aligned,
    larger,
    load,
    repeat,
    start_sums,
    store,
)
from chromaseg.nn.layers import Layer

_TILE = 36 * LANES  # Tiles are flat, so that each place in them is a constant offset.
_TO_BASIS = np.array(  # Of three taps. `_forward` does this for pixels, and `_backward` undoes it.
    [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], np.float32
) / np.float32(24)


class Filters(NamedTuple):
    """A 3×3 layer in Winograd's basis. Zeros fill up its last vector of outputs."""

    weights: Floats  # (vectors of outputs, 36, inputs, LANES)
    biases: Floats  # (vectors of outputs, LANES)

    @classmethod
    def of(cls, layer: Layer) -> "Filters":
        outputs, inputs = layer.weights.shape[:2]
        spare = (0, -outputs % LANES)
        taps = np.pad(layer.weights, [spare, (0, 0), (0, 0), (0, 0)]).reshape(-1, LANES, inputs, 9)
        weights, basis = aligned(len(taps), 36, inputs, LANES), np.kron(_TO_BASIS, _TO_BASIS)
        np.einsum("pt,otil->opil", basis, taps.transpose(0, 3, 2, 1).copy(), out=weights)
        return cls(weights, np.pad(layer.biases, spare).reshape(-1, LANES))


def channels_last(planes: Floats) -> Floats:
    """(H, W, LANES), from at most that many planes. The last one fills the spare channels."""
    result = aligned(*planes.shape[1:], LANES)
    transpose(planes.reshape(len(planes), -1), result.reshape(-1, LANES))
    return result


def convolve(source: Floats, filters: Filters, floor: float = 0) -> Floats:
    """A zero-padded convolution, with a ReLU at `floor`."""
    result = aligned(*source.shape[:2], filters.biases.size)
    scratch = aligned(1 + source.shape[2] // LANES, SUMS * _TILE)
    _convolve(source, *filters, np.float32(floor), scratch[1:], scratch[:1], result)
    return result


def pool(source: Floats) -> Floats:
    """2×2 average pooling."""
    height, width, channels = source.shape
    return _pool(source, aligned(height // 2, width // 2, channels))


@kernel
def add_upsampled(fine: Floats, coarse: Floats) -> Floats:
    """Nearest-neighbor upsampling, a skip connection and a ReLU, in place."""
    for y in range(fine.shape[0]):
        for x in range(fine.shape[1]):
            for c in range(0, fine.shape[2], LANES):
                total = load(fine, (y, x, c)) + load(coarse, (y >> 1, x >> 1, c))
                store(fine, (y, x, c), larger(total, 0))
    return fine


@kernel
def _pool(source: Floats, result: Floats) -> Floats:
    for y in range(result.shape[0]):
        for x in range(result.shape[1]):
            for c in range(0, result.shape[2], LANES):
                total = repeat(0)
                for k in range(4):
                    total = total + load(source, (2 * y + k // 2, 2 * x + k % 2, c))
                store(result, (y, x, c), 0.25 * total)
    return result


@kernel
def _convolve(
    source: Floats, weights: Floats, biases: Floats, floor: np.float32,
    tiles: Floats, sums: Floats, result: Floats,
) -> None:  # fmt: skip
    height, width, _ = source.shape
    across = (width + 3) // 4
    count = (height + 3) // 4 * across
    for first in range(0, count, SUMS):
        for t in range(SUMS):  # The last batch is filled up with tiles below the map.
            row, column = divmod(first + t, across)
            for v in range(len(tiles)):
                _to_basis(source, 4 * row - 1, 4 * column - 1, v, tiles, t * _TILE)
        for o in range(len(weights)):
            _multiply(tiles, weights, o, sums)
            for t in range(SUMS):
                row, column = divmod(first + t, across)
                bias, corner = load(biases, (o, 0)), (4 * row, 4 * column, o * LANES)
                _from_basis(sums, t * _TILE, bias, floor, result, corner)


@kernel
def _to_basis(source: Floats, top: int, left: int, v: int, tiles: Floats, start: int) -> None:
    """One vector of channels of a 6×6 window: along its rows, and then down its columns."""
    height, width, _ = source.shape
    is_inside = (top >= 0) & (left >= 0) & (top + 6 <= height) & (left + 6 <= width)
    for i in range(6):
        if is_inside:
            row = _pixels(source, top + i, left, v * LANES)
        else:
            for j in range(6):
                present = (0 <= top + i < height) & (0 <= left + j < width)
                value = load(source, (top + i, left + j, v * LANES)) if present else repeat(0)
                store(tiles, (v, start + (6 * i + j) * LANES), value)
            row = _line(tiles, v, start + 6 * i * LANES, LANES)
        _store_line(tiles, v, start + 6 * i * LANES, LANES, _forward(*row))
    for j in range(6):
        column = _line(tiles, v, start + j * LANES, 6 * LANES)
        _store_line(tiles, v, start + j * LANES, 6 * LANES, _forward(*column))


@kernel
def _multiply(tiles: Floats, weights: Floats, o: int, sums: Floats) -> None:
    for p in range(36):
        totals = start_sums(0)
        for v in range(len(tiles)):
            for c in range(min(LANES, weights.shape[2] - v * LANES)):
                w, j = load(weights, (o, p, v * LANES + c, 0)), p * LANES + c
                for t in range(SUMS):  # An unsigned index needs no check for negative ones.
                    totals = add_to(totals, t, tiles[v, np.uint64(j + t * _TILE)] * w)
        _store_line(sums, 0, p * LANES, _TILE, totals)


@kernel
def _from_basis(
    sums: Floats, start: int, bias: Vector, floor: Any, result: Floats, corner: tuple[int, ...]
) -> None:
    top, left, c = corner
    for j in range(6):
        column = _line(sums, 0, start + j * LANES, 6 * LANES)
        _store_line(sums, 0, start + j * LANES, 6 * LANES, _backward(*column))
    for i in range(min(4, len(result) - top)):
        values = _backward(*_line(sums, 0, start + 6 * i * LANES, LANES))
        for j in range(4):
            if left + j < result.shape[1]:
                store(result, (top + i, left + j, c), larger(values[j] + bias, floor))


@kernel
def _pixels(source: Floats, y: int, x: int, c: int) -> tuple[Vector, ...]:
    return (
        load(source, (y, x, c)), load(source, (y, x + 1, c)), load(source, (y, x + 2, c)),
        load(source, (y, x + 3, c)), load(source, (y, x + 4, c)), load(source, (y, x + 5, c)),
    )  # fmt: skip


@kernel
def _line(tiles: Floats, v: int, j: int, step: int) -> tuple[Vector, ...]:
    return (
        load(tiles, (v, j)), load(tiles, (v, j + step)),
        load(tiles, (v, j + 2 * step)), load(tiles, (v, j + 3 * step)),
        load(tiles, (v, j + 4 * step)), load(tiles, (v, j + 5 * step)),
    )  # fmt: skip


@kernel
def _store_line(tiles: Floats, v: int, j: int, step: int, values: tuple[Vector, ...]) -> None:
    for k in range(len(values)):
        store(tiles, (v, j + k * step), values[k])


@kernel
def _forward(
    a: Vector, b: Vector, c: Vector, d: Vector, e: Vector, f: Vector
) -> tuple[Vector, ...]:
    even, odd, near, far = e - 4 * c, d - 4 * b, e - c, 2 * (d - b)
    return 4 * a - 5 * c + e, even + odd, even - odd, near + far, near - far, 4 * b - 5 * d + f


@kernel
def _backward(
    a: Vector, b: Vector, c: Vector, d: Vector, e: Vector, f: Vector
) -> tuple[Vector, ...]:
    return (
        a + (b + c) + (d + e),
        (b - c) + 2 * (d - e),
        (b + c) + 4 * (d + e),
        (b - c) + 8 * (d - e) + f,
    )
