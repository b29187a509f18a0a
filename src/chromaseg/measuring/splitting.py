"""Separates touching objects by a watershed of the distance transform.

The watershed cuts at every saddle. A cut stays only at a neck such as two bodies make where they
touch: clearly narrower than both, and short. Every test is a ratio, so no size has to be given.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse
from skimage.segmentation import watershed

from chromaseg.arrays import Bools, Doubles, Ints
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.geometry import Box
from chromaseg.measuring.shapes import Shapes

_SINGLE = 0.985  # A component of this solidity has no neck.
# A neck's radius as a share of the smaller body's: at most, at most between holes, and narrow.
_WIDE, _WIDE_AT_HOLES, _NARROW = 0.85, 0.6, 0.35
_NOISE = 1.0  # Pixels by which the distance varies along a straight digital band.
_SMALLEST = 0.2  # A body with a smaller share of its neighbor's radius is a bump on it.
_CONVEX = 0.9  # The solidity that both bodies need, unless their neck is narrow.
_STEEP = 0.65  # How fast a body must widen from the neck, as a share of how fast a disc does.


class _Contacts(NamedTuple):
    """The highest saddle between each two adjacent pieces, from the highest down."""

    small: np.ndarray  # The piece with the lower peak.
    large: np.ndarray
    radius: Doubles  # The distance at the saddle.
    place: np.ndarray  # Its flat index.
    peaks: Doubles  # The greatest distance in each piece.


def split_touching(components: Ints) -> Ints:
    """(H, W) int32, the pieces of components numbered from 1, in reading order."""
    shapes, pieces = Shapes.of(components), components.copy()
    count = len(shapes.pixels)
    for index in np.flatnonzero((shapes.solidities < _SINGLE) & (shapes.widths > 2 * _NOISE + 1)):
        part = Box(*shapes.boxes[index]).slices
        mask = components[part] == index + 1
        own = _split_component(np.pad(mask, 1))[1:-1, 1:-1]
        pieces[part][mask] = count + own[mask]
        count += int(own.max())
    return mask_components(pieces)


def _split_component(mask: Bools) -> Ints:
    """A hole is a highlight or a gap in a cluster. It is a gap if it parts convex bodies."""
    holes = mask_components(~mask)  # The first is the outside.
    best = _split(holes != 1, _WIDE)
    if holes.max() == 1:
        return best
    shapes = Shapes.of(holes)
    is_round = (shapes.solidities > 0.85) & (shapes.pixels > 0.72 * shapes.lengths * shapes.widths)
    without_highlights = np.concatenate([[True, False], is_round[1:]])[holes]
    for reading in [without_highlights, mask] if is_round[1:].any() else [mask]:
        pieces = _split(reading, _WIDE_AT_HOLES)
        shapes = Shapes.of(pieces)
        is_convex = np.average(shapes.solidities >= _CONVEX, weights=shapes.pixels) > 0.8
        if is_convex and pieces.max() > max(best.max(), 2):
            best = pieces
    return best


def _split(mask: Bools, widest: float) -> Ints:
    distance = ndimage.distance_transform_edt(mask)
    peaks = mask & (distance == ndimage.maximum_filter(distance, 3))
    pieces = watershed(-distance, mask_components(peaks), mask=mask)
    for is_false in (partial(_is_shallow, widest), _is_no_contact):
        pieces = _merged(pieces, distance, is_false)
    return pieces


def _merged(
    pieces: Ints, distance: Doubles, is_false: Callable[[_Contacts, Ints, Doubles], Bools]
) -> Ints:
    """Undo false cuts. A piece joins one neighbor in each round, so that it bridges no two."""
    while pieces.max() > 1:
        contacts = _find_contacts(pieces, distance)
        false = np.flatnonzero(is_false(contacts, pieces, distance))
        if not len(false):
            break
        chosen = false[np.unique(contacts.small[false], return_index=True)[1]]
        edges = np.ones(len(chosen)), (contacts.small[chosen], contacts.large[chosen])
        graph = sparse.coo_array(edges, shape=(len(contacts.peaks),) * 2)
        pieces = sparse.csgraph.connected_components(graph, directed=False)[1][pieces]
    return pieces


def _find_contacts(pieces: Ints, distance: Doubles) -> _Contacts:
    flat, heights = pieces.ravel(), distance.ravel()
    peaks = np.zeros(flat.max() + 1)
    np.maximum.at(peaks, flat, heights)
    steps = (1, pieces.shape[1])  # The mask is padded, so no pair wraps around a row's end.
    starts = [np.flatnonzero((flat[:-n] != flat[n:]) & (flat[:-n] > 0)) for n in steps]
    pairs = np.hstack([[start, start + n] for start, n in zip(starts, steps, strict=True)])
    pairs = pairs[:, flat[pairs[1]] > 0]
    pairs = pairs[:, np.argsort(-heights[pairs].min(axis=0), kind="stable")]
    a, b = np.sort(flat[pairs], axis=0).astype(np.int64)
    best = np.sort(np.unique(a * len(peaks) + b, return_index=True)[1])
    a, b, pairs = a[best], b[best], pairs[:, best]
    small, large = np.where(peaks[a] <= peaks[b], [a, b], [b, a])
    return _Contacts(small, large, heights[pairs].min(axis=0), pairs[0], peaks)


def _is_shallow(widest: float, contacts: _Contacts, _pieces: Ints, _distance: Doubles) -> Bools:
    peak = contacts.peaks[contacts.small]
    return contacts.radius >= np.minimum(widest * peak, peak - _NOISE)


def _is_no_contact(contacts: _Contacts, pieces: Ints, distance: Doubles) -> Bools:
    """Whether a neck is that of a bump, a stalk or a lobe."""
    small, large, radius, place, peaks = contacts
    is_convex = np.append(False, Shapes.of(pieces).solidities >= _CONVEX)
    false = peaks[small] < _SMALLEST * peaks[large]
    false |= (radius > _NARROW * peaks[small]) & ~(is_convex[small] & is_convex[large])
    for i in np.flatnonzero(~false):
        y, x = divmod(int(place[i]), pieces.shape[1])
        for piece in (small[i], large[i]):
            reach = np.sqrt(peaks[piece] ** 2 - radius[i] ** 2) + _NOISE  # To a disc's center.
            near = Box(x, y, x + 1, y + 1).grown(reach, reach, pieces.shape).slices
            ys, xs = np.ogrid[near]
            inside = (pieces[near] == piece) & (np.hypot(xs - x, ys - y) <= reach)
            rise = distance[near][inside].max(initial=0) - radius[i] + _NOISE / 2
            false[i] |= rise < _STEEP * (peaks[piece] - radius[i])
    return false
