"""The default method: score the tree's regions, adapt to the image, then score its pixels."""

from dataclasses import replace

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.geometry import Box
from chromaseg.targets.evidence import Evidence
from chromaseg.targets.features import pixel_features, region_features
from chromaseg.targets.looks import survey
from chromaseg.targets.planes import sigmoid
from chromaseg.targets.scene import Scene
from chromaseg.targets.shape import ShapePrior
from chromaseg.targets.target import Target

_SURE, _TRACE = 0.95, 0.02  # A probability, and a share of the image.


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


def score(window: Box, scene: Scene, prior: Floats, target: Target) -> Evidence:
    scene = scene.in_blocks() if target.sees_patterns else scene
    regions = target.region_scorer.logits(region_features(scene, prior, target.sees_patterns))
    pixels = target.pixel_scorer.logits(pixel_features(scene, prior, regions))
    return Evidence(
        window,
        scene.rgb,
        sigmoid(pixels),
        scene.tree,
        prior if target.prior else None,
        np.append(sigmoid(regions), np.float32(0))[scene.regions],
    )
