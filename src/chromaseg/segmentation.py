"""`segment`: from an image and a target or a prompt to a mask."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from chromaseg.arrays import Bools, Picture
from chromaseg.errors import InputError, check_number, interruptible
from chromaseg.imaging.components import remove_small_components
from chromaseg.imaging.geometry import Box, parse_box
from chromaseg.io.decoding import ImageLike
from chromaseg.io.images import load_image
from chromaseg.io.masks import check_fits, load_area
from chromaseg.io.pairs import MaskFolder
from chromaseg.io.tiff_header import georeference_of
from chromaseg.pipeline.inference import predict
from chromaseg.pipeline.paper import select_cluster
from chromaseg.pipeline.prompts import Points, Prompt
from chromaseg.pipeline.upsampling import full_size_mask
from chromaseg.result import Result, combine, threshold_of
from chromaseg.targets.catalog import DEFAULT, TargetLike, find_target
from chromaseg.targets.target import BACKGROUND_NAME, Target
from chromaseg.tree.settings import TreeSettings

Method = Literal["default", "paper"]
Area = ImageLike | Sequence[float]
Within = Bools | Sequence[float] | MaskFolder | None  # An `Area` once it is read.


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
        image: A path, a PIL image, or an (H, W) or (H, W, 1 to 4) array of uint8, uint16 or float.
        target: "skin" (the default), "vegetation", a color, a `Target` or its file. A list of
            them gives one exclusive class for each.
        method: "paper" runs the published algorithm, which picks a single cluster.
        sensitivity: From 0 to 1. Higher values mark more.
        within: An (x0, y0, x1, y1) box, a mask, or a folder of masks named as the images. The
            image is cropped to it, and nothing outside it is marked or counted.
        box: In place of a target, find the thing in this (x0, y0, x1, y1) box.
        points: In place of a target, find the thing at these (x, y) points.
        not_points: Points that are not on the thing.
        min_area: Drop connected parts of fewer pixels.
        bgr: Whether an array is in OpenCV's channel order.
        settings: The parameters of the paper's method.

    Returns:
        A `Result`, whose `mask` is (H, W) bool and `probability` (H, W) float32.

    Raises:
        InputError: If the image or an option cannot be used.

    Example:
        >>> result = chromaseg.segment("portrait.jpg")
        >>> result.mask.shape, result.found
        ((512, 512), True)
    """
    options = SegmentOptions.of(
        target,
        method=method,
        sensitivity=sensitivity,
        within=within,
        box=box,
        points=points,
        not_points=not_points,
        min_area=min_area,
        settings=settings,
    )
    return options.read_and_run(image, bgr=bgr)


