"""Fits the region scorer and the pixel scorer to labelled scenes."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from chromaseg.arrays import Bools, Doubles, Floats
from chromaseg.targets.features import pixel_features, region_features
from chromaseg.targets.scene import Scene
from chromaseg.targets.scorer import Layer, Scorer


class Lesson(NamedTuple):
    """A scene, with some of its labelled pixels."""

    scene: Scene
    prior: Floats
    features: Floats  # Of all its regions.
    ys: np.ndarray
    xs: np.ndarray
    is_target: Bools
    weights: Doubles


class Effort(NamedTuple):
    region_layers: tuple[int, ...] = (48, 24)
    pixel_layers: tuple[int, ...] = (12,)
    steps: int = 1200
    penalty: float = 0.1
    noise: float = 0
    pnoise: float = 0
    ppen: float = 0.1


def make_lesson(
    scene: Scene, prior: Floats, cover: Floats, known: Floats, count: int, rng: np.random.Generator
) -> Lesson:
    """Draw about `count` pixels, half of them target, weighted to stand for the whole scene."""
    is_target = (cover > 0.5).ravel()
    labelled = (known > 0.5).ravel()
    pools = [np.flatnonzero(labelled & side) for side in (is_target, ~is_target)]
    picks = [rng.choice(pool, count // 2 if len(pool) else 0) for pool in pools]
    share = len(pools[0]) / max(labelled.sum(), 1)
    chosen = np.concatenate(picks)
    weights = np.where(is_target[chosen], share * BOOST(share), 1 - share) * (share + 0.1) ** -POWER
    ys, xs = np.unravel_index(chosen, cover.shape)
    return Lesson(scene, prior, region_features(scene, prior), ys, xs, is_target[chosen], weights)

POWER = 0.5
BOOST = lambda s: 1

def fit_scorers(lessons: Sequence[Lesson], effort: Effort) -> tuple[Scorer, Scorer]:
    is_target = np.concatenate([lesson.is_target for lesson in lessons])
    weights = np.concatenate([lesson.weights for lesson in lessons])

    rows = [x.features[:, x.scene.regions[x.ys // 2, x.xs // 2]] for x in lessons]
    regions = _fit(np.hstack(rows).T, is_target, weights, effort.region_layers, effort)
    rows = [
        pixel_features(x.scene, x.prior, regions.logits(x.features))[:, x.ys, x.xs] for x in lessons
    ]
    return regions, _fit(np.hstack(rows).T, is_target, weights, effort.pixel_layers, effort._replace(noise=effort.pnoise, penalty=effort.ppen))


def _fit(
    rows: Floats, is_target: Bools, weights: Doubles, hidden: tuple[int, ...], effort: Effort
) -> Scorer:
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + np.float32(0.02)
    rows = np.ascontiguousarray((rows - mean) / spread)
    rng = np.random.default_rng(0)
    network = MLPClassifier(hidden, alpha=effort.penalty, batch_size=512, shuffle=False, random_state=0)
    # Drawing rows by weight wastes no step on rows that count for little.
    for rate, part in ((0.01, 0.6), (0.003, 0.25), (0.0005, 0.15)):
        drawn = rng.choice(len(rows), int(512 * effort.steps * part), p=weights / weights.sum())
        X = rows[drawn]
        if effort.noise: X += np.float32(effort.noise*3.46) * (rng.random(X.shape, np.float32)-np.float32(.5))
        if hasattr(network, "_optimizer"): network._optimizer.learning_rate_init = rate
        network.set_params(learning_rate_init=rate).partial_fit(X, is_target[drawn], classes=[False, True])
    matrices, biases = list(network.coefs_), list(network.intercepts_)
    matrices[0] = matrices[0] / spread[:, None]
    biases[0] = biases[0] - mean @ matrices[0]
    pairs = zip(matrices, biases, strict=True)
    return Scorer(tuple(Layer(np.ascontiguousarray(m.T), b) for m, b in pairs))
