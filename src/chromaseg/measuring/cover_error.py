"""How far measured cover is from the true one over a set of images, with 95% intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Doubles


class Estimate(NamedTuple):
    """A value and its 95% confidence interval, for which one image is too few."""

    value: float
    low: float | None
    high: float | None


class CoverError(NamedTuple):
    """The intervals take the images for an independent sample.

    Attributes:
        bias: The mean of measured less true coverage, from -1 to 1.
        relative_error: The mean absolute error over the mean true coverage; None if that is 0.
    """

    bias: Estimate
    relative_error: Estimate | None

    @classmethod
    def of(cls, measured: Sequence[float], true: Sequence[float]) -> "CoverError":
        errors = np.subtract(measured, true)
        bias = _ratio_estimate(errors, np.ones(len(errors)))
        if not any(true):
            return cls(bias, None)
        relative = _ratio_estimate(np.abs(errors), np.array(true))
        return cls(bias, relative._replace(low=relative.low and max(relative.low, 0.0)))


def _ratio_estimate(above: Doubles, below: Doubles) -> Estimate:
    """A ratio of means, with Student's t interval from the delta method's standard error."""
    from scipy.special import stdtrit

    count, ratio = len(above), float(above.mean() / below.mean())
    if count < 2:
        return Estimate(ratio, None, None)
    error = (above - ratio * below).std(ddof=1) / (count**0.5 * below.mean())
    half = float(stdtrit(count - 1, 0.975) * error)
    return Estimate(ratio, ratio - half, ratio + half)
