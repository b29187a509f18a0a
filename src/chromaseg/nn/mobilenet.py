"""MobileNetV3-Large (Howard et al., 2019) to a sixteenth of the size.

It has no squeeze-and-excitation. Each feature then depends on its surroundings alone, so tiles of
an image give the features of the whole.
"""

from collections.abc import Sequence

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.kernels.jit import kernel
from chromaseg.nn.layers import Layer
from chromaseg.nn.separable import HARDSWISH, RELU, InvertedResidual, packed, strided_stem

STRIDE = 16
CHANNELS = (16, 24, 40, 80, 112)  # Of the stages, whose strides are 2, 4, 8, 16 and 16.
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's normalization.
# The blocks of each stage, and their activation.
_STAGES = ((1, RELU), (2, RELU), (3, RELU), (4, HARDSWISH), (2, HARDSWISH))


class MobileNet:
    """From the stem and then each block's layers in turn, in PyTorch's shapes."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        stem, *rest = layers
        self._stem = packed(Layer(stem.weights.transpose(0, 2, 3, 1), stem.biases))
        remaining = iter(rest)
        self._stages = [
            [
                InvertedResidual.of(
                    next(remaining) if stage else None,
                    next(remaining),
                    next(remaining),
                    stride=2 if 1 <= stage <= 3 and not block else 1,
                    activation=activation,
                )
                for block in range(blocks)
            ]
            for stage, (blocks, activation) in enumerate(_STAGES)
        ]

    def __call__(self, rgb: Bytes, white: float = 255) -> list[Floats]:
        """An (h, w, channels) map for each of `CHANNELS`. The level `white` is scaled to 1."""
        current, maps = strided_stem(normalized(rgb, white), self._stem, HARDSWISH), []
        for stage in self._stages:
            for block in stage:
                current = block(current)
            maps.append(current)
        return maps


def normalized(rgb: Bytes, white: float) -> Floats:
    """(H + 2, W + 2, 3): an image as ImageNet networks take it, with its border repeated."""
    gains, offsets = 1 / np.multiply(white, DEVIATION), -np.divide(MEAN, DEVIATION)
    gains, offsets = (np.tile(x, rgb.shape[1]).astype(np.float32) for x in (gains, offsets))
    result = _scaled(rgb.reshape(len(rgb), -1), gains, offsets).reshape(len(rgb) + 2, -1, 3)
    result[1:-1, 0], result[1:-1, -1] = result[1:-1, 1], result[1:-1, -2]
    result[0], result[-1] = result[1], result[-2]
    return result


@kernel
def _scaled(rows: Bytes, gains: Floats, offsets: Floats) -> Floats:
    result = np.empty((len(rows) + 2, rows.shape[1] + 6), np.float32)
    for y in range(len(rows)):
        for x in range(rows.shape[1]):
            result[y + 1, x + 3] = np.float32(rows[y, x]) * gains[x] + offsets[x]
    return result
