"""A feature pyramid network (FPN; Lin et al., 2017) on MobileNetV3, with one logit a pixel."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.imaging.illuminant import estimate_illuminant
from chromaseg.nn.layers import Layer
from chromaseg.nn.mobilenet import CHANNELS, MobileNet
from chromaseg.nn.rbf import Features, RBFNetwork
from chromaseg.nn.separable import RELU, InvertedResidual, add_upsampled, packed, pointwise
from chromaseg.nn.unet import pixel_shuffle

# Each block's expansion, filter size and outputs. The decoder's are at strides 8, 4 and 2.
_ENCODER = (
    (16, 3, 16), (64, 3, 24), (72, 3, 24), (72, 5, 40), (120, 5, 40), (120, 5, 40),
    (240, 3, 80), (200, 3, 80), (184, 3, 80), (184, 3, 80), (480, 3, 112), (672, 3, 112),
)  # fmt: skip
DECODER = ((64, 3, 32), (32, 3, 16), (16, 3, 4))
TOP_CHANNELS = 32
MAX_CORRECTIONS = 32
_MAX_LOGIT = 8  # So that no pass overrules another in a blend, and corrections can overrule all.
_DECODER_LAYERS = 1 + 4 * len(DECODER)


@dataclass(frozen=True, eq=False, repr=False)
class FPN:
    """MobileNetV3 and a decoder.

    Attributes:
        layers: The encoder's, and a 1×1 convolution of its last map. Then for each level a lateral
            1×1 convolution and an inverted residual block. The last gives a 2×2 block's logits.
        corrections: Each adds to the logits of the pixels that are like a user's strokes.
    """

    layers: tuple[Layer, ...]
    corrections: tuple[RBFNetwork, ...] = ()

    def logits(self, rgb: Bytes) -> Floats:
        """(H, W), for an image whose sides are multiples of 16. Its exposure is divided out."""
        return self.logits_and_change(rgb)[0]

    def logits_and_change(self, rgb: Bytes) -> tuple[Floats, Floats | None]:
        """The logits, and the part of them that is from corrections, if there are any."""
        maps = self._encode(rgb)
        if not self.corrections:
            return self._decode(maps), None
        features = Features.of(rgb, maps)
        change = np.sum([correction(features) for correction in self.corrections], axis=0)
        return self._decode(maps) + change, change

    def features(self, rgb: Bytes) -> Features:
        return Features.of(rgb, self._encode(rgb))

    def _encode(self, rgb: Bytes) -> list[Floats]:
        maps = _prepared(self)[0](rgb, white=estimate_illuminant(rgb).level)
        return [*maps[:3], maps[-1]]

    def _decode(self, maps: list[Floats]) -> Floats:
        _, top, levels = _prepared(self)
        current = pointwise(maps[-1], top)
        for (lateral, block), skip in zip(levels, maps[-2::-1], strict=True):
            current = block(add_upsampled(pointwise(skip, lateral), current, 0, -np.inf))
        return pixel_shuffle(current).clip(-_MAX_LOGIT, _MAX_LOGIT)


def layer_shapes() -> list[tuple[int, ...]]:
    """Of the weights of an FPN's layers."""

    def block(inputs: int, wide: int, size: int, outputs: int) -> list[tuple[int, ...]]:
        return [(wide, inputs, 1, 1), (wide, 1, size, size), (outputs, wide, 1, 1)]

    shapes = [(CHANNELS[0], 3, 3, 3), *block(CHANNELS[0], *_ENCODER[0])[1:]]
    for one in _ENCODER[1:]:
        shapes += block(shapes[-1][0], *one)
    shapes.append((TOP_CHANNELS, CHANNELS[-1], 1, 1))
    for channels, one in zip(CHANNELS[2::-1], DECODER, strict=True):
        shapes += [(shapes[-1][0], channels, 1, 1), *block(shapes[-1][0], *one)]
    return shapes


@lru_cache(maxsize=4)  # Not an attribute, so that a pickled network stays small.
def _prepared(network: FPN) -> tuple[MobileNet, Floats, list[tuple[Floats, InvertedResidual]]]:
    top, *rest = network.layers[-_DECODER_LAYERS:]
    levels = [
        (packed(rest[k]), InvertedResidual.of(*rest[k + 1 : k + 4], stride=1, activation=RELU))
        for k in range(0, len(rest), 4)
    ]
    return MobileNet(network.layers[:-_DECODER_LAYERS]), packed(top), levels
