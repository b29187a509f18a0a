"""Reads masks as people save them, and pairs mask files with image files."""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from chromaseg.arrays import Array, Bytes
from chromaseg.errors import InputError
from chromaseg.io.files import PathLike, as_path, find_images, stem_of
from chromaseg.io.images import ImageLike, opened

TARGET, UNLABELLED, BACKGROUND = 255, 128, 0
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
        return check_fits(_from_array(source, mask_class), shape)
    with opened(source) as image:
        lossy = (source if isinstance(source, Image.Image) else image).format in _LOSSY_FORMATS
        if image.mode == "P" and isinstance(mask_class, int):
            values = np.asarray(image)
        elif image.mode == "P" or image.mode == "CMYK" or image.has_transparency_data:
            values = np.asarray(image.convert("RGBA"))
        else:
            values = np.asarray(image)
        return check_fits(_from_array(values, mask_class, lossy=lossy), shape)


def pair_files(images: PathLike, masks: PathLike) -> list[tuple[Path, Path]]:
    """Match two files, or the files of two folders by their path without its suffix."""
    images, masks = as_path(images), as_path(masks)
    if images.is_file() and masks.is_file():
        return [(images, masks)]
    for folder in (images, masks):
        if not folder.exists():
            raise InputError(f"{folder}: no such file or folder")
    if images.samefile(masks):
        raise InputError(f"{images}: images and masks must be in separate folders")
    image_root, image_names = find_images(images, skip=[masks])
    mask_root, mask_names = find_images(masks, skip=[images])
    by_stem = defaultdict(list)
    for name in mask_names:
        by_stem[stem_of(name).casefold()].append(name)

    pairs, problems, unused = [], [], set(mask_names)
    for name in image_names:  # The mask of a.jpg is a.jpg.png if there is one, else a.png.
        matches = by_stem.get(name.casefold()) or by_stem.get(stem_of(name).casefold(), [])
        if len(matches) != 1:
            problems.append(f"{name} has {' and '.join(matches) or 'no mask'}")
        elif matches[0] not in unused:
            problems.append(f"{name} shares {matches[0]} with another image")
        else:
            pairs.append((image_root / name, mask_root / matches[0]))
        unused -= set(matches)
    problems += [f"the mask {name} has no image" for name in sorted(unused)]
    if problems:
        more = f"; and {len(problems) - 10} more" if len(problems) > 10 else ""
        raise InputError(f"images and masks do not pair up: {'; '.join(problems[:10])}{more}")
    return pairs


def name_of(source: ImageLike, fallback: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else fallback


def check_fits(mask: Array, shape: tuple[int, ...] | None) -> Array:
    if shape and mask.shape != shape[:2]:
        raise InputError(
            f"the mask is {mask.shape[1]}×{mask.shape[0]}, but its image is {shape[1]}×{shape[0]}"
        )
    return mask


def _from_array(values: np.ndarray, mask_class: MaskClass, *, lossy: bool = False) -> Bytes:
    shaped = values.ndim == 2 or (values.ndim == 3 and 1 <= values.shape[2] <= 4)
    if not (shaped and values.size and values.dtype.kind in "buif"):
        raise InputError(
            f"a mask must be a 2-D array of numbers, not {values.dtype} {values.shape}"
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError("the mask holds NaN or infinity")
    if values.ndim == 3:
        values = _drop_alpha(values)
    if mask_class is not None:
        return _as_mask(_is_class(values, mask_class, 48 if lossy else 0))
    if values.dtype == bool:
        return _as_mask(values if values.ndim == 2 else values.max(axis=2))

    levels = values if values.ndim == 2 else np.maximum.reduce(list(values.transpose(2, 0, 1)))
    peak = levels.max()
    if lossy:
        return _as_mask(levels > 0 if peak <= 2 else _cut(levels, max(peak, 64)))
    if values.ndim == 2 and ((levels == 0) | (levels == 128) | (levels == 255)).all():
        return levels.astype(np.uint8)
    marked = values[levels != 0]
    if (marked == marked[:1]).all():
        return _as_mask(levels != 0)
    if _is_noisy(levels):
        return _as_mask(_cut(levels, peak))
    classes = np.unique(values.reshape(-1, *values.shape[2:])[:: levels.size // 10**5 + 1], axis=0)
    names = [f"#{bytes(c.astype(np.uint8)).hex()}" if c.ndim else str(c) for c in classes[:8]]
    raise InputError(
        f"the mask has several classes ({', '.join(names)}); "
        "name the target's with --class or mask_class=, or use 128 for unlabelled pixels"
    )


def _drop_alpha(values: np.ndarray) -> np.ndarray:
    """Gray or RGB values. Paint of one color on a transparent layer is the target."""
    if values.shape[2] in (2, 4):
        alpha, values = values[..., -1], values[..., :-1]
        painted = alpha > alpha.max() / 2
        if not painted.all():
            paint = values[painted]
            return (
                painted if (paint == paint[:1]).all() else _drop_alpha(values * painted[..., None])
            )
    return values[..., 0] if (values == values[..., :1]).all() else values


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
