"""Image-level calibration: the probability that an image holds the target at all.

Any large scene has some patch that half resembles the target. A classifier that sees one pixel at
a time cannot know that this is the best that the image has.
"""

import math
from typing import NamedTuple


class Presence(NamedTuple):
    """Platt scaling of the image's largest logit."""

    slope: float
    bias: float

    def probability(self, peak: float) -> float:
        return (1 + math.tanh((self.slope * peak + self.bias) / 2)) / 2
