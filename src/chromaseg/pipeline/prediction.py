"""The output of the pipeline at the working size, before upsampling."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.imaging.filters import sigmoid, softmax_with_zero
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import as_fractions, resize_plane
from chromaseg.pipeline.color_lookup import ColorLookup
from chromaseg.targets.config import PipelineConfig
from chromaseg.tree.division import ColorTree


class FullSize(NamedTuple):
    """(H, W) planes of a window that was worked in tiles."""

    levels: Bytes  # The probability, from 0 to 255.
    classes: Bytes | None  # The best class but the background; None if there is only one.
    chosen: int | None = None  # If set, they stand for this class alone.

    def probability(self, rows: slice) -> Floats:
        levels = self.levels[rows]
        if self.chosen and self.classes is not None:
            levels = levels * (self.classes[rows] == self.chosen)
        return as_fractions(levels)


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """Each stage's output. Outside the `window`, the probability is 0.

    Attributes:
        window: The part of the image that was analyzed.
        rgb: That part, at the working size.
        prior_logits: From a U-Net, a named color or a prompt, if there was one.
        regions: The probability of each region of the tree, as a map.
        reliability: From 0 to 1, an upper bound of the result's confidence.
        colors: If set, it decides the full-size pixels.
        context: A network's probability, to which `colors` leaves the unclear pixels.
        upsampling_ridge: As in `PipelineConfig`.
        class_logits: (classes - 1, h, w) against the background, if there are several others.
            `probability` is then the sigmoid of the largest.
        full_size: If set, the other planes are only a subsample of it.
        has_head: Whether a head made it. `regions` is then the probability before adaptation.
        flags: Reasons for doubt that the target found.
    """

    window: Box
    rgb: Bytes
    probability: Floats
    tree: ColorTree | None = None
    prior_logits: Floats | None = None
    regions: Floats | None = None
    reliability: float = 1.0
    colors: ColorLookup | None = None
    context: Floats | None = None
    upsampling_ridge: float = PipelineConfig.upsampling_ridge
    class_logits: Floats | None = None
    full_size: FullSize | None = None
    has_head: bool = False
    flags: tuple[str, ...] = ()

    @classmethod
    def of_logits(
        cls, window: Box, rgb: Bytes, logits: Floats, config: PipelineConfig
    ) -> "Prediction":
        return cls(
            window, rgb, sigmoid(logits.max(axis=0)), upsampling_ridge=config.upsampling_ridge,
            class_logits=logits if len(logits) > 1 else None,
        )  # fmt: skip

    @cached_property
    def class_probabilities(self) -> Floats | None:
        """(classes, h, w), which sum to 1; None if there is only one class and the background."""
        return None if self.class_logits is None else softmax_with_zero(self.class_logits)

    def of_class(self, index: int) -> "Prediction":
        """One of several classes, counted from 1, against all the others."""
        probabilities, full = self.class_probabilities, self.full_size
        assert probabilities is not None
        full = full and full._replace(chosen=index)
        return replace(self, probability=probabilities[index], class_logits=None, full_size=full)

    @property
    def prior(self) -> Floats | None:
        return None if self.prior_logits is None else sigmoid(self.prior_logits)

    def resized(self, image_shape: tuple[int, ...], shape: tuple[int, ...]) -> Floats:
        """The probability over the whole image, as a plane of that `shape`."""
        plane = np.zeros(shape[:2], np.float32)
        scales = np.divide(shape[1::-1], image_shape[1::-1])
        part = Box(*np.rint(self.window * np.tile(scales, 2)).astype(int).tolist())
        if min(part.shape) > 0:
            plane[part.slices] = resize_plane(self.probability, part.shape)
        return plane
