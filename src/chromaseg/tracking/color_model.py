"""A color model that follows the light, after Sigal, Sclaroff and Athitsos (the paper's [1]).

The histograms stay in the light of the first frame. A gain for each channel maps them to the
present light; its drift is predicted, and corrected by the color that the target then has.
"""

import numpy as np

from chromaseg.arrays import Bytes, Doubles, Floats, Indices
from chromaseg.pipeline.adaptation import color_bins, histograms, log_ratio, look_up
from chromaseg.tracking.motion import relit
from chromaseg.tree.division import gaussian_of

_CORRECTION, _DRIFT_CORRECTION = 0.15, 0.01  # The gains of an alpha-beta filter.


class ColorModel:
    """`anchor` is the share that the first frame keeps for good, so that the model cannot creep.

    No array is changed in place, so a shallow copy is a snapshot.
    """

    def __init__(self, rgb: Bytes, probability: Floats, anchor: float) -> None:
        self._space = gaussian_of(rgb, np.ones(probability.shape, bool))
        self._light, self._drift = np.zeros(3), np.zeros(3)  # Logarithms of gains.
        self._mean = _log_mean(rgb, probability)
        self._anchor = anchor
        self._first = self._recent = histograms(self._bins(rgb), probability)
        self._table = log_ratio(self._first)

    def contrast(self, rgb: Bytes) -> Floats:
        """The log ratio of how common each pixel's color is on the target and off it."""
        return look_up(self._table, self._bins(rgb))

    def predict(self, gains: Doubles) -> None:
        """Step to the next frame, in which the whole scene's light changed by `gains`."""
        self._light = np.clip(self._light + np.log(gains) + self._drift, -3, 3)

    def correct(self, rgb: Bytes, probability: Floats, rate: float) -> None:
        """Learn from where the target turned out to be."""
        surprise = np.clip(_log_mean(rgb, probability) - self._mean - self._light, -0.1, 0.1)
        self._light = self._light + _CORRECTION * surprise
        self._drift = 0.95 * self._drift + _DRIFT_CORRECTION * surprise
        self._recent = self._recent + rate * (
            histograms(self._bins(rgb), probability) - self._recent
        )
        self._table = log_ratio(self._recent + self._anchor * (self._first - self._recent))

    def _bins(self, rgb: Bytes) -> Indices:
        return color_bins(relit(rgb, np.exp(-self._light)), self._space)


def _log_mean(rgb: Bytes, weights: Floats) -> Doubles:
    sums = weights.ravel() @ rgb.reshape(-1, 3).astype(np.float32)
    mean: Doubles = np.log(sums / max(float(weights.sum()), 1e-3) + 2, dtype=float)
    return mean
