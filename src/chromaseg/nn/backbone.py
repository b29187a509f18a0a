"""A frozen feature extractor, distilled from the first three stages of ResNet-18.

Stored targets hold weights for its features, so its own weights must never change.
"""

from functools import cache

import numpy as np

from chromaseg.arrays import Floats
from chromaseg.nn.convolution import Filters, channels_last, convolve, pool
from chromaseg.nn.layers import WEIGHTS, read_network

NETWORK = WEIGHTS / "backbone.json.gz"
CHANNELS = (
    16,
    32,
    32,
)  # The number of features at a quarter, an eighth and a sixteenth of the size.


def feature_maps(planes: Floats) -> list[Floats]:
    """An (h, w, channels) map for each scale: a stem, then two convolutions and a head for each."""
    layers, maps = iter(_filters()), []
    current = convolve(channels_last(planes), next(layers))
    for _ in CHANNELS:
        current = convolve(convolve(pool(current), next(layers)), next(layers))
        maps.append(convolve(current, next(layers), floor=-np.inf))
    return maps


@cache
def _filters() -> list[Filters]:
    return [Filters.of(layer) for layer in read_network(NETWORK)]
