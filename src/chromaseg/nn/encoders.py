"""The frozen encoders that a taught target's head can be fitted on.

Stored targets hold weights for their features, so their own weights must never change.
"""

from functools import cache

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.nn import dinov2, mobilenet
from chromaseg.nn.layers import WEIGHTS, read_network

NETWORK = WEIGHTS / "encoder.json.gz"
_FINE, _COARSE = mobilenet.CHANNELS[:3], sum(mobilenet.CHANNELS[3:])
CHANNELS = {"mobilenet": (*_FINE, _COARSE), "dinov2": (*_FINE, _COARSE + dinov2.CHANNELS)}


def encode(name: str, rgb: Bytes, white: float) -> list[Floats]:
    """Maps at strides of 2, 4, 8 and 16. DINOv2 has no fine ones, so it adds to MobileNet's."""
    maps = _mobilenet()(rgb, white)
    if name == "dinov2":
        maps.append(dinov2.patch_features(rgb, white))
    return [*maps[:3], np.dstack(maps[3:])]


@cache
def _mobilenet() -> mobilenet.MobileNet:
    return mobilenet.MobileNet(read_network(NETWORK))
