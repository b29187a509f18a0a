"""Reads images and masks into a set of examples whose memory is bounded."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from chromaseg.arrays import NO_CLASS, TARGET, UNLABELLED, Doubles
from chromaseg.errors import InputError
from chromaseg.imaging.resizing import resize_nearest, shrunk_shape
from chromaseg.io.decoding import ImageLike, is_array, is_file, name_of
from chromaseg.io.images import load_image
from chromaseg.io.masks import MaskClass, load_labels, load_mask
from chromaseg.io.pairs import pair_files
from chromaseg.nn.fpn import FPN
from chromaseg.targets.paper import whitened_mean
from chromaseg.targets.target import Target
from chromaseg.teaching.cross_validation import predicted_labels
from chromaseg.teaching.examples import Example
from chromaseg.teaching.scale import LabelShape, ScaleConfig, kept_shape
from chromaseg.teaching.sparse_labels import with_pseudo_labels

# The most that is kept of the examples with the target, and again of those without.
MAX_EXAMPLES, _MAX_PIXELS = 100, 50_000_000
_DIRECTION_PIXELS = 240 * 240


class Dataset(NamedTuple):
    examples: list[Example]
    shapes: list[LabelShape]
    direction: Doubles  # The paper's, from every example that was read.


def pair_up(images: Any, masks: Any) -> tuple[Iterable[tuple[Any, Any]], int]:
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


def read_examples(
    pairs: Iterable[tuple[Any, Any]], *,
    classes: Mapping[str, int | str] | None, mask_class: MaskClass, bgr: bool,
) -> Iterator[Example]:  # fmt: skip
    for number, (image, mask) in enumerate(pairs, 1):
        if image is None or mask is None:
            lone, missing = (mask, "image") if image is None else (image, "mask")
            raise InputError(f"{name_of(lone, f'example {number}')} has no {missing}")
        try:
            rgb, opaque = load_image(image, bgr=bgr)
            labels = _read_labels(mask, rgb.shape, classes, mask_class)
        except InputError as error:
            raise InputError(f"example {number}: {error}") from None
        yield Example.of(rgb, *labels, opaque, name=name_of(mask, f"mask {number}"))


def gather(
    source: Iterable[Example], base: Target | None, *,
    class_count: int, side: int, scale: ScaleConfig | None, rng: Generator,
) -> Dataset:  # fmt: skip
    """A reservoir sample. Without a `scale`, examples are kept for a working `side` alone."""
    kept: dict[bool, list[Example]] = {True: [], False: []}
    seen, names, shapes, direction = {True: 0, False: 0}, [], [], np.zeros(3)
    for given in source:
        names.append(given.name)
        example, shape = _shrunk(given, base, class_count, side, scale)
        shapes += [shape] if shape else []
        if has_target := example.has_target:
            direction += _direction(example)
        if has_target or example.has_background:
            seen[has_target] += 1
            own = kept[has_target]
            if len(own) < MAX_EXAMPLES and sum(x.classes.size for x in own) < _MAX_PIXELS:
                own.append(example)
            elif (slot := rng.integers(seen[has_target])) < len(own):
                own[slot] = example
    # An FPN knows its target already, so strokes may show only what it is not.
    if not kept[True] and not (base and isinstance(base.prior, FPN) and kept[False]):
        listed = ", ".join(names[:5]) + (", and more" if len(names) > 5 else "")
        raise InputError(f"no mask marks any of the target: {listed or 'none was given'}")

    examples = kept[True] + kept[False]
    if not (base and any(x.has_background for x in examples)):
        examples = with_pseudo_labels(examples)
    if not any(example.has_background for example in examples):
        raise InputError("the masks show only the target; add an example of what it is not")
    return Dataset(examples, shapes, direction / max(seen[True], 1))


def _read_labels(
    mask: ImageLike, shape: tuple[int, ...],
    classes: Mapping[str, int | str] | None, mask_class: MaskClass,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Each pixel's class, and whether it is labelled."""
    if classes is None:
        values = load_mask(mask, shape, mask_class)
        return (values == TARGET).view(np.uint8), values != UNLABELLED
    labels = load_labels(mask, shape, classes.values())
    known = labels != NO_CLASS
    return labels * known, known


def _shrunk(
    example: Example, base: Target | None, class_count: int, side: int, scale: ScaleConfig | None
) -> tuple[Example, LabelShape | None]:
    """The example at the size that it needs, with what a base adds to it."""
    size, shape = example.rgb.shape, None
    predicted = None if base is None else predicted_labels(example, base) > 0
    kept = shrunk_shape(size, int((ScaleConfig.slack * side) ** 2))
    if scale:
        labels = example.classes, example.weights > 0
        if base and predicted is not None and not base.config.region_features:
            labels = predicted.view(np.uint8), np.ones_like(predicted)  # It keeps its fine scale.
        shape = LabelShape.of(*labels, class_count)
        kept = kept_shape(size, shape, side, example.is_dense, scale)
    example = example.resized(kept)
    if predicted is not None:
        example = example.corrected(resize_nearest(predicted, kept))
    return example, shape


def _direction(example: Example) -> Doubles:
    small = example.resized(shrunk_shape(example.rgb.shape, _DIRECTION_PIXELS))
    chosen = small if small.has_target else example
    cover = chosen.cover
    return whitened_mean(chosen.rgb, cover >= cover.max() / 2, chosen.opaque)
