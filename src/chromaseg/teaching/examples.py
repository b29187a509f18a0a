"""A labelled example, and ways to fill in labels that are sparse."""

from dataclasses import dataclass, field, replace

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.resizing import as_fractions, resize, resize_nearest
from chromaseg.pipeline.adaptation import color_log_ratio

_DISPUTED, _OVERRULED = -0.4, 0.5  # How typical of the mistakes a color is, as a log ratio.


@dataclass(frozen=True, eq=False)
class Example:
    """An image with its labels.

    Attributes:
        labels: (H, W, 3): each pixel's class, the weight of that label from 0 (unlabelled) to
            255, and whether the pixel is opaque.
        scale: Its size over that of the image that was given.
        given: The example before pseudo-labels were added.
    """

    rgb: Bytes
    labels: Bytes
    name: str = field(default="", kw_only=True)
    scale: float = field(default=1, kw_only=True)
    given: "Example | None" = field(default=None, kw_only=True)

    @classmethod
    def of(
        cls, rgb: Bytes, classes: Bytes, known: Bools, opaque: Bools | None, *, name: str = ""
    ) -> "Example":
        labels = np.ones((*known.shape, 3), np.uint8)
        if opaque is not None:
            known, labels[..., 2] = known & opaque, opaque
        labels[..., 0], labels[..., 1] = classes * known, known * np.uint8(255)
        return cls(rgb, labels, name=name)

    def resized(self, shape: tuple[int, ...]) -> "Example":
        """Labels are subsampled, so a pixel that is a third target is so a third of the time."""
        if shape[:2] == self.rgb.shape[:2]:
            return self
        return Example(
            resize(self.rgb, shape),
            resize_nearest(self.labels, shape),
            name=self.name,
            scale=self.scale * (shape[0] * shape[1] / self.classes.size) ** 0.5,
            given=self.given and self.given.resized(shape),
        )

    @property
    def as_given(self) -> "Example":
        return self.given or self

    @property
    def classes(self) -> Bytes:
        return self.labels[..., 0]

    @property
    def weights(self) -> Bytes:
        return self.labels[..., 1]

    @property
    def cover(self) -> Floats:
        """The weight of each label that is not background, from 0 to 1."""
        return as_fractions(self.weights * (self.classes > 0))

    @property
    def known(self) -> Floats:
        return as_fractions(self.weights)

    @property
    def opaque(self) -> Bools | None:
        return None if self.labels[..., 2].all() else self.labels[..., 2] > 0

    @property
    def has_target(self) -> bool:
        return bool(self.classes.any())

    @property
    def has_background(self) -> bool:
        return bool(np.count_nonzero(self.weights) > np.count_nonzero(self.classes))

    @property
    def is_dense(self) -> bool:
        """Whether most pixels are labelled, as opposed to a few strokes."""
        labelled, opaque = (np.count_nonzero(x) for x in (self.weights == 255, self.labels[..., 2]))
        return bool(labelled > 0.6 * opaque)

    @property
    def is_swatch(self) -> bool:
        """Whether all that is opaque has the same label."""
        classes = self.classes[self.weights > 0]
        return len(classes) == np.count_nonzero(self.labels[..., 2]) and not np.ptp(classes)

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
        return self.pseudo_labelled(predicted ^ overruled, overruled | ~disputed)

    def pseudo_labelled(self, classes: Bytes | Bools, where: Bools) -> "Example":
        """With pseudo-labels, which together weigh about twice as much as the present ones."""
        where = where & (self.weights == 0) & (self.labels[..., 2] > 0)
        weight = np.uint8(np.clip(2 * self.weights.sum() / max(where.sum(), 1), 4, 254))
        labels = self.labels.copy()
        labels[..., 0] += where * classes
        labels[..., 1] += where * weight
        return replace(self, labels=labels, given=self.as_given)
