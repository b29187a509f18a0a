"""Tracks one object: motion compensation predicts its mask, and the prompt U-Net refines it."""

from copy import copy

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Picture
from chromaseg.errors import InputError
from chromaseg.imaging.filters import box_blur, sigmoid
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import as_planes, mask_coverage, resize, resize_plane
from chromaseg.pipeline.prediction import Prediction
from chromaseg.pipeline.prompts import hint_from_mask, object_logits, prompt_side, window_around
from chromaseg.pipeline.working_image import working_shape
from chromaseg.tracking.color_model import ColorModel
from chromaseg.tracking.motion import TRACKING_SIDE, estimate_motion

_ANCHOR, _RATE = 0.5, 0.1
# Shares of the first frame's color score that are needed to keep the track, and to redetect it.
_KEPT, _REDETECTED = 0.25, 0.6
_BLANK = 0.1  # A frame with a smaller share of the first one's standard deviation is blank.


class ObjectTracker:
    def __init__(self, picture: Picture, mask: Bools) -> None:
        self._shape = picture.rgb.shape
        self._small = tuple(side // 2 for side in working_shape(self._shape, TRACKING_SIDE))
        self._previous = resize(picture.rgb, self._small)
        self._probability = mask_coverage(mask, self._small)
        if self._probability.max() < 0.25:
            raise InputError("the mask is empty, or too small to track")
        self._colors = ColorModel(self._previous, self._probability, _ANCHOR)
        self._last_seen: ColorModel | None = None  # A snapshot from the last detection.
        self._first_score = _score(self._colors.backproject(self._previous), self._probability)
        self._area = float(self._probability.sum())
        self._blank = _BLANK * _deviation(self._previous)

    def update(self, picture: Picture, adapt: bool) -> Prediction:
        if picture.rgb.shape != self._shape:
            raise InputError("a frame's size differs from the first frame's")
        small = resize(picture.rgb, self._small)
        if _deviation(small) < self._blank:  # Nothing can be seen or learned in it.
            return Prediction(Box.whole(self._shape), small, np.zeros_like(self._probability))
        motion, self._previous = estimate_motion(self._previous, small), small
        if adapt and not motion.is_cut:
            self._last_seen = self._last_seen or copy(self._colors)
            self._colors.predict(motion.gains)

        prediction = (
            None if motion.is_cut else self._refine(picture, motion.warp(self._probability), _KEPT)
        )
        prediction = prediction or self._redetect(picture, small)
        if prediction is None:
            self._probability = np.zeros_like(self._probability)
            return Prediction(Box.whole(self._shape), small, self._probability)
        self._probability = prediction.resized(self._shape, self._small)
        if adapt:
            self._colors.correct(small, self._probability, _RATE)
            self._last_seen = None
        return prediction

    def _redetect(self, picture: Picture, small: Bytes) -> Prediction | None:
        """A flash or a fade misleads the predicted gains, so the last detection's come first."""
        for colors in filter(None, (copy(self._last_seen), self._colors)):
            self._colors = colors
            if prediction := self._refine(picture, self._search(small), _REDETECTED):
                return prediction
        return None

    def _refine(self, picture: Picture, estimate: Floats, needed: float) -> Prediction | None:
        """The object near the estimated mask, unless its color score is too low."""
        box = Box.around(estimate > max(estimate.max() / 2, 0.1))
        if box is None:
            return None
        around = window_around(box, self._small)
        window = around.scaled(self._small, self._shape)
        shape = (prompt_side(), prompt_side())
        rgb = resize(picture.rgb[window.slices], shape)
        log_ratio = self._colors.backproject(rgb)
        hint = hint_from_mask(resize_plane(estimate[around.slices], shape))
        probability = sigmoid(object_logits(rgb, hint, log_ratio) + log_ratio.clip(max=0) / 2)
        if probability.max() < 0.5 or _score(log_ratio, probability) < needed * self._first_score:
            return None
        return Prediction(window, rgb, probability)

    def _search(self, small: Bytes) -> Floats:
        """The backprojection around its densest window, as a first estimate of the mask."""
        similarity = np.clip(self._colors.backproject(small) / max(self._first_score, 0.5), 0, 1)
        width = 2 * max(round(self._area**0.5 / 2), 1)
        density = box_blur(similarity[None], width // 2)[0]
        if density.max() < 0.15:
            return np.zeros_like(similarity)
        y, x = np.unravel_index(density.argmax(), density.shape)
        near = Box(int(x), int(y), int(x) + 1, int(y) + 1).grown(width, width, self._small)
        return box_blur((similarity * near.mask(self._small))[None], 1)[0]


def _deviation(rgb: Bytes) -> float:
    return float(as_planes(rgb).std(axis=(1, 2)).max())


def _score(log_ratio: Floats, probability: Floats) -> float:
    return float((log_ratio * probability).sum() / probability.sum())
