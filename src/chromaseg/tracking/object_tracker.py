"""Tracks one object: motion predicts its mask, and the object prior corrects it by color."""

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
# Shares of the object's first likeness to its colors: to be still there, and to be found again.
_KEPT, _REGAINED = 0.25, 0.6
_BLANK = 0.1  # A frame with a smaller share of the first one's variety of color is blank.


class ObjectTracker:
    def __init__(self, picture: Picture, mask: Bools) -> None:
        self._shape = picture.rgb.shape
        self._small = tuple(side // 2 for side in working_shape(self._shape, TRACKING_SIDE))
        self._before = resize(picture.rgb, self._small)
        self._probability = mask_coverage(mask, self._small)
        if self._probability.max() < 0.25:
            raise InputError("the mask is empty, or too small to track")
        self._colors = ColorModel(self._before, self._probability, _ANCHOR)
        self._last_seen: ColorModel | None = None  # Once the colors have moved on from it.
        self._likeness = _likeness(self._colors.contrast(self._before), self._probability)
        self._area = float(self._probability.sum())
        self._blank = _BLANK * _variety(self._before)

    def update(self, picture: Picture, adapt: bool) -> Prediction:
        if picture.rgb.shape != self._shape:
            raise InputError("a frame's size differs from the first frame's")
        small = resize(picture.rgb, self._small)
        if _variety(small) < self._blank:  # Nothing can be seen or learned in it.
            return Prediction(Box.whole(self._shape), small, np.zeros_like(self._probability))
        motion, self._before = estimate_motion(self._before, small), small
        if adapt and not motion.is_cut:
            self._last_seen = self._last_seen or copy(self._colors)
            self._colors.predict(motion.gains)

        prediction = (
            None if motion.is_cut else self._refine(picture, motion.carry(self._probability), _KEPT)
        )
        prediction = prediction or self._regain(picture, small)
        if prediction is None:
            self._probability = np.zeros_like(self._probability)
            return Prediction(Box.whole(self._shape), small, self._probability)
        self._probability = prediction.resized(self._shape, self._small)
        if adapt:
            self._colors.correct(small, self._probability, _RATE)
            self._last_seen = None
        return prediction

    def _regain(self, picture: Picture, small: Bytes) -> Prediction | None:
        """A flash or a fade misleads the predicted light, so that of the last sighting is tried."""
        for colors in filter(None, (copy(self._last_seen), self._colors)):
            self._colors = colors
            if prediction := self._refine(picture, self._search(small), _REGAINED):
                return prediction
        return None

    def _refine(self, picture: Picture, guess: Floats, needed: float) -> Prediction | None:
        """The object near the guess, unless what is there has other colors."""
        box = Box.around(guess > max(guess.max() / 2, 0.1))
        if box is None:
            return None
        around = window_around(box, self._small)
        window = around.scaled(self._small, self._shape)
        shape = (prompt_side(), prompt_side())
        rgb = resize(picture.rgb[window.slices], shape)
        contrast = self._colors.contrast(rgb)
        hint = hint_from_mask(resize_plane(guess[around.slices], shape))
        probability = sigmoid(object_logits(rgb, hint, contrast) + contrast.clip(max=0) / 2)
        if probability.max() < 0.5 or _likeness(contrast, probability) < needed * self._likeness:
            return None
        return Prediction(window, rgb, probability)

    def _search(self, small: Bytes) -> Floats:
        """The patch of the frame that has the most of the object's colors."""
        alike = np.clip(self._colors.contrast(small) / max(self._likeness, 0.5), 0, 1)
        reach = max(round(self._area**0.5 / 2), 1)
        density = box_blur(alike[None], reach)[0]
        if density.max() < 0.15:
            return np.zeros_like(alike)
        y, x = np.unravel_index(density.argmax(), density.shape)
        near = Box(int(x), int(y), int(x) + 1, int(y) + 1).grown(2 * reach, 2 * reach, self._small)
        return box_blur((alike * near.mask(self._small))[None], 1)[0]


def _variety(rgb: Bytes) -> float:
    return float(as_planes(rgb).std(axis=(1, 2)).max())


def _likeness(contrast: Floats, probability: Floats) -> float:
    return float((contrast * probability).sum() / probability.sum())
