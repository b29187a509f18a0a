"""The region measures of the Berkeley benchmark: covering, PRI and VI."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Agreement(NamedTuple):
    covered: float  # Pixels of true regions, each weighted by its region's best overlap.
    pixels: int
    rand_index: float
    variation: float


def agreement(labels: np.ndarray, truths: list[np.ndarray]) -> Agreement:
    """Compare one label image with what each of several people drew."""
    covered, rand, variation = 0.0, [], []
    for truth in truths:
        width = int(truth.max()) + 1
        cells = labels.ravel().astype(np.int64) * width + truth.ravel()
        joint = np.bincount(cells, minlength=(int(labels.max()) + 1) * width).reshape(-1, width)
        own, true, total = joint.sum(axis=1), joint.sum(axis=0), labels.size
        covered += true @ (joint / np.maximum(own[:, None] + true - joint, 1)).max(axis=0)
        disagreeing = (own @ own + true @ true) / 2 - (joint**2).sum()
        rand.append(1 - disagreeing / (total * (total - 1) / 2))
        variation.append(2 * _entropy(joint) - _entropy(own) - _entropy(true))
    return Agreement(covered, labels.size * len(truths), np.mean(rand), np.mean(variation))


def summarize(agreements: Iterable[Agreement]) -> dict[str, float]:
    covered, pixels, rand, variation = np.array(list(agreements)).T
    return {"covering": covered.sum() / pixels.sum(), "PRI": rand.mean(), "VI": variation.mean()}


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return -shares @ np.log2(shares)
