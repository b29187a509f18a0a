"""Fits a target's head to the hypercolumns of sampled pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chromaseg.arrays import Bytes, Doubles, Floats
from chromaseg.nn.ensembles import average
from chromaseg.nn.layers import Layer
from chromaseg.nn.mlp import MLP
from chromaseg.pipeline.hypercolumns import Hypercolumns
from chromaseg.targets.config import feature_rows
from chromaseg.targets.file_format import MAX_WIDTH
from chromaseg.targets.head import PIXEL_PLANES, Head, input_widths
from chromaseg.targets.target import Target
from chromaseg.teaching.augmentation import AugmentationConfig, View
from chromaseg.teaching.examples import Example
from chromaseg.teaching.perceptron import MLPConfig, fit_perceptron, stratified_draw

_ABSENT = -30  # The logit of a class that no sample shows.


@dataclass(frozen=True, kw_only=True)
class HeadTraining:
    """How to fit a head.

    Attributes:
        pixels: Drawn from each view, in equal numbers from its classes.
        networks: They differ in their seeds, and their logits are averaged. A fold has one.
        fold_steps: The most steps of a fit for cross-validation.
        balance: Classes are weighted by their share to the power of minus this.
        logit_adjustment: The part of that weighting that is taken out of the logits again.
    """

    augmentation: AugmentationConfig = field(default_factory=AugmentationConfig)
    mlp: MLPConfig = field(
        default=MLPConfig(
            hidden=(16,), steps=1500, batch_size=256, l2_penalty=0.2, tiled_weight=0.3
        )
    )
    pixels: int = 400
    networks: int = 3
    fold_steps: int = 400
    balance: float = 0.5
    logit_adjustment: float = 0.5


class PixelSample(NamedTuple):
    """The hypercolumns of some pixels of a view, weighted to stand for all its labels."""

    rows: Floats
    classes: Bytes
    weights: Doubles
    descriptor: Floats


@dataclass(frozen=True)
class HeadLearner:
    blank: Target  # All but the head.
    training: HeadTraining

    @classmethod
    def of(
        cls, blank: Target, examples: Sequence[Example], quick: bool, seed: int
    ) -> "HeadLearner":
        """With the settings for these labels."""
        training = HeadTraining()
        augmentation, mlp = (
            training.augmentation,
            replace(training.mlp, seed=seed * training.networks),
        )
        if not blank.config.region_features:  # Zoom and tone would change what a thin class is.
            augmentation = replace(augmentation, zoom=(0.7, 1.4), tiled=0, toned=0)
        dense = sum(example.is_dense for example in examples)
        augmentation = replace(augmentation, views=min(augmentation.views, 72 * max(dense, 2)))
        if blank.config.head.backbone == "dinov2":
            augmentation, training = replace(augmentation, views=40), replace(training, pixels=1200)
        if dense < 3:  # It would overfit to position.
            mlp = replace(mlp, excluded_features=("position", "leaf_extent"))
        if not dense:
            mlp = replace(mlp, steps=300, l2_penalty=4)
        if quick:
            augmentation, mlp = replace(augmentation, views=4), replace(mlp, steps=100)
            training = replace(training, networks=1, pixels=1600)
        return cls(blank, replace(training, augmentation=augmentation, mlp=mlp))

    @property
    def augmentation(self) -> AugmentationConfig:
        return self.training.augmentation

    def sample(self, view: View, rng: Generator) -> PixelSample:
        example = view.example
        classes, known = example.classes.ravel(), example.weights.ravel()
        masses = np.bincount(classes, known)
        present = np.flatnonzero(masses)
        count = self.training.pixels // max(len(present), 2)
        picks = np.array(
            [stratified_draw(known * (classes == k), count, rng) for k in present], int
        )
        shares = masses[present] / max(masses.sum(), 1)
        if (
            len(self.blank.classes) == 2
        ):  # F1 is judged image by image, so small targets count more.
            shares /= np.sqrt(shares[present == 1].sum() + 0.1)
        features = Hypercolumns.of(example.rgb, example.opaque, self.blank.config)
        return PixelSample(
            features.at(*np.unravel_index(picks.ravel(), example.classes.shape)),
            classes[picks.ravel()],
            np.repeat(shares * (self.training.mlp.tiled_weight if view.tiled else 1), count)
            / count,
            features.descriptor(),
        )

    def fit(self, samples: Sequence[PixelSample], *, is_fold: bool = False) -> Target | None:
        """None if the samples show fewer than two classes."""
        training, config, count = self.training, self.blank.config, len(self.blank.classes)
        rows = np.concatenate([x.rows for x in samples])
        classes = np.concatenate([x.classes for x in samples])
        weights = np.concatenate([x.weights for x in samples])
        shares = np.bincount(classes, weights, count)
        present = np.flatnonzero(shares)
        if len(present) < 2:
            return None
        balance = np.maximum(shares / shares.sum(), 1e-9) ** -training.balance

        mlp, excluded = training.mlp, np.zeros(rows.shape[1], bool)
        for name, span in feature_rows(config.region_features).items():
            excluded[PIXEL_PLANES:][span] = name in mlp.excluded_features
        if is_fold:
            mlp = replace(mlp, steps=min(mlp.steps, training.fold_steps))
        weights *= balance[classes]
        seeds = range(mlp.seed, mlp.seed + (1 if is_fold else training.networks))
        hidden, last = average(
            [
                MLP(fit_perceptron(rows, classes, weights, excluded, replace(mlp, seed=seed)))
                for seed in seeds
            ]
        ).layers

        # For two classes, scikit-learn fits only the second one's logit.
        output, fitted = np.zeros((count, len(hidden.biases) + 1)), present[-len(last.biases) :]
        output[fitted] = np.column_stack(last)
        adjustment = -training.logit_adjustment * np.log(balance)
        output[:, -1] += np.where(shares > 0, adjustment, _ABSENT)
        relative = (output[1:] - output[0]).astype(np.float32)
        descriptors = np.array([x.descriptor for x in samples[:MAX_WIDTH]])
        head = Head(
            input_widths(config), hidden, Layer(relative[:, :-1], relative[:, -1]), descriptors
        )
        return replace(self.blank, head=head)
