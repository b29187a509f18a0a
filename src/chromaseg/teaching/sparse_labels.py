"""Pseudo-labels for what strokes leave open, so that a mask reaches its edges and no further."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from chromaseg.arrays import Bytes, Doubles
from chromaseg.imaging.components import mask_components
from chromaseg.pipeline.adaptation import color_log_ratio
from chromaseg.teaching.examples import Example

_UNLIKE = -1  # A log ratio of how common a color is in a class's labels, and in its image.
_FAR = 0.35  # In `_log_colors`: about from a leaf to soil, and more than from sky to sky.
_SAME, _DISTINCT = 0.1, 0.25  # A stroke grows over colors this near to it, and far from the others.
_GRID = 8  # The background's labels are measured by the cells of such a grid that they touch.
_DAB_CELLS, _STROKE_CELLS = 3, 12
_SHIFT = 3
_TABLE = (256 >> _SHIFT,) * 3


def with_pseudo_labels(examples: Sequence[Example]) -> list[Example]:
    """Grow strokes over connected pixels of their colors, and assume background for unlike colors.

    With only a dab of background labelled, all unlike colors are assumed. As its labels spread,
    that narrows gradually to the colors that are far from every class, and never ends.
    """
    sparse = [x for x in examples if x.has_target and not x.is_dense]
    if not sparse:
        return list(examples)
    cells = sum(map(_background_cells, examples))
    radius = _FAR * np.clip((cells - _DAB_CELLS) / (_STROKE_CELLS - _DAB_CELLS), 0, 1)
    count = 1 + max(int(x.classes.max()) for x in examples)
    distances = np.array([_distances(examples, index) for index in range(count)])
    is_far = distances[1:].min(axis=0) >= radius
    nearest, second = np.partition(distances, 1, axis=0)[:2]
    owners = np.where((nearest < _SAME) & (second > _DISTINCT), distances.argmin(axis=0), 0)

    def filled(example: Example) -> Example:
        cell = np.ravel_multi_index(tuple((example.rgb >> _SHIFT).transpose(2, 0, 1)), _TABLE)
        unlike, owner, grown = is_far[cell], owners[cell], np.zeros(cell.shape, np.uint8)
        classes = example.classes[::2, ::2]
        for index in np.unique(classes[classes > 0]):
            ratio = color_log_ratio(example.rgb, (classes == index).astype(np.float32))
            unlike &= ratio < _UNLIKE
            # A few stray pixels of a selection must not seed the background.
            parts = mask_components((owner == index) & (ratio >= _UNLIKE))
            seeded = np.bincount(parts[example.classes == index], minlength=parts.max() + 1) > 0
            grown[seeded[parts] & (parts > 0)] = index
        return example.pseudo_labelled(grown, unlike | (grown > 0))

    return [filled(x) if x in sparse else x for x in examples]


def _distances(examples: Sequence[Example], index: int) -> Doubles:
    """From each cell of a color table to the class's nearest labelled color, up to `_FAR`."""
    labelled = (x.rgb[(x.classes == index) & (x.weights > 0)] for x in examples)
    colors = np.concatenate([x[:: len(x) // 200 + 1] for x in labelled])
    centers = (np.indices(_TABLE).reshape(3, -1).T + 0.5) * 2**_SHIFT
    return KDTree(_log_colors(colors)).query(_log_colors(centers), distance_upper_bound=_FAR)[0]


def _background_cells(example: Example) -> int:
    ys, xs = np.nonzero((example.weights > 0) & (example.classes == 0))
    height, width = example.classes.shape
    cells = ys * _GRID // height * _GRID + xs * _GRID // width
    return int(np.count_nonzero(np.bincount(cells)))


def _log_colors(rgb: Bytes | Doubles) -> Doubles:
    """Log-chroma, and log brightness at a lower weight, since shading changes it."""
    red, green, blue = np.log(rgb + 16.0).T
    return np.column_stack([(red + green + blue) / 9, red - green, blue - green])
