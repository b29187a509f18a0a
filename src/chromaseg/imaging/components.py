"""Connected component labelling, by union-find over run-length encoded rows."""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Array, Bools, Ints
from chromaseg.kernels.jit import kernel


class Components(NamedTuple):
    """The 4-components of equal label, numbered from 0 in reading order.

    They are held as runs along the rows, which are far fewer than the pixels.
    """

    starts: Ints  # Where each run starts in the flattened image, and last where they end.
    numbers: Ints  # Each run's component; -1 if its label is negative.
    labels: Ints  # Each component's label.
    shape: tuple[int, ...]

    @classmethod
    def of(cls, labels: Ints | Bools) -> "Components":
        """The components of an image of labels, or those of a mask's true part."""
        flat, width = labels.ravel(), labels.shape[1]
        is_start = np.empty(len(flat) + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=is_start[1:-1])
        is_start[::width] = True
        starts = np.flatnonzero(is_start).astype(np.int32)
        owners = flat[starts[:-1]].astype(np.int32, copy=False)
        owners -= labels.dtype == bool
        return cls(starts, *_join_runs(starts, owners, width), labels.shape)

    def sizes(self) -> Ints:
        sizes = np.bincount(self.numbers + 1, np.diff(self.starts), len(self.labels) + 1)
        return sizes[1:].astype(np.int32)

    def image(self) -> Ints:
        """Each pixel's component, or -1."""
        return self.paint(self.numbers)

    def paint(self, values: Array) -> Array:
        """An image, from a value for each run."""
        image = np.empty_like(values, shape=self.shape)
        _fill_runs(self.starts, values, image.ravel())
        return image


def mask_components(labels: np.ndarray) -> Ints:
    """Number the components of a mask, or of each label above 0, from 1. The rest is 0."""
    components = Components.of(labels)
    is_kept = np.append(components.labels >= (labels.dtype != bool), False)
    numbers = np.cumsum(is_kept, dtype=np.int32) * is_kept
    return components.paint(numbers[components.numbers])


def remove_small_components(mask: Bools, smallest: int) -> Bools:
    components = Components.of(mask)
    return components.paint(np.append(components.sizes() >= smallest, False)[components.numbers])


@kernel
def _join_runs(starts: Ints, owners: Ints, width: int) -> tuple[Ints, Ints]:
    """Union-find over the runs that touch, in which the earlier run is the parent."""
    parents = np.empty(len(owners), np.int32)
    first = 0  # The first run that can lie above this one.
    for run in range(len(owners)):
        parents[run] = own = run
        while starts[first + 1] <= starts[run] - width:
            first += 1
        above = first
        while starts[above] < starts[run + 1] - width:
            if owners[above] == owners[run]:
                other = above
                while parents[other] != other:
                    parents[other] = parents[parents[other]]
                    other = parents[other]
                parents[max(own, other)] = min(own, other)
                own = min(own, other)
            above += 1

    count = 0
    for run in range(len(owners)):  # A parent comes first, so its entry already holds its number.
        if owners[run] < 0:
            parents[run] = -1
        elif parents[run] == run:
            parents[run], owners[count] = count, owners[run]
            count += 1
        else:
            parents[run] = parents[parents[run]]
    return parents, owners[:count].copy()


@kernel
def _fill_runs(starts: Ints, values: Array, flat: np.ndarray) -> None:
    for run in range(len(values)):
        part, value = flat[starts[run] : starts[run + 1]], values[run]
        for j in range(len(part)):
            part[j] = value
