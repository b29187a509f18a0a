"""`segment`: from an image and a target or a prompt to a mask."""

from collections.abc import Sequence
from typing import Literal, cast

import numpy as np

from chromaseg.arrays import Bools
from chromaseg.errors import InputError, check_number
from chromaseg.geometry import parse_box
from chromaseg.io.images import ImageLike, Picture, load_image
from chromaseg.io.masks import TARGET, load_mask
from chromaseg.results import Result, full_size_mask, threshold_of
from chromaseg.targets.catalog import TargetLike, find_target
from chromaseg.targets.detection import detect
from chromaseg.targets.paper import select_cluster
from chromaseg.targets.prompts import Points, Prompt
from chromaseg.tree.pieces import mask_components
from chromaseg.tree.settings import TreeSettings

Method = Literal["default", "paper"]
Area = ImageLike | Sequence[float]


def segment(
    image: ImageLike,
    target: TargetLike | None = None,
    *,
    method: Method = "default",
    sensitivity: float = 0.5,
    within: Area | None = None,
    box: Sequence[float] | None = None,
    points: Points | None = None,
    not_points: Points | None = None,
    min_area: int = 0,
    bgr: bool = False,
    settings: TreeSettings | None = None,
) -> Result:
    """Find everything of one kind of color in an image, or the one thing that a prompt shows.

    Args:
        image: A path, a PIL image, or a gray, RGB or RGBA array of uint8, uint16 or float.
        target: "skin" (the default), "vegetation", a color, a `Target` or its file.
        method: "paper" runs the published algorithm, which picks a single cluster.
        sensitivity: From 0 to 1. Higher values mark more.
        within: A mask or an (x0, y0, x1, y1) box outside which nothing is marked or counted.
        box: In place of a target, find the thing in this (x0, y0, x1, y1) box.
        points: In place of a target, find the thing at these (x, y) points.
        not_points: Points that are not on the thing.
        min_area: Drop connected parts of fewer pixels.
        bgr: Whether an array is in OpenCV's channel order.
        settings: The parameters of the paper's method.

    Raises:
        InputError: If the image or an option cannot be used.
    """
    prompted = any(part is not None for part in (box, points, not_points))
    check_options(method, sensitivity, min_area, settings)
    if prompted and (target is not None or method == "paper"):
        raise InputError(
            "a box or points take the place of a target and a method; "
            "to look for a target in part of the image, use within"
        )
    wanted = None if prompted else find_target("skin" if target is None else target)
    picture = load_image(image, bgr=bgr)
    searched = searched_pixels(picture, within)
    threshold = threshold_of(sensitivity)

    if wanted is None:
        prompt = Prompt.parse(picture.rgb.shape, box, points, not_points)
        evidence = prompt.detect(picture.rgb, picture.opaque)
    elif method == "paper":
        evidence = select_cluster(picture.rgb, searched, wanted.direction, settings or TreeSettings())
    else:
        evidence = detect(picture.rgb, picture.opaque, wanted)
    mask = full_size_mask(picture, searched, evidence, threshold)
    if wanted is None:
        prompt.enforce(mask, searched)
    if min_area > 1:
        components = mask_components(mask)
        mask &= (np.bincount(components.ravel()) >= min_area)[components]
    return Result(mask, picture, searched, evidence, threshold)


def check_options(
    method: str, sensitivity: float, min_area: int, settings: TreeSettings | None
) -> None:
    check_method(method, settings)
    threshold_of(sensitivity)
    check_number("min_area", min_area, 0, 10**9, whole=True)


def check_method(method: str, settings: TreeSettings | None) -> None:
    if method not in ("default", "paper"):
        raise InputError(f"method must be 'default' or 'paper', not {method!r}")
    if settings is not None and not (method == "paper" and isinstance(settings, TreeSettings)):
        raise InputError("tree settings are a TreeSettings, and apply to the paper's method only")


def searched_pixels(picture: Picture, within: Area | None) -> Bools | None:
    """The opaque pixels inside `within`, or None if that is all of them."""
    if within is None:
        return picture.opaque
    shape = picture.rgb.shape
    if isinstance(within, tuple | list) or (isinstance(within, np.ndarray) and within.ndim == 1):
        inside = parse_box(within, shape).mask(shape)
    else:
        inside = load_mask(cast(ImageLike, within), shape) == TARGET
    return inside if picture.opaque is None else inside & picture.opaque
