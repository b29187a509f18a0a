"""`evaluate`: how well a target does on labelled images."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from chromaseg.arrays import UNLABELLED
from chromaseg.batch.engine import Workers
from chromaseg.errors import InputError
from chromaseg.io.files import PathLike
from chromaseg.io.masks import MaskClass, check_class_occurs, load_mask
from chromaseg.io.pairs import pair_files
from chromaseg.measuring.metrics import MEASURES, Score
from chromaseg.progress import Progress
from chromaseg.segmentation import SegmentOptions
from chromaseg.targets.catalog import TargetLike


@dataclass(frozen=True)
class Evaluation:
    """Each image's score, and the message of each that could not be scored."""

    scores: dict[str, Score]
    errors: dict[str, str]

    @property
    def mean(self) -> dict[str, float]:
        """Each measure, averaged over the images."""
        scores = self.scores.values()
        return {name: fmean(getattr(s, name) for s in scores) for name in MEASURES if scores}

    @property
    def pooled(self) -> dict[str, float]:
        """Each measure, over all pixels at once."""
        return Score.pooled(self.scores.values()).measures() if self.scores else {}

    def worst(self, count: int = 5) -> list[str]:
        return sorted(self.scores, key=lambda name: self.scores[name].f1)[:count]

    def as_dict(self) -> dict[str, Any]:
        return {
            "mean": self.mean,
            "pooled": self.pooled,
            "worst": self.worst(),
            "images": {name: score.measures() for name, score in self.scores.items()},
            "errors": self.errors,
        }


def evaluate(
    images: PathLike,
    masks: PathLike,
    target: TargetLike | None = None,
    *,
    mask_class: MaskClass = None,
    workers: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Evaluation:
    """Segment a folder of images, and compare the results with a folder of true masks.

    `mask_class` names the target in masks of several classes. The rest is as for `segment_files`.

    Returns:
        An `Evaluation`, with each image's scores and their mean.

    Example:
        >>> chromaseg.evaluate("examples/images", "examples/masks", "rust.target").mean["f1"] > 0.9
        True
    """
    pairs = pair_files(images, masks)
    if mask_class is not None:
        check_class_occurs((mask for _, mask in pairs), mask_class)
    score = partial(_score, SegmentOptions.of(target, **options), mask_class)
    evaluation = Evaluation({}, {})
    outcomes = Workers(workers, client).map(score, pairs, len(pairs), lambda x, why: (x[0], why))
    for done, (path, outcome) in enumerate(outcomes, 1):
        name = (
            path.name if Path(images).is_file() else Path(os.path.relpath(path, images)).as_posix()
        )
        if isinstance(outcome, Score):
            evaluation.scores[name] = outcome
        else:
            evaluation.errors[name] = outcome
        if progress:
            progress(done, len(pairs))
    return evaluation


def _score(
    options: SegmentOptions, mask_class: MaskClass, pair: tuple[Path, Path]
) -> tuple[Path, Score | str]:
    image, mask = pair
    try:
        result = options.read_and_run(image)
        truth = load_mask(mask, result.mask.shape, mask_class)
    except InputError as error:
        return image, str(error).removeprefix(f"{image}: ")
    if result.valid is not None:
        truth = np.where(result.valid, truth, np.uint8(UNLABELLED))
    return image, Score.of(result.mask, truth)
