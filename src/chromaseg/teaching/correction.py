"""Corrects an FPN by strokes: an RBF network adds to the logits of pixels that are like them.

Its centers come from k-means, among the errors and among the pixels that are right. The latter
keep the correction off look-alikes in the same photos. Its offsets come from ridge regression.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.cluster.vq import vq

from chromaseg.arrays import Bools, Floats
from chromaseg.errors import InputError
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import resize, resize_nearest
from chromaseg.nn.fpn import FPN, MAX_CORRECTIONS
from chromaseg.nn.rbf import COLORS, FEATURES, RBFNetwork
from chromaseg.pipeline.working_image import working_shape
from chromaseg.targets.target import Target
from chromaseg.teaching.cross_validation import predicted_labels
from chromaseg.teaching.examples import Example


@dataclass(frozen=True, kw_only=True)
class CorrectionConfig:
    """How far a correction reaches, and what it is fitted on.

    Attributes:
        brightness_radius: The kernel's radius in log brightness.
        chroma_radius: In log-chroma.
        feature_radius: In the encoder's features, which are two vectors of unit length.
        margin: The logit that an error is moved to, on its right side.
        sides: The sizes at which each example is seen. Every second view is mirrored.
        pixels: Drawn from each view, of each kind.
        centers: Of each kind.
    """

    brightness_radius: float = 1
    chroma_radius: float = 0.35
    feature_radius: float = 1.4
    margin: float = 8
    sides: tuple[int, ...] = (224, 320, 320, 448, 448, 384)
    pixels: int = 300
    centers: int = 24
    ridge: float = 1

    def scales(self) -> Floats:
        radii = [self.brightness_radius, self.chroma_radius, self.chroma_radius]
        return np.reciprocal(radii + [self.feature_radius] * (FEATURES - COLORS), dtype=np.float32)


class _Pixels(NamedTuple):
    features: Floats
    offsets: Floats  # What each logit should gain; 0 if it is right.


def takes_correction(base: Target, examples: Sequence[Example]) -> bool:
    """Whether the base is an FPN alone, and the examples have only strokes."""
    is_network = isinstance(base.prior, FPN) and not base.classifiers
    return is_network and not any(example.as_given.is_dense for example in examples)


def correct(
    base: Target, examples: Sequence[Example], config: CorrectionConfig, rng: Generator
) -> Target:
    """The base with one more correction, if it has any errors on the examples."""
    network = base.prior
    assert isinstance(network, FPN)
    parts = [part for one in examples for part in _draw(one, base, network, config, rng)]
    if not any(part.offsets.any() for part in parts):
        return base
    if len(network.corrections) >= MAX_CORRECTIONS:
        raise InputError("this target holds too many corrections; give all strokes at once")
    new = _fit(_Pixels(*map(np.concatenate, zip(*parts, strict=True))), config, rng)
    return replace(base, prior=replace(network, corrections=(*network.corrections, new)))


def _draw(
    example: Example, base: Target, network: FPN, config: CorrectionConfig, rng: Generator
) -> Iterator[_Pixels]:
    """Pixels that the strokes overrule, and others of each class, in views of several sizes."""
    is_target, known = example.classes > 0, example.weights > 0
    errors = known & (example.classes != predicted_labels(example, base))
    kinds = np.where(errors, 1 + is_target, known * (3 + is_target)).astype(np.uint8)
    kinds[(example.as_given.weights > 0) & errors] += 4  # The strokes themselves count the most.
    margins = (-config.margin, config.margin)
    for index, (window, side) in enumerate(_views(errors, config)):
        shape, step = working_shape(window.shape, side), (-1) ** index
        rgb = resize(example.rgb[window.slices], shape)[:, ::step].copy()
        seen = resize_nearest(kinds[window.slices], shape)[:, ::step]
        logits, features = network.logits(rgb), network.features(rgb)
        for kind, wanted in enumerate((*margins, None, None, *margins), 1):
            if len(places := np.argwhere(seen == kind)):
                ys, xs = rng.choice(places, config.pixels).T
                gains = np.zeros(len(ys)) if wanted is None else wanted - logits[ys, xs]
                yield _Pixels(features.at(ys, xs), gains.astype(np.float32))


def _views(errors: Bools, config: CorrectionConfig) -> Iterator[tuple[Box, int]]:
    """The whole example at each size, and then the errors up close, as a fine pass may see them."""
    for side in config.sides:
        yield Box.whole(errors.shape), side
    if box := Box.around(errors):
        margin = 0.2 * errors.size**0.5
        yield box.grown(margin, margin, errors.shape), config.sides[1]


def _fit(pixels: _Pixels, config: CorrectionConfig, rng: Generator) -> RBFNetwork:
    scales, wrong = config.scales(), pixels.offsets != 0
    scaled = pixels.features * scales
    centers = _k_means(scaled[wrong], config.centers, rng)
    count = len(centers)
    # Only the right pixels that the correction would reach need centers of their own.
    if len(near := scaled[~wrong][vq(scaled[~wrong], centers)[1] < 1]):
        centers = np.vstack([centers, _k_means(near, config.centers, rng)])
    network = RBFNetwork(centers, scales, np.zeros(len(centers), np.float32))
    basis = network.basis(pixels.features)[:, :count]
    gram = basis.T @ basis + config.ridge * np.eye(count)
    network.offsets[:count] = np.linalg.solve(gram, basis.T @ pixels.offsets)
    return network


def _k_means(rows: Floats, count: int, rng: Generator, iterations: int = 4) -> Floats:
    """Lloyd's algorithm. Empty clusters are dropped."""
    centers = rng.choice(rows, count)
    for _ in range(iterations):
        nearest = vq(rows, centers)[0]
        centers = np.array([rows[nearest == k].mean(axis=0) for k in np.unique(nearest)])
    return centers
