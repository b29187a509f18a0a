"""The default method: score the tree's regions, adapt to the image, then score its pixels."""

from dataclasses import dataclass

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

GLANCE_PIXELS = 192 * 192
_FAINT = -2.5  # A logit worth a closer look.
_MARGIN, _SMALLEST_WINDOW = 0.07, 0.45  # As shares of the image's mean side.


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
    return score(window, scene, prior, target)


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
    """A glance at the whole image finds where to spend the working size's pixels.

    The two looks differ in scale, and one is mirrored, so their mistakes partly cancel.
    """
    small = np.ascontiguousarray(resize(rgb, working_shape(rgb.shape, GLANCE_PIXELS))[:, ::-1])
    glance = prior.logits(input_planes(small, estimate_light(small)))[:, ::-1]
    window = Box.whole(rgb.shape)
    if seen := Box.around(glance > _FAINT):
        side = glance.size**0.5
        dy, dx = (max(_MARGIN * side, (_SMALLEST_WINDOW * side - own) / 2) for own in seen.shape)
        seen = seen.grown(dx, dy, glance.shape)
        window, glance = seen.scaled(glance.shape, rgb.shape), glance[seen.slices]
    scene = analyze(rgb[window.slices], None if opaque is None else opaque[window.slices])
    logits = prior.logits(input_planes(scene.rgb, scene.light))
    return window, scene, 0.65 * logits + 0.35 * stretch(glance, logits.shape)
