"""A target: everything that is known about what to look for. It is data, never code."""

from dataclasses import dataclass, field
from pathlib import Path

from chromaseg.arrays import Doubles
from chromaseg.io.files import PathLike
from chromaseg.nn.fpn import FPN
from chromaseg.nn.mlp import MLP
from chromaseg.nn.unet import UNet
from chromaseg.targets import file_format
from chromaseg.targets.color_prior import ColorPrior
from chromaseg.targets.color_table import ColorTable
from chromaseg.targets.config import PipelineConfig
from chromaseg.targets.head import Head
from chromaseg.targets.presence import Presence
from chromaseg.targets.report import Report

BACKGROUND_NAME = "background"
Prior = FPN | UNet | ColorPrior


@dataclass(frozen=True, eq=False, kw_only=True)
class Target:
    """What `segment` looks for. Make one with `teach`, or read one with `Target.load`.

    Attributes:
        name: The category's name in exported annotations.
        direction: (3,), its color in a whitened image (Eq. 3), for the paper's method.
        config: The features, tree settings and working sizes that its weights were fitted for.
        color_table: Decides each full-size pixel by its color. A U-Net decides the unclear colors.
        region_classifier: From a region's features to a logit. None with a color table.
        pixel_classifier: From a pixel's features to a logit.
        prior: A first estimate for the classifiers, from a U-Net or format 2's named color.
        refinement: For an FPN without classifiers, from its logit and color to a better logit.
        presence: The calibration of whether an image holds the target at all.
        head: A taught target's classifier of hypercolumns, in place of the two classifiers.
        class_values: If it was taught with `classes`, each one's value or color in the masks.
        residual: Whether strokes correct it by a residual fit, in place of a new one.
        class_names: The background's and each class's name, if they are not the default ones.
        members: Targets that stand for its classes, in place of parts of its own.
        report: Its cross-validation scores; None without two examples, or any background.
    """

    name: str
    direction: Doubles = field(repr=False)
    config: PipelineConfig = field(repr=False)
    color_table: ColorTable | None = field(default=None, repr=False)
    region_classifier: MLP | None = field(default=None, repr=False)
    pixel_classifier: MLP | None = field(default=None, repr=False)
    prior: Prior | None = field(default=None, repr=False)
    refinement: MLP | None = field(default=None, repr=False)
    presence: Presence | None = field(default=None, repr=False)
    head: Head | None = field(default=None, repr=False)
    class_values: dict[str, int | str] | None = field(default=None, repr=False)
    residual: bool = field(default=False, repr=False)
    class_names: tuple[str, ...] = field(default=(), repr=False)
    members: tuple["Target", ...] = field(default=(), repr=False)
    report: Report | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of its exclusive classes. The first is the background."""
        return self.class_names or (BACKGROUND_NAME, self.name)

    @property
    def classifiers(self) -> tuple[MLP, MLP] | None:
        regions, pixels = self.region_classifier, self.pixel_classifier
        return (regions, pixels) if regions and pixels else None

    def save(self, path: PathLike) -> None:
        """Write the target to a file, whose name must end in `.target`."""
        file_format.write(vars(self), Path(path))

    def to_json(self) -> bytes:
        """The file's content, before compression."""
        return file_format.serialize(vars(self))

    @classmethod
    def load(cls, path: PathLike) -> "Target":
        """Read a file of any released format version.

        Raises:
            InputError: If it is missing, damaged or from a newer release.
        """
        own = file_format.read(Path(path))
        members = tuple(cls(**member) for member in own.pop("members"))
        return cls(**own, members=members)
