"""Calls `teach` with a project's marks."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

import chromaseg
from chromaseg.arrays import NO_CLASS
from chromaseg.errors import InputError
from chromaseg.progress import Progress
from chromaseg.studio.image_folder import as_array
from chromaseg.studio.marks import as_mask
from chromaseg.studio.operations import SetStart
from chromaseg.studio.painter import Painter
from chromaseg.studio.project import PhotoMarks, Project
from chromaseg.studio.starts import load_start
from chromaseg.targets.catalog import combined
from chromaseg.targets.target import BACKGROUND_NAME, Target

_QUICK_PHOTOS = 3


class TrainingSet(NamedTuple):
    """All that a target depends on.

    Attributes:
        marks: Of the marked photos that are in the folder, the latest last.
        names: By id, of the classes that have marks or a start, or else of the first.
        start: It stands for the first class.
    """

    marks: dict[str, PhotoMarks]
    names: dict[str, str]
    start: SetStart | None
    backbone: str

    @classmethod
    def of(cls, project: Project, photos: Collection[str]) -> "TrainingSet":
        every = ((photo, project.marks_on(photo)) for photo in project.history if photo in photos)
        marks = {photo: own for photo, own in every if own != PhotoMarks()}
        used = {class_id for own in marks.values() for class_id in own.class_ids}
        if project.start or used.isdisjoint(one.id for one in project.classes):
            used.add(project.classes[0].id)
        names = {one.id: one.name for one in project.classes if one.id in used}
        return cls(marks, names, project.start, project.backbone)

    @property
    def has_only_boxes(self) -> bool:
        """Whether boxes are all that says what to look for."""
        kinds = {x.kind for own in self.marks.values() for x in own.drawn if x.has_class}
        return kinds == {"box"} and not self.start


class Fit(NamedTuple):
    target: Target | None
    is_rough: bool = False
    hint: str = ""  # Why the marks were not learned.


@cache
def warm_up() -> None:
    """Load what teaching needs, for which neither the first photo nor stroke should wait."""
    halves = np.tri(32, dtype=bool)
    chromaseg.teach(halves.astype(np.float32), halves, quick=True)


def fit(
    training: TrainingSet, painter: Painter, *, quick: bool, progress: Progress | None = None
) -> Fit:
    """A quick fit sees small copies of the latest photos, and a full one all at their own size."""
    class_ids, names = list(training.names), [BACKGROUND_NAME, *training.names.values()]
    load = painter.images.preview if quick else lru_cache(1)(painter.images.load)
    shown = dict(_shown_labels(training, painter, quick))

    def teach(indexes: Sequence[int], base: Target | None = None) -> Target:
        """For these classes. The others count as background."""
        table = np.zeros(256, np.uint8)
        table[[*indexes, NO_CLASS]] = [*range(1, len(indexes) + 1), NO_CLASS]
        images = (as_array(load(photo)) for photo in shown)
        masks = (
            table.take(painter.labels(x, training.marks[x], class_ids, load(x).rgb.shape))
            for x in shown
        )
        options: dict[str, Any] = {"quick": quick, "progress": progress}
        if training.backbone and not quick:
            options["backbone"] = training.backbone
        if len(indexes) == 1:
            target = chromaseg.teach(images, map(as_mask, masks), base=base, **options)
            return named(target, names[indexes[0]])
        classes = {names[index]: value for value, index in enumerate([0, *indexes])}
        return chromaseg.teach(images, masks, classes=classes, **options)

    start = None
    try:
        start = named(load_start(training.start), names[1]) if training.start else None
        if not shown:
            return Fit(start)
        indexes = sorted(set().union(*shown.values()) - ({0, 1} if start else {0}))
        if not (start or indexes):
            return Fit(None, hint="Mark some of the target too.")
        targets = ([teach([1], start)] if start else []) + ([teach(indexes)] if indexes else [])
        return Fit(targets[0] if len(targets) == 1 else combined(targets), quick)
    except (InputError, OSError) as error:
        return Fit(start, hint=f"The marks were not learned: {error}.")


def named(target: Target, name: str) -> Target:
    """A target of one class, under another name."""
    return replace(target, name=name, class_names=())


def _shown_labels(
    training: TrainingSet, painter: Painter, quick: bool
) -> Iterator[tuple[str, set[int]]]:
    """The photos to learn from, each with the labels that it shows."""
    photos = sorted(training.marks)
    if quick:  # The latest photos, and the latest of each class.
        latest = {x: photo for photo, own in training.marks.items() for x in own.class_ids}
        photos = sorted({*latest.values(), *list(training.marks)[-_QUICK_PHOTOS:]})
    for photo in photos:
        with suppress(InputError, OSError):  # The photo may be gone.
            shape = painter.images.preview(photo).rgb.shape
            labels = painter.labels(photo, training.marks[photo], list(training.names), shape)
            if present := set(np.flatnonzero(np.bincount(labels[labels != NO_CLASS])).tolist()):
                yield photo, present
