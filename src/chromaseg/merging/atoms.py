"""Atoms: the connected, full-size pieces of a color tree, from which every region is joined."""

import numpy as np

from chromaseg.arrays import Bools, Bytes, Doubles, Floats, Ints
from chromaseg.jit import kernel
from chromaseg.tree.pieces import connected_pieces

MOMENTS = 12  # The count, the sums of x and y, of the three channels, and of their six products.


def enlarge(labels: Ints, small: Bytes, rgb: Bytes, searched: Bools | None) -> Ints:
    """Labels at the size of `rgb`, each pixel's from the nearby small pixel most like it."""
    if labels.min() < 0:  # A searched pixel may lie where the small image has no label.
        labels = np.where(labels < 0, labels.max() + 1, labels)
    full = _enlarge(labels, small, rgb)
    if searched is not None:
        full[~searched] = -1
    return full


def without_specks(labels: Ints, smallest: int) -> Ints:
    """Connected pieces from 0 on, in which those under `smallest` pixels have joined a neighbor."""
    pieces, owners = connected_pieces(labels)
    _absorb(pieces, len(owners), smallest)
    return pieces


@kernel
def _enlarge(labels: Ints, small: Bytes, rgb: Bytes) -> Ints:
    height, width, _ = rgb.shape
    rows, columns = labels.shape
    result = np.empty((height, width), np.int32)
    across = np.empty(width, np.float32)
    for x in range(width):
        across[x] = min(max((x + 0.5) * columns / width - 0.5, 0), columns - 1)
    for y in range(height):
        v = min(max((y + 0.5) * rows / height - 0.5, 0), rows - 1)
        top, bottom = int(v), min(int(v) + 1, rows - 1)
        for x in range(width):
            left, right = int(across[x]), min(int(across[x]) + 1, columns - 1)
            label = labels[top, left]
            if not label == labels[top, right] == labels[bottom, left] == labels[bottom, right]:
                least = np.inf
                for i in (top, bottom):
                    for j in (left, right):
                        cost = 20 * ((v - i) ** 2 + (across[x] - j) ** 2)  # Breaks ties.
                        for c in range(3):
                            cost += (np.float32(rgb[y, x, c]) - np.float32(small[i, j, c])) ** 2
                        if cost < least:
                            least, label = cost, labels[i, j]
            result[y, x] = label
    return result


@kernel
def _absorb(pieces: Ints, count: int, smallest: int) -> None:
    """A piece's first pixel touches only earlier pieces, whose numbers are already settled."""
    height, width = pieces.shape
    sizes = np.zeros(count + 1, np.int64)
    for y in range(height):
        for x in range(width):
            sizes[pieces[y, x]] += 1
    numbers = np.empty(count + 1, np.int32)
    numbers[count] = -1
    seen = kept = 0
    for y in range(height):
        for x in range(width):
            piece = pieces[y, x]
            if piece == seen:
                seen += 1
                neighbor = max(pieces[y, x - 1] if x else -1, pieces[y - 1, x] if y else -1)
                if sizes[piece] < smallest and neighbor >= 0:
                    numbers[piece] = neighbor
                else:
                    numbers[piece] = kept
                    kept += 1
            pieces[y, x] = numbers[piece]


@kernel
def measure(labels: Ints, rgb: Bytes, count: int) -> tuple[Doubles, Ints]:
    """Each label's moments, and its box."""
    moments = np.zeros((count, MOMENTS))
    boxes = np.zeros((count, 4), np.int32)
    height, width = labels.shape
    for y in range(height):
        x = 0
        while x < width:  # One run of equal labels at a time.
            start, label = x, labels[y, x]
            r = g = b = rr = rg = rb = gg = gb = bb = np.int64(0)
            while x < width and labels[y, x] == label:
                red, green, blue = (
                    np.int64(rgb[y, x, 0]),
                    np.int64(rgb[y, x, 1]),
                    np.int64(rgb[y, x, 2]),
                )
                r, g, b = r + red, g + green, b + blue
                rr, rg, rb = rr + red * red, rg + red * green, rb + red * blue
                gg, gb, bb = gg + green * green, gb + green * blue, bb + blue * blue
                x += 1
            if label >= 0:
                box, n = boxes[label], x - start
                if moments[label, 0] == 0:
                    box[0], box[1] = start, y
                box[0], box[2], box[3] = min(box[0], start), max(box[2], x), y + 1
                for i, value in enumerate(
                    (n, n * (start + x - 1) // 2, n * y, r, g, b, rr, rg, rb, gg, gb, bb)
                ):
                    moments[label, i] += value
    return moments, boxes


@kernel
def borders(atoms: Ints, outlines: Floats, count: int) -> tuple[Ints, Doubles]:
    """The pairs of atoms that touch; and each border's length and summed outline probability."""
    height, width = atoms.shape
    rows, columns = outlines.shape
    limit = 3 * count + 1  # A planar graph has no more edges.
    pairs, sums = np.empty((limit, 2), np.int32), np.zeros((limit, 2))
    latest = np.full(count, -1, np.int32)  # Each atom's borders with lower ones, as a linked list.
    previous = np.empty(limit, np.int32)
    used = 0
    for y in range(height):
        for x in range(width):
            own = atoms[y, x]
            for other in (atoms[y, min(x + 1, width - 1)], atoms[min(y + 1, height - 1), x]):
                if other != own and min(own, other) >= 0:
                    low, high = min(own, other), max(own, other)
                    border = latest[high]
                    while border >= 0 and pairs[border, 0] != low:
                        border = previous[border]
                    if border < 0:
                        border, previous[used], latest[high] = used, latest[high], used
                        pairs[used, 0], pairs[used, 1] = low, high
                        used += 1
                    sums[border, 0] += 1
                    sums[border, 1] += outlines[
                        (2 * y + 1) * rows // (2 * height), (2 * x + 1) * columns // (2 * width)
                    ]
    return pairs[:used], sums[:used]
