"""Tracks all of a target: detection on keyframes, and propagation by motion and color between."""

from dataclasses import replace

import numpy as np

from chromaseg.arrays import Bytes, Floats, Picture
from chromaseg.imaging.filters import box_blur, downsample, sigmoid, upsample
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import as_planes, resize
from chromaseg.pipeline.inference import predict
from chromaseg.pipeline.prediction import Prediction
from chromaseg.pipeline.working_image import working_shape
from chromaseg.targets.target import Target
from chromaseg.tracking.color_model import ColorModel
from chromaseg.tracking.motion import TRACKING_SIDE, estimate_motion

_BUSY_INTERVAL, _IDLE_INTERVAL = 4, 15  # Frames between detections, with and without motion.
_BUSY_PIXELS = 8  # More moving pixels than this are movement.
_PAUSE, _PATIENCE = 0.15, 2  # A share of the recent movement, and a number of frames.
_STILL, _MOVING = 4.0, 8.0  # Levels of change that noise explains, and that only movement does.
_NEW_LIGHT = 0.15  # A larger step of any log gain is a lamp switched on, or a cut.
_SAME = 6  # Levels by which a pixel may differ from the background model.
_LOST = 0.3  # A detection that confirms a smaller share of the mask has lost the target.
_STILL_RATE = 0.15  # The weight of a detection in the moving average, at static pixels.


class TargetTracker:
    _probability: Floats  # At the working size. The other planes are half as large.
    _colors: ColorModel | None
    _reference: Floats  # Each pixel's color when it last moved.
    _background: Floats  # Its color when it was last detected as background.
    _moved: Floats  # Since the last detection.
    _age: int  # Frames since the last detection.
    _pending: bool  # Whether the last frame's detection awaits confirmation.

    def __init__(self, target: Target) -> None:
        # What a scan for small targets finds would vanish at the tracking size.
        config = replace(target.config, scan=replace(target.config.scan, max_cover=0))
        self._target = replace(target, config=config)
        self._previous: Bytes | None = None

    def update(self, picture: Picture, adapt: bool) -> Prediction:
        target = self._target
        # Propagating one small plane would lose specks and lines, and the classes' borders.
        if target.color_table or not target.config.region_features or len(target.classes) > 2:
            return predict(*picture, target)
        rgb = resize(picture.rgb, working_shape(picture.rgb.shape, TRACKING_SIDE))
        half = resize(rgb, (rgb.shape[0] // 2, rgb.shape[1] // 2))
        previous, self._previous = self._previous, half
        if previous is None or previous.shape != half.shape:
            return self._restart(picture, rgb, half)
        motion = estimate_motion(previous, half)
        if motion.is_cut or np.abs(np.log(motion.gains)).max() > _NEW_LIGHT:
            return self._restart(picture, rgb, half)

        for colors in (self._reference, self._background):
            colors *= motion.gains.astype(np.float32)[:, None, None]
        planes = as_planes(half)
        moving = self._movement(planes)
        self._moved = np.maximum(self._moved, moving)
        self._age += 1
        if self._colors and adapt:
            self._colors.predict(motion.gains)
        found = self._detect(picture, rgb) if self._is_detection_due(moving) else None
        # Debouncing: the loss of most of the target takes a second detection to confirm.
        self._pending = found is not None and not self._pending and self._loses_most(found)
        if found is not None and not self._pending:
            rate = np.maximum(upsample(self._moved[None])[0], _STILL_RATE)
            self._accept(found, half, rate, adapt)
        elif self._colors and moving.any():
            warped = motion.warp(downsample(self._probability[None])[0])
            uncovered = np.clip(2 - np.abs(planes - self._background).max(axis=0) / _SAME, 0, 1)
            moved = _propagate(warped, motion.residual, uncovered, self._colors.backproject(rgb))
            self._probability = self._probability + upsample(moving[None])[0] * (
                moved - self._probability
            )
        return Prediction(Box.whole(picture.rgb.shape), rgb, self._probability)

    def _is_detection_due(self, moving: Floats) -> bool:
        """A correction would show as flicker in a pause, so it waits a little for movement."""
        if self._pending:
            return True
        now, lately = (np.count_nonzero(plane > 0.5) for plane in (moving, self._moved))
        if lately <= _BUSY_PIXELS:
            return self._age >= _IDLE_INTERVAL
        would_flicker = self._colors is not None and now < _PAUSE * lately
        return self._age >= _BUSY_INTERVAL + (_PATIENCE if would_flicker else 0)

    def _loses_most(self, found: Floats) -> bool:
        held = found[self._probability > 0.5]
        return bool(np.count_nonzero(held > 0.5) < _LOST * len(held))

    def _restart(self, picture: Picture, rgb: Bytes, half: Bytes) -> Prediction:
        self._colors, self._pending = None, False
        self._probability = np.zeros(rgb.shape[:2], np.float32)
        self._reference = as_planes(half)
        self._background = np.full_like(self._reference, np.inf)
        self._accept(self._detect(picture, rgb), half, np.ones_like(self._probability), adapt=True)
        return Prediction(Box.whole(picture.rgb.shape), rgb, self._probability)

    def _detect(self, picture: Picture, rgb: Bytes) -> Floats:
        return predict(*picture, self._target).resized(picture.rgb.shape, rgb.shape)

    def _accept(self, found: Floats, half: Bytes, rate: Floats, adapt: bool) -> None:
        self._probability = self._probability + rate * (found - self._probability)
        self._age, self._moved = 0, np.zeros(half.shape[:2], np.float32)
        probability = downsample(self._probability[None])[0]
        np.copyto(self._background, self._reference, where=probability < 0.1)
        if probability.max() < 0.3:
            self._colors = None
        elif self._colors is None:
            self._colors = ColorModel(half, probability, anchor=0)
        elif adapt:
            self._colors.correct(half, probability, rate=0.5)

    def _movement(self, planes: Floats) -> Floats:
        """From 0 to 1. Differencing against a reference frame, so that slow motion adds up."""
        difference = planes - self._reference
        change = box_blur(np.abs(difference).max(axis=0, keepdims=True), 1)[0]
        moving: Floats = np.clip((change - _STILL) / (_MOVING - _STILL), 0, 1)
        self._reference += moving * difference
        return moving


def _propagate(warped: Floats, residual: Floats, uncovered: Floats, log_ratio: Floats) -> Floats:
    """A pixel with a small residual keeps its warped probability. Others near the target are
    classified by color, unless they match the background model."""
    reliability = np.clip(1.5 - residual / 8, 0, 1)
    nearby = np.minimum(6 * box_blur(warped[None], 4)[0], 1)
    prior = reliability * 7 * (warped - 0.5) + 8 * (nearby - 1) * (1 - warped) - 6 * uncovered - 1
    return sigmoid(upsample(prior[None])[0] + log_ratio)
