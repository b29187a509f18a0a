"""An adaptive color histogram, after Sigal, Sclaroff and Athitsos (the paper's [1]).

The histograms stay in the first frame's illumination. A von Kries gain for each channel maps them
to the present one, and an alpha-beta filter tracks those gains from the target's mean color.
"""

import numpy as np

from chromaseg.arrays import Bytes, Doubles, Floats, Indices
from chromaseg.pipeline.adaptation import color_bins, histograms, log_ratio, look_up
from chromaseg.tracking.motion import apply_gains
from chromaseg.tree.division import gaussian_of

_ALPHA, _BETA = 0.15, 0.01  # The gains of an alpha-beta filter.


class ColorModel:
    """`anchor` is the fixed weight of the first frame's histograms, which limits model drift.

    No array is changed in place, so a shallow copy is a snapshot.
    """

    def __init__(self, rgb: Bytes, probability: Floats, anchor: float) -> None:
        self._space = gaussian_of(rgb, np.ones(probability.shape, bool))
        self._log_gains, self._velocity = np.zeros(3), np.zeros(3)
        self._mean = _log_mean(rgb, probability)
        self._anchor = anchor
        self._first = self._recent = histograms(self._bins(rgb), probability)
        self._table = log_ratio(self._first)

    def backproject(self, rgb: Bytes) -> Floats:
        """(H, W): histogram backprojection, of the target against the background."""
        return look_up(self._table, self._bins(rgb))

    def predict(self, gains: Doubles) -> None:
        """Step to the next frame, in which the whole scene's light changed by `gains`."""
        self._log_gains = np.clip(self._log_gains + np.log(gains) + self._velocity, -3, 3)

    def correct(self, rgb: Bytes, probability: Floats, rate: float) -> None:
        """The filter's measurement update, and a moving average of the histograms."""
        innovation = np.clip(_log_mean(rgb, probability) - self._mean - self._log_gains, -0.1, 0.1)
        self._log_gains = self._log_gains + _ALPHA * innovation
        self._velocity = 0.95 * self._velocity + _BETA * innovation
        self._recent = self._recent + rate * (
            histograms(self._bins(rgb), probability) - self._recent
        )
        self._table = log_ratio(self._recent + self._anchor * (self._first - self._recent))

    def _bins(self, rgb: Bytes) -> Indices:
        return color_bins(apply_gains(rgb, np.exp(-self._log_gains)), self._space)


def _log_mean(rgb: Bytes, weights: Floats) -> Doubles:
    sums = weights.ravel() @ rgb.reshape(-1, 3).astype(np.float32)
    mean: Doubles = np.log(sums / max(float(weights.sum()), 1e-3) + 2, dtype=float)
    return mean
