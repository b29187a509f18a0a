"""Fits the region classifier, and then the pixel classifier on top of it."""

from collections.abc import Sequence

import numpy as np

from chromaseg.arrays import Bools, Floats
from chromaseg.nn.ensembles import average, weighted_sum, with_more_inputs
from chromaseg.nn.mlp import MLP
from chromaseg.pipeline.features import (
    LOGIT_RANGE,
    pixel_features,
)
from chromaseg.targets.config import feature_rows
from chromaseg.teaching.configs import TrainingConfig
from chromaseg.teaching.perceptron import MLPConfig, fit_perceptron
from chromaseg.teaching.samples import TrainingSample

_MARGIN = 4  # The logit that a corrected mistake gets.


def fit_classifiers(samples: Sequence[TrainingSample], training: TrainingConfig) -> tuple[MLP, MLP]:
    old_regions, old_pixels = training.residual_of or (None, None)
    config = samples[0].image.config
    columns = np.hstack([x.features[:, x.image.regions[x.ys // 2, x.xs // 2]] for x in samples])
    fits = [
        _fit(samples, columns, config.region_features, one, old_regions) for one in training.regions
    ]
    regions = average(fits)
    planes = (pixel_features(x.image, x.prior, regions.logits(x.features)) for x in samples)
    columns = np.hstack([plane[:, x.ys, x.xs] for plane, x in zip(planes, samples, strict=True)])
    return regions, _fit(samples, columns, config.pixel_features, training.pixels, old_pixels)


def _fit(
    samples: Sequence[TrainingSample],
    columns: Floats,
    features: tuple[str, ...],
    mlp: MLPConfig,
    old: MLP | None,
) -> MLP:
    is_target = np.concatenate([x.is_target for x in samples])
    weights = np.concatenate([x.weights * (mlp.tiled_weight if x.tiled else 1) for x in samples])
    weights[is_target] *= mlp.positive_weight
    excluded = np.zeros(len(columns), bool)
    for name, span in feature_rows(features).items():
        excluded[span] = name in mlp.excluded_features
    old = old and with_more_inputs(old, len(columns))
    wanted = _residual(old.logits(columns), is_target) if old else is_target
    new = MLP(fit_perceptron(np.ascontiguousarray(columns.T), wanted, weights, excluded, mlp))
    return weighted_sum([old, new], [1, LOGIT_RANGE]) if old else new


def _residual(logits: Floats, is_target: Bools) -> Floats:
    """The step from each wrong logit to a margin on the right side, and 0 for a right one.

    A network fitted to this stays near 0 on what it has not seen, so old knowledge survives.
    """
    steps = np.where(is_target, _MARGIN, -_MARGIN) - logits.clip(-12, 12)
    return (((logits > 0) != is_target) * steps / LOGIT_RANGE).astype(np.float32)
