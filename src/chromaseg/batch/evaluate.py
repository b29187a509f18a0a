"""`evaluate`: how well a target does on labelled images."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from chromaseg.arrays import BACKGROUND, NO_CLASS, TARGET
from chromaseg.batch.engine import Workers
from chromaseg.errors import InputError
from chromaseg.io.files import PathLike
from chromaseg.io.masks import MaskClass, check_class_occurs, load_labels, load_mask
from chromaseg.io.pairs import pair_files
from chromaseg.measuring.cover_error import CoverError
from chromaseg.measuring.metrics import MEASURES, Score, confusion_matrix
from chromaseg.progress import Progress
from chromaseg.segmentation import SegmentOptions
from chromaseg.targets.catalog import TargetLike


@dataclass(frozen=True)
class Evaluation:
    """Each image's score, and the message of each that could not be scored.

    Attributes:
        scores: With several classes, micro-averaged over all but the background.
        classes: The target's.
        confusions: Each image's (K, K) pixels, with a row for each true class.
    """

    scores: dict[str, Score]
    errors: dict[str, str]
    classes: tuple[str, ...]
    confusions: dict[str, np.ndarray]

    @property
    def mean(self) -> dict[str, float]:
        """Each measure, averaged over the images."""
        scores = self.scores.values()
        return {name: fmean(getattr(s, name) for s in scores) for name in MEASURES if scores}

    @property
    def pooled(self) -> dict[str, float]:
        """Each measure, over all pixels at once."""
        return Score.pooled(self.scores.values()).measures() if self.scores else {}

    @property
    def confusion(self) -> np.ndarray:
        """(K, K) the pixels of all images, with a row for each true class."""
        return sum(self.confusions.values(), np.zeros((len(self.classes),) * 2, np.int64))

    @property
    def by_class(self) -> dict[str, dict[str, float]]:
        """Each class's measures, over all pixels at once."""
        confusion, classes = self.confusion, enumerate(self.classes if self.scores else ())
        return {
            name: Score.of_classes(confusion, slice(i, i + 1)).measures() for i, name in classes
        }

    @property
    def cover(self) -> dict[str, CoverError]:
        """The bias and relative error of the cover of each class but the background."""
        shares = np.array([x / x.sum() for x in self.confusions.values() if x.any()])
        return {
            name: CoverError.of(
                shares[:, :, i].sum(axis=1).tolist(), shares[:, i].sum(axis=1).tolist()
            )
            for i, name in enumerate(self.classes[1:] if len(shares) else (), 1)
        }

    def worst(self, count: int = 5) -> list[str]:
        return sorted(self.scores, key=lambda name: self.scores[name].f1)[:count]

    def as_dict(self) -> dict[str, Any]:
        return {
            "mean": self.mean,
            "pooled": self.pooled,
            "classes": self.by_class,
            "confusion": self.confusion.tolist(),
            "cover": {
                name: {key: x and x._asdict() for key, x in error._asdict().items()}
                for name, error in self.cover.items()
            },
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
    classes: Mapping[str, int | str] | None = None,
    workers: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Evaluation:
    """Segment a folder of images, and compare the results with a folder of true masks.

    Args:
        mask_class: The value or color of a single target in masks of several classes.
        classes: Each class's value or color in the masks; any other is unlabelled. A name that the
            target lacks counts as background. By default, those that the target was taught with,
            or else the classes' indexes.
        options: With the rest, as for `segment_files`.

    Returns:
        An `Evaluation`, with each image's scores, their mean, and the measures by class.

    Example:
        >>> chromaseg.evaluate("examples/images", "examples/masks", "rust.target").mean["f1"] > 0.9
        True
    """
    pairs = pair_files(images, masks)
    if mask_class is not None:
        check_class_occurs((mask for _, mask in pairs), mask_class)
    checked = SegmentOptions.of(target, **options)
    values = _mask_values(checked, classes, mask_class)
    score = partial(_compare, checked, mask_class, values)
    evaluation = Evaluation({}, {}, checked.classes, {})
    outcomes = Workers(workers, client).map(score, pairs, len(pairs), lambda x, why: (x[0], why))
    for done, (path, outcome) in enumerate(outcomes, 1):
        name = (
            path.name if Path(images).is_file() else Path(os.path.relpath(path, images)).as_posix()
        )
        if isinstance(outcome, str):
            evaluation.errors[name] = outcome
        else:
            evaluation.confusions[name] = outcome
            evaluation.scores[name] = Score.of_classes(outcome, slice(1, None))
        if progress:
            progress(done, len(pairs))
    for name, row in zip(checked.classes, evaluation.confusion, strict=True):
        if values and evaluation.scores and not row.any():
            warnings.warn(f"no mask holds the class {name}; check --classes", stacklevel=2)
    return evaluation


def _mask_values(
    options: SegmentOptions, classes: Mapping[str, int | str] | None, mask_class: MaskClass
) -> dict[int | str, int] | None:
    """The class index of each value in the masks, or None for masks of one target."""
    names = options.classes
    if mask_class is not None:
        if classes is not None or len(names) > 2:
            raise InputError("--class is for a single target; name several with --classes alone")
        return None
    if classes is None and options.target:
        classes = options.target.class_values
    if classes is None:
        return {index: index for index in range(len(names))} if len(names) > 2 else None
    if not isinstance(classes, Mapping) or not all(
        isinstance(x, Integral | str) for x in classes.values()
    ):
        raise InputError('classes must map names to mask values or colors, such as {"soil": 0}')
    if missing := [name for name in names[1:] if name not in classes]:
        raise InputError(f"classes has no mask value for the target's class {missing[0]!r}")
    if len(set(classes.values())) < len(classes):
        raise InputError("two classes have the same mask value")
    return {x: names.index(name) if name in names else 0 for name, x in classes.items()}


def _compare(
    options: SegmentOptions,
    mask_class: MaskClass,
    values: dict[int | str, int] | None,
    pair: tuple[Path, Path],
) -> tuple[Path, np.ndarray | str]:
    """The image's confusion matrix, or why there is none."""
    image, mask = pair
    indexes = np.full(256, NO_CLASS, np.uint8)
    try:
        result = options.read_and_run(image)
        if values:
            indexes[: len(values)] = list(values.values())
            truth = indexes[load_labels(mask, result.mask.shape, values)]
        else:
            indexes[[BACKGROUND, TARGET]] = 0, 1
            truth = indexes[load_mask(mask, result.mask.shape, mask_class)]
    except InputError as error:
        return image, str(error).removeprefix(f"{image}: ")
    if result.valid is not None:
        truth[~result.valid] = NO_CLASS
    return image, confusion_matrix(result.labels, truth, len(result.classes))
