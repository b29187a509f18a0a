"""Writes images, with no metadata."""

import io
import struct
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin
from zlib_ng import zlib_ng

from chromaseg.arrays import Bools, Bytes
from chromaseg.io.files import atomic


def encode(pixels: np.ndarray, kind: str = "PNG", palette: Bytes | None = None) -> bytes:
    """An image file with no metadata. A boolean mask becomes 0 and 255."""
    if pixels.dtype == bool:
        return _mask_png(pixels)
    options: dict[str, Any] = {"quality": 88} if kind == "JPEG" else {"compress_level": 1}
    file, image = io.BytesIO(), Image.fromarray(pixels)
    if palette is not None:
        image.putpalette(palette.tobytes(), "RGBA"[: palette.shape[1]])
    image.save(file, kind, **options)
    return file.getvalue()


def save_image(pixels: np.ndarray, path: Path) -> None:
    """Write a JPEG or a PNG, according to the suffix."""
    with atomic(path) as partial:
        partial.write_bytes(encode(pixels, "PNG" if path.suffix.lower() == ".png" else "JPEG"))


def _mask_png(mask: Bools) -> bytes:
    """Pillow tries out filters on each row, which for a mask takes longer than finding it."""
    height, width = mask.shape
    rows = np.zeros((height, 1 + width), np.uint8)  # Each starts with 0, for "no filter".
    np.multiply(mask.view(np.uint8), 255, out=rows[:, 1:])
    packer, file = zlib_ng.compressobj(1, strategy=zlib_ng.Z_RLE), io.BytesIO()
    file.write(b"\x89PNG\r\n\x1a\n")
    PngImagePlugin.putchunk(file, b"IHDR", struct.pack(">IIB4x", width, height, 8))
    PngImagePlugin.putchunk(file, b"IDAT", packer.compress(rows.data), packer.flush())
    PngImagePlugin.putchunk(file, b"IEND")
    return file.getvalue()
