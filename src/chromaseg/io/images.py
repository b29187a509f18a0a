"""Turns whatever users call an image into upright 8-bit sRGB."""

import warnings
from functools import lru_cache

import numpy as np
from PIL import Image

from chromaseg.arrays import Bools, Bytes, Picture, read_only
from chromaseg.errors import InputError
from chromaseg.imaging.resizing import swap_red_and_blue
from chromaseg.io.decoding import ImageLike as ImageLike
from chromaseg.io.decoding import decoded, is_array
from chromaseg.io.raster import Raster, white_of
from chromaseg.io.wide_color import is_wide, to_srgb

_COLOR_SPACES = {1: "gray", 3: "rgb", 4: "cmyk"}


def load_image(source: ImageLike, *, bgr: bool = False, draft: int = 0) -> Picture:
    """Read a file, a PIL image or an array. `bgr` applies to arrays only.

    With `draft`, a JPEG is decoded at a fraction of its size, down to that width.
    """
    with decoded(source, draft) as raster:
        dtype, given = raster.pixels.dtype, is_array(source)
        if given and not (dtype.kind == "f" or (dtype.kind == "u" and dtype.itemsize <= 2)):
            raise InputError(f"an image array must be uint8, uint16 or float, not {dtype}")
        return picture_of(raster, bgr=bgr and given, copy=given)


def picture_of(raster: Raster, *, bgr: bool = False, copy: bool = False) -> Picture:
    alpha = raster.alpha
    opaque = None if alpha is None else alpha >= white_of(alpha.dtype) / 2
    return _picture(_srgb(raster), opaque, bgr=bgr, copy=copy)


def lift_pillow_limit() -> None:
    """Let this process read images up to `MAX_PIXELS`. For programs; the library never calls it."""
    Image.MAX_IMAGE_PIXELS = None


def _srgb(raster: Raster) -> Bytes:
    """(H, W, 1 or 3). An ICC profile overrules HEIF's tags."""
    if raster.profile and not _is_srgb(raster.profile):
        deep = raster.pixels.itemsize > 1
        converted = _apply_profile(_scaled(raster, np.uint16 if deep else np.uint8), raster.profile)
        if converted is not None:
            return converted
        warnings.warn("an image's color profile is damaged; reading it as sRGB", stacklevel=2)
    elif raster.nclx and not raster.profile and raster.pixels.shape[2] == 3:
        tags = raster.nclx["transfer_characteristics"], raster.nclx["color_primaries"]
        if is_wide(*tags):
            return to_srgb(_scaled(raster, np.uint16), *tags)
    if raster.pixels.shape[2] == 4:
        return np.array(Image.fromarray(raster.pixels, "CMYK").convert("RGB"))
    return _scaled(raster, np.uint8)


def _apply_profile(pixels: np.ndarray, profile: bytes) -> Bytes | None:
    import imagecodecs  # Unlike Pillow's, its Little CMS takes 16 bits, which linear light needs.

    try:
        converted: Bytes = imagecodecs.cms_transform(
            np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels),
            profile,
            imagecodecs.cms_profile("srgb"),
            colorspace=_COLOR_SPACES[pixels.shape[2]],
            outcolorspace="rgb",
            outdtype=np.uint8,
            intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        )
    except imagecodecs.CmsError:
        return None
    return converted


@lru_cache(maxsize=8)
def _is_srgb(profile: bytes) -> bool:
    """Whether it leaves a grid of colors as they are, so that applying it would only cost time."""
    grid = (17 * np.indices((16, 16, 16), np.uint8)).reshape(3, 64, 64).transpose(1, 2, 0)
    converted = _apply_profile(grid, profile)
    return converted is not None and bool(np.abs(converted - grid.astype(int)).max() <= 1)


def _scaled(raster: Raster, dtype: type[np.uint8 | np.uint16]) -> np.ndarray:
    """The pixels over the full range of this dtype."""
    pixels, top = raster.pixels, white_of(np.dtype(dtype))
    white = raster.white or white_of(pixels.dtype)
    if pixels.dtype == dtype and white == top:
        return pixels
    low, high = pixels.min(), pixels.max()
    if not np.isfinite([low, high]).all():
        raise InputError("the image holds NaN or infinity")
    if low < -0.25 * white or high > 1.25 * white:  # Filters overshoot a little.
        raise InputError(
            f"{pixels.dtype.name} pixels must run from 0 to {white}, but run from {low:g} to "
            f"{high:g}: scale them to that range, or export 8-bit RGB"
        )
    scaled = np.multiply(pixels, top / white, dtype=np.float32)
    return np.rint(scaled.clip(0, top, out=scaled), out=scaled).astype(dtype)


def _picture(pixels: Bytes, opaque: Bools | None, *, bgr: bool, copy: bool) -> Picture:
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
    for plane in rgb.transpose(2, 0, 1):  # Hidden colors must not affect the result.
        np.copyto(plane, np.uint8(plane[opaque].mean() if opaque.any() else 0), where=~opaque)
    return Picture(read_only(rgb), np.ascontiguousarray(opaque))
