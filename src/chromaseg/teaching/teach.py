"""`teach`: from labelled images to a target."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from chromaseg.errors import InputError, check_number, interruptible
from chromaseg.io.decoding import ImageLike
from chromaseg.io.files import PathLike
from chromaseg.io.masks import MaskClass
from chromaseg.nn.fpn import FPN
from chromaseg.nn.unet import UNet
from chromaseg.progress import Progress
from chromaseg.targets.catalog import TargetLike, find_target
from chromaseg.targets.classes import check_classes
from chromaseg.targets.color_samples import Mixture
from chromaseg.targets.config import PipelineConfig
from chromaseg.targets.target import BACKGROUND_NAME, Target
from chromaseg.teaching.augmentation import views_of
from chromaseg.teaching.blas import one_thread
from chromaseg.teaching.correction import CorrectionConfig, correct, takes_correction
from chromaseg.teaching.cross_validation import FOLDS, cross_validate
from chromaseg.teaching.dataset import gather, pair_up, read_examples
from chromaseg.teaching.examples import Example
from chromaseg.teaching.head_learner import HeadLearner
from chromaseg.teaching.region_learner import RegionLearner
from chromaseg.teaching.scale import ScaleConfig, with_scale
from chromaseg.teaching.swatches import swatch_mixture, swatch_target

_READING, _SAMPLING, _FITTING, _CHECKING = 10, 50, 15, 25  # Their shares of 100 steps of progress.
_FAILED = 0.1  # A cross-validated F1 below this is a failure.


@interruptible()
def teach(
    images: PathLike | Iterable[ImageLike],
    masks: PathLike | Iterable[ImageLike],
    *,
    name: str = "target",
    classes: Mapping[str, int | str | tuple[int, int, int]] | None = None,
    mask_class: MaskClass = None,
    base: TargetLike | None = None,
    backbone: str | None = None,
    bgr: bool = False,
    quick: bool = False,
    seed: int = 0,
    config: PipelineConfig | None = None,
    progress: Progress | None = None,
) -> Target:
    """Learn a target from examples. The same examples and seed always give the same target.

    Args:
        images: A folder, or images as `segment` takes them.
        masks: A folder, or one mask for each image: bool, or 255 for the target, 0 for the rest
            and 128 for unlabelled pixels.
        name: The target's name in exported annotations.
        classes: For several exclusive classes, each one's name and its value or color in the
            masks, the background first. Any other value is unlabelled.
        mask_class: The target's value or color, in masks of several classes.
        base: A target to correct. It labels what the masks leave open, and lends its network.
        backbone: "mobilenet", or "dinov2", which is far slower, tells things apart better by
            their kind, and needs the `deep` extra.
        bgr: Whether image arrays are in OpenCV's channel order.
        quick: Make a rough target in a fraction of a second, with no report, for a preview.
        seed: Of the augmentation and the fit.
        config: Other features, tree settings or working sizes, as for an ablation.
        progress: Called with the number of steps done, and of all.

    Returns:
        The target. Its `report` holds cross-validation scores.

    Raises:
        InputError: If an example cannot be read, if the masks lack a class, or if fully
            labelled examples do not predict each other at all.

    Example:
        >>> target = chromaseg.teach("examples/images", "examples/masks", name="rust")
        >>> target.report.f1 > 0.9
        True
    """
    check_number("seed", seed, 0, 10**9, whole=True)
    start = None if base is None else find_target(base)
    values = None if classes is None else check_classes(classes)
    if values and (mask_class is not None or start):
        raise InputError("classes cannot be combined with a mask class or a base")
    if start and len(start.classes) > 2:
        raise InputError("a base is one target of one class; correct each by itself, or teach anew")
    if start and isinstance(start.prior, FPN | UNet) and not start.color_table and backbone is None:
        config, lender = config or start.config.with_backbone(), start
    else:
        inherited = start.config.head.backbone if start else "mobilenet"
        config, lender = config or PipelineConfig.for_head(backbone or inherited), None
    rng, scale, done = np.random.default_rng(seed), None if quick or lender else ScaleConfig(), 0.0

    def advance(steps: float) -> None:
        nonlocal done
        done = min(done + steps, 100)
        if progress:
            progress(int(done), 100)

    def read() -> Iterator[Example]:
        pairs, count = pair_up(images, masks)
        for example in read_examples(pairs, classes=values, mask_class=mask_class, bgr=bgr):
            yield example
            advance(_READING / count if count else 0)

    with one_thread():
        examples, shapes, direction = gather(
            read(), start, class_count=len(values or range(2)), side=config.working_side,
            scale=scale, rng=rng,
        )  # fmt: skip
        config = with_scale(config, shapes, scale) if scale else config
        blank = Target(
            name=name,
            direction=direction,
            config=config,
            class_names=tuple(values or ()),
            class_values=values,
        )
        _check_classes_are_shown(blank, examples)
        if not (start or values) and all(example.as_given.is_swatch for example in examples):
            target = _from_swatches(name, examples)
        elif lender and takes_correction(lender, examples):
            target = replace(correct(lender, examples, CorrectionConfig(), rng), name=name)
        else:
            learner = (
                RegionLearner.of(blank, examples, lender, quick)
                if lender
                else HeadLearner.of(blank, examples, quick, seed)
            )
            # Without labelled background, marking everything would score best.
            validate = not quick and any(x.as_given.has_background for x in examples)
            target = _learn(learner, examples, validate, rng, advance)
    _check_report(target, examples)
    advance(100)
    return target


def _learn(
    learner: HeadLearner | RegionLearner, examples: list[Example], validate: bool,
    rng: Generator, advance: Callable[[float], None],
) -> Target:  # fmt: skip
    samples: list[tuple[int, Any]] = []
    for view in views_of(examples, learner.blank.config, learner.augmentation, rng):
        samples.append((view.source, learner.sample(view, rng)))
        advance(_SAMPLING / max(learner.augmentation.views, len(examples)))

    def fit_without(held_out: Collection[int]) -> Target | None:
        others = [sample for source, sample in samples if source not in held_out]
        fitted = learner.fit(others, is_fold=bool(held_out)) if others else None
        advance(_CHECKING / FOLDS if held_out else _FITTING)
        return fitted

    if not (target := fit_without(())):
        raise InputError("the labelled parts are too small to learn from; label more pixels")
    return replace(target, report=cross_validate(examples, fit_without)) if validate else target


def _check_classes_are_shown(target: Target, examples: Sequence[Example]) -> None:
    for index, (name, value) in enumerate((target.class_values or {}).items()):
        if index and not any((example.classes == index).any() for example in examples):
            raise InputError(f"no mask has the value {value!r} of the class {name}")


def _check_report(target: Target, examples: Sequence[Example]) -> None:
    """Strokes on one photo need not predict those on another, so only full masks can fail."""
    report = target.report
    if report and report.f1 < _FAILED and sum(x.is_dense and x.has_target for x in examples) > 1:
        raise InputError(
            f"teaching failed: on examples that were left out, the F1 is {report.f1:.2f}. Check "
            "that each mask belongs to its image, and that all mark the same kind of thing"
        )


def _from_swatches(name: str, examples: list[Example]) -> Target:
    mixtures: dict[bool, Mixture] = {True: [], False: []}
    for example in examples:
        mixtures[example.has_target] += swatch_mixture(example.rgb, example.known > 0.5)
    target = swatch_target({BACKGROUND_NAME: mixtures[False], "target": mixtures[True]})
    return replace(target, name=name, class_names=())
