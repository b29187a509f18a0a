"""Fits what follows the skin network, on photos that it never saw: refinement and presence."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from chromaseg.arrays import TARGET, UNLABELLED, Bytes
from chromaseg.imaging.resizing import resize_nearest
from chromaseg.io.images import load_image
from chromaseg.io.masks import load_mask
from chromaseg.nn.mlp import MLP
from chromaseg.pipeline.coarse_to_fine import coarse_to_fine
from chromaseg.pipeline.inference import predict
from chromaseg.pipeline.refinement import refinement_features
from chromaseg.targets.presence import Presence, clutter
from chromaseg.targets.target import Target
from chromaseg.teaching.perceptron import stratified_draw
from training.classifiers import UNSEEN, fit_standardized
from training.photos import mask_path, photo_paths
from training.pools import set_aside_labels
from training.scenes import log_uniform
from training.skin_scenes import SkinScenes

_PRESENT = 0.002  # The least share of a photo that counts as skin.
_PIXELS = 300  # Of each image.
Labelled = list[tuple[Bytes, Bytes]]


def calibrate_skin(data: Path, skin: Target, flat_scenes: int = 350) -> Target:
    photos = [
        x for name in ("pascal", "celebamask", "imagenet") for x in set_aside_labels(data, name)
    ]
    for name in ("ccp", "sfa", "fasseg", "hgr1", "hgr2b", "bahamonde", "no-skin"):
        paths = photo_paths(data / "skin/train" / name, set_aside=True)
        photos += [(load_image(path).rgb, load_mask(mask_path(path))) for path in paths]
    rng = np.random.default_rng(0)
    photos[::2] = [(_relit(rng, rgb), mask) for rgb, mask in photos[::2]]
    source = SkinScenes(data)
    scenes = (source.draw_flat(256, UNSEEN + index) for index in range(flat_scenes))
    flat = [(x.rgb, (TARGET * x.cover).astype(np.uint8)) for x in scenes]
    skin = replace(skin, refinement=_refinement(skin, photos, flat), presence=None)
    return replace(skin, presence=_presence(skin, photos + flat))


def _relit(rng: np.random.Generator, rgb: Bytes) -> Bytes:
    """Under a random cast and exposure, so that the fits do not count on white light."""
    gains = rng.uniform(0.45, 1, 3)
    gains *= log_uniform(rng, 0.15, 1) / gains.max()
    return np.rint(rgb * (gains ** (1 / 2.2)).astype(np.float32)).astype(np.uint8)


def _refinement(skin: Target, photos: Labelled, flat: Labelled) -> MLP:
    """In photos, pixels are drawn by the network's doubt. Flat scenes give both classes alike."""
    rng, rows, labels = np.random.default_rng(0), [], []
    for index, (rgb, mask) in enumerate(photos + flat):
        passes = coarse_to_fine(rgb, skin.prior, skin.config.coarse_to_fine)
        logits = passes.logits(passes.rgb.shape)
        truth = resize_nearest(mask[passes.window.slices], logits.shape).ravel()
        if index < len(photos):
            masses = (np.exp(-np.abs(logits.ravel()) / 3) + 0.003) * (truth != UNLABELLED)
        else:
            masses = np.bincount(truth)[truth] ** -0.7
        drawn = stratified_draw(masses, _PIXELS, rng)
        planes = refinement_features(rgb, passes.rgb, logits)
        rows.append(planes.reshape(len(planes), -1)[:, drawn].T)
        labels.append(truth[drawn] == TARGET)
    model = MLPClassifier(
        hidden_layer_sizes=(16, 8), alpha=0.01, batch_size=512, learning_rate_init=0.004,
        tol=5e-4, n_iter_no_change=5, random_state=0,
    )  # fmt: skip
    return fit_standardized(model, np.vstack(rows), np.concatenate(labels))


def _presence(skin: Target, images: Labelled) -> Presence:
    """Images with skin and images without count as equally likely."""
    labelled = [(rgb, True) for rgb, mask in images if np.mean(mask == TARGET) > _PRESENT]
    labelled += [(rgb, False) for rgb, mask in images if not mask.any()]
    predictions = (predict(rgb, None, skin) for rgb, _ in labelled)
    features = [
        (logit(x.probability.max().clip(1e-4, 1 - 1e-4)), clutter(x.rgb)) for x in predictions
    ]
    fit = LogisticRegression(class_weight="balanced").fit(features, [y for _, y in labelled])
    return Presence(*fit.coef_[0].tolist(), float(fit.intercept_[0]))
