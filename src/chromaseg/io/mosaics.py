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
from chromaseg.imaging.resizing import shrunk_shape, subsampled_indices
from chromaseg.io.georeference import Georeference, open_tiff
from chromaseg.io.images import picture_of
from chromaseg.io.raster import Raster
from chromaseg.io.tiff import full_opacity, white_level

BLOCK = 256  # The side of the tiles in a file that is written.
_SAMPLES = 8  # Windows along each side, from which a file's alpha band is judged.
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
            alpha = None
            if roles[-1] == "alpha" and len(roles) not in chosen:
                sample = _sample(dataset, len(roles))
                alpha = len(roles), full_opacity(sample) if sample.any() else 0
            white = white_level(page, _brightest(dataset, chosen))
            return cls(
                path, dataset.shape, chosen, white, alpha, None if bands else page.iccprofile
            )

    def read(self, window: Box) -> Picture:
        """No-data pixels are transparent."""
        with open_tiff(self.path) as dataset:
            return self._picture(*self._read(dataset, window, window.shape))

    def subsample(self, window: Box, side: int) -> Picture:
        """The pixels that `resizing.subsample` would take from this window."""
        height, width = shrunk_shape(window.shape, side**2)
        ys = (window.y0 + subsampled_indices(window.shape[0], height)).tolist()
        with open_tiff(self.path, OVERVIEW_LEVEL="NONE") as dataset:  # Overviews mix colors.
            rows = [self._read(dataset, window._replace(y0=y, y1=y + 1), (1, width)) for y in ys]
        return self._picture(np.hstack([x[0] for x in rows]), np.vstack([x[1] for x in rows]))

    def _read(self, dataset: Any, window: Box, shape: tuple[int, int]) -> tuple[np.ndarray, Bools]:
        where = {"window": _ranges(window), "out_shape": shape}
        planes, valid = dataset.read(self.bands, **where), np.ones(shape, bool)
        if planes.dtype.kind == "f":
            valid &= ~np.isnan(planes).any(axis=0)
        if dataset.nodata is not None:
            valid &= (planes != dataset.nodata).any(axis=0)
        if [flag.name for flag in dataset.mask_flag_enums[0]] == ["per_dataset"]:
            valid &= dataset.read_masks(1, **where) > 0
        if self.alpha:
            valid &= dataset.read(self.alpha[0], **where) > self.alpha[1] / 2
        return planes, valid

    def _picture(self, planes: np.ndarray, valid: Bools) -> Picture:
        np.copyto(planes, 0, where=~valid)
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


def _sample(dataset: Any, band: int) -> np.ndarray:
    """The values in small windows all over the file."""
    height, width = dataset.shape
    ys, xs = (np.linspace(0, max(side - 64, 0), _SAMPLES).astype(int) for side in (height, width))
    boxes = (Box(x, y, min(x + 64, width), min(y + 64, height)) for y, x in product(ys, xs))
    return np.hstack([dataset.read(band, window=_ranges(box)).ravel() for box in boxes])


def _brightest(dataset: Any, bands: list[int]) -> np.ndarray:
    """(1,) the greatest value, which tells how many bits are used. Bytes and floats need none."""
    peak = np.zeros(1, dataset.dtypes[0])
    if peak.dtype.kind in "iu" and peak.itemsize > 1:
        for _, window in dataset.block_windows(1):
            values = dataset.read(bands, window=window)
            peak[0] = values.max(initial=peak[0], where=values != dataset.nodata)
    return peak


def _ranges(box: Box) -> tuple[tuple[int, int], tuple[int, int]]:
    return (box.y0, box.y1), (box.x0, box.x1)
