"""Turns whatever users call an image into upright 8-bit sRGB."""

import io
import mimetypes
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from chromaseg.arrays import Bytes, Picture, read_only
from chromaseg.errors import InputError, needs_extra
from chromaseg.imaging.resizing import swap_red_and_blue
from chromaseg.io.files import PathLike

ImageLike = PathLike | Image.Image | np.ndarray

MAX_PIXELS = 250_000_000
MAX_SIDE = 1_000_000
_BAND_PIXELS = 1 << 19
_HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
_PNG_DEPTH = 24  # The byte of a PNG file that holds its bits per sample.


def load_image(source: ImageLike, *, bgr: bool = False, draft: int = 0) -> Picture:
    """Read a path, a PIL image or an array. `bgr` applies to arrays only.

    With `draft`, a JPEG is decoded at a fraction of its size, down to that width.
    """
    if isinstance(source, np.ndarray):
        return _from_array(source, bgr=bgr, copy=True)
    with opened(source, draft) as image:
        return _from_array(_srgb_array(image), bgr=False, copy=False)


@contextmanager
def opened(source: PathLike | Image.Image, draft: int = 0) -> Iterator[Image.Image]:
    """The first frame, upright, and at least `draft` pixels wide if that is set.

    Any failure inside the block becomes an `InputError` that names the file.
    """
    if not isinstance(source, str | os.PathLike | Image.Image):
        kind = type(source).__name__
        raise InputError(f"expected a path, a PIL image or a NumPy array, not {kind}")
    name = "the image" if isinstance(source, Image.Image) else os.fspath(source)
    try:
        if isinstance(source, Image.Image):
            _check_size(source.height, source.width)
            yield ImageOps.exif_transpose(source)
            return
        with Path(source).open("rb") as file:  # Opened by path, some rotated TIFFs come out wrong.
            header = file.peek(_PNG_DEPTH + 1)
            if header[4:12] in _HEIF_BRANDS:
                with needs_extra("heic", "reading HEIC"):
                    from pillow_heif import register_heif_opener
                register_heif_opener()
            image = Image.open(file)
            _check_size(image.height, image.width)
            if draft:
                image.draft(None, (draft, max(draft * image.height // image.width, 1)))
            if "transparency" in image.info and image.format == "PNG":
                _scale_transparent_key(image, header[_PNG_DEPTH])
            ImageOps.exif_transpose(image, in_place=True)
            yield image
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except UnidentifiedImageError:
        is_clip = (mimetypes.guess_type(name)[0] or "").startswith("video/")
        reason = (
            "a clip: use chromaseg video" if is_clip else "empty, or not an image in a known format"
        )
        raise InputError(f"{name}: {reason}") from None
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: {error} Raise PIL.Image.MAX_IMAGE_PIXELS to read it.") from None
    except Exception as error:  # Pillow's decoders report damage with many kinds of exception.
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{name}: cannot be read: {reason}") from error


def with_alpha(image: Image.Image) -> np.ndarray:
    """RGBA, or 16-bit gray and alpha, which `convert` would clip at 255."""
    if not image.mode.startswith("I"):
        return np.asarray(image.convert("RGBA"))
    gray = np.asarray(image)
    if gray.min() < 0 or gray.max() > 65535:
        raise InputError("integer pixels must run from 0 to 65535")
    return np.dstack([gray, 65535 * (gray != image.info.get("transparency"))]).astype(np.uint16)


def lift_pillow_limit() -> None:
    """Let this process read images up to `MAX_PIXELS`. For programs; the library never calls it."""
    Image.MAX_IMAGE_PIXELS = None


def _check_size(height: int, width: int) -> None:
    if not 0 < height * width <= MAX_PIXELS or max(height, width) > MAX_SIDE:
        raise InputError(
            f"{width}×{height} pixels is empty or past the limit of "
            f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side"
        )


def _scale_transparent_key(image: Image.Image, depth: int) -> None:
    """Pillow scales a PNG's pixels to 8 bits, but not always the color that is transparent."""
    key, top = image.info["transparency"], 2**depth - 1
    if image.mode == "RGB":
        image.info["transparency"] = tuple(level >> (depth - 8) for level in key)
    elif image.mode in ("1", "L"):  # Scaling repeats the bits, so a scaled key stays as it is.
        image.info["transparency"] = (key & top) * 255 // top


def _srgb_array(image: Image.Image) -> np.ndarray:
    if image.mode == "F":
        return np.asarray(image)
    if image.mode.startswith("I"):
        return with_alpha(image)

    profile = image.info.get("icc_profile")
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L") if image.mode in ("1", "LA") else image.convert("RGBA")
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile)) if profile else None
        if source and not (source.profile.profile_description or "").startswith("sRGB"):
            srgb, intent = ImageCms.createProfile("sRGB"), ImageCms.Intent.RELATIVE_COLORIMETRIC
            image = ImageCms.profileToProfile(image, source, srgb, intent, "RGB") or image
    except (ImageCms.PyCMSError, OSError):
        warnings.warn("an image's color profile is damaged; reading it as sRGB", stacklevel=2)
    rgb = np.empty((image.height, image.width, 3), np.uint8)
    step = max(_BAND_PIXELS // image.width, 1)
    for top in range(0, image.height, step):  # All at once, Pillow makes two more full copies.
        band = image.crop((0, top, image.width, min(top + step, image.height)))
        rgb[top : top + step] = np.asarray(band if band.mode == "RGB" else band.convert("RGB"))
    return rgb if alpha is None else np.dstack([rgb, np.asarray(alpha)])


def _from_array(array: np.ndarray, *, bgr: bool, copy: bool) -> Picture:
    pixels = np.asarray(array[..., None] if array.ndim == 2 else array)
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4:
        raise InputError(
            f"an image array must be (height, width) or (height, width, 1 to 4), not {array.shape}"
        )
    _check_size(*pixels.shape[:2])
    if pixels.dtype != np.uint8:
        pixels, copy = _to_bytes(pixels), False

    has_alpha = pixels.shape[2] in (2, 4)
    opaque = pixels[..., -1] >= 128 if has_alpha else None
    if pixels.shape[2] == 3 and pixels.strides[2] < 0:  # As in `frame[..., ::-1]`.
        pixels, bgr = pixels[..., ::-1], not bgr
    if pixels.shape[2] == 3 and pixels.strides[1:] == (3, 1):
        rgb = swap_red_and_blue(pixels) if bgr else np.array(pixels, order="C", copy=copy or None)
    else:  # NumPy copies whole channels several times faster than it copies triples.
        rgb = np.empty((*pixels.shape[:2], 3), np.uint8)
        for channel in range(3):
            source = 0 if pixels.shape[2] < 3 else 2 - channel if bgr else channel
            rgb[..., channel] = pixels[..., source]
    if opaque is None or opaque.all():
        return Picture(read_only(rgb), None)
    for plane in rgb.transpose(2, 0, 1):  # Colors that nobody sees must not sway the result.
        np.copyto(plane, np.uint8(plane[opaque].mean() if opaque.any() else 0), where=~opaque)
    return Picture(read_only(rgb), opaque)


def _to_bytes(pixels: np.ndarray) -> Bytes:
    if pixels.dtype.kind == "f":
        low, high = pixels.min(), pixels.max()
        if not np.isfinite([low, high]).all():
            raise InputError("the image holds NaN or infinity")
        if low < -0.25 or high > 1.25:  # Filters overshoot a little.
            raise InputError(f"float pixels must run from 0 to 1, but run from {low:g} to {high:g}")
        scale = 255.0
    elif pixels.dtype.kind == "u" and pixels.itemsize == 2:
        scale = 1 / 257
    else:
        raise InputError(f"an image array must be uint8, uint16 or float, not {pixels.dtype}")
    scaled = np.multiply(pixels, scale, dtype=np.float32)
    result: Bytes = np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
    return result
