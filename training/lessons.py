"""The labelled scenes on which the scorers of the shipped targets are fitted."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from rich.progress import track

from chromaseg.targets.detection import survey
from chromaseg.targets.fitting import Effort, Lesson, Recipe, make_lesson
from chromaseg.targets.planes import stretch
from chromaseg.targets.shape import ShapePrior
from training.scenes import Scene
from training.skin_scenes import SkinScenes

# Where the subject sits in the training photos says nothing about users' photos.
EFFORT = Effort(
    (Recipe((32, 16), 6000, 0.05, ("position", "leaf_extent")),), Recipe((12,), 4000, 0.02)
)
UNSEEN = 10**8  # Seeds from here on were not used for a network.


def skin_lessons(data: Path, prior: ShapePrior | None, count: int = 3000) -> list[Lesson]:
    """Half come from photos that the network never saw, on which it is as unsure as in use."""
    sources = [
        SkinScenes(data / "skin/train", set_aside=aside, side=352) for aside in (True, False)
    ]
    return lessons_of((sources[i % 2].draw(352, UNSEEN + i) for i in range(count)), count, prior)


def lessons_of(scenes: Iterable[Scene], count: int, prior: ShapePrior | None) -> list[Lesson]:
    rng, lessons = np.random.default_rng(0), []
    for rgb, cover, known in track(scenes, "Scorers", count, transient=True):
        window, scene, logits = survey(rgb, None, prior)
        labels = (stretch(plane[window.slices], logits.shape) for plane in (cover * known, known))
        lessons.append(make_lesson(scene, logits, *labels, rng))
    return lessons
