"""Cuts the clusters of a color tree into connected pieces."""

import numpy as np

from chromaseg.arrays import Bools, Ints
from chromaseg.jit import kernel


def mask_components(mask: Bools) -> Ints:
    """Number the 4-connected parts of a mask from 1, with 0 outside it."""
    components = connected_pieces(np.subtract(mask, 1, dtype=np.int32, order="C"))[0]
    components += 1
    return components


@kernel
def piece_sizes(pieces: Ints, count: int) -> Ints:
    """The size of each piece, and last that of -1. `np.bincount` would copy the image."""
    sizes = np.zeros(count + 1, np.int32)
    for row in pieces:
        start = 0
        for x in range(1, len(row)):
            if row[x] != row[start]:
                sizes[row[start]] += x - start
                start = x
        sizes[row[start]] += len(row) - start
    return sizes


@kernel
def connected_pieces(labels: Ints) -> tuple[Ints, Ints]:
    """Number the 4-connected pieces of equal label in reading order, and give each one's label.

    Pixels with a negative label stay at -1.
    """
    height, width = labels.shape
    pieces = np.empty((height, width), np.int32)
    parents = np.empty(height * width, np.int32)
    owners = np.empty(height * width, np.int32)
    runs = 0
    for y in range(height):
        for x in range(width):
            label = labels[y, x]
            starts = x == 0 or labels[y, x - 1] != label
            if starts:
                parents[runs], owners[runs] = runs, label
                runs += 1
            pieces[y, x] = runs - 1
            if y and labels[y - 1, x] == label and (starts or labels[y - 1, x - 1] != label):
                own, above = runs - 1, pieces[y - 1, x]
                while parents[own] != own:
                    own = parents[own]
                while parents[above] != above:
                    parents[above] = parents[parents[above]]
                    above = parents[above]
                parents[max(own, above)] = min(own, above)

    count = 0
    for run in range(runs):  # A parent comes first, so its entry already holds its number.
        if owners[run] < 0:
            parents[run] = -1
        elif parents[run] == run:
            parents[run], owners[count] = count, owners[run]
            count += 1
        else:
            parents[run] = parents[parents[run]]
    for y in range(height):
        for x in range(width):
            pieces[y, x] = parents[pieces[y, x]]
    return pieces, owners[:count].copy()
