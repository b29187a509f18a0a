"""Fits the region scorer and the pixel scorer to labelled scenes."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from chromaseg.arrays import Bools, Doubles, Floats
from chromaseg.targets.ensembles import average, weighted_sum, widened
from chromaseg.targets.features import (
    LOGIT_RANGE,
    PIXEL_FEATURES,
    WITH_PATTERNS,
    pixel_features,
    region_features,
    rows_of,
)
from chromaseg.targets.layers import Layer
from chromaseg.targets.scene import Scene
from chromaseg.targets.scorer import Scorer

_BATCH = 512
_PART = 64 * _BATCH  # Rows that are copied at once.
_PIXELS = 500  # Of each scene, on the target and again off it.
_MARGIN = 4  # The logit that a corrected mistake gets.
_SCHEDULE = ((0.01, 0.65), (0.002, 0.35))  # Learning rates, and their shares of the steps.
# `catch_warnings` alone does not hold when two threads fit at once, as in the studio.
warnings.filterwarnings("ignore", r"Stochastic Optimizer: Maximum iterations \(1\)")


class Lesson(NamedTuple):
    """A scene, with a weighted sample of its labelled pixels."""

    scene: Scene
    prior: Floats
    features: Floats  # Of all its regions.
    ys: np.ndarray
    xs: np.ndarray
    is_target: Bools
    weights: Doubles
    tiled: bool = False

    def hide(self, *groups: str) -> None:
        for name in groups:
            self.features[rows_of(name, WITH_PATTERNS)] = 0


class Recipe(NamedTuple):
    """How to fit one network."""

    hidden: tuple[int, ...]
    steps: int
    penalty: float = 0.1
    blind_to: tuple[str, ...] = ()  # Groups of features that it does not get.
    tiles: float = 1.0  # The weight of tiled scenes, which teach color but mislead about shape.
    seed: int = 0
    lean: float = 1.0  # How many times worse a miss is than a false alarm.


class Effort(NamedTuple):
    regions: tuple[Recipe, ...]  # The logits of these networks are averaged.
    pixels: Recipe
    corrects: tuple[Scorer, Scorer] | None = None  # If set, only what these get wrong is learned.

    def cut_to(self, steps: int) -> "Effort":
        *regions, pixels = (
            x._replace(steps=min(x.steps, steps)) for x in (*self.regions, self.pixels)
        )
        return self._replace(regions=tuple(regions), pixels=pixels)


def make_lesson(
    scene: Scene,
    prior: Floats,
    cover: Floats,
    known: Floats,
    rng: Generator,
    *,
    patterns: bool = False,
) -> Lesson:
    """Draw pixels of the target and as many of the rest, weighted to stand for them all.

    A pixel that is a third target is drawn as target a third of the time, so that the scorer
    learns shares, which the boundary step can turn back into thin structures.
    """
    scene = scene.in_blocks() if patterns else scene
    present = scene.regions.repeat(2, axis=0).repeat(2, axis=1) >= 0
    masses = [(side * present).ravel() for side in (cover, np.maximum(known - cover, 0))]
    picks = [_draw(mass, _PIXELS, rng) for mass in masses]
    is_target = np.arange(len(picks[0]) + len(picks[1])) < len(picks[0])
    share = masses[0].sum() / max(masses[0].sum() + masses[1].sum(), 1e-6)
    # F1 is judged image by image, so a pixel counts for more where the target is small.
    weights = np.where(is_target, share, 1 - share) / np.sqrt(share + 0.1)
    ys, xs = np.unravel_index(np.concatenate(picks), cover.shape)
    return Lesson(scene, prior, region_features(scene, prior, patterns), ys, xs, is_target, weights)


def fit_scorers(lessons: Sequence[Lesson], effort: Effort) -> tuple[Scorer, Scorer]:
    old_regions, old_pixels = effort.corrects or (None, None)
    columns = np.hstack([x.features[:, x.scene.regions[x.ys // 2, x.xs // 2]] for x in lessons])
    fits = [_fit(lessons, columns, WITH_PATTERNS, one, old_regions) for one in effort.regions]
    regions = average(fits)
    planes = (pixel_features(x.scene, x.prior, regions.logits(x.features)) for x in lessons)
    columns = np.hstack([plane[:, x.ys, x.xs] for plane, x in zip(planes, lessons, strict=True)])
    return regions, _fit(lessons, columns, PIXEL_FEATURES, effort.pixels, old_pixels)


def _draw(masses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """Evenly spread indices, each as likely as its mass; none if there is no mass."""
    edges = np.cumsum(masses, dtype=float)
    spots = (np.arange(count) + rng.uniform(0.01, 0.99, count)) / count * edges[-1]
    return np.searchsorted(edges, spots) if edges[-1] > 0 else np.empty(0, int)


def _fit(
    lessons: Sequence[Lesson],
    columns: Floats,
    features: dict[str, int],
    recipe: Recipe,
    old: Scorer | None,
) -> Scorer:
    is_target = np.concatenate([x.is_target for x in lessons])
    weights = np.concatenate([x.weights * (recipe.tiles if x.tiled else 1) for x in lessons])
    weights[is_target] *= recipe.lean
    mean, scale = columns.mean(axis=1), 1 / (columns.std(axis=1) + np.float32(0.02))
    scale[np.ptp(columns, axis=1) == 0] = 0  # Its weights would stay at their random start.
    for name in recipe.blind_to:
        scale[rows_of(name, features)] = 0
    rows = np.subtract(columns.T, mean, order="C")
    rows *= scale
    rng = np.random.default_rng(recipe.seed)
    old = old and widened(old, len(columns))
    wanted = _shortfall(old.logits(columns), is_target) if old else is_target
    network = (MLPRegressor if old else MLPClassifier)(
        hidden_layer_sizes=recipe.hidden, alpha=recipe.penalty, batch_size=_BATCH,
        max_iter=1, shuffle=False, random_state=recipe.seed,
    )  # fmt: skip
    for rate, share in _SCHEDULE:
        # Drawing rows by their weight wastes no step on rows that count for little.
        drawn = rng.permutation(_draw(weights, _BATCH * round(share * recipe.steps), rng))
        drawn[:2] = is_target.argmax(), is_target.argmin()  # `fit` must see both classes.
        _descend(network.set_params(learning_rate_init=rate), rows, wanted, drawn)

    matrices, biases = network.coefs_, network.intercepts_
    matrices[0] *= scale[:, None]
    biases[0] -= mean @ matrices[0]
    new = Scorer(tuple(Layer(m.T.copy(), b) for m, b in zip(matrices, biases, strict=True)))
    return weighted_sum([old, new], [1, LOGIT_RANGE]) if old else new


def _shortfall(logits: Floats, is_target: Bools) -> Floats:
    """What would put each logit clearly on its right side, and 0 where it is there already.

    A network fitted to this stays near 0 on what it has not seen, so old knowledge survives.
    """
    steps = np.where(is_target, _MARGIN, -_MARGIN) - logits.clip(-12, 12)
    return (((logits > 0) != is_target) * steps / LOGIT_RANGE).astype(np.float32)


def _descend(network: Any, rows: Floats, wanted: np.ndarray, drawn: np.ndarray) -> None:
    """One pass over the drawn rows, with a fresh optimizer. They are copied a part at a time."""
    first, *others = np.split(drawn, range(_PART, len(drawn), _PART))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("error", "Training interrupted")
        try:
            network.set_params(warm_start=True).fit(rows[first], wanted[first])
            for part in others:
                network.set_params(warm_start=False).partial_fit(rows[part], wanted[part])
        except UserWarning:  # scikit-learn turns Ctrl-C into a warning, and carries on.
            raise KeyboardInterrupt from None
