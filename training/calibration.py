"""Fits a target's image-level calibration, on photos that its networks never saw."""

from dataclasses import replace
from pathlib import Path

from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from chromaseg.io.images import load_image
from chromaseg.pipeline.inference import predict
from chromaseg.targets.presence import Presence, clutter
from chromaseg.targets.target import Target
from training.samples import UNSEEN
from training.skin_scenes import SkinScenes

_ANIMALS, _FOOD_AND_PLANTS = slice(0, 398), slice(924, None)  # ImageNet's classes, in order.


def calibrate_skin(data: Path, skin: Target, count: int = 500) -> Target:
    """Photos with skin and photos without count as equally likely."""
    source = SkinScenes(data / "skin/train", set_aside=True, side=448)
    scenes = (
        (source.draw if index % 5 else source.draw_flat)(448, 2 * UNSEEN + index)
        for index in range(count)
    )
    labelled = [(scene.rgb, scene.cover.max() > 0.5) for scene in scenes]
    pool = sorted((data / "pools/imagenet").glob("*.JPEG"))
    labelled += [(load_image(path).rgb, False) for path in pool[_ANIMALS] + pool[_FOOD_AND_PLANTS]]
    raw = replace(skin, presence=None)
    predictions = (predict(rgb, None, raw) for rgb, _ in labelled)
    features = [
        (logit(x.probability.max().clip(1e-4, 1 - 1e-4)), clutter(x.rgb)) for x in predictions
    ]
    fit = LogisticRegression(class_weight="balanced").fit(features, [y for _, y in labelled])
    return replace(skin, presence=Presence(*fit.coef_[0].tolist(), float(fit.intercept_[0])))
