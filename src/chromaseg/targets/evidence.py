"""What a method, a prompt or a tracker found, before it becomes a full-size mask."""

from dataclasses import dataclass

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.geometry import Box
from chromaseg.resampling import stretch
from chromaseg.targets.planes import sigmoid
from chromaseg.tree.division import ColorTree


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """What a method found, at the working size. Outside the `window`, it found nothing.

    Attributes:
        window: The part of the image that was analyzed.
        rgb: That part, at the working size.
        prior_logits: From shape, a named color or a prompt, if there was one.
        regions: The probability of each region of the tree, as a map.
        trust: From 0 to 1, how far the probability itself can be believed.
    """

    window: Box
    rgb: Bytes
    probability: Floats
    tree: ColorTree | None = None
    prior_logits: Floats | None = None
    regions: Floats | None = None
    trust: float = 1.0

    @property
    def prior(self) -> Floats | None:
        return None if self.prior_logits is None else sigmoid(self.prior_logits)

    def spread(self, image_shape: tuple[int, ...], shape: tuple[int, ...]) -> Floats:
        """The probability over the whole image, as a plane of that `shape`."""
        plane = np.zeros(shape[:2], np.float32)
        scales = np.divide(shape[1::-1], image_shape[1::-1])
        part = Box(*np.rint(self.window * np.tile(scales, 2)).astype(int).tolist())
        if min(part.shape) > 0:
            plane[part.slices] = stretch(self.probability, part.shape)
        return plane
