"""Fits the MLP that ranks a click's proposals, on things of every kind."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image
from rich.progress import track
from scipy.ndimage import distance_transform_edt
from sklearn.neural_network import MLPRegressor

from chromaseg.arrays import Bools, Floats
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.resizing import mask_coverage, resize, resize_nearest, shrunk_shape
from chromaseg.nn.ensembles import average
from chromaseg.nn.layers import Layer
from chromaseg.pipeline.prompts import Prompt
from training.classifiers import fit_standardized
from training.object_scenes import NO_POINTS, Instance, ObjectScenes, instances_of
from training.photos import mask_path, photo_paths
from training.scenes import pick

_SIDE = 640  # Of the examples for teaching, at most.
_TAUGHT = 0.35  # Their share of the clicks.


def fit_ranker(clicks: list[tuple[Floats, Floats]]) -> tuple[Layer, ...]:
    """An ensemble that regresses each proposal's F1 on its features."""
    rows, f1s = np.hstack([x for x, _ in clicks]).T, np.concatenate([y for _, y in clicks])
    models = (
        MLPRegressor(
            hidden_layer_sizes=(32, 16), alpha=0.02, learning_rate_init=0.003, random_state=k
        )
        for k in range(4)
    )
    return average([fit_standardized(model, rows, f1s) for model in models]).layers


def labelled_clicks(data: Path, count: int) -> Iterator[tuple[Floats, Floats]]:
    """For each click, its proposals' features and their F1."""
    rng, scenes = np.random.default_rng(0), ObjectScenes(data)
    taught = [_taught_things(x) for x in sorted(data.glob("*/*/teach"))]
    taught = [things for things in taught if things]
    for _ in track(range(count), "Clicks"):
        thing = pick(rng, pick(rng, taught)) if rng.random() < _TAUGHT else scenes.instance(rng)
        truth = thing.labels == thing.label
        click = _click(rng, truth[thing.box.slices]) + thing.box[:2]
        proposals, features = Prompt(None, click[None], NO_POINTS).proposals(thing.rgb)
        f1s = []
        for one in proposals:
            pixel = np.prod(one.window.shape) / one.mask.size
            shared = mask_coverage(truth[one.window.slices], one.mask.shape)[one.mask].sum()
            f1s.append(2 * shared / (one.mask.sum() + truth.sum() / pixel))
        yield features, np.array(f1s)


def _taught_things(folder: Path, most: int = 3) -> list[Instance]:
    """The largest connected parts of each example's target, or of its classes."""
    things = []
    for path in photo_paths(folder):
        rgb, mask = np.array(Image.open(path).convert("RGB")), np.array(Image.open(mask_path(path)))
        is_target = (mask > 0) & (mask < 255) if folder.parts[-3] == "classes" else mask == 255
        shape = shrunk_shape(rgb.shape, _SIDE**2)
        parts = mask_components(resize_nearest(is_target, shape))
        parts *= np.isin(parts, 1 + np.argsort(-np.bincount(parts.ravel())[1:])[:most])
        things += instances_of(resize(rgb, shape), parts, smallest=150)
    return things


def _click(rng: Generator, mask: Bools) -> np.ndarray:
    """(x, y): half of the clicks are near the middle, and the others anywhere well inside."""
    depth = distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    return pick(rng, np.argwhere(depth >= pick(rng, [0.9, 0.5]) * depth.max()))[::-1]
