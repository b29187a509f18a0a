"""What `segment` and the tracker return."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from chromaseg.arrays import TARGET, UNLABELLED, Bools, Bytes, Floats, Ints, Picture
from chromaseg.drawing import overlays
from chromaseg.drawing.captions import Caption, with_captions
from chromaseg.drawing.legend import with_legend
from chromaseg.errors import InputError, check_number
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.matting import soft_cutout
from chromaseg.imaging.resizing import mask_coverage
from chromaseg.imaging.scale import PIXELS, Scale
from chromaseg.io.encoding import encode
from chromaseg.measuring.flags import image_flags
from chromaseg.measuring.moments import MaskSums, sum_mask
from chromaseg.measuring.objects import ObjectRow, find_instances, measure_objects
from chromaseg.measuring.zones import ZoneRow, count_in_zones, zone_rows
from chromaseg.pipeline.confidence import expected_f1
from chromaseg.pipeline.prediction import Prediction
from chromaseg.pipeline.upsampling import full_size_labels, probability_bands
from chromaseg.targets.target import BACKGROUND_NAME, Target
from chromaseg.tree.division import ColorTree
from chromaseg.zones import Zones, ZonesLike

if TYPE_CHECKING:
    from chromaseg.io.georeference import Georeference


def threshold_of(sensitivity: float) -> float:
    """The probability above which a pixel is in the mask."""
    check_number("sensitivity", sensitivity, 0, 1)
    return 0.99 - 0.98 * float(sensitivity)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A mask and its measures. Each measure is computed when it is first asked for.

    Attributes:
        mask: (H, W) bool, true on the target, in the image's displayed orientation.
        picture: The image as it was read.
        valid: The opaque pixels inside `within`; None if that is all of them.
        evidence: The `Prediction` of each stage, at the working size.
        threshold: The probability above which a pixel is in the mask.
        classes: The names of the target's classes. The first is the background.
        parts: With several classes, a result for each but the background.
        extent: The box of `within`, if that was given.
        place: A GeoTIFF's georeference, with the `geo` extra.
    """

    mask: Bools
    picture: Picture
    valid: Bools | None
    evidence: Prediction
    threshold: float
    classes: tuple[str, ...] = (BACKGROUND_NAME, "target")
    parts: Sequence["Result"] = ()
    extent: Box | None = None
    place: "Georeference | None" = None

    @classmethod
    def empty(cls, picture: Picture) -> "Result":
        """Nothing found, for when there is no target to look for."""
        shape = picture.rgb.shape[:2]
        prediction = Prediction(
            Box.whole(shape), np.zeros((1, 1, 3), np.uint8), np.zeros((1, 1), np.float32)
        )
        return cls(np.zeros(shape, bool), picture, picture.opaque, prediction, 0.5)

    @cached_property
    def labels(self) -> Bytes:
        """(H, W) uint8, each pixel's index in `classes`."""
        if isinstance(self.parts, _Parts):
            return self.parts.labels
        labels = self.mask.astype(np.uint8)
        for index, part in enumerate(self.parts[1:], 2):
            labels[part.mask] = index
        return labels

    def __getitem__(self, name: str) -> "Result":
        """The result for one of the `classes`."""
        if name not in self.classes:
            raise InputError(f"there is no class {name!r}, only {', '.join(self.classes)}")
        if index := self.classes.index(name):
            return self.parts[index - 1] if self.parts else self
        rest = ~self.mask if self.valid is None else self.valid & ~self.mask
        return _Background(
            rest,
            self.picture,
            self.valid,
            self.evidence,
            self.threshold,
            (f"not {name}", name),
            extent=self.extent,
            place=self.place,
            whole=self,
        )

    @property
    def found(self) -> bool:
        return self.pixel_count > 0

    @property
    def pixel_count(self) -> int:
        return self._sums.pixels

    @property
    def coverage(self) -> float:
        """The share of the valid pixels that is target, from 0 to 1."""
        valid = self.mask.size if self.valid is None else np.count_nonzero(self.valid)
        return self.pixel_count / max(int(valid), 1)

    @property
    def mean_color(self) -> tuple[float, float, float] | None:
        """The target's mean sRGB color, from 0 to 255."""
        sums = self._sums
        count = sums.pixels
        return (sums.red / count, sums.green / count, sums.blue / count) if count else None

    @property
    def centroid(self) -> tuple[float, float] | None:
        """The target's mean (x, y)."""
        sums = self._sums
        return (sums.x / sums.pixels, sums.y / sums.pixels) if sums.pixels else None

    @cached_property
    def box(self) -> Box | None:
        """The tightest (x0, y0, x1, y1) around the target, half-open."""
        return Box.around(self.mask)

    @cached_property
    def flags(self) -> tuple[str, ...]:
        """Reasons for doubt: "gray", "dark", "clipped", "overexposed", "featureless", and
        "unfamiliar", for an image unlike all of a taught target's examples."""
        flags = (*image_flags(self.picture), *self.evidence.flags)
        is_split = 0 < self.coverage < 1  # Then the image has features, if only small ones.
        return tuple(flag for flag in flags if not (is_split and flag == "featureless"))

    @cached_property
    def confidence(self) -> float:
        """An estimate of the mask's F1, from 0 to 1. Flags that undermine the mask lower it."""
        if self.parts:
            return fmean(part.confidence for part in self.parts)
        probability = self.evidence.probability
        if self.valid is not None:
            if not self.valid.any():
                return 0.0
            valid = self.valid[self.evidence.window.slices]
            probability = probability * mask_coverage(valid, probability.shape)
        f1 = min(expected_f1(probability > self.threshold, probability), self.evidence.reliability)
        # A white backdrop is clipped too, and does no harm to a mask of what stands before it.
        doubts = {"gray", "featureless", "overexposed"} | (set() if self.found else {"clipped"})
        return f1 if doubts.isdisjoint(self.flags) else f1 / 2

    @cached_property
    def probability(self) -> Floats:
        """(H, W) float32, each pixel's probability of being target."""
        if self.parts:
            return reduce(np.maximum, (part.probability for part in self.parts))
        probability = np.zeros(self.mask.shape, np.float32)
        for part, values in probability_bands(self.picture, self.evidence):
            probability[part] = values
        if self.valid is not None:
            probability *= self.valid
        # Where clicks, the removal of specks or a tracker overrule the threshold, follow the mask.
        overruled = (probability > self.threshold) != self.mask
        probability[overruled] = self.threshold + np.where(self.mask[overruled], 0.005, -0.005)
        return probability

    @property
    def tree(self) -> ColorTree | None:
        """The color tree of `evidence.window`. None for skin, and in a tracker's results."""
        return self.evidence.tree

    @cached_property
    def scale(self) -> Scale:
        """A pixel's size: in millimeters if the file is georeferenced."""
        return self.place.scale(self.mask.shape) if self.place else PIXELS

    def instances(self, split: bool = False) -> Ints:
        """Number the objects: the 4-connected parts of each class, from 1 in reading order.

        Args:
            split: Separate touching objects at their necks. A long or lobed one stays whole.

        Returns:
            (H, W) int32, numbered as the rows of `objects` are, with 0 for the background.

        Example:
            >>> chromaseg.segment("photos/0.jpg", "rust.target").instances().shape
            (240, 320)
        """
        return (self._split_instances if split else self._instances).copy()

    def objects(self, split: bool = False, pixel_size: float | None = None) -> list[ObjectRow]:
        """Measure each of the `instances`.

        Args:
            pixel_size: A pixel's side in millimeters. A georeferenced file has its own.

        Returns:
            A named tuple for each object, which `pandas.DataFrame` takes.

        Example:
            >>> result = chromaseg.segment("photos/0.jpg", "rust.target")
            >>> sum(row.area for row in result.objects(pixel_size=0.5)) == result.pixel_count / 4
            True
        """
        return measure_objects(
            self._split_instances if split else self._instances, self.labels, self.classes,
            rgb=self.picture.rgb, probability=self.probability, valid=self.valid,
            scale=self.scale.overruled(pixel_size),
        )  # fmt: skip

    def zones(self, zones: ZonesLike, pixel_size: float | None = None) -> list[ZoneRow]:
        """Measure each class in each pot, well or plot.

        Args:
            zones: A grid's (rows, columns) over the image or `within`; a label image, in which 0
                is no zone; or a GeoJSON file.
            pixel_size: As for `objects`.

        Returns:
            A named tuple for each zone and each class but the background.

        Example:
            >>> [row.name for row in chromaseg.segment("portrait.jpg").zones((2, 2))]
            ['A1', 'A2', 'B1', 'B2']
        """
        whole, scale = Box.whole(self.mask.shape), self.scale.overruled(pixel_size)
        laid = Zones.read(zones).laid_over(whole.shape, self.extent, self.place)
        counts = count_in_zones(laid, self.labels, self.valid, len(self.classes), whole)
        return zone_rows(laid, counts, self.classes, scale)

    def with_parts(self) -> "Result":
        """This result with its `parts`, if its evidence tells several classes apart."""
        return self if self.evidence.class_logits is None else replace(self, parts=_Parts(self))

    def restricted(self, area: Bools) -> "Result":
        """This result with nothing marked or counted outside an (H, W) bool area."""
        valid = area if self.valid is None else self.valid & area
        parts = tuple(part.restricted(area) for part in self.parts)
        return replace(self, mask=self.mask & area, valid=valid, parts=parts)

    def placed(self, place: "Georeference | None") -> "Result":
        return replace(self, place=place, parts=tuple(part.placed(place) for part in self.parts))

    def overlay(self, *, numbered: bool = False, split: bool = False) -> Bytes:
        """(H, W, 3) uint8, the image with the target tinted and outlined.

        Several classes get a color each, and a legend. `numbered` shows the `objects`' ids.
        """
        picture = self.preview(self.mask.size)
        return (
            with_ids(picture, self.instances(split), self.objects(split, 1))
            if numbered
            else picture
        )

    def preview(self, pixels: int) -> Bytes:
        """An overlay of at most that many pixels."""
        masks = [part.mask for part in self.parts or [self]]
        picture = overlays.overlay_preview(self.picture.rgb, masks, pixels)
        return with_legend(picture, self.classes[1:]) if self.parts else picture

    def cutout(self, *, soft: bool = False) -> Bytes:
        """(H, W, 4) uint8, the target alone on a transparent ground.

        With `soft`, alpha is a matte along the edge, whose colors are cleared of the background.
        """
        if not soft:
            return overlays.cutout(self.picture.rgb, self.mask)
        rgba = soft_cutout(self.picture.rgb, self.mask)
        if self.valid is not None:
            rgba *= self.valid[..., None]
        return rgba

    def to_target(self, name: str = "target") -> Target:
        """Teach a target from this mask, to find the same thing in other images."""
        from chromaseg.teaching.teach import teach  # Loading scikit-learn takes most of a second.

        labels = np.multiply(self.mask, TARGET, dtype=np.uint8)
        if self.valid is not None:
            labels[~self.valid] = UNLABELLED
        return teach([self.picture.rgb], [labels], name=name)

    @cached_property
    def _instances(self) -> Ints:
        return find_instances(self.labels)

    @cached_property
    def _split_instances(self) -> Ints:
        return find_instances(self.labels, split=True)

    @cached_property
    def _sums(self) -> MaskSums:
        return sum_mask(self.picture.rgb, self.mask)

    def __repr__(self) -> str:
        height, width = self.mask.shape
        found = f"coverage {self.coverage:.1%}" if self.found else "nothing found"
        shares = [f"{part.classes[1]} {part.coverage:.1%}" for part in self.parts]
        details = ", ".join([found, *shares, f"confidence {self.confidence:.2f}", *self.flags])
        return f"<Result {width}×{height}: {details}>"

    def _repr_png_(self) -> bytes:
        return encode(self.preview(640 * 480))


