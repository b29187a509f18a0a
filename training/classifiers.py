"""How the MLPs of the shipped models are fitted."""

from dataclasses import replace

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor

from chromaseg.nn.layers import Layer
from chromaseg.nn.mlp import MLP
from chromaseg.teaching.configs import TrainingConfig
from chromaseg.teaching.perceptron import MLPConfig

# Where the subject sits in the training photos says nothing about users' photos. And the prior
# has already weighed the light; a classifier that does so again rejects things on vivid grounds.
_LEFT_TO_THE_PRIOR = (
    *("position", "leaf_extent", "far_context"),
    *("chroma_vs_white_patch", "chroma_vs_gray_edge", "color_vs_image", "whitened"),
)
# One fit varies with its seed by about 0.005 of F1, so three are averaged.
_REGIONS = MLPConfig(
    hidden=(32, 16), steps=5000, l2_penalty=0.05, excluded_features=_LEFT_TO_THE_PRIOR
)
TRAINING = TrainingConfig(
    regions=tuple(replace(_REGIONS, seed=seed) for seed in range(3)),
    pixels=MLPConfig(hidden=(16,), steps=4000, l2_penalty=0.02, positive_weight=1.25),
)
UNSEEN = 10**8  # Seeds from here on were not used for a network.


def fit_standardized(
    model: MLPClassifier | MLPRegressor, rows: np.ndarray, wanted: np.ndarray
) -> MLP:
    """Fits on standardized features, and folds that into the first layer."""
    mean, spread = rows.mean(axis=0), rows.std(axis=0)
    model.fit((rows - mean) / spread, wanted)
    weights, biases = model.coefs_, model.intercepts_
    weights[0] /= spread[:, None]
    biases[0] -= mean @ weights[0]
    return MLP(tuple(Layer(w.T.copy(), b) for w, b in zip(weights, biases, strict=True)))
