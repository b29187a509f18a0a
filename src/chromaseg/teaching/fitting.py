"""Fits the region classifier, and then the pixel classifier on top of it."""

import threading
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from chromaseg.arrays import Bools, Floats
from chromaseg.nn.ensembles import average, weighted_sum, with_more_inputs
from chromaseg.nn.layers import Layer
from chromaseg.nn.mlp import MLP
from chromaseg.pipeline.features import (
    LOGIT_RANGE,
    pixel_features,
)
from chromaseg.targets.config import feature_rows
from chromaseg.teaching.configs import MLPConfig, TrainingConfig
from chromaseg.teaching.samples import TrainingSample, stratified_draw

_BATCH = 512
_PART = 64 * _BATCH  # Rows that are copied at once.
_MARGIN = 4  # The logit that a corrected mistake gets.
_SCHEDULE = ((0.01, 0.65), (0.002, 0.35))  # Learning rates, and their shares of the steps.
_warnings_lock = threading.Lock()  # `catch_warnings` is not thread-safe.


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
    mean, scale = columns.mean(axis=1), 1 / (columns.std(axis=1) + np.float32(0.02))
    scale[np.ptp(columns, axis=1) == 0] = 0  # Its weights would stay at their random start.
    for name, excluded in feature_rows(features).items():
        if name in mlp.excluded_features:
            scale[excluded] = 0
    rows = np.subtract(columns.T, mean, order="C")
    rows *= scale
    rng = np.random.default_rng(mlp.seed)
    old = old and with_more_inputs(old, len(columns))
    wanted = _residual(old.logits(columns), is_target) if old else is_target
    network = (MLPRegressor if old else MLPClassifier)(
        hidden_layer_sizes=mlp.hidden, alpha=mlp.l2_penalty, batch_size=_BATCH,
        max_iter=1, shuffle=False, random_state=mlp.seed,
    )  # fmt: skip
    for rate, share in _SCHEDULE:
        # Importance sampling: no step is spent on rows of little weight.
        drawn = rng.permutation(stratified_draw(weights, _BATCH * round(share * mlp.steps), rng))
        drawn[:2] = is_target.argmax(), is_target.argmin()  # `fit` must see both classes.
        _train_epoch(network.set_params(learning_rate_init=rate), rows, wanted, drawn)

    matrices, biases = network.coefs_, network.intercepts_
    matrices[0] *= scale[:, None]
    biases[0] -= mean @ matrices[0]
    new = MLP(tuple(Layer(m.T.copy(), b) for m, b in zip(matrices, biases, strict=True)))
    return weighted_sum([old, new], [1, LOGIT_RANGE]) if old else new


def _residual(logits: Floats, is_target: Bools) -> Floats:
    """The step from each wrong logit to a margin on the right side, and 0 for a right one.

    A network fitted to this stays near 0 on what it has not seen, so old knowledge survives.
    """
    steps = np.where(is_target, _MARGIN, -_MARGIN) - logits.clip(-12, 12)
    return (((logits > 0) != is_target) * steps / LOGIT_RANGE).astype(np.float32)


def _train_epoch(network: Any, rows: Floats, wanted: np.ndarray, drawn: np.ndarray) -> None:
    """One epoch over the drawn rows, with a fresh Adam optimizer. Rows are copied in parts."""
    for index, part in enumerate(np.split(drawn, range(_PART, len(drawn), _PART))):
        network.set_params(warm_start=index == 0)
        fit = network.partial_fit if index else network.fit
        with _warnings_lock, warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("error", "Training interrupted")
            try:
                fit(rows[part], wanted[part])
            except UserWarning:  # scikit-learn turns Ctrl-C into a warning, and carries on.
                raise KeyboardInterrupt from None
