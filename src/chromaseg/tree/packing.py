"""The memory layout of a cluster, which lets EM vectorize.

A cluster's pixels are copied, in raster order, into dense planes. Each run of them gets padding
cells at both ends, so a horizontal neighborhood is a plain slice within the cluster. Only the
vertical step of Eq. 2 then needs an index.
"""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Indices
from chromaseg.kernels.jit import kernel

Neighbors = tuple[Indices, ...]  # The cells 1 above, 1 below, 2 above, and so on.


class Frame(NamedTuple):
    """A padded, flattened image: a position is one index, and every neighbor is in bounds."""

    colors: Indices  # The four bytes of a pixel: red, green, blue and a spare.
    edges: Floats  # D of Eq. 1.
    slots: Indices  # Scratch space, all zero between calls.
    stride: int
    radius: int  # The margin, and the radius of a neighborhood.

    def positions(self, mask: Bools) -> Indices:
        padded = np.zeros((len(self.slots) // self.stride, self.stride), bool)
        self.crop(padded)[:] = mask
        return np.flatnonzero(padded).astype(np.uint32)

    def crop(self, values: np.ndarray) -> np.ndarray:
        """The image's part of an array with a value for each position."""
        margin = 2 * self.radius
        return values.reshape(-1, self.stride)[margin:-margin, margin:-margin]


class Packed(NamedTuple):
    """One cluster. Every array has an entry for each cell, and the first cell is padding."""

    colors: Floats  # (3, cells)
    member: Floats  # 1 for a pixel of the cluster, 0 for padding.
    edges: Floats
    vertical: Neighbors
    positions: Indices


def make_frame(rgb: Bytes, edges: Floats, radius: int) -> Frame:
    stride = rgb.shape[1] + 4 * radius
    size = (rgb.shape[0] + 4 * radius) * stride
    frame = Frame(
        np.zeros(size, np.uint32), np.zeros(size, np.float32), np.zeros(size, np.uint32),
        stride, radius,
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
    pixels: Indices, image: Indices, image_edges: Floats, slots: Indices, stride: int, radius: int
) -> tuple[Floats, Floats, Floats, Indices, Indices]:
    # A gap between two pixels shrinks to the padding after one and before the other.
    widest = 2 * radius + 1
    cells = np.empty(len(pixels), np.uint32)
    cell = 2 * radius
    cells[0] = cell
    for i in range(len(pixels) - 1):
        cell += min(int(np.int64(pixels[i + 1]) - np.int64(pixels[i])), widest)
        cells[i + 1] = cell
    count = cell + widest

    positions = np.zeros(count, np.uint32)
    member = np.zeros(count, np.float32)
    for step in range(1, radius + 1):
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

    vertical = np.zeros((2 * radius, count), np.uint32)
    for k in range(2 * radius):
        offset = (k // 2 + 1) * (stride if k % 2 else -stride)
        for j in range(radius, count - radius):
            vertical[k, np.uint32(j)] = slots[np.uint32(positions[np.uint32(j)] + offset)]
    for j in range(count):
        slots[positions[j]] = 0
    return colors, member, edges, vertical, positions


@kernel
def sample(colors: Floats, member: Floats, size: int) -> tuple[Floats, Floats]:
    """The colors and membership of `size` evenly spread cells."""
    chosen_colors, chosen_member = np.empty((3, size), np.float32), np.empty(size, np.float32)
    for i in range(size):
        # A golden-ratio sequence, which does not alias with the image's columns.
        j = np.uint32(i * 0.6180339887498949 % 1 * len(member))
        chosen_member[i] = member[j]
        for c in range(3):
            chosen_colors[c, i] = colors[c, j]
    return chosen_colors, chosen_member
