"""Metrics of a mask against ground truth."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import TARGET, UNLABELLED, Bools, Bytes

MEASURES = ("f1", "iou", "precision", "recall", "cover_error")


class Score(NamedTuple):
    """A confusion matrix of pixels, and its metrics. A ratio of 0 to 0 counts as 1."""

    true_positives: int
    false_positives: int
    false_negatives: int
    labelled: int

    @classmethod
    def of(cls, mask: Bools, truth: Bytes) -> "Score":
        """Compare a mask with a ground truth of 255, 0 and 128, which is left out."""
        target, known = truth == TARGET, truth != UNLABELLED
        true_positives, marked, wanted, labelled = (
            int(np.count_nonzero(pixels)) for pixels in (mask & target, mask & known, target, known)
        )
        return cls(true_positives, marked - true_positives, wanted - true_positives, labelled)

    @classmethod
    def of_classes(cls, confusion: np.ndarray, classes: slice) -> "Score":
        """These classes of a confusion matrix, micro-averaged. Its rows are the true classes."""
        right = int(confusion.diagonal()[classes].sum())
        marked, wanted = int(confusion[:, classes].sum()), int(confusion[classes].sum())
        return cls(right, marked - right, wanted - right, int(confusion.sum()))

    @classmethod
    def pooled(cls, scores: Iterable["Score"]) -> "Score":
        return cls(*map(sum, zip([0] * len(cls._fields), *scores, strict=True)))

    @property
    def f1(self) -> float:
        return _ratio(2 * self.true_positives, self.false_positives + self.false_negatives)

    @property
    def iou(self) -> float:
        return _ratio(self.true_positives, self.false_positives + self.false_negatives)

    @property
    def precision(self) -> float:
        return _ratio(self.true_positives, self.false_positives)

    @property
    def recall(self) -> float:
        return _ratio(self.true_positives, self.false_negatives)

    @property
    def cover_error(self) -> float:
        """How far the coverage is from the true one, from 0 to 1."""
        return abs(self.false_positives - self.false_negatives) / max(self.labelled, 1)

    def measures(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in MEASURES}


def confusion_matrix(labels: Bytes, truth: Bytes, count: int) -> np.ndarray:
    """(count, count) pixels, with a row for each true class. Other true values are left out."""
    return np.array([np.bincount(labels[truth == i], minlength=count) for i in range(count)])


def _ratio(right: int, wrong: int) -> float:
    return right / (right + wrong) if right + wrong else 1.0
