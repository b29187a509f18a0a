"""The labelled scenes on which the scorers of the shipped targets are fitted."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from rich.progress import track

from chromaseg.resampling import stretch
from chromaseg.targets.fitting import Effort, Lesson, Recipe, make_lesson
from chromaseg.targets.looks import survey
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
    tuple(Recipe((32, 16), 5000, 0.05, _LEFT_TO_THE_PRIOR, seed=seed) for seed in range(3)),
    Recipe((16,), 4000, 0.02, lean=1.25),
)
_FLAT_WEIGHT = 0.22  # The least that a flat target counts for. Shape cannot vouch for it.
UNSEEN = 10**8  # Seeds from here on were not used for a network.


def skin_lessons(data: Path, prior: ShapePrior | None, count: int = 2200) -> list[Lesson]:
    """Half come from photos that the network never saw, on which it is as unsure as in use."""
    sources = _skin_sources(data)
    return lessons_of(
        lambda i, flat: (
            sources[1].draw_flat(256, UNSEEN + i) if flat else sources[i % 2].draw(448, UNSEEN + i)
        ),
        count,
        prior,
    )


@cache
def _skin_sources(data: Path) -> list[SkinScenes]:
    return [SkinScenes(data / "skin/train", set_aside=aside, side=448) for aside in (True, False)]


def lessons_of(
    draw: Callable[[int, bool], Scene], count: int, prior: ShapePrior | None, patterns: bool = False
) -> list[Lesson]:
    """A flat scene has only a few regions to learn from, so extra ones are drawn."""
    rng, lessons = np.random.default_rng(0), []
    for index in track(range(count), "Scorers", disable=not sys.stdout.isatty()):
        is_flat = index % 5 < 2
        rgb, cover, known = draw(index, is_flat)
        window, scene, logits = survey(rgb, None, prior)
        labels = (stretch(plane[window.slices], logits.shape) for plane in (cover * known, known))
        lesson = make_lesson(scene, logits, *labels, rng, patterns=patterns)
        if is_flat:
            np.maximum(lesson.weights, _FLAT_WEIGHT, out=lesson.weights, where=lesson.is_target)
        lessons.append(lesson)
    return lessons
