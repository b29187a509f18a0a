"""How each shipped model is made: its network first, then the scorers that build on it."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from rich.progress import track

from chromaseg.arrays import Doubles
from chromaseg.io.images import load_image
from chromaseg.io.masks import TARGET, load_mask
from chromaseg.targets.adaptation import color_contrast
from chromaseg.targets.detection import survey
from chromaseg.targets.fitting import Effort, Lesson, Recipe, fit_scorers, make_lesson
from chromaseg.targets.paper import whitened_mean
from chromaseg.targets.planes import double, stretch
from chromaseg.targets.prompts import SIDE, object_planes
from chromaseg.targets.scene import analyze
from chromaseg.targets.shape import ShapePrior
from chromaseg.targets.target import Target
from training.object_scenes import ObjectScenes
from training.outline_scenes import OutlineScenes
from training.photos import mask_path
from training.scenes import Scene
from training.shape_prior import outline_loss, train_shape_prior
from training.skin_scenes import SkinScenes
from training.vegetation_scenes import VegetationScenes

# Where the subject sits in the training photos says nothing about users' photos.
EFFORT = Effort(
    (Recipe((32, 16), 6000, 0.05, ("position", "leaf_extent")),), Recipe((12,), 4000, 0.02)
)
UNSEEN = 10**8  # Seeds from here on were not used for a network.


def skin_prior(data: Path) -> ShapePrior:
    scenes = SkinScenes(data / "skin/train")
    # Small scenes are cheap, and large ones teach context.
    batches = ((128, 16), (160, 12), (128, 16), (224, 6))
    return train_shape_prior(lambda *args: scenes.draw(*args).sample(), 44_000, batches)


def skin_lessons(data: Path, prior: ShapePrior, count: int = 3000) -> list[Lesson]:
    """Half come from photos that the network never saw, on which it is as unsure as in use."""
    sources = [
        SkinScenes(data / "skin/train", set_aside=aside, side=352) for aside in (True, False)
    ]
    return _lessons((sources[i % 2].draw(352, UNSEEN + i) for i in range(count)), count, prior)


def skin_target(data: Path, prior: ShapePrior) -> Target:
    sets = (data / "skin/train" / name / "images" for name in ("lfw", "sfa", "hgr1", "ecu"))
    direction = _direction(path for folder in sets for path in sorted(folder.iterdir())[:35])
    return Target("skin", direction, *fit_scorers(skin_lessons(data, prior), EFFORT), prior)


def vegetation_prior(data: Path) -> ShapePrior:
    scenes = VegetationScenes(data)
    return train_shape_prior(lambda *args: scenes.draw(*args).sample(), 5000, ((96, 16),))


def vegetation_target(data: Path, prior: ShapePrior, count: int = 600) -> Target:
    source = VegetationScenes(data)
    lessons = _lessons((source.draw(256, UNSEEN + i) for i in range(count)), count, prior)
    direction = _direction(sorted((data / "targets/wheat/train/images").iterdir()))
    return Target("vegetation", direction, *fit_scorers(lessons, EFFORT), prior)


def object_prior(data: Path) -> ShapePrior:
    return train_shape_prior(ObjectScenes(data).draw, 8000)


def object_target(data: Path, prior: ShapePrior, count: int = 1000) -> Target:
    source, rng, lessons = ObjectScenes(data), np.random.default_rng(0), []
    for index in track(range(count), "Scorers"):
        rgb, cover, hint, vouched = source.prompted(SIDE, UNSEEN + index, scale=2, masks=0)
        scene = analyze(rgb)
        small = scene.tree.rgb
        logits = prior.logits(object_planes(small, hint, color_contrast(small, vouched)))
        lessons.append(make_lesson(scene, double(logits[None])[0], cover, np.ones_like(cover), rng))
    return Target("object", np.zeros(3), *fit_scorers(lessons, EFFORT), prior)


def outline_prior(data: Path) -> ShapePrior:
    scenes = OutlineScenes(data)
    return train_shape_prior(
        lambda *args: scenes.draw(*args).sample(), 2500, ((128, 8),), outline_loss
    )


def _lessons(scenes: Iterable[Scene], count: int, prior: ShapePrior) -> list[Lesson]:
    rng, lessons = np.random.default_rng(0), []
    for rgb, cover, known in track(scenes, "Scorers", count):
        window, scene, logits = survey(rgb, None, prior)
        labels = (stretch(plane[window.slices], logits.shape) for plane in (cover * known, known))
        lessons.append(make_lesson(scene, logits, *labels, rng))
    return lessons


def _direction(paths: Iterable[Path]) -> Doubles:
    """The paper's preprocessing step: the mean of Eq. 3 over labelled images."""
    means = []
    for path in paths:
        rgb, is_target = load_image(path).rgb, load_mask(mask_path(path)) == TARGET
        if is_target.any():
            means.append(whitened_mean(rgb, is_target))
    return np.mean(means, axis=0)
