"""Whitening, and the comparison of a cluster with the target's direction (Eq. 3 and 4)."""

import math
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Doubles, Floats
from chromaseg.kernels.jit import kernel

_TINY = 1e-6
_SWEEPS = 5  # Each one at least doubles the number of correct digits.


class Gaussian(NamedTuple):
    """A color distribution in RGB, on a scale of 0 to 255."""

    mean: Doubles
    covariance: Doubles

    def whiten(self, colors: Doubles | Floats) -> Doubles:
        """Eq. 3: where `colors` lie in this distribution, in standard deviations."""
        return (colors - self.mean) @ whitening_matrix(self.covariance)


@kernel
def whitening_matrix(covariance: Doubles) -> Doubles:
    """ZCA whitening, U S^-½ Uᵀ. Rotating back keeps the axes red, green and blue.

    U comes from one-sided Jacobi rotations, as `np.linalg.eigh` is slow on one small matrix.
    """
    axes = covariance.copy()  # Its columns are rotated until they are orthogonal, and so are U S.
    for step in range(3 * _SWEEPS):
        a, b = axes[:, step % 3], axes[:, (step + 1) % 3]
        if _dot(a, b) != 0:
            angle = math.atan(2 * _dot(a, b) / (_dot(b, b) - _dot(a, a))) / 2
            cos, sin = math.cos(angle), math.sin(angle)
            for i in range(3):
                a[i], b[i] = cos * a[i] - sin * b[i], sin * a[i] + cos * b[i]
    matrix = np.zeros((3, 3))
    for axis in axes.T:
        scale = _dot(axis, axis) ** -1.25
        for i in range(3):
            for j in range(3):
                matrix[i, j] += scale * axis[i] * axis[j]
    return matrix


@kernel
def _dot(a: Doubles, b: Doubles) -> float:
    return float(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])


def alpha(whitened_mean: Doubles, direction: Doubles) -> float:
    """Eq. 4: the cosine between a cluster and the target's direction, over their distance."""
    lengths = np.linalg.norm([whitened_mean, direction, direction - whitened_mean], axis=1)
    return float(whitened_mean @ direction / np.maximum(lengths, _TINY).prod())
