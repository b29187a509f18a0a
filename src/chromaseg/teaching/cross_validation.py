"""Estimates a taught target's accuracy by k-fold cross-validation over its examples."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from chromaseg.arrays import TARGET, UNLABELLED, Bytes, Picture
from chromaseg.imaging.geometry import Box
from chromaseg.measuring.metrics import Score
from chromaseg.nn.mobilenet import STRIDE
from chromaseg.pipeline.inference import predict
from chromaseg.pipeline.upsampling import full_size_labels, full_size_mask
from chromaseg.targets.report import Report
from chromaseg.targets.target import Target
from chromaseg.teaching.augmentation import example_cell
from chromaseg.teaching.examples import Example

FOLDS = 5


def cross_validate(
    examples: Sequence[Example], fit_without: Callable[[Collection[int]], Target | None]
) -> Report | None:
    """Score each example's given labels with a target that was fitted without it."""
    scores = {}
    for fold in range(min(FOLDS, len(examples))):
        held_out = range(fold, len(examples), FOLDS)
        if trial := fit_without(held_out):
            for index in held_out:
                if examples[index].as_given.weights.any():
                    scores[index] = _scores(examples[index].as_given, trial)
    if len(scores) < 2:
        return None
    named = tuple((examples[i].name, fmean(x.f1 for x in scores[i])) for i in sorted(scores))
    cover_error = fmean(fmean(x.cover_error for x in own) for own in scores.values())
    return Report(len(named), fmean(f1 for _, f1 in named), cover_error, named)


def predicted_labels(example: Example, target: Target) -> Bytes:
    prediction = predict(example.rgb, example.opaque, target)
    mask = full_size_mask(Picture(example.rgb, example.opaque), None, prediction, 0.5)
    return full_size_labels(mask, prediction)


def _scores(example: Example, target: Target) -> list[Score]:
    """One for each class that the example has, but the background; or for the first of them."""
    if not target.config.region_features:
        example = _one_tile(example, target)
        head = replace(target.config.head, pixel_scale=1)
        target = replace(target, config=replace(target.config, head=head))
    labels, classes = predicted_labels(example, target), example.classes
    unlabelled = (example.weights == 0) * np.uint8(UNLABELLED)
    present = np.flatnonzero(np.bincount(classes.ravel())[1:]) + 1
    pairs = [(labels == k, classes == k) for k in present] or [(labels > 0, classes > 0)]
    return [Score.of(mask, truth * np.uint8(TARGET) + unlabelled) for mask, truth in pairs]


def _one_tile(example: Example, target: Target) -> Example:
    """The example at the working scale, cropped around its median labelled pixel."""
    scale = STRIDE / example_cell(example, target.config)
    example = example.resized(tuple(max(round(scale * x), 1) for x in example.classes.shape))
    ys, xs = np.nonzero(example.classes if example.has_target else example.weights)
    if not len(ys):
        return example
    y, x, side = int(ys[len(ys) // 2]), int(xs[len(xs) // 2]), target.config.head.tile_side
    height, width = example.classes.shape
    y, x = (max(min(at - side // 2, end - side), 0) for at, end in ((y, height), (x, width)))
    box = Box(x, y, x + side, y + side)
    return Example(example.rgb[box.slices].copy(), example.labels[box.slices])
