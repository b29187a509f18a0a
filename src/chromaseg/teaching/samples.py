"""Draws weighted training pixels from a labelled image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chromaseg.arrays import Bools, Doubles, Floats
from chromaseg.pipeline.features import region_features
from chromaseg.pipeline.working_image import WorkingImage
from chromaseg.targets.config import feature_rows
from chromaseg.teaching.perceptron import stratified_draw

_PIXELS = 500  # Of each image, on the target and again off it.


class TrainingSample(NamedTuple):
    """A working image, with a weighted sample of its labelled pixels."""

    image: WorkingImage
    prior: Floats
    features: Floats  # Of all its regions.
    ys: np.ndarray
    xs: np.ndarray
    is_target: Bools
    weights: Doubles
    tiled: bool = False

    def zero_features(self, *names: str) -> None:
        for name, rows in feature_rows(self.image.config.region_features).items():
            if name in names:
                self.features[rows] = 0


def make_sample(
    image: WorkingImage,
    prior: Floats,
    cover: Floats,
    known: Floats,
    rng: Generator,
) -> TrainingSample:
    """Draw pixels of the target and as many of the rest, weighted to stand for them all.

    Labels are soft: a pixel that is a third target is drawn as target a third of the time.
    Guided upsampling turns such fractions back into thin structures.
    """
    present = image.regions.repeat(2, axis=0).repeat(2, axis=1) >= 0
    masses = [(side * present).ravel() for side in (cover, np.maximum(known - cover, 0))]
    picks = [stratified_draw(mass, _PIXELS, rng) for mass in masses]
    is_target = np.arange(len(picks[0]) + len(picks[1])) < len(picks[0])
    share = masses[0].sum() / max(masses[0].sum() + masses[1].sum(), 1e-6)
    # F1 is judged image by image, so a pixel counts for more where the target is small.
    weights = np.where(is_target, share, 1 - share) / np.sqrt(share + 0.1)
    ys, xs = np.unravel_index(np.concatenate(picks), cover.shape)
    return TrainingSample(image, prior, region_features(image, prior), ys, xs, is_target, weights)


def has_both_classes(samples: Sequence[TrainingSample]) -> bool:
    return any(x.is_target.any() for x in samples) and not all(x.is_target.all() for x in samples)
