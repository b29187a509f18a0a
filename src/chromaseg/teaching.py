"""`teach`: from labelled images to a target."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from operator import length_hint
from statistics import fmean
from typing import Any

import numpy as np

from chromaseg.arrays import Bools, Doubles
from chromaseg.errors import InputError, interruptible
from chromaseg.io.files import PathLike
from chromaseg.io.images import ImageLike, Picture, load_image
from chromaseg.io.masks import TARGET, UNLABELLED, MaskClass, load_mask, name_of
from chromaseg.io.pairs import pair_files
from chromaseg.metrics import Score
from chromaseg.progress import Progress
from chromaseg.resampling import resize
from chromaseg.results import full_size_mask
from chromaseg.targets.blas import one_thread
from chromaseg.targets.catalog import TargetLike, find_target
from chromaseg.targets.detection import detect
from chromaseg.targets.efforts import effort_for
from chromaseg.targets.examples import Example
from chromaseg.targets.fitting import Effort, Lesson, fit_scorers, make_lesson
from chromaseg.targets.looks import survey
from chromaseg.targets.paper import whitened_mean
from chromaseg.targets.target import Report, Target
from chromaseg.targets.views import shifted_view, tiled_view

MAX_EXAMPLES = 100  # Of those with the target, and of those without.
_VIEWS, _QUICK_VIEWS, _FOLDS = 140, 3, 3
_TILED = 0.3  # The share of views that are one small patch, repeated.
_FOLD_STEPS = 250


@interruptible()
def teach(
    images: PathLike | Iterable[ImageLike],
    masks: PathLike | Iterable[ImageLike],
    *,
    name: str = "target",
    mask_class: MaskClass = None,
    base: TargetLike | None = None,
    bgr: bool = False,
    quick: bool = False,
    progress: Progress | None = None,
) -> Target:
    """Learn a target from examples. The same examples always give the same target.

    Args:
        images: A folder, or images as `segment` takes them.
        masks: A folder, or one mask for each image: bool, or 255 for the target, 0 for the rest
            and 128 for unlabelled pixels.
        name: The target's name in exported annotations.
        mask_class: The target's value or color, in masks of several classes.
        base: A target to correct. It labels what the masks leave open, and lends its prior.
        bgr: Whether image arrays are in OpenCV's channel order.
        quick: Make a rough target in a fraction of a second, with no report, for a preview.
        progress: Called with the number of steps done, and of all.
    """
    start = None if base is None else find_target(base)
    pairs, count = _pair_up(images, masks)
    done, views = 0, _QUICK_VIEWS if quick else _VIEWS

    def advance(steps: int = 1) -> None:
        nonlocal done
        done += steps
        if progress:  # Fitting takes about as long as making the views.
            progress(done, max(count + 2 * views, done))

    with one_thread():
        examples, direction = _gather(_read(pairs, mask_class, bgr, advance), start)
        views = max(views, len(examples))
        lessons = _lessons(examples, views, start, advance)
        effort = effort_for(examples, start, quick)
        # Strokes, or a photo or two, would be told apart by where they lie, which means nothing.
        if not effort.corrects and sum(example.is_dense for example in examples) < 3:
            for lesson in lessons:
                lesson.hide("position", "leaf_extent")
        prior = start.prior if start else None
        target = Target(name, direction, *fit_scorers(lessons, effort), prior)
        advance(views // 2)
        # Without labelled background, marking everything would score best.
        if not quick and any(x.as_given.has_background for x in examples):
            target = replace(target, report=_leave_out(target, examples, lessons, effort, advance))
        advance(max(count + 2 * views - done, 0))
        return target


def _pair_up(images: Any, masks: Any) -> tuple[Iterable[tuple[Any, Any]], int]:
    """The pairs, and their number if it is known in advance."""
    if isinstance(images, str | os.PathLike) and isinstance(masks, str | os.PathLike):
        pairs = pair_files(images, masks)
        return pairs, len(pairs)
    lone_array = isinstance(images, np.ndarray) and isinstance(masks, np.ndarray) and (
        masks.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4)
    )  # fmt: skip
    if lone_array or any(
        isinstance(x, str) or not isinstance(x, Iterable) for x in (images, masks)
    ):
        return [(images, masks)], 1
    return zip_longest(images, masks), length_hint(images)


def _read(
    pairs: Iterable[tuple[Any, Any]], mask_class: MaskClass, bgr: bool, advance: Callable[[], None]
) -> Iterator[tuple[str, Example]]:
    for number, (image, mask) in enumerate(pairs, 1):
        if image is None or mask is None:
            lone, missing = (mask, "image") if image is None else (image, "mask")
            raise InputError(f"{name_of(lone, f'example {number}')} has no {missing}")
        try:
            picture = load_image(image, bgr=bgr)
            labels = load_mask(mask, picture.rgb.shape, mask_class)
        except InputError as error:
            raise InputError(f"example {number}: {error}") from None
        example = Example.of(picture.rgb, labels == TARGET, labels != UNLABELLED, picture.opaque)
        yield name_of(mask, f"mask {number}"), example
        advance()


def _gather(
    examples: Iterable[tuple[str, Example]], start: Target | None
) -> tuple[list[Example], Doubles]:
    """A fair sample of bounded size, and the paper's direction from every example."""
    rng = np.random.default_rng(0)
    kept: dict[bool, list[Example]] = {True: [], False: []}
    seen, names, direction = {True: 0, False: 0}, [], np.zeros(3)
    for name, example in examples:
        names.append(name)
        example = example.corrected(_mask_of(example, start)) if start else example
        has_target = example.has_target
        if has_target:
            is_target = example.cover >= example.cover.max() / 2
            direction += whitened_mean(example.rgb, is_target, example.opaque)
        if has_target or example.has_background:
            seen[has_target] += 1
            if len(kept[has_target]) < MAX_EXAMPLES:
                kept[has_target].append(example)
            elif (slot := rng.integers(seen[has_target])) < MAX_EXAMPLES:
                kept[has_target][slot] = example
    if not kept[True]:
        listed = ", ".join(names[:5]) + (", and more" if len(names) > 5 else "")
        raise InputError(f"no mask marks any of the target: {listed or 'none was given'}")

    chosen = kept[True] + kept[False]
    if not any(example.has_background for example in chosen):
        chosen = [example.with_assumed_background() for example in chosen]
    if not any(example.has_background for example in chosen):
        raise InputError("the masks show only the target; add an example of what it is not")
    return chosen, direction / seen[True]


