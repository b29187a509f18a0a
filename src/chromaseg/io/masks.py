"""Reads masks as people save them."""

import os

import numpy as np
from PIL import Image, ImageColor

from chromaseg.arrays import BACKGROUND, TARGET, UNLABELLED, Bools, Bytes
from chromaseg.errors import InputError
from chromaseg.io.images import ImageLike, opened, with_alpha

MaskClass = int | str | None

_LOSSY_FORMATS = ("JPEG", "MPO", "AVIF", "HEIF")


def load_mask(
    source: ImageLike, shape: tuple[int, ...] | None = None, mask_class: MaskClass = None
) -> Bytes:
    """A mask of 255, 128 and 0 for an image of this shape.

    In a mask of several classes, `mask_class` names the target's: a gray value, a palette index
    or a color.
    """
    if isinstance(source, np.ndarray):
        mask = _from_array(source, mask_class)
        check_fits(mask.shape, shape)
        return mask
    with opened(source) as image:
        check_fits(image.size[::-1], shape)
        lossy = (source if isinstance(source, Image.Image) else image).format in _LOSSY_FORMATS
        if image.mode == "P" and isinstance(mask_class, int):
            values = np.asarray(image)
        elif image.mode == "P" or image.mode == "CMYK" or image.has_transparency_data:
            values = with_alpha(image)
        else:
            values = np.asarray(image)
        return _from_array(values, mask_class, lossy=lossy)


def name_of(source: ImageLike, fallback: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else fallback


def check_fits(mask: tuple[int, ...], image: tuple[int, ...] | None) -> None:
    """Compare the shapes of a mask and its image."""
    if image and mask != image[:2]:
        raise InputError(f"the mask is {mask[1]}×{mask[0]}, but its image is {image[1]}×{image[0]}")


def _from_array(values: np.ndarray, mask_class: MaskClass, *, lossy: bool = False) -> Bytes:
    shaped = values.ndim == 2 or (values.ndim == 3 and 1 <= values.shape[2] <= 4)
    if not (shaped and values.size and values.dtype.kind in "buif"):
        raise InputError(
            f"a mask must be a 2-D array of numbers, not {values.dtype} {values.shape}"
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError("the mask holds NaN or infinity")
    painted = _painted(values)
    if mask_class is not None:
        is_class = _is_class(_colors(values, painted), mask_class, 48 if lossy else 0)
        return _as_mask(is_class if painted is None else is_class & painted)
    if painted is not None:
        return _from_layer(values, painted)
    values = _colors(values, None)
    if values.dtype == bool:
        return _as_mask(values if values.ndim == 2 else values.max(axis=2))

    levels = values if values.ndim == 2 else np.maximum.reduce(list(values.transpose(2, 0, 1)))
    peak = levels.max()
    if lossy:
        return _as_mask(levels > 0 if peak <= 2 else _cut(levels, max(peak, 64)))
    if values.ndim == 2 and np.isin(levels, (BACKGROUND, UNLABELLED, TARGET), kind="sort").all():
        return levels.astype(np.uint8)
    marked = values[levels != 0]
    if (marked == marked[:1]).all():
        return _as_mask(levels != 0)
    if _is_noisy(levels):
        return _as_mask(_cut(levels, peak))
    classes = np.unique(values.reshape(-1, *values.shape[2:])[:: levels.size // 10**5 + 1], axis=0)
    names = [
        f"#{bytes(c.clip(0, 255).astype(np.uint8)).hex()}" if c.ndim else str(c)
        for c in classes[:8]
    ]
    raise InputError(
        f"the mask has several classes ({', '.join(names)}); "
        "name the target's with --class or mask_class=. Gray means unlabelled only in a mask "
        "of nothing but 0, 128 and 255, as a hard brush paints it"
    )


def _painted(values: np.ndarray) -> Bools | None:
    """The opaque part of a layer, or None if that is all of it."""
    if values.shape[2:] not in ((2,), (4,)):
        return None
    painted: Bools = values[..., -1] > values[..., -1].max() / 2
    return None if painted.all() else painted


def _colors(values: np.ndarray, painted: Bools | None) -> np.ndarray:
    """Gray or RGB values, which are black where nothing is painted."""
    values = np.atleast_3d(values)
    values = values[..., : 1 if values.shape[2] < 3 else 3]
    values = values if painted is None else values * painted[..., None]
    return values[..., 0] if (values == values[..., :1]).all() else values


def _from_layer(values: np.ndarray, painted: Bools) -> Bytes:
    """Paint of one color or a cut-out is the target. Black beside other paint is background, and
    what is left clear is then unlabelled."""
    paint = values[painted][:, :-1]
    if (paint == paint[:1]).all() or _is_photo(paint):
        return _as_mask(painted)
    mask = _from_array(_colors(values, painted), None)
    if not paint.any(axis=1).all():
        mask[~painted] = UNLABELLED
    return mask


def _is_photo(pixels: np.ndarray) -> bool:
    """Paint has few colors, or is flat but for its edges."""
    changes = (pixels[1:] != pixels[:-1]).any(axis=1).mean()
    return bool(changes > 0.4) and len(np.unique(pixels[:: len(pixels) // 1000 + 1], axis=0)) > 16


def _cut(levels: np.ndarray, peak: float) -> np.ndarray:
    if np.count_nonzero((levels > peak / 4) & (levels < 0.75 * peak)) > 0.2 * levels.size:
        raise InputError(
            "the mask is largely gray, as a photo is; images come first and masks second, "
            "and gray means unlabelled only as 128 in a PNG"
        )
    return levels > peak / 2


def _is_noisy(levels: np.ndarray) -> bool:
    """Whether values between the extremes are many and scattered, as after resizing or JPEG."""
    peak = levels.max()
    between = (levels > 0.02 * peak) & (levels < 0.98 * peak)
    flat = (
        between[1:, 1:] & (levels[1:, 1:] == levels[:-1, 1:]) & (levels[1:, 1:] == levels[1:, :-1])
    )
    return len(np.unique(levels[between])) > 2 and bool(flat.sum() < 0.3 * between.sum())


def _is_class(values: np.ndarray, mask_class: int | str, tolerance: int) -> np.ndarray:
    try:
        wanted = ImageColor.getrgb(mask_class)[:3] if isinstance(mask_class, str) else mask_class
    except ValueError:
        raise InputError(f"the class {mask_class!r} is neither a number nor a color") from None
    if values.ndim == 3 and not isinstance(mask_class, str):
        raise InputError("the mask is in color, so name its class as a color, such as '#ff0000'")
    matches: np.ndarray = (np.abs(np.atleast_3d(values) - np.array(wanted)) <= tolerance).all(
        axis=2
    )
    return matches


def _as_mask(is_target: np.ndarray) -> Bytes:
    return np.multiply(is_target, TARGET, dtype=np.uint8)
