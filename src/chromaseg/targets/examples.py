"""A labelled example, and ways to fill in labels that are sparse."""

from dataclasses import dataclass, field, replace

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.resampling import as_shares, resize, resize_mask, shrunk_shape
from chromaseg.targets.adaptation import color_contrast
from chromaseg.tree.pieces import mask_components

_KEPT_PIXELS = 480 * 480  # Enough for the closest view.
_DISPUTED, _OVERRULED = -0.4, 0.5  # How typical of the mistakes a color is, as a log ratio.


@dataclass(frozen=True, eq=False)
class Example:
    """A small image. Its label planes hold, from 0 to 255, each pixel's share that is target, that
    is labelled, and that is opaque."""

    rgb: Bytes
    labels: Bytes
    given: "Example | None" = field(default=None, kw_only=True)  # Before a guess filled it in.

    @classmethod
    def of(cls, rgb: Bytes, is_target: Bools, known: Bools, opaque: Bools | None) -> "Example":
        shape = shrunk_shape(rgb.shape, _KEPT_PIXELS)
        opaque = np.ones_like(known) if opaque is None else opaque
        masks = (is_target & opaque, known & opaque, opaque)
        return cls(resize(rgb, shape), np.dstack([resize_mask(mask, shape) for mask in masks]))

    @property
    def as_given(self) -> "Example":
        return self.given or self

    @property
    def cover(self) -> Floats:
        return as_shares(self.labels[..., 0])

    @property
    def known(self) -> Floats:
        return as_shares(self.labels[..., 1])

    @property
    def opaque(self) -> Bools | None:
        opaque = self.labels[..., 2] >= 128
        return None if opaque.all() else opaque

    @property
    def has_target(self) -> bool:
        return bool(self.labels[..., 0].any())

    @property
    def has_background(self) -> bool:
        return bool((self.labels[..., 1] > self.labels[..., 0]).any())

    @property
    def is_dense(self) -> bool:
        """Whether most pixels are labelled, as opposed to a few strokes."""
        return bool(self.labels[..., 1].mean() > 200)

    def corrected(self, guess: Bools) -> "Example":
        """Fill what is unlabelled from a guess. Where the labels overrule it, so do they on the
        touching pixels of those colors; elsewhere, such colors stay open."""
        cover, known = self.cover, self.known
        disputed, overruled = np.zeros_like(guess), np.zeros_like(guess)
        for wrong, side in ((cover * ~guess, ~guess), ((known - cover) * guess, guess)):
            if wrong.sum() > 0.2 * (known * side).sum() > 0:
                # All that the guess marks looks alike, so the mistakes are set against that.
                contrast = color_contrast(self.rgb, wrong[::2, ::2].copy(), among=side[::2, ::2])
                disputed |= side & (contrast > _DISPUTED)
                alike = side & (contrast > _OVERRULED)
                parts = mask_components(alike)
                overruled |= alike & np.isin(parts, parts[alike & (wrong > 0.5)])
        return replace(self._filled(guess ^ overruled, overruled | ~disputed), given=self)

    def with_assumed_background(self) -> "Example":
        """For strokes on the target alone: colors that the strokes do not have are background."""
        unlike = color_contrast(self.rgb, self.cover[::2, ::2].copy()) < -1
        return replace(self._filled(np.zeros_like(unlike), unlike), given=self.as_given)

    def _filled(self, is_target: Bools, where: Bools) -> "Example":
        """With more labels, which together weigh about twice as much as the present ones."""
        where = where & (self.labels[..., 1] == 0) & (self.labels[..., 2] >= 128)
        weight = np.clip(2 * 255 * self.known.sum() / max(where.sum(), 1), 4, 255)
        labels = self.labels.copy()
        labels[where, 1], labels[where & is_target, 0] = weight, weight
        return replace(self, labels=labels)