def _mask_of(example: Example, target: Target) -> Bools:
    evidence = detect(example.rgb, example.opaque, target)
    return full_size_mask(Picture(example.rgb, example.opaque), None, evidence, 0.5)


def _lessons(
    examples: list[Example], count: int, start: Target | None, advance: Callable[[], None]
) -> list[Lesson]:
    """Each example as it is, and then views of each in turn."""
    rng, lessons = np.random.default_rng(0), []
    for index in range(count):
        example = examples[index % len(examples)]
        tiled = index >= len(examples) and rng.random() < _TILED
        if index >= len(examples):
            example = tiled_view(example, rng) if tiled else shifted_view(example, rng)
        lessons.append(_lesson(example, start, rng)._replace(tiled=tiled))
        advance()
    if not _has_both_sides(lessons):
        raise InputError("the labelled parts are too small to learn from; label more pixels")
    return lessons


def _lesson(example: Example, start: Target | None, rng: np.random.Generator) -> Lesson:
    window, scene, prior = survey(example.rgb, example.opaque, start.prior if start else None)
    part = Example(scene.rgb, resize(example.labels[window.slices], prior.shape))
    return make_lesson(scene, prior, part.cover, part.known, rng, patterns=True)


def _has_both_sides(lessons: list[Lesson]) -> bool:
    return any(x.is_target.any() for x in lessons) and not all(x.is_target.all() for x in lessons)


def _leave_out(
    target: Target,
    examples: list[Example],
    lessons: list[Lesson],
    effort: Effort,
    advance: Callable[[int], None],
) -> Report | None:
    """Score each example with scorers that were fitted without it."""
    scores = []
    for fold in range(min(_FOLDS, len(examples))):
        others = [x for i, x in enumerate(lessons) if i % len(examples) % _FOLDS != fold]
        if _has_both_sides(others):
            regions, pixels = fit_scorers(others, effort.cut_to(_FOLD_STEPS))
            trial = replace(target, region_scorer=regions, pixel_scorer=pixels)
            for example in (x.as_given for x in examples[fold::_FOLDS]):
                known = example.known
                truth = np.where(known > 0, (example.cover > known / 2) * TARGET, UNLABELLED)
                if known.any():
                    scores.append(Score.of(_mask_of(example, trial), truth.astype(np.uint8)))
        advance(len(lessons) // (2 * _FOLDS))
    if len(scores) < 2:
        return None
    return Report(len(scores), fmean(s.f1 for s in scores), fmean(s.cover_error for s in scores))
