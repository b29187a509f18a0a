"""`Tracker`: a temporally stable mask for each frame of a video."""

from collections.abc import Sequence
from typing import Any, Self

from chromaseg.arrays import Bools
from chromaseg.errors import InputError, interruptible
from chromaseg.io.images import ImageLike, load_image
from chromaseg.io.masks import load_area
from chromaseg.pipeline.upsampling import full_size_mask
from chromaseg.result import Result, threshold_of
from chromaseg.segmentation import segment
from chromaseg.targets.catalog import DEFAULT, TargetLike, find_target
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
        self._tracker: TargetTracker | ObjectTracker = TargetTracker(find_target(target))
        self._mask: Bools | None = None

    @classmethod
    def from_mask(cls, frame: ImageLike, mask: ImageLike, **options: Any) -> Self:
        """Follow the object under this mask, by its color and its position."""
        tracker = cls(**options)
        picture = load_image(frame, bgr=tracker._bgr)
        tracker._tracker = ObjectTracker(picture, load_area(mask, picture.rgb.shape))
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
        prediction = self._tracker.update(picture, self.adapt)
        same_size = self._mask is not None and self._mask.shape == picture.rgb.shape[:2]
        previous = self._mask if same_size else None
        mask = full_size_mask(picture, picture.opaque, prediction, self._threshold, previous)
        self._mask = mask.copy()
        return Result(mask, picture, picture.opaque, prediction, self._threshold)
