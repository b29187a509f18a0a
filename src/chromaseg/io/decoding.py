"""Decodes whatever users call an image: a file, its bytes, a PIL image or an array."""

import io
import mimetypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from chromaseg.errors import InputError, needs_extra
from chromaseg.io.files import PathLike
from chromaseg.io.raster import IS_RAW, Raster, check_size


class SupportsArray(Protocol):
    def __array__(self) -> np.ndarray: ...


ImageLike = PathLike | bytes | bytearray | BinaryIO | Image.Image | SupportsArray

_BAND_PIXELS = 1 << 19
_HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
_TIFF_HEADERS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_RAW_SUFFIXES = (".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".rw2", ".raf", ".pef", ".srw")
_LOSSY_FORMATS = ("JPEG", "MPO", "AVIF", "HEIF")
_PNG_DEPTH = 24  # The byte of a PNG file that holds its bits per sample.


def is_file(source: object) -> bool:
    """Whether this is one encoded image: a path, bytes or a file object."""
    return isinstance(source, str | os.PathLike | bytes | bytearray) or hasattr(source, "read")


def is_array(source: object) -> bool:
    return hasattr(source, "__array__") and not isinstance(source, Image.Image)


def is_heif(header: bytes) -> bool:
    return header[4:12] in _HEIF_BRANDS


def is_tiff(header: bytes) -> bool:
    return header[:4] in _TIFF_HEADERS


def name_of(source: object, fallback: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else fallback


@contextmanager
def decoded(source: ImageLike, draft: int = 0) -> Iterator[Raster]:
    """The first frame. With `draft`, a JPEG is decoded at a fraction of its size, to that width.

    An `InputError` inside the block is given the file's name.
    """
    name = name_of(source, "")
    try:
        yield _decode(source, name, draft)
    except InputError as error:
        raise InputError(f"{name}: {error}" if name else str(error)) from error.__cause__


def _decode(source: Any, name: str, draft: int) -> Raster:
    try:
        if isinstance(source, Image.Image):
            check_size(source.height, source.width)
            raster = _from_pillow(ImageOps.exif_transpose(source))
            return raster._replace(lossy=source.format in _LOSSY_FORMATS)
        if is_array(source):
            return _from_array(source)
        if not is_file(source):
            kind = type(source).__name__
            raise InputError(f"expected a path, bytes, a file, a PIL image or an array, not {kind}")
        if name.lower().endswith(_RAW_SUFFIXES):
            raise InputError(IS_RAW)
        with _open(source) as file:
            return _from_file(file, draft)
    except InputError:
        raise
    except UnidentifiedImageError:
        if (mimetypes.guess_type(name)[0] or "").startswith("video/"):
            raise InputError("a clip: use chromaseg video") from None
        raise InputError("empty, or not an image in a known format") from None
    except Image.DecompressionBombError as error:
        raise InputError(f"{error} Raise PIL.Image.MAX_IMAGE_PIXELS to read it.") from None
    except Exception as error:  # Decoders report damage with many kinds of exception.
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"cannot be read: {reason}") from error


def _open(source: Any) -> BinaryIO:
    if isinstance(source, str | os.PathLike):
        return Path(source).open("rb")
    if hasattr(source, "seekable") and source.seekable():
        source.seek(0)
    return io.BytesIO(source.read() if hasattr(source, "read") else source)


def _from_file(file: BinaryIO, draft: int) -> Raster:
    header = file.read(_PNG_DEPTH + 1)
    file.seek(0)
    if is_heif(header):
        with needs_extra("heic", "reading HEIC"):
            from pillow_heif import open_heif
        heif = open_heif(file, convert_hdr_to_8bit=False)
        check_size(*heif.size[::-1])
        return _tagged(_from_array(np.array(heif)), heif.info)._replace(lossy=True)
    if is_tiff(header):
        from chromaseg.io.tiff import read_tiff  # Most runs need not load tifffile.

        if raster := read_tiff(file):
            return raster
    image = Image.open(file)
    check_size(image.height, image.width)
    if draft:
        image.draft(None, (draft, max(draft * image.height // image.width, 1)))
    if "transparency" in image.info and image.format == "PNG":
        _scale_transparent_key(image, header[_PNG_DEPTH])
    ImageOps.exif_transpose(image, in_place=True)
    is_lossy = image.format in _LOSSY_FORMATS or header[8:16] == b"WEBPVP8 "
    return _from_pillow(image)._replace(lossy=is_lossy)


def _scale_transparent_key(image: Image.Image, depth: int) -> None:
    """Pillow scales a PNG's pixels to 8 bits, but not always the color that is transparent."""
    key, top = image.info["transparency"], 2**depth - 1
    if image.mode == "RGB":
        image.info["transparency"] = tuple(level >> (depth - 8) for level in key)
    elif image.mode in ("1", "L"):  # Scaling repeats the bits, so a scaled key stays as it is.
        image.info["transparency"] = (key & top) * 255 // top


def _from_pillow(image: Image.Image) -> Raster:
    if image.mode.startswith(("I", "F")):  # `convert` would clip these at 255.
        gray, key = np.asarray(image), image.info.get("transparency")
        return Raster(gray[..., None], None if key is None else gray != key)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    mode = "L" if image.mode in ("1", "L", "LA") else "CMYK" if image.mode == "CMYK" else "RGB"
    pixels = np.empty((image.height, image.width, len(mode)), np.uint8)
    step = max(_BAND_PIXELS // image.width, 1)
    for top in range(0, image.height, step):  # All at once, Pillow makes two more full copies.
        band = image.crop((0, top, image.width, min(top + step, image.height)))
        band.info.pop("transparency", None)
        rows = np.asarray(band if band.mode == mode else band.convert(mode))
        pixels[top : top + step] = np.atleast_3d(rows)
    raster = _tagged(Raster(pixels, None if alpha is None else np.asarray(alpha)), image.info)
    if image.mode != "P":
        return raster
    inverted = (image.getpalette() or [])[::3] == list(range(255, -1, -1))
    return raster._replace(stored=np.asarray(image), inverted=inverted)


def _tagged(raster: Raster, info: dict[Any, Any]) -> Raster:
    return raster._replace(profile=info.get("icc_profile"), nclx=info.get("nclx_profile"))


def _from_array(source: Any) -> Raster:
    array = np.asarray(source)
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4:
        raise InputError(
            f"an array must be (height, width) or (height, width, 1 to 4), not {array.shape}"
        )
    check_size(*pixels.shape[:2])
    if pixels.shape[2] in (2, 4):
        return Raster(pixels[..., :-1], pixels[..., -1])
    if np.ma.is_masked(source):
        return Raster(
            np.atleast_3d(source.filled(0)), ~source.mask.reshape(pixels.shape).all(axis=2)
        )
    return Raster(pixels)