@dataclass(frozen=True, eq=False)
class SegmentOptions:
    """The options of `segment`, checked and with their files read, ready for any image."""

    target: Target | None  # None with a prompt.
    method: Method = "default"
    sensitivity: float = 0.5
    within: Within = None
    box: Sequence[float] | None = None
    points: Points | None = None
    not_points: Points | None = None
    min_area: int = 0
    settings: TreeSettings | None = None

    @classmethod
    def of(
        cls, target: TargetLike | None, within: Area | None = None, **options: Any
    ) -> "SegmentOptions":
        if any(options.get(name) is not None for name in ("box", "points", "not_points")):
            if target is not None or options.get("method") == "paper":
                raise InputError(
                    "a box or points take the place of a target and a method; "
                    "to look for a target in a part of the image, use within"
                )
            return cls(None, within=read_area(within), **options)
        wanted = find_target(DEFAULT if target is None else target)
        return cls(wanted, within=read_area(within), **options)

    def __post_init__(self) -> None:
        check_method(self.method, self.settings)
        if self.method == "paper" and self.target and self.target.head and len(self.classes) > 2:
            raise InputError("the paper's method finds one cluster, so it takes one class")
        threshold_of(self.sensitivity)
        check_number("min_area", self.min_area, 0, 10**9, whole=True)

    @property
    def name(self) -> str:
        return self.target.name if self.target else "object"

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.classes if self.target else (BACKGROUND_NAME, self.name)

    def read_and_run(self, image: ImageLike, *, bgr: bool = False) -> Result:
        return self.run_on_file(load_image(image, bgr=bgr), image)

    def run_on_file(self, picture: Picture, source: ImageLike) -> Result:
        """`run`, with the mask for `within` and the georeference that go with the source."""
        result = replace(self, within=area_for(self.within, source)).run(picture)
        return result.placed(place) if (place := georeference_of(source)) else result

    @interruptible()
    def run(self, picture: Picture, scene: Picture | None = None) -> Result:
        """For a mosaic's tile, `scene` is a subsample of the whole."""
        if self.target and self.target.members:
            parts = [replace(self, target=one).run(picture, scene) for one in self.target.members]
            return combine(parts, self.classes)
        rgb, valid = picture.rgb, valid_pixels(picture, self.within)
        prompt = None
        if self.target is None:
            prompt = Prompt.parse(rgb.shape, self.box, self.points, self.not_points)
            prediction = prompt.predict(rgb, picture.opaque)
        else:
            crop = crop_for(self.within, valid, rgb.shape)
            if self.method == "paper":
                settings = self.settings or TreeSettings()
                prediction = select_cluster(
                    rgb[crop.slices], crop.of(valid), self.target.direction, settings
                )
            else:
                prediction = predict(rgb[crop.slices], crop.of(picture.opaque), self.target, scene)
            prediction = replace(prediction, window=prediction.window.moved(crop.x0, crop.y0))

        threshold = threshold_of(self.sensitivity)
        mask = full_size_mask(picture, valid, prediction, threshold)
        if prompt:
            prompt.enforce(mask, valid)
        if self.min_area > 1:
            mask = remove_small_components(mask, self.min_area)
        extent = extent_of(self.within, rgb.shape)
        result = Result(mask, picture, valid, prediction, threshold, self.classes, extent=extent)
        return result.with_parts()


def check_method(method: str, settings: TreeSettings | None) -> None:
    if method not in get_args(Method):
        raise InputError(f"method must be 'default' or 'paper', not {method!r}")
    if settings is not None and not (method == "paper" and isinstance(settings, TreeSettings)):
        raise InputError("tree settings are a TreeSettings, and apply to the paper's method only")


def read_area(within: Area | None) -> Within:
    """A mask in any form as a boolean array, a box as a tuple, and a folder as its index."""
    if within is None:
        return None
    if isinstance(within, Sequence) and not isinstance(within, str | bytes | bytearray):
        return tuple(within)
    if isinstance(within, np.ndarray) and within.ndim == 1:
        return tuple(within.tolist())
    if isinstance(within, str | os.PathLike) and Path(within).is_dir():
        return MaskFolder(within)
    return load_area(within)


def area_for(within: Within, image: ImageLike) -> Within:
    """From a folder of masks, this image's."""
    if not isinstance(within, MaskFolder):
        return within
    if not isinstance(image, str | os.PathLike):
        raise InputError("within is a folder of masks, so the image must be a file with a name")
    return load_area(within.find_by_path(Path(image)))


def extent_of(within: Within, shape: tuple[int, ...]) -> Box | None:
    if isinstance(within, np.ndarray):
        return Box.around(within)
    return None if within is None else parse_box(within, shape)


def crop_for(within: object, valid: Bools | None, shape: tuple[int, ...]) -> Box:
    """The part of an image that is analyzed, so that `within` gets the resolution of a crop."""
    return (within is not None and valid is not None and Box.around(valid)) or Box.whole(shape)


def valid_pixels(picture: Picture, within: Within) -> Bools | None:
    """The opaque pixels inside `within`, or None if that is all of them."""
    if within is None:
        return picture.opaque
    shape = picture.rgb.shape
    if isinstance(within, np.ndarray):
        check_fits(within.shape, shape)
    else:
        within = parse_box(within, shape).mask(shape)
    return within if picture.opaque is None else within & picture.opaque
