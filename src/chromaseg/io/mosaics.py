"""Reads and writes TIFFs of any size, window by window. Needs rasterio."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile

from chromaseg.arrays import Bools, Bytes, Picture
from chromaseg.errors import InputError
from chromaseg.imaging.geometry import Box
from chromaseg.io.georeference import Georeference, open_tiff
from chromaseg.io.images import picture_of
from chromaseg.io.raster import Raster
from chromaseg.io.tiff import full_opacity, white_level

BLOCK = 256  # The side of the tiles in a file that is written.
_SAMPLES = 8  # Windows along each side, from which a file's depth and alpha are judged.
_RGB = ("red", "green", "blue")


class Mosaic(NamedTuple):
    """How to read a TIFF. It is decided once, so that all windows are read alike.

    Attributes:
        bands: Red, green and blue, or gray, numbered from 1.
        white: The value of white.
        alpha: The alpha band and its full opacity, if there is one. Up to half of that is clear.
        profile: An ICC profile.
    """

    path: Path
    shape: tuple[int, int]
    bands: list[int]
    white: int
    alpha: tuple[int, int] | None
    profile: bytes | None

    @classmethod
    def open(cls, path: Path, bands: Sequence[int] | None = None) -> "Mosaic":
        with open_tiff(path) as dataset, tifffile.TiffFile(path) as tiff:
            page: Any = tiff.pages.first
            roles = [role.name for role in dataset.colorinterp]
            chosen = _choose_bands(roles, bands)
            sample = _sample(dataset)
            alpha = None
            if roles[-1] == "alpha" and len(roles) not in chosen:
                alpha = len(roles), full_opacity(sample[-1]) if sample[-1].any() else 0
            colors = sample[np.subtract(chosen, 1)]
            if dataset.nodata is not None:
                colors = colors * (colors != dataset.nodata)
            profile = None if bands else page.iccprofile
            return cls(path, dataset.shape, chosen, white_level(page, colors), alpha, profile)

    def read(self, window: Box) -> Picture:
        """No-data pixels are transparent."""
        with open_tiff(self.path) as dataset:
            planes = dataset.read(self.bands, window=_ranges(window))
            valid = np.ones(window.shape, bool)
            if planes.dtype.kind == "f":
                valid &= ~np.isnan(planes).any(axis=0)
            if dataset.nodata is not None:
                valid &= (planes != dataset.nodata).any(axis=0)
            if [flag.name for flag in dataset.mask_flag_enums[0]] == ["per_dataset"]:
                valid &= dataset.read_masks(1, window=_ranges(window)) > 0
            if self.alpha:
                valid &= dataset.read(self.alpha[0], window=_ranges(window)) > self.alpha[1] / 2
        planes[:, ~valid] = 0
        if planes.dtype.kind != "f" and planes.itemsize > 1:  # The sample may miss the brightest.
            planes = planes.clip(0, min(self.white, np.iinfo(planes.dtype).max))
        return picture_of(
            Raster(np.moveaxis(planes, 0, 2), valid, self.white, profile=self.profile)
        )


def read_band(path: Path, window: Box) -> Bytes:
    with open_tiff(path) as dataset:
        return dataset.read(1, window=_ranges(window))


@contextmanager
def band_writer(
    path: Path, shape: tuple[int, ...], place: Georeference | None, palette: Bytes | None = None
) -> Iterator[Callable[[Box, Bytes, Bools | None], None]]:
    """Yield a function that writes a window of one 8-bit band, and which of its pixels are valid.

    Give validity for every window, or for none.
    """
    place = place or Georeference()
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_tiff(
        path, "w", height=shape[0], width=shape[1], count=1, dtype="uint8", crs=place.crs,
        transform=None if place.transform.is_identity else place.transform,
        tiled=True, blockxsize=BLOCK, blockysize=BLOCK, compress="deflate", zlevel=1,
        bigtiff="if_safer", photometric="minisblack" if palette is None else "palette",
    ) as dataset:  # fmt: skip
        if palette is not None:
            dataset.write_colormap(1, dict(enumerate(map(tuple, palette.tolist()))))

        def write(window: Box, values: Bytes, valid: Bools | None) -> None:
            dataset.write(values, 1, window=_ranges(window))
            if valid is not None:
                dataset.write_mask(valid, window=_ranges(window))

        yield write


def _choose_bands(roles: list[str], bands: Sequence[int] | None) -> list[int]:
    if bands:
        if max(bands) > len(roles):
            raise InputError(f"it has no band {max(bands)}, but only {len(roles)}")
        return list(bands)
    if set(_RGB) <= set(roles):
        return [roles.index(role) + 1 for role in _RGB]
    count = len(roles) - (roles[-1] == "alpha")
    if count not in (1, 3, 4) or {"palette", "cyan"} & set(roles):
        raise InputError(
            f"a TIFF of {count} bands that does not say which are red, green and blue: "
            "name those three with --bands"
        )
    return [1] if count == 1 else [1, 2, 3]


def _sample(dataset: Any) -> np.ndarray:
    """(bands, N) the pixels of small windows all over the file."""
    height, width = dataset.shape
    ys, xs = (np.linspace(0, max(side - 64, 0), _SAMPLES).astype(int) for side in (height, width))
    boxes = (Box(x, y, min(x + 64, width), min(y + 64, height)) for y, x in product(ys, xs))
    return np.hstack([dataset.read(window=_ranges(x)).reshape(dataset.count, -1) for x in boxes])


def _ranges(box: Box) -> tuple[tuple[int, int], tuple[int, int]]:
    return (box.y0, box.y1), (box.x0, box.x1)
