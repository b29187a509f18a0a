"""Image-level calibration: the probability that an image holds the target at all.

Any cluttered scene has some patch that half resembles the target. A classifier that sees one
pixel at a time cannot know that this is the best that the image has.
"""

import math
from typing import NamedTuple

from chromaseg.arrays import Bytes
from chromaseg.imaging.histograms import count_colors


class Presence(NamedTuple):
    """A logistic regression on the image's largest logit and on its clutter."""

    peak_weight: float
    clutter_weight: float
    bias: float

    def probability(self, peak: float, rgb: Bytes) -> float:
        logit = self.peak_weight * peak + self.clutter_weight * clutter(rgb) + self.bias
        return (1 + math.tanh(logit / 2)) / 2


def clutter(rgb: Bytes) -> float:
    """The logarithm of the number of colors. Each is one more chance of a false positive."""
    return math.log1p(count_colors(rgb[::4, ::4].reshape(-1, 3)))
