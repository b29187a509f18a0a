"""Decodes gray and RGB TIFFs of any depth and layout, with their no-data pixels."""

from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from chromaseg.errors import InputError
from chromaseg.io.raster import IS_RAW, Raster, check_size, white_of

_GRAY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_SENSOR_WHITES = (2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1)


def read_tiff(file: BinaryIO) -> Raster | None:
    """The first image, or None if it has a palette or a color model that Pillow converts."""
    with tifffile.TiffFile(file) as tiff:
        if not tiff.pages:
            raise InputError("a truncated or damaged TIFF, with no image in it")
        page: Any = tiff.pages.first
        if page.is_dng or (page.is_reduced and page.subifds) or page.photometric == PHOTOMETRIC.CFA:
            raise InputError(IS_RAW)
        is_jpeg = (page.photometric, page.compression) == (PHOTOMETRIC.YCBCR, COMPRESSION.JPEG)
        if not (is_jpeg or page.photometric in (*_GRAY, PHOTOMETRIC.RGB)):
            return None
        check_size(page.imagelength, page.imagewidth)
        bands = _bands(tiff, page)
        alpha_kinds = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
        has_alpha = bool(page.extrasamples) and page.extrasamples[-1] in alpha_kinds
        count = bands.shape[2] - has_alpha
        if page.photometric in _GRAY and count not in (1, 3, 4):
            raise InputError(
                f"a TIFF of {count} bands that does not say which are red, green and blue: "
                "name those three with --bands, export them, or pass them as an array"
            )
        pixels = bands[..., : 1 if count == 1 else 3]
        opaque = _has_data(tiff, page, pixels)
        if has_alpha:
            pixels, opaque = _apply_alpha(pixels, bands[..., -1], opaque, page.extrasamples[-1])
        if not opaque.all():
            pixels = np.where(opaque[..., None], pixels, pixels.dtype.type(0))
        orientation = page.tags.valueof("Orientation", 1)
        pixels, opaque = _upright(pixels, orientation), _upright(opaque, orientation)
        white = white_level(page, pixels)
        if white == 65535 and count > 1 and pixels.dtype == np.uint16 and not page.iccprofile:
            pixels, white = (pixels >> 8).astype(np.uint8), 255  # As the same PNG is read.
        raster = Raster(pixels, None if opaque.all() else opaque, white, profile=page.iccprofile)
        if page.photometric != PHOTOMETRIC.MINISWHITE:
            return raster
        shown = (white - pixels).astype(pixels.dtype)
        return raster._replace(pixels=shown, stored=pixels[..., 0], inverted=True)


def _bands(tiff: Any, page: Any) -> np.ndarray:
    """(H, W, bands), from interleaved samples, planes, or a page for each channel."""
    series = tiff.series[0]
    if "C" in series.axes[:-2] and page.ndim == 2:
        axis = series.axes.index("C")
        step = int(np.prod(series.shape[axis + 1 : -2]))
        pages = range(0, step * series.shape[axis], step)
        return np.moveaxis(tiff.asarray(key=pages, series=0), 0, -1)
    planes = page.asarray(squeeze=False)[:, 0]  # Planes, rows, columns, interleaved samples.
    return np.moveaxis(planes, 0, 2).reshape(*planes.shape[1:3], -1)


def _has_data(tiff: Any, page: Any, pixels: np.ndarray) -> np.ndarray:
    """False at NaN, at GDAL's no-data value, and outside GDAL's mask."""
    valid = np.ones(pixels.shape[:2], bool)
    if pixels.dtype.kind == "f":
        valid &= ~np.isnan(pixels).any(axis=2)
    if (nodata := page.tags.valueof("GDAL_NODATA")) is not None:
        valid &= (pixels != float(nodata.replace(",", "."))).any(axis=2)
    for other in tiff.pages[1:2]:
        if other.aspage().is_mask and other.shape == valid.shape:
            valid &= other.asarray() > 0
    return valid


def _apply_alpha(
    pixels: np.ndarray, alpha: np.ndarray, valid: np.ndarray, kind: int
) -> tuple[np.ndarray, np.ndarray]:
    full = full_opacity(alpha, associated=kind == EXTRASAMPLE.ASSOCALPHA)
    if kind == EXTRASAMPLE.ASSOCALPHA:
        opacity = np.maximum(alpha / np.float32(full), 0.5)[..., None]
        pixels = np.minimum(pixels / opacity, white_of(pixels.dtype)).astype(pixels.dtype)
    return pixels, valid & (alpha > full / 2)


def full_opacity(alpha: np.ndarray, *, associated: bool = False) -> int:
    """Writers tag any fourth band as alpha. One that is seldom full is data, and gets 0."""
    full = 255 if alpha.max() == 255 else white_of(alpha.dtype)
    is_data = 2 * np.count_nonzero(alpha == full) < np.count_nonzero(alpha)
    return 0 if is_data and not associated else full


def white_level(page: Any, pixels: np.ndarray) -> int:
    """Cameras store 8 to 14 bits in 16, and seldom say so: take the fewest that hold the data."""
    white = white_of(pixels.dtype)
    if pixels.dtype.kind not in "iu":
        return white
    peak, stated = pixels.max(), int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    if np.max(page.bitspersample) < 16:
        return 2 ** int(np.max(page.bitspersample)) - 1
    if stated >= max(peak, 1):
        return stated
    return white if page.iccprofile else next((x for x in _SENSOR_WHITES if peak <= x), white)


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    down, across = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return pixels[:: -1 if down else 1, :: -1 if across else 1]
