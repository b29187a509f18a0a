"""How each shipped model is made: its network first, then the scorers that build on it."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from rich.progress import track

from chromaseg.arrays import Doubles
from chromaseg.io.images import load_image
from chromaseg.io.masks import TARGET, load_mask
from chromaseg.targets.adaptation import color_contrast
from chromaseg.targets.fitting import fit_scorers, make_lesson
from chromaseg.targets.layers import Layer
from chromaseg.targets.paper import whitened_mean
from chromaseg.targets.planes import double
from chromaseg.targets.prompts import SIDE, object_planes
from chromaseg.targets.scene import analyze
from chromaseg.targets.shape import ShapePrior
from chromaseg.targets.target import Target
from training.descent import imitation_loss, outline_loss, train
from training.lessons import EFFORT, UNSEEN, lessons_of, skin_lessons
from training.networks import PatternNetwork, UNet, WideUNet
from training.object_scenes import ObjectScenes
from training.outline_scenes import OutlineScenes
from training.photos import mask_path
from training.skin_scenes import SkinScenes
from training.vegetation_scenes import VegetationScenes


def skin_prior(data: Path) -> ShapePrior:
    scenes = SkinScenes(data / "skin/train")
    # Small scenes are cheap, and large ones teach context.
    batches = ((128, 24), (160, 18), (128, 24), (224, 9))
    return ShapePrior(train(WideUNet, lambda *args: scenes.draw(*args).sample(), 27_000, batches))


def skin_target(data: Path, prior: ShapePrior) -> Target:
    # Street photos are left out: the paper's method cannot find skin that small.
    names = ("lfw", "sfa", "fasseg", "hgr1", "hgr2b", "egohands", "ecu", "bahamonde", "cihp")
    sets = (sorted((data / "skin/train" / name / "images").iterdir())[:35] for name in names)
    direction = np.mean(list(map(_direction, sets)), axis=0)
    return Target("skin", direction, *fit_scorers(skin_lessons(data, prior), EFFORT), prior)


def vegetation_prior(data: Path) -> ShapePrior:
    scenes = VegetationScenes(data)
    return ShapePrior(train(UNet, lambda *args: scenes.draw(*args).sample(), 8000, ((96, 16),)))


def vegetation_target(data: Path, prior: ShapePrior, count: int = 900) -> Target:
    source = VegetationScenes(data)
    lessons = lessons_of(
        lambda i, flat: source.draw(320, UNSEEN + i, flat), count, prior, patterns=True
    )
    direction = _direction(sorted((data / "targets/wheat/train/images").iterdir()))
    return Target("vegetation", direction, *fit_scorers(lessons, EFFORT), prior)


def object_prior(data: Path) -> ShapePrior:
    return ShapePrior(train(UNet, ObjectScenes(data).draw, 8000))


def object_target(data: Path, prior: ShapePrior, count: int = 1000) -> Target:
    source, rng, lessons = ObjectScenes(data), np.random.default_rng(0), []
    for index in track(range(count), "Scorers"):
        rgb, cover, hint, vouched = source.prompted(SIDE, UNSEEN + index, scale=2, masks=0)
        scene = analyze(rgb, shape=rgb.shape[:2])
        small = scene.tree.rgb
        logits = prior.logits(object_planes(small, hint, color_contrast(small, vouched)))
        lessons.append(make_lesson(scene, double(logits[None])[0], cover, np.ones_like(cover), rng))
    return Target("object", np.zeros(3), *fit_scorers(lessons, EFFORT), prior)


def outline_network(data: Path) -> tuple[Layer, ...]:
    scenes = OutlineScenes(data)
    return train(UNet, lambda *args: scenes.draw(*args).sample(), 2500, ((128, 8),), outline_loss)


def pattern_network(data: Path) -> tuple[Layer, ...]:
    from training.pattern_scenes import PatternScenes  # Only this recipe needs timm.

    # The teacher is slower than its pupil, so each of its answers is used several times.
    sample = cache(PatternScenes(data, 160).sample)
    return train(
        PatternNetwork,
        lambda side, seed: sample(side, seed % 12_007),
        7000,
        ((160, 12),),
        imitation_loss,
    )


def _direction(paths: Iterable[Path]) -> Doubles:
    """The paper's preprocessing step: the mean of Eq. 3 over labelled images."""
    means = []
    for path in paths:
        rgb, is_target = load_image(path).rgb, load_mask(mask_path(path)) == TARGET
        if is_target.any():
            means.append(whitened_mean(rgb, is_target))
    return np.mean(means, axis=0)
