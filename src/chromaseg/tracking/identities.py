"""Gives the objects of each frame ids that last, by greedy nearest-neighbor association."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from chromaseg.arrays import Doubles
from chromaseg.measuring.objects import ObjectRow

_PATIENCE = 60  # Frames for which an unseen object keeps its id.
_NEIGHBORS = 6  # Objects that are considered for each track.
_GATE = 1.5  # The greatest distance, as a multiple of the two objects' radii together.
_DELTA_E = 20  # A color difference that costs as much as that distance.
_STOPPED = 0.3  # The extra cost of supposing that an object has stopped.
_MAX_COST = 3
_SMOOTHING = 0.5  # The weight of the latest step in a velocity.


@dataclass
class _Track:
    id: int
    row: ObjectRow  # When it was last seen alone.
    age: int = 0  # Frames since then.
    velocity: Doubles = field(default_factory=lambda: np.zeros(2))

    @property
    def expected(self) -> Doubles:
        return _place(self.row) + self.age * self.velocity

    def cost(self, row: ObjectRow) -> float:
        radii = (self.row.area**0.5 + row.area**0.5) / np.pi**0.5
        moving, still = (np.hypot(*(_place(row) - x)) for x in (self.expected, _place(self.row)))
        if row.class_name != self.row.class_name or min(moving, still) > _GATE * radii:
            return np.inf
        colors = ((x.lab_l, x.lab_a, x.lab_b) for x in (row, self.row))
        unlike = math.dist(*colors) / _DELTA_E
        growth = abs(np.log(row.area / self.row.area)) / 2
        return float(min(moving / radii, still / radii + _STOPPED) + min(unlike, 1) + growth)

    def see(self, row: ObjectRow) -> None:
        step = (_place(row) - _place(self.row)) / self.age
        self.velocity = self.velocity + _SMOOTHING * (step - self.velocity)
        self.row, self.age = row, 0


class Identities:
    """Use one for each video. Objects that merge share a row, and regain their ids on parting."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._ids = count(1)

    def assign(self, rows: Sequence[ObjectRow]) -> list[ObjectRow]:
        """The next frame's rows, measured in pixels, each with its lasting id."""
        self._tracks = [track for track in self._tracks if track.age < _PATIENCE]
        for track in self._tracks:
            track.age += 1
        owners, merged = self._match(rows)
        for index, row in enumerate(rows):
            if index not in owners:
                owners[index] = _Track(next(self._ids), row)
                self._tracks.append(owners[index])
            elif index not in merged or owners[index].age >= _PATIENCE // 2:
                owners[index].see(row)
        return [row._replace(id=owners[index].id) for index, row in enumerate(rows)]

    def _match(self, rows: Sequence[ObjectRow]) -> tuple[dict[int, _Track], set[int]]:
        """The track of each row that has one, and the rows that hold another track's object too."""
        owners: dict[int, _Track] = {}
        if not (rows and self._tracks):
            return owners, set()
        places = [(track.expected, _place(track.row)) for track in self._tracks]
        near = KDTree(list(map(_place, rows))).query(places, min(_NEIGHBORS, len(rows)))[1]
        pairs = sorted(
            (track.cost(rows[index]), number, index)
            for number, track in enumerate(self._tracks)
            for index in set(near[number].ravel().tolist())
        )
        left = dict(enumerate(self._tracks))
        pairs = [pair for pair in pairs if pair[0] <= _MAX_COST]
        for _, number, index in pairs:
            if number in left and index not in owners:
                owners[index] = left.pop(number)
        merged = {
            index
            for _, number, index in pairs
            if number in left
            and rows[index].area > owners[index].row.area + left[number].row.area / 8
            and left[number].row.area > owners[index].row.area / 4
        }
        return owners, merged


def _place(row: ObjectRow) -> Doubles:
    return np.array([row.centroid_x, row.centroid_y])
