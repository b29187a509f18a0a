"""Describes the patterns around each region, with a network that has seen many kinds of photo.

Five examples cannot teach what a leaf or a blotch looks like, but they can tell which of these
descriptions go with the target. Stored targets hold weights for them, so this network is part
of the target format.
"""

from functools import cache
from pathlib import Path

import numpy as np

from chromaseg.arrays import Floats
from chromaseg.resampling import resize
from chromaseg.targets.convolution import Filters, as_map, convolve, pool
from chromaseg.targets.layers import read_network
from chromaseg.targets.planes import region_means
from chromaseg.targets.scene import Scene, working_shape
from chromaseg.targets.shape import input_planes

NETWORK = Path(__file__).with_name("data") / "patterns.json.gz"
SCALES = (16, 32, 32)  # The number of features at a quarter, an eighth and a sixteenth of the size.
_PIXELS = 224 * 224


def describe_regions(scene: Scene) -> list[Floats]:
    """For each scale, (features, regions): the mean of each feature over each region."""
    rgb = resize(scene.rgb, working_shape(scene.rgb.shape, _PIXELS))
    maps = feature_maps(input_planes(rgb, scene.light))
    return [region_means(one, scene.regions, scene.region_sizes) for one in maps]


def feature_maps(planes: Floats) -> list[Floats]:
    """After one convolution at half size, each scale has two more, and one for its features."""
    layers, maps = iter(_filters()), []
    current = convolve(as_map(planes), next(layers))
    for _ in SCALES:
        current = convolve(convolve(pool(current), next(layers)), next(layers))
        maps.append(convolve(current, next(layers), floor=-np.inf))
    return maps


@cache
def _filters() -> list[Filters]:
    return [Filters.of(layer) for layer in read_network(NETWORK)]
