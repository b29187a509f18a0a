"""Our versions of ilastik's random forest and of Convpaint's head on DINOv2.

Each takes images with class indexes, where 255 is unlabelled, and returns a labelling function.
"""

from collections.abc import Callable

import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.protocol import LIGHTS, Labelled, Method, relight
from chromaseg.imaging.resizing import fit_shape, resize, resize_nearest, shrunk_shape
from chromaseg.nn.dinov2 import patch_features

UNLABELLED = 255


def random_forest(examples: Labelled) -> Method:
    def features(rgb: np.ndarray) -> np.ndarray:
        rgb = resize(rgb, shrunk_shape(rgb.shape, 1024**2))
        return multiscale_basic_features(rgb, sigma_min=1, sigma_max=4, workers=1, channel_axis=2)

    forest = RandomForestClassifier(30, max_depth=12, random_state=0)
    return _pixel_classifier(examples, features, forest, pixels=4000)


def dinov2_head(examples: Labelled) -> Method:
    """DINOv2 sees 448×448 pixels' worth. Pixels are classified at 128×128 pixels' worth."""

    def features(rgb: np.ndarray) -> np.ndarray:
        rgb = resize(rgb, fit_shape(rgb.shape, 512**2, multiple=16))
        shape = (rgb.shape[0] // 4, rgb.shape[1] // 4)
        colors = resize(rgb, shape).astype(np.float32)
        return np.dstack([resize(patch_features(rgb, 255), shape), colors])

    mirrored = [(relight(rgb[:, ::-1], LIGHTS["warm"]), truth[:, ::-1]) for rgb, truth in examples]
    head = MLPClassifier((48,), alpha=0.1, early_stopping=True, max_iter=30, random_state=0)
    model = make_pipeline(StandardScaler(), head)
    return _pixel_classifier(examples + mirrored, features, model, pixels=3000)


def _pixel_classifier(examples: Labelled, features: Callable, model: object, pixels: int) -> Method:
    rng, rows, labels = np.random.default_rng(0), [], []
    for rgb, truth in examples:
        planes = features(rgb)
        truth = resize_nearest(truth, planes.shape).ravel()
        chosen = rng.choice(np.flatnonzero(truth != UNLABELLED), pixels)
        rows.append(planes.reshape(len(truth), -1)[chosen])
        labels.append(truth[chosen])
    model.fit(np.vstack(rows), np.concatenate(labels))

    def method(rgb: np.ndarray) -> np.ndarray:
        planes = features(rgb)
        shares = model.predict_proba(planes.reshape(-1, planes.shape[2])).astype(np.float32)
        full_size = resize(shares.reshape(*planes.shape[:2], -1), rgb.shape)
        return model.classes_[full_size.argmax(axis=2)]

    return method
