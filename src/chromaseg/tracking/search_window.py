"""A box that follows its part of a target, by mean shift on the target's mask."""

import numpy as np

from chromaseg.arrays import Bools, Doubles
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.geometry import Box

_ITERATIONS = 10


class SearchWindow:
    """The box keeps its size, and the target's centroid keeps its place in the box."""

    def __init__(self, box: Box) -> None:
        self._box = box
        self._anchor: Doubles | None = None  # That place, from the first frame with the target.
        self._previous: Bools | None = None

    def select(self, mask: Bools) -> Bools:
        """(H, W) the pixels that count in this frame: the box, less others' parts of the mask."""
        own = mask
        if self._previous is not None and self._previous.shape == mask.shape:
            components = mask_components(mask)
            is_own = np.zeros(components.max() + 1, bool)
            is_own[components[self._previous & mask]] = True
            own = is_own[components] if is_own.any() else mask
        for _ in range(_ITERATIONS):
            if (centroid := self._centroid(own)) is None:
                break
            self._anchor = centroid if self._anchor is None else self._anchor
            dx, dy = np.rint(centroid - self._anchor).astype(int).tolist()
            if dx == dy == 0:
                break
            self._box = self._box.moved(dx, dy)
        visible = self._box.intersection(Box.whole(mask.shape)) or Box(0, 0, 0, 0)
        inside = visible.mask(mask.shape)
        self._previous = inside & own
        return inside & (own | ~mask)

    def _centroid(self, mask: Bools) -> Doubles | None:
        """Of the mask in the box, from the box's corner."""
        visible = self._box.intersection(Box.whole(mask.shape))
        if not (visible and mask[visible.slices].any()):
            return None
        ys, xs = np.nonzero(mask[visible.slices])
        return np.array([xs.mean(), ys.mean()]) + visible.relative_to(self._box)[:2]
