"""What a taught target has learned: a classifier of hypercolumns, and how its examples looked."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Floats
from chromaseg.kernels.simd import SUMS
from chromaseg.nn import encoders
from chromaseg.nn.layers import Layer
from chromaseg.nn.separable import packed
from chromaseg.targets.config import PipelineConfig, feature_count

PIXEL_PLANES = 16
DESCRIPTOR_SIZE = sum(encoders.CHANNELS["mobilenet"])


def input_widths(config: PipelineConfig) -> tuple[int, ...]:
    """The parts of a hypercolumn: the pixel's planes, its region's features, and each map's."""
    regions = feature_count(config.region_features)
    return PIXEL_PLANES, regions, *encoders.CHANNELS[config.head.backbone]


class PackedHead(NamedTuple):
    """The hidden layer, split by `input_widths`, and the output layer."""

    pixels: Floats  # (planes + 1, units), the biases last. Zeros fill up the last `SUMS` units.
    regions: Floats
    maps: list[Floats]
    output: Floats  # (classes - 1, units + 1)


@dataclass(frozen=True, eq=False, repr=False)
class Head:
    """A perceptron with one hidden layer, on each pixel's hypercolumn (Hariharan et al., 2015).

    Attributes:
        widths: The `input_widths` that it was fitted for.
        output: A logit for each class but the first, relative to the first.
        descriptors: (views, DESCRIPTOR_SIZE), the unit mean features of the training views.
    """

    widths: tuple[int, ...]
    hidden: Layer
    output: Layer
    descriptors: Floats

    @cached_property
    def packed(self) -> PackedHead:
        weights, biases = self.hidden
        first, *others = np.split(weights, np.cumsum(self.widths[:-1]), axis=1)
        regions, *maps = (packed(Layer(part, np.zeros_like(biases))) for part in others)
        spare = [(0, 0), (0, -len(biases) % SUMS)]
        pixels = np.ascontiguousarray(np.pad(np.vstack([first.T, biases]), spare))
        output = np.column_stack([np.pad(self.output.weights, spare), self.output.biases])
        return PackedHead(pixels, regions, maps, np.ascontiguousarray(output))
