"""`Tracker`: a temporally stable mask for each frame of a video."""

from collections.abc import Sequence
from typing import Any, Self

from chromaseg.arrays import Bools, Picture
from chromaseg.errors import InputError, interruptible
from chromaseg.io.decoding import ImageLike
from chromaseg.io.images import load_image
from chromaseg.io.masks import load_area
from chromaseg.pipeline.upsampling import full_size_mask
from chromaseg.result import Result, combine, threshold_of
from chromaseg.segmentation import segment
from chromaseg.targets.catalog import DEFAULT, TargetLike, find_target
from chromaseg.targets.target import BACKGROUND_NAME
from chromaseg.tracking.object_tracker import ObjectTracker
from chromaseg.tracking.target_tracker import TargetTracker


class Tracker:
    """Finds all of a target in frame after frame, or follows one object. Use one for each video.

    Args:
        target: As for `segment`, and so are `sensitivity` and `bgr`.
        adapt: Whether the color model follows the light. Set the attribute to freeze it later.

    Example:
        >>> tracker = chromaseg.Tracker("skin")
        >>> [tracker.update(frame).found for frame in ["portrait.jpg"] * 2]
        [True, True]
    """

    def __init__(
        self,
        target: TargetLike = DEFAULT,
        *,
        sensitivity: float = 0.5,
        adapt: bool = True,
        bgr: bool = False,
    ) -> None:
        self.adapt = adapt
        self._threshold, self._bgr = threshold_of(sensitivity), bgr
        found = find_target(target)
        self.classes = found.classes
        self._trackers: list[TargetTracker | ObjectTracker] = [
            TargetTracker(member) for member in found.members or [found]
        ]
        self._masks: dict[int, Bools] = {}  # Each one's last.

    @classmethod
    def from_mask(cls, frame: ImageLike, mask: ImageLike, **options: Any) -> Self:
        """Follow the object under this mask, by its color and its position."""
        tracker = cls(**options)
        picture = load_image(frame, bgr=tracker._bgr)
        tracker._trackers = [ObjectTracker(picture, load_area(mask, picture.rgb.shape))]
        tracker.classes = (BACKGROUND_NAME, "object")
        return tracker

    @classmethod
    def from_box(cls, frame: ImageLike, box: Sequence[float], **options: Any) -> Self:
        """Follow the object in this (x0, y0, x1, y1) box."""
        mask = segment(frame, box=box, bgr=options.get("bgr", False)).mask
        if not mask.any():
            raise InputError(f"nothing stands out in the box {box}")
        return cls.from_mask(frame, mask, **options)

    @interruptible()
    def update(self, frame: ImageLike) -> Result:
        """The `Result` for the next frame, whose `mask` is (H, W) bool."""
        picture = load_image(frame, bgr=self._bgr)
        results = [self._update(index, picture) for index in range(len(self._trackers))]
        return combine(results, self.classes) if len(results) > 1 else results[0]

    def _update(self, index: int, picture: Picture) -> Result:
        prediction, previous = (
            self._trackers[index].update(picture, self.adapt),
            self._masks.get(index),
        )
        if previous is not None and previous.shape != picture.rgb.shape[:2]:
            previous = None
        mask = full_size_mask(picture, picture.opaque, prediction, self._threshold, previous)
        self._masks[index] = mask.copy()
        return Result(mask, picture, picture.opaque, prediction, self._threshold, self.classes)
