"""A labelled example, and ways to fill in labels that are sparse."""

from dataclasses import dataclass, field, replace

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.resizing import as_fractions, resize, resize_mask, shrunk_shape
from chromaseg.pipeline.adaptation import color_log_ratio

_KEPT_PIXELS = 480 * 480  # Enough for the smallest random crop.
_DISPUTED, _OVERRULED = -0.4, 0.5  # How typical of the mistakes a color is, as a log ratio.


@dataclass(frozen=True, eq=False)
class Example:
    """A small image. Its label planes hold, from 0 to 255, each pixel's share that is target, that
    is labelled, and that is opaque."""

    rgb: Bytes
    labels: Bytes
    given: "Example | None" = field(default=None, kw_only=True)  # Before pseudo-labels were added.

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
        return as_fractions(self.labels[..., 0])

    @property
    def known(self) -> Floats:
        return as_fractions(self.labels[..., 1])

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

    @property
    def is_swatch(self) -> bool:
        """Whether all that is opaque has the same label."""
        cover, known, opaque = self.labels.transpose(2, 0, 1)
        return bool((known == opaque).all() and ((cover == known).all() or not cover.any()))

    def corrected(self, predicted: Bools) -> "Example":
        """Pseudo-label the rest from a predicted mask. Its errors are flipped on connected pixels
        of their colors, and left unlabelled on other pixels of those colors."""
        cover, known = self.cover, self.known
        disputed, overruled = np.zeros_like(predicted), np.zeros_like(predicted)
        for wrong, side in (
            (cover * ~predicted, ~predicted),
            ((known - cover) * predicted, predicted),
        ):
            if wrong.sum() > 0.2 * (known * side).sum() > 0:
                # Errors are compared with the rest of their predicted class, not the image.
                contrast = color_log_ratio(self.rgb, wrong[::2, ::2].copy(), among=side[::2, ::2])
                disputed |= side & (contrast > _DISPUTED)
                alike = side & (contrast > _OVERRULED)
                parts = mask_components(alike)
                overruled |= alike & np.isin(parts, parts[alike & (wrong > 0.5)])
        return replace(
            self._pseudo_labelled(predicted ^ overruled, overruled | ~disputed), given=self
        )

    def with_assumed_background(self) -> "Example":
        """For strokes on the target alone: colors that the strokes do not have are background."""
        unlike = color_log_ratio(self.rgb, self.cover[::2, ::2].copy()) < -1
        return replace(self._pseudo_labelled(np.zeros_like(unlike), unlike), given=self.as_given)

    def _pseudo_labelled(self, is_target: Bools, where: Bools) -> "Example":
        """With pseudo-labels, which together weigh about twice as much as the present ones."""
        where = where & (self.labels[..., 1] == 0) & (self.labels[..., 2] >= 128)
        weight = np.clip(2 * 255 * self.known.sum() / max(where.sum(), 1), 4, 255)
        labels = self.labels.copy()
        labels[where, 1], labels[where & is_target, 0] = weight, weight
        return replace(self, labels=labels)
