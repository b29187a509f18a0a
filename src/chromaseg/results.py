"""What `segment` and the tracker return."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from chromaseg import pictures
from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.errors import check_number
from chromaseg.geometry import Box
from chromaseg.io.encoding import encode
from chromaseg.io.images import Picture
from chromaseg.io.masks import TARGET, UNLABELLED
from chromaseg.measurement import MaskSums, image_flags, sum_mask
from chromaseg.resampling import share_of
from chromaseg.targets.boundary import Boundary
from chromaseg.targets.evidence import Evidence
from chromaseg.tree.division import ColorTree

if TYPE_CHECKING:
    from chromaseg.targets.target import Target


def threshold_of(sensitivity: float) -> float:
    """The probability above which a pixel is in the mask."""
    check_number("sensitivity", sensitivity, 0, 1)
    return 0.99 - 0.98 * float(sensitivity)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A mask and its measures. Each measure is computed when it is first asked for.

    Attributes:
        mask: True on the target, in the image's displayed orientation.
        picture: The image as it was read.
        searched: The opaque pixels inside `within`; None if that is all of them.
        evidence: The steps that led to the mask, at the working size.
        threshold: The probability above which a pixel is in the mask.
    """

    mask: Bools
    picture: Picture
    searched: Bools | None
    evidence: Evidence
    threshold: float

    @classmethod
    def empty(cls, picture: Picture) -> "Result":
        """Nothing found, for when there is no target to look for."""
        shape = picture.rgb.shape[:2]
        evidence = Evidence(
            Box.whole(shape), np.zeros((1, 1, 3), np.uint8), np.zeros((1, 1), np.float32)
        )
        return cls(np.zeros(shape, bool), picture, picture.opaque, evidence, 0.5)

    @property
    def found(self) -> bool:
        return self.pixel_count > 0

    @property
    def pixel_count(self) -> int:
        return self._sums.pixels

    @property
    def coverage(self) -> float:
        """The share of the searched pixels that is target, from 0 to 1."""
        searched = self.mask.size if self.searched is None else np.count_nonzero(self.searched)
        return self.pixel_count / max(int(searched), 1)

    @property
    def mean_color(self) -> tuple[float, float, float] | None:
        """The target's mean sRGB color, from 0 to 255."""
        sums = self._sums
        count = sums.pixels
        return (sums.red / count, sums.green / count, sums.blue / count) if count else None

    @property
    def centroid(self) -> tuple[float, float] | None:
        """The target's mean (x, y)."""
        sums = self._sums
        return (sums.x / sums.pixels, sums.y / sums.pixels) if sums.pixels else None

    @cached_property
    def box(self) -> Box | None:
        """The tightest (x0, y0, x1, y1) around the target, half-open."""
        return Box.around(self.mask)

    @cached_property
    def flags(self) -> tuple[str, ...]:
        """Reasons for doubt: "gray" (no color evidence), "dark" and "clipped"."""
        return image_flags(self.picture)

    @cached_property
    def confidence(self) -> float:
        """The F1 that the mask would score if the probabilities were exact; halved if gray."""
        probability = self.evidence.probability
        if self.searched is not None:
            if not self.searched.any():
                return 0.0
            searched = self.searched[self.evidence.window.slices]
            probability = probability * share_of(searched, probability.shape)
        marked = probability[probability > self.threshold]
        doubtful = probability[probability > min(self.threshold, 0.05)]
        slack = 0.001 * probability.size  # Makes a clean "nothing here" a confident answer.
        f1 = (2 * marked.sum() + slack) / (doubtful.sum() + len(marked) + slack)
        return min(float(f1), 1.0) * self.evidence.trust / (2 if "gray" in self.flags else 1)

    @cached_property
    def probability(self) -> Floats:
        """Each pixel's probability of being target."""
        probability = np.zeros(self.mask.shape, np.float32)
        for part, values in _bands(self.picture, self.evidence):
            probability[part] = values
        if self.searched is not None:
            probability *= self.searched
        # Where clicks, the removal of specks or a tracker overrule the threshold, follow the mask.
        overruled = (probability > self.threshold) != self.mask
        probability[overruled] = self.threshold + np.where(self.mask[overruled], 0.005, -0.005)
        return probability

    @property
    def tree(self) -> ColorTree | None:
        """The color tree of `evidence.window`. None in a tracker's results."""
        return self.evidence.tree

    def overlay(self) -> Bytes:
        """The RGB image with the target tinted and outlined."""
        return pictures.overlay(self.picture.rgb, self.mask)

    def cutout(self) -> Bytes:
        """The RGBA image of the target alone."""
        return pictures.cutout(self.picture.rgb, self.mask)

    def to_target(self, name: str = "target") -> "Target":
        """Teach a target from this mask, to find the same thing in other images."""
        from chromaseg.teaching import teach

        labels = np.multiply(self.mask, TARGET, dtype=np.uint8)
        if self.searched is not None:
            labels[~self.searched] = UNLABELLED
        return teach([self.picture.rgb], [labels], name=name)

    @cached_property
    def _sums(self) -> MaskSums:
        return sum_mask(self.picture.rgb, self.mask)

    def __repr__(self) -> str:
        height, width = self.mask.shape
        found = f"coverage {self.coverage:.1%}" if self.found else "nothing found"
        details = ", ".join([found, f"confidence {self.confidence:.2f}", *self.flags])
        return f"<Result {width}×{height}: {details}>"

    def _repr_png_(self) -> bytes:
        return encode(pictures.overlay_preview(self.picture.rgb, self.mask, 640 * 480))


def full_size_mask(
    picture: Picture,
    searched: Bools | None,
    evidence: Evidence,
    threshold: float,
    previous: Bools | None = None,
) -> Bools:
    """A pixel of the `previous` frame's mask stays until it is well below the threshold."""
    lowest = threshold if previous is None else threshold - 0.4 * min(threshold, 1 - threshold)
    mask = np.zeros(picture.rgb.shape[:2], bool)
    for part, values in _bands(picture, evidence, (lowest, threshold + 0.001)):
        np.greater(values, threshold, out=mask[part])
        if previous is not None:
            mask[part] |= previous[part] & (values > lowest)
    if searched is not None:
        mask &= searched
    return mask


def _bands(
    picture: Picture, evidence: Evidence, exact: tuple[float, float] = (0, 1)
) -> Iterator[tuple[tuple[slice, slice], Floats]]:
    boundary = Boundary.fit(evidence.rgb, evidence.probability)
    return boundary.bands(picture.rgb, evidence.window, exact)
