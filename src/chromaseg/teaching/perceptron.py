"""Fits one multilayer perceptron to weighted rows, with scikit-learn."""

import threading
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from chromaseg.arrays import Bools, Doubles, Floats
from chromaseg.nn.layers import Layer

_PART = 1 << 23  # Values that are copied at once.
_SCHEDULE = ((0.01, 0.65), (0.002, 0.35))  # Learning rates, and their shares of the steps.
_warnings_lock = threading.Lock()  # `catch_warnings` is not thread-safe.


@dataclass(frozen=True, kw_only=True)
class MLPConfig:
    """How to fit one multilayer perceptron."""

    hidden: tuple[int, ...]
    steps: int
    batch_size: int = 512
    l2_penalty: float = 0.1
    excluded_features: tuple[str, ...] = ()
    tiled_weight: float = 1.0  # Of tiled samples, which show color but mislead about shape.
    positive_weight: float = 1.0  # The cost of a false negative, relative to a false positive.
    seed: int = 0


def fit_perceptron(
    rows: Floats, wanted: np.ndarray, weights: Doubles, excluded: Bools, config: MLPConfig
) -> tuple[Layer, ...]:
    """A regression for `wanted` floats. Otherwise a classifier, with an output for each class that
    has weight, or with one for two. Standardization is folded into the first layer."""
    rng, some = np.random.default_rng(config.seed), rows[:: len(rows) // 8000 + 1]
    mean, scale = some.mean(axis=0), 1 / (some.std(axis=0) + np.float32(0.02))
    scale[excluded | (np.ptp(some, axis=0) == 0)] = 0  # A constant's weights would stay random.
    is_regression, counted = wanted.dtype.kind == "f", np.flatnonzero(weights)
    one_of_each = counted[np.unique(wanted[counted] * (not is_regression), return_index=True)[1]]
    network = (MLPRegressor if is_regression else MLPClassifier)(
        hidden_layer_sizes=config.hidden, alpha=config.l2_penalty, batch_size=config.batch_size,
        max_iter=1, shuffle=False, random_state=config.seed,
    )  # fmt: skip
    step = config.batch_size * max(_PART // rows.shape[1] // config.batch_size, 1)
    for rate, share in _SCHEDULE:
        # Importance sampling: no step is spent on rows of little weight.
        count = config.batch_size * round(share * config.steps)
        drawn = rng.permutation(stratified_draw(weights, count, rng))
        drawn[: len(one_of_each)] = one_of_each  # `fit` must see every class.
        for start in range(0, count, step):
            part = rows.take(drawn[start : start + step], axis=0)
            part -= mean
            part *= scale
            # Only `fit` starts a new optimizer, which then takes the new rate.
            network.set_params(learning_rate_init=rate, warm_start=start == 0)
            fit = network.partial_fit if start else network.fit
            _quietly(fit, part, wanted[drawn[start : start + step]])

    matrices, biases = network.coefs_, network.intercepts_
    matrices[0] *= scale[:, None]
    biases[0] -= mean @ matrices[0]
    return tuple(Layer(m.T.copy(), b) for m, b in zip(matrices, biases, strict=True))


def stratified_draw(masses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """Stratified sampling of indices, in proportion to their mass; none if there is no mass."""
    edges = np.cumsum(masses, dtype=float)
    spots = (np.arange(count) + rng.uniform(0.01, 0.99, count)) / count * edges[-1]
    return np.searchsorted(edges, spots) if edges[-1] > 0 else np.empty(0, int)


def _quietly(fit: Any, rows: Floats, wanted: np.ndarray) -> None:
    with _warnings_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("error", "Training interrupted")
        try:
            fit(rows, wanted)
        except UserWarning:  # scikit-learn turns Ctrl-C into a warning, and carries on.
            raise KeyboardInterrupt from None
