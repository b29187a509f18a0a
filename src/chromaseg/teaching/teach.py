"""`teach`: from labelled images to a target."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from operator import length_hint
from typing import Any

import numpy as np

from chromaseg.arrays import TARGET, UNLABELLED, Doubles
from chromaseg.errors import InputError, interruptible
from chromaseg.imaging.resizing import resize
from chromaseg.io.decoding import ImageLike, is_array, is_file, name_of
from chromaseg.io.files import PathLike
from chromaseg.io.images import load_image
from chromaseg.io.masks import MaskClass, load_mask
from chromaseg.io.pairs import pair_files
from chromaseg.nn.unet import UNet
from chromaseg.pipeline.coarse_to_fine import prepare_image
from chromaseg.progress import Progress
from chromaseg.targets.catalog import TargetLike, find_target
from chromaseg.targets.color_prior import ColorPrior
from chromaseg.targets.color_samples import Mixture
from chromaseg.targets.config import PipelineConfig
from chromaseg.targets.paper import whitened_mean
from chromaseg.targets.target import BACKGROUND_NAME, Target
from chromaseg.teaching.augmentation import random_tiling, random_zoom
from chromaseg.teaching.blas import one_thread
from chromaseg.teaching.configs import training_config_for
from chromaseg.teaching.cross_validation import cross_validate, predicted_mask
from chromaseg.teaching.examples import Example
from chromaseg.teaching.fitting import fit_classifiers
from chromaseg.teaching.samples import TrainingSample, has_both_classes, make_sample
from chromaseg.teaching.swatches import swatch_mixture, swatch_target

MAX_EXAMPLES = 100  # Of those with the target, and of those without.
_SAMPLES, _QUICK_SAMPLES = 140, 3
_TILED = 0.3  # The share of augmented samples that are one small patch, repeated.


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
    config: PipelineConfig | None = None,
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
        config: Other features, tree settings or working sizes, as for an ablation.
        progress: Called with the number of steps done, and of all.

    Returns:
        The target. Its `report` holds cross-validation scores.

    Raises:
        InputError: If an example cannot be read, or the masks lack a target or a background.

    Example:
        >>> target = chromaseg.teach("examples/images", "examples/masks", name="rust")
        >>> target.report.f1 > 0.9
        True
    """
    start = None if base is None else find_target(base)
    if start and start.members:
        raise InputError("a base is one target; correct each of a combination by itself")
    lender = start if start and not start.color_table else None
    prior = lender.prior if lender else None
    config = config or (lender.config if lender else PipelineConfig()).with_backbone()
    pairs, count = _pair_up(images, masks)
    done, sample_count = 0, _QUICK_SAMPLES if quick else _SAMPLES

    def advance(steps: int = 1) -> None:
        nonlocal done
        done += steps
        if progress:  # Fitting takes about as long as augmentation.
            progress(done, max(count + 2 * sample_count, done))

    with one_thread():
        examples, direction = _gather(_read(pairs, mask_class, bgr, advance), start)
        if start is None and all(example.is_swatch for example in examples):
            advance(count + 2 * sample_count - done)
            return _from_swatches(name, examples)
        sample_count = max(sample_count, len(examples))
        samples = _samples(examples, sample_count, prior, config, advance)
        training = training_config_for(examples, start, quick)
        # With strokes, or a photo or two, a classifier would overfit to position.
        if not training.residual_of and sum(example.is_dense for example in examples) < 3:
            for sample in samples:
                sample.zero_features("position", "leaf_extent")
        regions, pixels = fit_classifiers(samples, training)
        target = Target(
            name=name,
            direction=direction,
            config=config,
            region_classifier=regions,
            pixel_classifier=pixels,
            prior=prior,
            presence=start.presence if start and training.residual_of else None,
            residual=training.residual_of is not None,
        )
        advance(sample_count // 2)
        # Without labelled background, marking everything would score best.
        if not quick and any(x.as_given.has_background for x in examples):
            target = replace(
                target, report=cross_validate(target, examples, samples, training, advance)
            )
        advance(max(count + 2 * sample_count - done, 0))
        return target


def _pair_up(images: Any, masks: Any) -> tuple[Iterable[tuple[Any, Any]], int]:
    """The pairs, and their number if it is known in advance."""
    if isinstance(images, str | os.PathLike) and isinstance(masks, str | os.PathLike):
        pairs = pair_files(images, masks)
        return pairs, len(pairs)
    lone_array = is_array(images) and is_array(masks) and (
        np.ndim(masks) == 2 or (np.ndim(images) == 3 and np.shape(images)[2] <= 4)
    )  # fmt: skip
    if lone_array or any(is_file(x) or not isinstance(x, Iterable) for x in (images, masks)):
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
    """A reservoir sample of bounded size, and the paper's direction from every example."""
    rng = np.random.default_rng(0)
    kept: dict[bool, list[Example]] = {True: [], False: []}
    seen, names, direction = {True: 0, False: 0}, [], np.zeros(3)
    for name, example in examples:
        names.append(name)
        example = example.corrected(predicted_mask(example, start)) if start else example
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


def _from_swatches(name: str, examples: list[Example]) -> Target:
    mixtures: dict[bool, Mixture] = {True: [], False: []}
    for example in examples:
        mixtures[example.has_target] += swatch_mixture(example.rgb, example.known > 0.5)
    return replace(
        swatch_target({BACKGROUND_NAME: mixtures[False], "target": mixtures[True]}),
        name=name,
        class_names=(),
    )


def _samples(
    examples: list[Example],
    count: int,
    prior: UNet | ColorPrior | None,
    config: PipelineConfig,
    advance: Callable[[], None],
) -> list[TrainingSample]:
    """Each example as it is, and then augmented copies of each in turn."""
    rng, samples = np.random.default_rng(0), []
    for index in range(count):
        example = examples[index % len(examples)]
        tiled = index >= len(examples) and rng.random() < _TILED
        if index >= len(examples):
            example = (random_tiling if tiled else random_zoom)(example, config.working_side, rng)
        samples.append(_sample(example, prior, config, rng)._replace(tiled=tiled))
        advance()
    if not has_both_classes(samples):
        raise InputError("the labelled parts are too small to learn from; label more pixels")
    return samples


def _sample(
    example: Example,
    prior: UNet | ColorPrior | None,
    config: PipelineConfig,
    rng: np.random.Generator,
) -> TrainingSample:
    window, image, logits = prepare_image(example.rgb, example.opaque, prior, config)
    part = Example(image.rgb, resize(example.labels[window.slices], logits.shape))
    return make_sample(image, logits, part.cover, part.known, rng)
