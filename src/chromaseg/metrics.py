"""How well a mask agrees with the truth."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bools, Bytes
from chromaseg.io.masks import TARGET, UNLABELLED

MEASURES = ("f1", "iou", "precision", "recall", "cover_error")


class Score(NamedTuple):
    """Pixel counts, and the measures made of them. A measure with nothing to get wrong is 1."""

    hits: int
    false_alarms: int
    misses: int
    labelled: int

    @classmethod
    def of(cls, mask: Bools, truth: Bytes) -> "Score":
        """Compare a mask with a truth of 255, 0 and 128, which is left out."""
        target, known = truth == TARGET, truth != UNLABELLED
        hits, marked, wanted, labelled = (
            int(np.count_nonzero(pixels)) for pixels in (mask & target, mask & known, target, known)
        )
        return cls(hits, marked - hits, wanted - hits, labelled)

    @classmethod
    def pooled(cls, scores: Iterable["Score"]) -> "Score":
        return cls(*map(sum, zip(cls(0, 0, 0, 0), *scores, strict=True)))

    @property
    def f1(self) -> float:
        return _share(2 * self.hits, self.false_alarms + self.misses)

    @property
    def iou(self) -> float:
        return _share(self.hits, self.false_alarms + self.misses)

    @property
    def precision(self) -> float:
        return _share(self.hits, self.false_alarms)

    @property
    def recall(self) -> float:
        return _share(self.hits, self.misses)

    @property
    def cover_error(self) -> float:
        """How far the coverage is from the true one, from 0 to 1."""
        return abs(self.false_alarms - self.misses) / max(self.labelled, 1)

    def measures(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in MEASURES}


def _share(right: int, wrong: int) -> float:
    return right / (right + wrong) if right + wrong else 1.0
