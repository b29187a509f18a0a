"""The parameters of the color tree."""

import math
from dataclasses import dataclass

from chromaseg.errors import InputError, check_number


@dataclass(frozen=True, kw_only=True)
class TreeSettings:
    """How a color tree is grown. The defaults are the paper's.

    Attributes:
        edge_window: k of Eq. 1. A wider window forgives borders that miss their edge.
        smoothing_window: l of Eq. 2, the neighborhood over which likelihoods are averaged.
        spatial: Whether EM applies Eq. 2. Without it, clusters are speckled.
        delta: δ of Eq. 5. Lower values accept splits along fainter edges, and negative ones also
            halves that do not touch.
        epsilon: ε of Eq. 4. Clusters with a lower α are dropped, and not divided further.
        max_depth: How many times a cluster may be divided.
        min_share: The smallest cluster, as a share of the frame.
        min_parent_share: The smallest cluster that is divided further.
        iterations: The most EM iterations for one split.
        sample_size: If set, EM fits about this many pixels of a cluster, and Eq. 2 is applied
            once, to all of them. This is much faster, and is not in the paper.
        balanced: Give both Gaussians the same weight, so that neither collapses and
            a shallow tree has no large mixed leaves. This is not in the paper.
        color_edges: Find edges in every channel, and scale them by their mean, not their
            maximum. This is not in the paper.
    """

    edge_window: int = 5
    smoothing_window: int = 3
    spatial: bool = True
    delta: float = 0.23
    epsilon: float = 0.0
    max_depth: int = 6
    min_share: float = 0.00125
    min_parent_share: float = 0.01
    iterations: int = 20
    sample_size: int = 0
    balanced: bool = False
    color_edges: bool = False

    def __post_init__(self) -> None:
        for name in ("edge_window", "smoothing_window"):
            check_number(name, getattr(self, name), 1, 31, whole=True)
            if getattr(self, name) % 2 == 0:
                raise InputError(f"{name} must be odd, not {getattr(self, name)}")
        check_number("delta", self.delta, -1, 1)
        check_number("epsilon", self.epsilon, -math.inf, math.inf)
        check_number("max_depth", self.max_depth, 0, 12, whole=True)
        check_number("min_share", self.min_share, 0, 1)
        check_number("min_parent_share", self.min_parent_share, 0, 1)
        check_number("iterations", self.iterations, 1, 1000, whole=True)
        check_number("sample_size", self.sample_size, 0, 1_000_000, whole=True)
