"""Tells a TIFF's size, and whether it is a map, without decoding it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from chromaseg.errors import InputError

if TYPE_CHECKING:
    from chromaseg.io.georeference import Georeference


class TiffHeader(NamedTuple):
    shape: tuple[int, int]
    is_georeferenced: bool


def tiff_header(source: object) -> TiffHeader | None:
    """None unless this is the path of an upright TIFF that can be opened."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in (".tif", ".tiff"):
        import tifffile  # Most runs need not load it.

        with suppress(Exception), tifffile.TiffFile(source) as tiff:  # Decoding names the damage.
            page: Any = tiff.pages.first
            if page.tags.valueof("Orientation", 1) == 1:
                is_map = "ModelPixelScaleTag" in page.tags or "ModelTransformationTag" in page.tags
                return TiffHeader((page.imagelength, page.imagewidth), is_map)
    return None


def georeference_of(source: Any) -> "Georeference | None":
    """None for any other image, and without the `geo` extra."""
    if (header := tiff_header(source)) and header.is_georeferenced:
        with suppress(InputError):
            from chromaseg.io.georeference import Georeference

            return Georeference.of(Path(source))
    return None
