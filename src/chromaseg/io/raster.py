"""An image as it was decoded, before it is read as a photo or as a mask."""

from typing import Any, NamedTuple

import numpy as np

from chromaseg.errors import InputError

MAX_PIXELS = 250_000_000
MAX_SIDE = 1_000_000
IS_RAW = "a camera RAW file: develop it to a JPEG or a TIFF first"


class Raster(NamedTuple):
    """Upright pixels in their file's own depth and color space.

    Attributes:
        pixels: (H, W, C) gray, RGB or CMYK.
        alpha: (H, W) opacity, or None. Full opacity is the white of its dtype.
        white: The value of white, where it is not that of the dtype.
        stored: (H, W) the file's own numbers, where a palette turns them into `pixels`.
        inverted: Whether that palette runs from white to black.
        lossy: Whether its format adds noise, as JPEG does.
        profile: An ICC profile.
        nclx: HEIF's color tags.
    """

    pixels: np.ndarray
    alpha: np.ndarray | None = None
    white: float | None = None
    stored: np.ndarray | None = None
    inverted: bool = False
    lossy: bool = False
    profile: bytes | None = None
    nclx: dict[str, Any] | None = None


def white_of(dtype: np.dtype[Any]) -> int:
    return 1 if dtype.kind in "bf" else 255 if dtype.itemsize == 1 else 65535


def check_size(height: int, width: int) -> None:
    if not 0 < height * width <= MAX_PIXELS or max(height, width) > MAX_SIDE:
        raise InputError(
            f"{width}×{height} pixels is empty or past the limit of "
            f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side"
        )
