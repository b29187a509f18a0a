"""Decodes a mask to its classes, whatever they mean. Soft edges and JPEG noise are undone."""

from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
from PIL import ImageColor

from chromaseg.arrays import Bools, Doubles
from chromaseg.errors import InputError
from chromaseg.io.raster import Raster

_FEW = 16  # More colors than this may be a photo's.
_INDEX_SPAN = 32  # Whole numbers this close together are class indexes, never blends.
_NOISE = 1 / 8  # In a soft mask, colors within this share of its contrast are one class.
_TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]]).T


class ClassMap(NamedTuple):
    """The N classes that occur in a mask, and where.

    Attributes:
        indexes: (H, W) each pixel's class, or N where it is transparent.
        values: (N,) each class's gray value or palette index. None in a color mask.
        colors: (N, 3) each class's color, from 0 to 255.
        tolerance: How far a color may be from its name; 0 unless the mask is soft.
    """

    indexes: np.ndarray
    values: np.ndarray | None
    colors: Doubles
    tolerance: float = 0

    @property
    def names(self) -> list[str]:
        if self.values is not None:
            return [f"{value:g}" for value in self.values.tolist()]
        return [f"#{bytes(np.uint8(color.round().clip(0, 255))).hex()}" for color in self.colors]

    def matching(self, name: int | str) -> Bools:
        """(N,) which classes have this gray value, palette index or color."""
        if isinstance(name, str):
            try:
                return self.near(ImageColor.getcolor(name, "RGB"), 1.5 * self.tolerance)
            except ValueError:
                raise InputError(f"the class {name!r} is neither a number nor a color") from None
        if self.values is None:
            raise InputError(
                "the mask is in color, so name its class as a color, such as '#ff0000'"
            )
        return self.near(name, self.tolerance) if self.tolerance else self.values == name

    def near(self, color: object, distance: float) -> Bools:
        return np.abs(self.colors - np.array(color)).max(axis=1) <= distance

    def paint(self, labels: np.ndarray, transparent: int) -> np.ndarray:
        """(H, W) uint8, from a label for each class and one for transparent pixels."""
        return np.append(labels, transparent).astype(np.uint8)[self.indexes]


def class_map(raster: Raster) -> ClassMap:
    """A cut-out of a photo has one white class. A whole photo is refused."""
    pixels, alpha = raster.pixels, raster.alpha
    if pixels.dtype.kind not in "buif":
        raise InputError(f"a mask must hold numbers, not {pixels.dtype}")
    if pixels.shape[2] == 4:
        pixels = (255 - pixels[..., :3]) * (1 - pixels[..., 3:] / 255)  # From CMYK.
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError("the mask holds NaN or infinity")
    painted = np.ones(pixels.shape[:2], bool) if alpha is None else alpha > alpha.max() / 2
    exact = _distinct(pixels, raster.stored, painted, inverted=raster.inverted)
    count, indexes = len(exact.colors), exact.indexes
    if count > _FEW and not painted.all():
        paint = indexes[painted]
        if (paint[1:] != paint[:-1]).mean() > 0.4:
            return ClassMap((~painted).view(np.uint8), None, np.full((1, 3), 255.0))
    whole = exact.values is not None and raster.stored is None and pixels.dtype.kind != "f"
    if count <= (1 if raster.lossy else 3) or (
        whole and int(pixels.max()) - int(pixels.min()) < _INDEX_SPAN
    ):
        return exact

    height, width = indexes.shape
    padded = np.pad(indexes, 1, "edge")
    around = [padded[y : y + height, x : x + width] for y, x in product(range(3), repeat=2)]
    low, high, three_meet = indexes.copy(), indexes.copy(), np.zeros(indexes.shape, bool)
    for neighbor in around:
        np.minimum(low, neighbor, out=low)
        np.maximum(high, neighbor, out=high)
    for neighbor in around:
        three_meet |= (low < neighbor) & (neighbor < high)
    area, mixed, solid = (
        np.bincount(indexes[where], minlength=count)[:count]
        for where in (painted, three_meet, low == high)
    )
    if not raster.lossy and np.mean(2 * mixed > area) < 0.5:
        return exact
    hardened = _hardened(exact, area, solid)
    if hardened is None and count > _FEW:
        raise InputError("the mask is shaded, as a photo is; images come first and masks second")
    return hardened or exact


def _distinct(
    pixels: np.ndarray, stored: np.ndarray | None, painted: Bools, *, inverted: bool
) -> ClassMap:
    """A class for each value. Under an inverting palette, the stored value is the color."""
    if inverted and stored is not None and stored.dtype != bool:
        pixels = stored[..., None]
    peak = pixels.max()
    scale = 255 if pixels.dtype.kind in "bf" and peak <= 1 else 1 / 257 if peak > 255 else 1
    is_gray = all((pixels[..., 0] == plane).all() for plane in pixels.transpose(2, 0, 1)[1:])
    if stored is not None or is_gray:
        keys = pixels[..., 0] if stored is None else stored
    else:
        levels = pixels if pixels.dtype == np.uint8 else np.rint(pixels * float(scale))
        red, green, blue = (x.clip(0, 255).astype(np.int32) for x in levels.transpose(2, 0, 1))
        keys = red << 16 | green << 8 | blue
    # Masks have few runs, so sorting these is much quicker than sorting the pixels.
    flat, shown = keys.ravel(), painted.ravel()
    starts = np.flatnonzero(np.append(True, (flat[1:] != flat[:-1]) | (shown[1:] != shown[:-1])))
    seen = starts[shown[starts]]
    values, first, inverse = np.unique(flat[seen], return_index=True, return_inverse=True)
    runs = np.full(len(starts), len(values), np.min_scalar_type(len(values)))
    runs[shown[starts]] = inverse
    indexes = np.repeat(runs, np.diff(starts, append=flat.size)).reshape(keys.shape)
    colors = pixels[np.unravel_index(seen[first], keys.shape)].astype(float) * np.full(3, scale)
    return ClassMap(indexes, values if stored is not None or is_gray else None, colors)


def _hardened(exact: ClassMap, area: np.ndarray, solid: np.ndarray) -> ClassMap | None:
    """Give each pixel its nearest class, or return None if too few pixels are close to one.

    Classes are the colors of solid areas, and of thin strokes that are no blend of those.
    """
    colors = exact.colors @ _TO_YCBCR  # JPEG blends each of these channels on its own.
    tolerance = _NOISE * np.ptp(exact.colors, axis=0).max()
    classes: list[int] = []
    apart = np.full(len(colors), np.inf)
    while (solid := solid * (apart > tolerance)).any() and len(classes) <= _FEW:
        classes.append(int(solid.argmax()))
        apart = np.minimum(apart, np.abs(colors - colors[classes[-1]]).max(axis=1))
    if not 0 < len(classes) <= _FEW or area[apart <= tolerance / 2].sum() < 0.7 * area.sum():
        return None
    while len(classes) <= _FEW:
        outside = np.full(len(colors), np.inf)
        for a, b in combinations_with_replacement(colors[classes], 2):
            blend = colors.clip(np.minimum(a, b), np.maximum(a, b))
            outside = np.minimum(outside, np.abs(colors - blend).max(axis=1))
        if outside.max() <= 1.5 * tolerance:
            break
        classes.append(int(outside.argmax()))
    distances = [np.square(colors - colors[one]).sum(axis=1) for one in classes]
    indexes = exact.paint(np.argmin(distances, axis=0), len(classes))
    values = None if exact.values is None else exact.values[classes]
    return ClassMap(indexes, values, exact.colors[classes], tolerance)
