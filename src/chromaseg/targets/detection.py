"""The default method: score the tree's regions, adapt to the image, then score its pixels."""

from dataclasses import dataclass, replace

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.geometry import Box
from chromaseg.resampling import resize
from chromaseg.targets.color import ColorPrior
from chromaseg.targets.features import pixel_features, region_features
from chromaseg.targets.light import estimate_light
from chromaseg.targets.planes import sigmoid, stretch
from chromaseg.targets.scene import Scene, analyze, working_shape
from chromaseg.targets.shape import ShapePrior, input_planes
from chromaseg.targets.target import Target
from chromaseg.tree.division import ColorTree

_GLANCE_PIXELS = 192 * 192
_FAINT, _HOPELESS = -1.5, -3.5  # The logits of a part worth a closer look, and of none.
_MARGIN, _SMALLEST_WINDOW = 0.07, 0.45  # As shares of the image's mean side.
_THICKNESS = 6  # In pixels. The second look is close enough to make the target's parts this thick.
_SIDES = (224, 400)  # The range of its mean side.
_SCENE_PIXELS = 288 * 288  # Only the network gains from more.
_GLANCE_SHARE = 0.4
_SURE, _TRACE = 0.9, 0.001  # A probability, and a share of the image.


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """What a method found, at the working size. Outside the `window`, it found nothing.

    Attributes:
        window: The part of the image that was analyzed.
        rgb: That part, at the working size.
        prior: The probability from shape, a named color or a prompt, if there was one.
        regions: The probability of each region of the tree, as a map.
        trust: From 0 to 1, how far the probability itself can be believed.
    """

    window: Box
    rgb: Bytes
    probability: Floats
    tree: ColorTree | None = None
    prior: Floats | None = None
    regions: Floats | None = None
    trust: float = 1.0

    def spread(self, image_shape: tuple[int, ...], shape: tuple[int, ...]) -> Floats:
        """The probability over the whole image, as a plane of that `shape`."""
        plane = np.zeros(shape[:2], np.float32)
        scales = np.divide(shape[1::-1], image_shape[1::-1])
        part = Box(*np.rint(self.window * np.tile(scales, 2)).astype(int).tolist())
        if min(part.shape) > 0:
            plane[part.slices] = stretch(self.probability, part.shape)
        return plane


def detect(rgb: Bytes, opaque: Bools | None, target: Target) -> Evidence:
    window, scene, prior = survey(rgb, opaque, target.prior)
    evidence = score(window, scene, prior, target)
    probability = evidence.probability
    if isinstance(target.prior, ShapePrior) and probability.max() < _SURE:
        # Any large scene has some patch that half resembles the target. Alone, it means nothing.
        pixels = np.mean(probability > 0.5) * np.prod(window.shape)
        if pixels < _TRACE * rgb.shape[0] * rgb.shape[1]:
            return replace(evidence, probability=probability / np.float32(3))
    return evidence


def survey(
    rgb: Bytes, opaque: Bools | None, prior: ShapePrior | ColorPrior | None
) -> tuple[Box, Scene, Floats]:
    """The part of the image worth analyzing, its scene, and the prior's logits there."""
    if isinstance(prior, ShapePrior):
        return _look_twice(rgb, opaque, prior)
    scene = analyze(rgb, opaque)
    logits = prior.logits(scene.rgb) if prior else np.zeros(scene.rgb.shape[:2], np.float32)
    return Box.whole(rgb.shape), scene, logits


def score(window: Box, scene: Scene, prior: Floats, target: Target) -> Evidence:
    regions = target.region_scorer.logits(region_features(scene, prior))
    pixels = target.pixel_scorer.logits(pixel_features(scene, prior, regions))
    return Evidence(
        window,
        scene.rgb,
        sigmoid(pixels),
        scene.tree,
        sigmoid(prior) if target.prior else None,
        np.append(sigmoid(regions), np.float32(0))[scene.regions],
    )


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
