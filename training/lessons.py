"""The labelled scenes on which the scorers of the shipped targets are fitted."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from rich.progress import track

from chromaseg.targets.detection import survey
from chromaseg.targets.fitting import Effort, Lesson, Recipe, make_lesson
from chromaseg.targets.planes import stretch
from chromaseg.targets.shape import ShapePrior
from training.scenes import Scene
from training.skin_scenes import SkinScenes

# Where the subject sits in the training photos says nothing about users' photos. And the prior
# has already weighed the light; a scorer that does so again vetoes skin on vivid backgrounds.
_LEFT_TO_THE_PRIOR = (
    *("position", "leaf_extent", "far"),
    *("against_white_patch", "against_gray_edge", "against_image", "whitened"),
)
# One fit varies with its seed by about 0.005 of F1, so three are averaged.
EFFORT = Effort(
    tuple(Recipe((24, 12), 6000, 0.05, _LEFT_TO_THE_PRIOR, seed=seed) for seed in range(3)),
    Recipe((12,), 4000, 0.02),
)
UNSEEN = 10**8  # Seeds from here on were not used for a network.


def skin_lessons(data: Path, prior: ShapePrior | None, count: int = 2600) -> list[Lesson]:
    """Half come from photos that the network never saw, on which it is as unsure as in use."""
    sources = [
        SkinScenes(data / "skin/train", set_aside=aside, side=448) for aside in (True, False)
    ]
    return lessons_of(
        lambda i, flat: sources[i // 4 % 2].draw(256 if flat else 448, UNSEEN + i, flat),
        count,
        prior,
    )


def lessons_of(
    draw: Callable[[int, bool], Scene], count: int, prior: ShapePrior | None
) -> list[Lesson]:
    """A flat scene has only a few regions to learn from, so extra ones are drawn."""
    rng, lessons = np.random.default_rng(0), []
    for index in track(range(count), "Scorers", disable=not sys.stdout.isatty()):
        rgb, cover, known = draw(index, index % 4 == 0)
        window, scene, logits = survey(rgb, None, prior)
        labels = (stretch(plane[window.slices], logits.shape) for plane in (cover * known, known))
        lessons.append(make_lesson(scene, logits, *labels, rng))
    return lessons
