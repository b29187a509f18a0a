"""Tracks all of a target: a search now and then, and motion and color in between."""

import numpy as np

from chromaseg.arrays import Bytes, Doubles, Floats
from chromaseg.geometry import Box
from chromaseg.io.images import Picture
from chromaseg.resampling import resize
from chromaseg.targets.detection import detect
from chromaseg.targets.evidence import Evidence
from chromaseg.targets.planes import blur, double, halve, sigmoid
from chromaseg.targets.scene import working_shape
from chromaseg.targets.target import Target
from chromaseg.trackers.colors import ColorModel
from chromaseg.trackers.motion import TRACKING_PIXELS, estimate_motion

_BUSY_INTERVAL, _IDLE_INTERVAL = 4, 15  # Frames between searches, with and without movement.
_STILL, _MOVING = 4.0, 8.0  # Levels of change that noise explains, and that only movement does.
_NEW_LIGHT = 0.15  # A larger step of any log gain is a lamp switched on, or a cut.
_STILL_RATE = 0.15  # How far a search moves the belief where nothing else has.


class TargetTracker:
    _belief: Floats  # At the working size. The other planes are half as large.
    _colors: ColorModel | None
    _settled: Floats  # Each pixel's color when it last moved.
    _moved: Floats  # Since the last search.
    _age: int  # Frames since the last search.

    def __init__(self, target: Target) -> None:
        self._target = target
        self._before: Bytes | None = None

    def update(self, picture: Picture, adapt: bool) -> Evidence:
        rgb = resize(picture.rgb, working_shape(picture.rgb.shape, TRACKING_PIXELS))
        half = resize(rgb, (rgb.shape[0] // 2, rgb.shape[1] // 2))
        before, self._before = self._before, half
        if before is None or before.shape != half.shape:
            return self._restart(picture, rgb, half)
        motion = estimate_motion(before, half)
        if motion.is_cut or np.abs(np.log(motion.gains)).max() > _NEW_LIGHT:
            return self._restart(picture, rgb, half)

        moving = self._movement(half, motion.gains)
        self._moved = np.maximum(self._moved, moving)
        self._age += 1
        if self._colors and adapt:
            self._colors.predict(motion.gains)
        busy = np.count_nonzero(self._moved > 0.5) > 8
        if self._age >= (_BUSY_INTERVAL if busy else _IDLE_INTERVAL):
            rate = np.maximum(double(self._moved[None])[0], _STILL_RATE)
            return self._search(picture, rgb, half, rate, adapt)

        if self._colors and moving.any():
            carried = motion.carry(halve(self._belief[None])[0])
            followed = _follow(carried, motion.mismatch, self._colors.contrast(rgb))
            self._belief = self._belief + double(moving[None])[0] * (followed - self._belief)
        return Evidence(Box.whole(picture.rgb.shape), rgb, self._belief)

    def _restart(self, picture: Picture, rgb: Bytes, half: Bytes) -> Evidence:
        self._colors = None
        self._belief = np.zeros(rgb.shape[:2], np.float32)
        self._settled = half.transpose(2, 0, 1).astype(np.float32, order="C")
        return self._search(picture, rgb, half, np.ones_like(self._belief), adapt=True)

    def _search(
        self, picture: Picture, rgb: Bytes, half: Bytes, rate: Floats, adapt: bool
    ) -> Evidence:
        found = detect(*picture, self._target).spread(picture.rgb.shape, rgb.shape)
        self._belief = self._belief + rate * (found - self._belief)
        self._age, self._moved = 0, np.zeros(half.shape[:2], np.float32)
        belief = halve(self._belief[None])[0]
        if belief.max() < 0.3:
            self._colors = None
        elif self._colors is None:
            self._colors = ColorModel(half, belief, anchor=0)
        elif adapt:
            self._colors.correct(half, belief, rate=0.5)
        return Evidence(Box.whole(picture.rgb.shape), rgb, self._belief)

    def _movement(self, half: Bytes, gains: Doubles) -> Floats:
        """From 0 to 1. Pixels are compared with how they last settled, so a slow creep adds up."""
        self._settled *= gains.astype(np.float32)[:, None, None]
        difference = half.transpose(2, 0, 1) - self._settled
        change = blur(np.abs(difference).max(axis=0, keepdims=True), 1)[0]
        moving: Floats = np.clip((change - _STILL) / (_MOVING - _STILL), 0, 1)
        self._settled += moving * difference
        return moving


def _follow(carried: Floats, mismatch: Floats, contrast: Floats) -> Floats:
    """A pixel that motion explains keeps its belief. Others near the target go by color."""
    trust = np.clip(1.5 - mismatch / 8, 0, 1)
    nearby = np.minimum(6 * blur(carried[None], 4)[0], 1)
    position = trust * 7 * (carried - 0.5) + 8 * (nearby - 1) * (1 - carried) - 1
    return sigmoid(double(position[None])[0] + contrast)
