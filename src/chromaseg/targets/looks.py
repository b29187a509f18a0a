"""Asks a target's prior where in an image to look, and how closely."""

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.geometry import Box
from chromaseg.resampling import resize, stretch
from chromaseg.targets.color import ColorPrior
from chromaseg.targets.light import estimate_light
from chromaseg.targets.scene import Scene, analyze, working_shape
from chromaseg.targets.shape import ShapePrior, input_planes

_GLANCE_PIXELS = 192 * 192
_FAINT, _HOPELESS = -1.5, -3.5  # The logits of a part worth a closer look, and of none.
_MARGIN, _SMALLEST_WINDOW = 0.07, 0.45  # As shares of the image's mean side.
_THICKNESS = 7  # In pixels. The second look is close enough to make the target's parts this thick.
_SIDES = (224, 368)  # The range of its mean side.
_SCENE_PIXELS = 288 * 288  # Only the network gains from more.
_GLANCE_SHARE = 0.4


def survey(
    rgb: Bytes, opaque: Bools | None, prior: ShapePrior | ColorPrior | None
) -> tuple[Box, Scene, Floats]:
    """The part of the image worth analyzing, its scene, and the prior's logits there."""
    if isinstance(prior, ShapePrior):
        return _look_twice(rgb, opaque, prior)
    scene = analyze(rgb, opaque)
    logits = prior.logits(scene.rgb) if prior else np.zeros(scene.rgb.shape[:2], np.float32)
    return Box.whole(rgb.shape), scene, logits


def _look_twice(rgb: Bytes, opaque: Bools | None, prior: ShapePrior) -> tuple[Box, Scene, Floats]:
    """A glance at the whole image finds where to look again, and how closely.

    The two looks differ in scale, and one is mirrored, so their mistakes partly cancel.
    """
    full = rgb.shape
    rows = int(full[0] * _SIDES[1] / _SMALLEST_WINDOW / (full[0] * full[1]) ** 0.5) + 1
    if 2 * rows < full[0]:  # Both looks then share one pass over a large image.
        rgb = resize(rgb, (rows, full[1]))
    small = resize(rgb, working_shape(full, _GLANCE_PIXELS))
    glance = _look(prior, np.take(small, np.arange(small.shape[1])[::-1], axis=1))[:, ::-1]
    part, side, trust = Box.whole(rgb.shape), _SIDES[0], _GLANCE_SHARE
    if seen := Box.around(glance > _FAINT):
        whole = glance.size**0.5
        dy, dx = (max(_MARGIN * whole, (_SMALLEST_WINDOW * whole - own) / 2) for own in seen.shape)
        seen = seen.grown(dx, dy, glance.shape)
        part, glance = seen.scaled(glance.shape, rgb.shape), glance[seen.slices]
        # Faces in a crowd are a few pixels wide at a glance, which then knows little about them.
        thickness = _thickness(glance > min(0, (glance.max() + _FAINT) / 2))
        side = np.clip(glance.size**0.5 * _THICKNESS / thickness, *_SIDES)
        trust *= min(thickness / _THICKNESS, 1)
    elif glance.max() > _HOPELESS:  # The target may be too small to see at a glance.
        side, trust = _SIDES[1], trust / 3

    window = part.scaled(rgb.shape, full)
    close = resize(rgb[part.slices], working_shape(window.shape, int(side**2)))
    shape = working_shape(window.shape, min(int(side**2), _SCENE_PIXELS))
    scene = analyze(close, None if opaque is None else opaque[window.slices], shape)
    logits = stretch(_look(prior, close), shape)
    return window, scene, logits + np.float32(trust) * (stretch(glance, shape) - logits)


def _look(prior: ShapePrior, rgb: Bytes) -> Floats:
    return prior.logits(input_planes(rgb, estimate_light(rgb)))


def _thickness(mask: Bools) -> float:
    """About a quarter of the width of its parts: their area over their perimeter."""
    crossings = sum(np.count_nonzero(np.diff(mask, axis=axis)) for axis in (0, 1))
    return (np.count_nonzero(mask) + 1) / (int(crossings) + 1)
