"""Writes images, with no metadata."""

import io
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin
from zlib_ng import zlib_ng

from chromaseg.arrays import Bytes
from chromaseg.io.files import atomic

_COLOR_TYPES = {1: 0, 3: 2, 4: 6}  # PNG's codes for gray, RGB and RGBA.
_INDEXED, _UP = 3, 2  # Its codes for a palette, and for the difference from the row above.
_BAND_BYTES = 1 << 18


def encode(pixels: np.ndarray, kind: str = "PNG", palette: Bytes | None = None) -> bytes:
    """An image file with no metadata. A boolean mask becomes 0 and 255."""
    if kind == "PNG":
        return _png(np.atleast_3d(pixels), palette)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, quality=88)
    return file.getvalue()


def save_image(pixels: np.ndarray, path: Path, palette: Bytes | None = None) -> None:
    """Write a JPEG or a PNG, according to the suffix."""
    with atomic(path) as file:
        file.write_bytes(
            encode(pixels, "PNG" if path.suffix.lower() == ".png" else "JPEG", palette)
        )


def _png(pixels: np.ndarray, palette: Bytes | None) -> bytes:
    """Pillow's writer tries every filter on each row, which takes longer than segmenting."""
    height, width, channels = pixels.shape
    color_type = _COLOR_TYPES[channels] if palette is None else _INDEXED
    file = io.BytesIO()
    file.write(b"\x89PNG\r\n\x1a\n")
    add_chunk = partial(PngImagePlugin.putchunk, file)
    add_chunk(b"IHDR", struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, color_type))
    if palette is not None:
        add_chunk(b"PLTE", palette[:, :3].tobytes())
        if palette.shape[1] == 4:
            add_chunk(b"tRNS", palette[:, 3].tobytes())
    packer = zlib_ng.compressobj(1, strategy=zlib_ng.Z_RLE)
    add_chunk(b"IDAT", *(packer.compress(band.data) for band in _filtered(pixels)), packer.flush())
    add_chunk(b"IEND")
    return file.getvalue()


def _filtered(pixels: np.ndarray) -> Iterator[Bytes]:
    """Bands of rows as PNG stores them. An even color becomes a run of zeros."""
    step = max(_BAND_BYTES // pixels[0].nbytes, 1)
    above = np.zeros(pixels[0].nbytes, np.uint8)
    for top in range(0, len(pixels), step):
        band = np.ascontiguousarray(pixels[top : top + step], pixels.dtype.newbyteorder(">"))
        rows = band.view(np.uint8).reshape(len(band), -1)
        rows = rows * np.uint8(255) if pixels.dtype == bool else rows
        lines = np.empty((len(rows), 1 + len(above)), np.uint8)
        lines[:, 0], lines[0, 1:], above = _UP, rows[0] - above, rows[-1]
        np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
        yield lines
