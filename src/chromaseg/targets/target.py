"""A target: everything that is known about what to look for. It is data, never code."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from chromaseg.arrays import Doubles
from chromaseg.io.files import PathLike
from chromaseg.targets.color import ColorPrior
from chromaseg.targets.features import WITH_PATTERNS
from chromaseg.targets.scorer import Scorer
from chromaseg.targets.shape import ShapePrior


class Report(NamedTuple):
    """How a taught target did on example images that were left out of its fitting."""

    images: int
    f1: float
    cover_error: float


@dataclass(frozen=True, eq=False)
class Target:
    """What `segment` looks for. Make one with `teach`, or read one with `Target.load`.

    Attributes:
        name: The category's name in exported annotations.
        direction: Where its color lies in a whitened image (Eq. 3), for the paper's method.
        prior: A first guess for the scorers, from shape or from a named color.
        report: Its scores on left-out examples; None without two of them, or any background.
    """

    name: str
    direction: Doubles = field(repr=False)
    region_scorer: Scorer = field(repr=False)
    pixel_scorer: Scorer = field(repr=False)
    prior: ShapePrior | ColorPrior | None = field(default=None, repr=False)
    report: Report | None = None

    @property
    def sees_patterns(self) -> bool:
        return self.region_scorer.layers[0].weights.shape[1] == sum(WITH_PATTERNS.values())

    def save(self, path: PathLike) -> None:
        """Write the target to a file, whose name must end in `.target`."""
        from chromaseg.targets.storage import write_target

        write_target(self, Path(path))

    @staticmethod
    def load(path: PathLike) -> "Target":
        from chromaseg.targets.storage import read_target

        return read_target(Path(path))
