"""`Tracker`: a temporally stable mask for each frame of a video."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from chromaseg.arrays import Bools, Picture, read_only
from chromaseg.errors import InputError, check_number, interruptible
from chromaseg.imaging.components import remove_small_components
from chromaseg.imaging.geometry import parse_box
from chromaseg.io.decoding import ImageLike
from chromaseg.io.images import load_image
from chromaseg.io.masks import load_area
from chromaseg.pipeline.upsampling import full_size_mask
from chromaseg.result import Result, combine, threshold_of
from chromaseg.segmentation import (
    Area,
    Within,
    area_for,
    crop_for,
    extent_of,
    read_area,
    segment,
    valid_pixels,
)
from chromaseg.targets.catalog import DEFAULT, TargetLike, find_target
from chromaseg.targets.target import BACKGROUND_NAME
from chromaseg.tracking.object_tracker import ObjectTracker
from chromaseg.tracking.search_window import SearchWindow
from chromaseg.tracking.target_tracker import TargetTracker


class Tracker:
    """Finds all of a target in frame after frame, or follows one object. Use one for each video.

    Args:
        target: As for `segment`, and so are `sensitivity`, `within`, `min_area` and `bgr`.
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
        within: Area | None = None,
        min_area: int = 0,
        adapt: bool = True,
        bgr: bool = False,
    ) -> None:
        self.adapt = adapt
        self._threshold, self._bgr = threshold_of(sensitivity), bgr
        check_number("min_area", min_area, 0, 10**9, whole=True)
        self._within, self._min_area = read_area(within), min_area
        self._window: SearchWindow | None = None
        found = find_target(target)
        self.classes = found.classes
        self._trackers: list[TargetTracker | ObjectTracker] = [
            TargetTracker(member) for member in found.members or [found]
        ]
        self._classes = [member.classes for member in found.members or [found]]
        self._masks: dict[int, Bools] = {}  # Each one's last.

    @classmethod
    def from_mask(cls, frame: ImageLike, mask: ImageLike, **options: Any) -> Self:
        """Follow the object under this mask, by its color and its position."""
        tracker = cls(**options)
        picture = load_image(frame, bgr=tracker._bgr)
        tracker._trackers = [ObjectTracker(picture, load_area(mask, picture.rgb.shape))]
        tracker.classes = (BACKGROUND_NAME, "object")
        tracker._classes = [tracker.classes]
        return tracker

    @classmethod
    def from_box(
        cls,
        frame: ImageLike,
        box: Sequence[float],
        target: TargetLike | None = None,
        **options: Any,
    ) -> Self:
        """Follow the object in this (x0, y0, x1, y1) box, or this target's part of the box."""
        if target is not None:
            tracker = cls(target, **options)
            tracker._window = SearchWindow(parse_box(box, load_image(frame).rgb.shape))
            return tracker
        mask = segment(frame, box=box, bgr=options.get("bgr", False)).mask
        if not mask.any():
            raise InputError(f"nothing stands out in the box {box}")
        return cls.from_mask(frame, mask, **options)

    @interruptible()
    def update(self, frame: ImageLike) -> Result:
        """The `Result` for the next frame, whose `mask` is (H, W) bool."""
        picture = load_image(frame, bgr=self._bgr)
        within = area_for(self._within, frame)
        results = [self._update(index, picture, within) for index in range(len(self._trackers))]
        result = combine(results, self.classes) if len(results) > 1 else results[0]
        return result.restricted(self._window.select(result.mask)) if self._window else result

    def _update(self, index: int, picture: Picture, within: Within) -> Result:
        tracker, previous, shape = self._trackers[index], self._masks.get(index), picture.rgb.shape
        valid = valid_pixels(picture, within)
        crop = crop_for(within if isinstance(tracker, TargetTracker) else None, valid, shape)
        rgb = read_only(np.ascontiguousarray(picture.rgb[crop.slices]))
        prediction = tracker.update(Picture(rgb, crop.of(picture.opaque)), self.adapt)
        prediction = replace(prediction, window=prediction.window.moved(crop.x0, crop.y0))
        if previous is not None and previous.shape != shape[:2]:
            previous = None
        mask = full_size_mask(picture, valid, prediction, self._threshold, previous)
        if self._min_area > 1:
            mask = remove_small_components(mask, self._min_area)
        self._masks[index] = mask.copy()
        extent, classes = extent_of(within, shape), self._classes[index]
        result = Result(mask, picture, valid, prediction, self._threshold, classes, extent=extent)
        return result.with_parts()
