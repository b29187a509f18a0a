"""Color tables from sample colors: one hex code, or swatches of a target and its background."""

from collections.abc import Iterable, Iterator

import numpy as np

from chromaseg.arrays import Doubles, Floats
from chromaseg.targets.color_table import ColorTable, cell_colors
from chromaseg.tree.whitening import Gaussian, whitening_matrix

Mixture = list[Gaussian]

_MATCH = 3.0  # The Mahalanobis distance within which a color matches a sample.
_LOGITS_PER_SIGMA, _OVERLAP = 4, 1


def color_mixture(colors: Iterable[Doubles]) -> Mixture:
    return [Gaussian(np.array(color, float), np.zeros((3, 3))) for color in colors]


def color_table(color: Doubles) -> ColorTable:
    """For one color, as it is or in the image's light."""
    distance = _distance(cell_colors(), color_mixture([color]))
    return ColorTable.of(_LOGITS_PER_SIGMA * (_MATCH - distance), white_balance="either")


def class_tables(background: Mixture, classes: list[Mixture]) -> Iterator[ColorTable]:
    """Nearest prototype classification. Colors far from every sample are background."""
    colors = cell_colors()
    rejection = np.minimum(_distance(colors, background), 2 * _MATCH)
    distances = np.array([_distance(colors, mixture) for mixture in classes])
    for index, distance in enumerate(distances):
        # Classes overlap a little, so that no gap opens between them. The likelier one then wins.
        others = np.delete(distances, index, axis=0).min(axis=0, initial=np.inf) + _OVERLAP
        logits = _LOGITS_PER_SIGMA * (np.minimum(rejection, others) - distance)
        yield ColorTable.of(logits, white_balance="never")


def _distance(colors: Floats, mixture: Mixture) -> Floats:
    """The Mahalanobis distance of (3, N) colors to the nearest component."""
    nearest = np.full(colors.shape[1], np.inf, np.float32)
    for mean, covariance in mixture:
        whitening = whitening_matrix(covariance + _variation(mean)).astype(np.float32)
        steps = whitening @ (colors - mean.astype(np.float32)[:, None])
        np.minimum(nearest, np.einsum("in,in->n", steps, steps), out=nearest)
    return np.sqrt(nearest)


def _variation(color: Doubles) -> Doubles:
    """The covariance of one surface's colors: from noise and hue, from shade, and from fading."""
    chroma, tint = np.ptp(color), color - color.mean()
    shade = (0.07 + 0.07 * chroma / (color.max() + 1)) * color
    covariance: Doubles = (4.5 + 0.05 * chroma) ** 2 * np.eye(3) + np.outer(shade, shade)
    return covariance + 0.1**2 * np.outer(tint, tint)
