"""Estimates of a mask's F1, for when there is no ground truth."""

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.imaging.filters import sigmoid
from chromaseg.imaging.resizing import as_planes

_NEGLIGIBLE = 0.05  # Lower probabilities are not calibrated, and over a large area would add up.


def expected_f1(mask: Bools, probability: Floats) -> float:
    """The F1 that a mask expects, if these probabilities are calibrated."""
    if not mask.any():  # It is right only if even the likeliest pixel is no target.
        return 1 - float(probability.max())
    target = probability[mask | (probability > _NEGLIGIBLE)].sum()
    return min(float(2 * probability[mask].sum() / (target + np.count_nonzero(mask))), 1)


def agreement(mask: Bools, other: Bools) -> float:
    """From 0.5 to 1 with the Dice overlap of two stages' masks; 1 if the first is empty."""
    return (1 + expected_f1(mask, other.astype(np.float32))) / 2 if mask.any() else 1


def naming_probability(rgb: Bytes, logits: Floats) -> Floats:
    """How likely a user is to give each color the target's name. Its boundary is vague to people.

    Next to gray every hue is near, which does not make gray a near miss for it.
    """
    planes = as_planes(rgb)
    is_tinted = planes.max(axis=0) - planes.min(axis=0) > 24
    return sigmoid(np.where(is_tinted, logits / 4, logits))
