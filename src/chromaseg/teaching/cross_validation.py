"""Estimates a taught target's accuracy by k-fold cross-validation over its examples."""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean

import numpy as np

from chromaseg.arrays import TARGET, UNLABELLED, Bools, Picture
from chromaseg.measuring.metrics import Score
from chromaseg.pipeline.inference import predict
from chromaseg.pipeline.upsampling import full_size_mask
from chromaseg.targets.report import Report
from chromaseg.targets.target import Target
from chromaseg.teaching.configs import TrainingConfig
from chromaseg.teaching.examples import Example
from chromaseg.teaching.fitting import fit_classifiers
from chromaseg.teaching.samples import TrainingSample, has_both_classes

_FOLDS, _FOLD_STEPS = 3, 250


def cross_validate(
    target: Target,
    examples: list[Example],
    samples: list[TrainingSample],
    training: TrainingConfig,
    advance: Callable[[int], None],
) -> Report | None:
    """Score each example with classifiers that were fitted without it."""
    scores = []
    for fold in range(min(_FOLDS, len(examples))):
        others = [x for i, x in enumerate(samples) if i % len(examples) % _FOLDS != fold]
        if has_both_classes(others):
            regions, pixels = fit_classifiers(others, training.limited_to(steps=_FOLD_STEPS))
            trial = replace(target, region_classifier=regions, pixel_classifier=pixels)
            for example in (x.as_given for x in examples[fold::_FOLDS]):
                known = example.known
                truth = np.where(known > 0, (example.cover > known / 2) * TARGET, UNLABELLED)
                if known.any():
                    scores.append(Score.of(predicted_mask(example, trial), truth.astype(np.uint8)))
        advance(len(samples) // (2 * _FOLDS))
    if len(scores) < 2:
        return None
    return Report(len(scores), fmean(s.f1 for s in scores), fmean(s.cover_error for s in scores))


def predicted_mask(example: Example, target: Target) -> Bools:
    prediction = predict(example.rgb, example.opaque, target)
    return full_size_mask(Picture(example.rgb, example.opaque), None, prediction, 0.5)