class _Parts(Sequence[Result]):
    """The classes of one prediction. Each one's mask is made when it is first asked for."""

    def __init__(self, whole: Result) -> None:
        self._whole = whole
        self._made: dict[int, Result] = {}
        self.labels = full_size_labels(whole.mask, whole.evidence)

    def __len__(self) -> int:
        return len(self._whole.classes) - 1

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[index] for index in range(len(self))[place]]
        whole, index = self._whole, range(len(self))[place] + 1
        if index not in self._made:
            self._made[index] = replace(
                whole,
                mask=self.labels == index,
                evidence=whole.evidence.of_class(index),
                classes=(whole.classes[0], whole.classes[index]),
            )
        return self._made[index]


@dataclass(frozen=True, eq=False, repr=False)
class _Background(Result):
    whole: Result = field(kw_only=True)

    @cached_property
    def confidence(self) -> float:
        return self.whole.confidence

    @cached_property
    def probability(self) -> Floats:
        rest: Floats = 1 - self.whole.probability
        return rest if self.valid is None else rest * self.valid


def with_ids(overlay: Bytes, instances: Ints, rows: Sequence[ObjectRow]) -> Bytes:
    """Outline the objects, and write the id of each row, which is measured in pixels."""
    captions = (Caption(str(x.id), x.centroid_x, x.centroid_y, x.width) for x in rows)
    return with_captions(overlay, instances, captions)


def combine(results: Sequence[Result], classes: tuple[str, ...]) -> Result:
    """One result with the classes of all. A pixel that several mark goes to the most probable."""
    parts = [part for result in results for part in result.parts or [result]]
    counts = reduce(np.add, (part.mask.view(np.uint8) for part in parts))
    contested = np.flatnonzero(counts > 1)
    if len(contested):
        # Each is a copy, so that no full-size probability is kept.
        scores = [replace(part).probability.flat[contested] for part in parts]
        winners = np.argmax(scores, axis=0)
        parts = [replace(part, mask=part.mask.copy()) for part in parts]
        for index, part in enumerate(parts):
            part.mask.flat[contested] = winners == index
    named = (
        replace(part, classes=(classes[0], x)) for part, x in zip(parts, classes[1:], strict=True)
    )
    return replace(parts[0], mask=counts > 0, classes=classes, parts=tuple(named))
