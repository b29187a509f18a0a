"""The output of the pipeline at the working size, before upsampling."""

from dataclasses import dataclass

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.imaging.filters import sigmoid
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import resize_plane
from chromaseg.pipeline.color_lookup import ColorLookup
from chromaseg.targets.config import PipelineConfig
from chromaseg.tree.division import ColorTree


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
