"""The memory layout of a cluster, on which the speed of EM rests.

A cluster's pixels are copied, in reading order, into dense planes. Each run of them gets blank
cells at both ends, so a horizontal neighborhood is a plain slice that holds no stranger. Only the
vertical step of Eq. 2 then needs an index.
"""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Indices
from chromaseg.kernels.jit import kernel

Neighbors = tuple[Indices, ...]  # The cells 1 above, 1 below, 2 above, and so on.


class Frame(NamedTuple):
    """An image with a margin, flattened: one number is a position, and no neighbor is outside."""

    colors: Indices  # The four bytes of a pixel: red, green, blue and nothing.
    edges: Floats  # D of Eq. 1.
    slots: Indices  # Scratch space, all zero between calls.
    stride: int
    reach: int  # The margin, and the radius of a neighborhood.

    def positions(self, mask: Bools) -> Indices:
        padded = np.zeros((len(self.slots) // self.stride, self.stride), bool)
        self.crop(padded)[:] = mask
        return np.flatnonzero(padded).astype(np.uint32)

    def crop(self, values: np.ndarray) -> np.ndarray:
        """The image's part of an array with a value for each position."""
        margin = 2 * self.reach
        return values.reshape(-1, self.stride)[margin:-margin, margin:-margin]


class Packed(NamedTuple):
    """One cluster. Every array has an entry for each cell, and the first cell is blank."""

    colors: Floats  # (3, cells)
    member: Floats  # 1 for a pixel of the cluster, 0 for a blank.
    edges: Floats
    vertical: Neighbors
    positions: Indices


def make_frame(rgb: Bytes, edges: Floats, reach: int) -> Frame:
    stride = rgb.shape[1] + 4 * reach
    size = (rgb.shape[0] + 4 * reach) * stride
    frame = Frame(
        np.zeros(size, np.uint32), np.zeros(size, np.float32), np.zeros(size, np.uint32),
        stride, reach,
    )  # fmt: skip
    frame.crop(frame.edges)[:] = edges
    _interleave(rgb, frame.crop(frame.colors))
    return frame


def pack(frame: Frame, pixels: Indices) -> Packed:
    """Gather the pixels at these ascending positions."""
    colors, member, edges, vertical, positions = _pack(pixels, *frame)
    return Packed(colors, member, edges, tuple(vertical), positions)


@kernel
def _interleave(rgb: Bytes, colors: Indices) -> None:
    for y in range(rgb.shape[0]):
        for x in range(rgb.shape[1]):
            colors[y, x] = rgb[y, x, 0] | rgb[y, x, 1] << 8 | rgb[y, x, 2] << 16


@kernel
def _pack(
    pixels: Indices, image: Indices, image_edges: Floats, slots: Indices, stride: int, reach: int
) -> tuple[Floats, Floats, Floats, Indices, Indices]:
    # A gap between two pixels shrinks to the blanks after one and before the other.
    widest = 2 * reach + 1
    cells = np.empty(len(pixels), np.uint32)
    cell = 2 * reach
    cells[0] = cell
    for i in range(len(pixels) - 1):
        cell += min(int(np.int64(pixels[i + 1]) - np.int64(pixels[i])), widest)
        cells[i + 1] = cell
    count = cell + widest

    positions = np.zeros(count, np.uint32)
    member = np.zeros(count, np.float32)
    for step in range(1, reach + 1):
        for i in range(len(pixels)):
            positions[np.uint32(cells[i] - step)] = pixels[i] - step
            positions[np.uint32(cells[i] + step)] = pixels[i] + step
    for i in range(len(pixels)):
        positions[cells[i]] = pixels[i]
        member[cells[i]] = 1

    words = np.empty(count, np.uint32)
    edges = np.empty(count, np.float32)
    for j in range(count):
        position = positions[j]
        words[j], edges[j], slots[position] = image[position], image_edges[position], j
    colors = np.empty((3, count), np.float32)
    for c in range(3):
        for j in range(count):
            colors[c, j] = np.int32(words[j] >> (8 * c) & 255)

    vertical = np.zeros((2 * reach, count), np.uint32)
    for k in range(2 * reach):
        offset = (k // 2 + 1) * (stride if k % 2 else -stride)
        for j in range(reach, count - reach):
            vertical[k, np.uint32(j)] = slots[np.uint32(positions[np.uint32(j)] + offset)]
    for j in range(count):
        slots[positions[j]] = 0
    return colors, member, edges, vertical, positions


@kernel
def sample(colors: Floats, member: Floats, size: int) -> tuple[Floats, Floats]:
    """The colors and membership of `size` evenly spread cells."""
    chosen_colors, chosen_member = np.empty((3, size), np.float32), np.empty(size, np.float32)
    for i in range(size):
        # The golden ratio keeps the sample from lining up with the image's columns.
        j = np.uint32(i * 0.6180339887498949 % 1 * len(member))
        chosen_member[i] = member[j]
        for c in range(3):
            chosen_colors[c, i] = colors[c, j]
    return chosen_colors, chosen_member
