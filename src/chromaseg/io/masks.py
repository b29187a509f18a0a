"""Says which class of a mask is the target. docs/commands.md states the rules."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from chromaseg.arrays import BACKGROUND, NO_CLASS, TARGET, UNLABELLED, Bools, Bytes
from chromaseg.errors import InputError
from chromaseg.io.class_maps import ClassMap, class_map
from chromaseg.io.decoding import ImageLike, decoded
from chromaseg.io.decoding import name_of as name_of
from chromaseg.io.raster import Raster

MaskClass = int | str | None
Shape = tuple[int, ...]


def load_classes(source: ImageLike, shape: Shape | None = None) -> ClassMap:
    """The classes of a mask for an image of this shape."""
    with decoded(source) as raster:
        check_fits(raster.pixels.shape, shape)
        return class_map(raster)


def load_mask(source: ImageLike, shape: Shape | None = None, mask_class: MaskClass = None) -> Bytes:
    """A mask of 255, 128 and 0 for an image of this shape.

    `mask_class` names the target's class: a gray value, a palette index or a color.
    """
    if mask_class is not None:
        classes = load_classes(source, shape)
        return classes.paint(TARGET * classes.matching(mask_class), BACKGROUND)
    with decoded(source) as raster:
        return _by_rule(raster, shape, "name the target's with --class or mask_class=")


def load_labels(source: ImageLike, shape: Shape | None, values: Iterable[int | str]) -> Bytes:
    """(H, W) each pixel's index among these mask values or colors. Any other is `NO_CLASS`."""
    classes = load_classes(source, shape)
    indexes = np.full(len(classes.colors), NO_CLASS)
    for index, value in enumerate(values):
        indexes[classes.matching(value)] = index
    return classes.paint(indexes, NO_CLASS)


def load_area(source: ImageLike, shape: Shape | None = None) -> Bools:
    """The target of a mask, for options that have no way to name a class."""
    advice = "save the area as white on black"
    with decoded(source) as raster:
        mask = _by_rule(raster, shape, advice)
        if mask.max() == UNLABELLED:
            raise InputError(f"the mask has only background and unlabelled pixels; {advice}")
        return mask == TARGET


def check_class_occurs(masks: Iterable[ImageLike], mask_class: int | str) -> None:
    """Masks that cannot be read are left for the caller to report."""
    names: dict[str, None] = {}
    for mask in masks:
        with suppress(InputError):
            classes = load_classes(mask)
            if classes.matching(mask_class).any():
                return
            names |= dict.fromkeys(classes.names)
    if names:
        raise InputError(f"no mask holds the class {mask_class}; they hold {_listed(list(names))}")


def check_fits(mask: Shape, image: Shape | None) -> None:
    """Compare the shapes of a mask and its image."""
    if image and mask[:2] != image[:2]:
        raise InputError(f"the mask is {mask[1]}×{mask[0]}, but its image is {image[1]}×{image[0]}")


def _by_rule(raster: Raster, shape: Shape | None, advice: str) -> Bytes:
    pixels = raster.pixels
    check_fits(pixels.shape, shape)
    if pixels.dtype == bool and raster.inverted:
        raise InputError(f"the mask shows 0 as white, so either class may be meant; {advice}")
    if pixels.dtype == bool and raster.alpha is None:
        return np.multiply(pixels.any(axis=2), TARGET, dtype=np.uint8)
    classes = class_map(raster)
    black, white = (classes.near(level, classes.tolerance + 1e-6) for level in (0, 255))
    gray = classes.near(127.5, 0.51 + classes.tolerance / 8)
    is_layer = classes.indexes.max() == len(classes.colors)
    if (black | gray | white).all() and not (is_layer and gray.all()):
        labels = TARGET * white + UNLABELLED * gray
    elif len(np.unique(classes.colors[~black], axis=0)) == 1:
        labels = TARGET * ~black
    else:
        raise InputError(f"the mask has several classes ({_listed(classes.names)}); {advice}")
    return classes.paint(labels, UNLABELLED if black.any() else BACKGROUND)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
