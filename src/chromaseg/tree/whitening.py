"""Whitening, and the comparison of a cluster with the target's direction (Eq. 3 and 4)."""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Doubles, Floats

_TINY = 1e-6


class Gaussian(NamedTuple):
    """A color distribution in RGB, on a scale of 0 to 255."""

    mean: Doubles
    covariance: Doubles

    def whiten(self, colors: Doubles | Floats) -> Doubles:
        """Eq. 3: where `colors` lie in this distribution, in standard deviations."""
        return (colors - self.mean) @ whitening_matrix(self.covariance)


def whitening_matrix(covariance: Doubles) -> Doubles:
    """U S^-½ Uᵀ, for one covariance or a stack. Rotating back keeps the axes red, green, blue."""
    variances, axes = np.linalg.eigh(covariance)
    matrix: Doubles = (axes / np.sqrt(variances)[..., None, :]) @ axes.mT
    return matrix


def alpha(whitened_mean: Doubles, direction: Doubles) -> float:
    """Eq. 4: the cosine between a cluster and the target's direction, over their distance."""
    lengths = np.linalg.norm([whitened_mean, direction, direction - whitened_mean], axis=1)
    return float(whitened_mean @ direction / np.maximum(lengths, _TINY).prod())
