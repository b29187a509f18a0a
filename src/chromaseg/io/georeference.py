"""Where a GeoTIFF lies on the ground, and so how large its pixels are. Needs rasterio."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple
from warnings import catch_warnings

import numpy as np

from chromaseg.errors import InputError, needs_extra
from chromaseg.imaging.scale import PIXELS, Scale

with needs_extra("geo", "a mosaic, --bands or GeoJSON"):
    import rasterio
    from rasterio import warp
    from rasterio._err import CPLE_BaseError as GDALError
    from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

GDAL_ERRORS = (RasterioError, CRSError, GDALError)
_GEOCENTRIC = "EPSG:4978"
_CACHE_BYTES = 64 << 20  # GDAL's default is a twentieth of the machine's memory.
_WARNINGS_LOCK = Lock()  # Two threads in `catch_warnings` would leave its filter in place.
_TRUE_TO_SCALE = 0.01


class Georeference(NamedTuple):
    """The affine map from pixel corners to a coordinate reference system, which may be unknown."""

    transform: Any = rasterio.Affine.identity()
    crs: Any = None

    @classmethod
    def of(cls, path: Path) -> "Georeference":
        with open_tiff(path) as dataset:
            return cls(dataset.transform, dataset.crs)

    @property
    def is_on_earth(self) -> bool:
        return bool(self.crs) and (self.crs.is_projected or self.crs.is_geographic)

    def scale(self, shape: tuple[int, ...]) -> Scale:
        """The size of the middle pixel on the ground, in millimeters if that is known.

        A projection's own units count if they are true to scale, as Web Mercator's are not.
        """
        if not self.is_on_earth or self.transform.is_identity:
            return PIXELS
        columns, rows = shape[1] / 2 + np.array([0, 1, 0]), shape[0] / 2 + np.array([0, 0, 1])
        corners = np.array(self.transform @ (columns, rows))
        try:
            points = np.array(warp.transform(self.crs, _GEOCENTRIC, *corners, [0] * 3))
        except GDAL_ERRORS:
            return PIXELS
        ground = np.linalg.norm(points[:, 1:] - points[:, :1], axis=0)
        stated = np.hypot(*np.reshape(self.transform, (3, 3))[:2, :2]) * self.crs.units_factor[1]
        is_true = self.crs.is_projected and np.allclose(stated, ground, _TRUE_TO_SCALE, 0)
        width, height = 1000 * (stated if is_true else ground)
        return Scale(float(f"{width:.9g}"), float(f"{height:.9g}"), "mm")


@contextmanager
def allowing_plain_images() -> Iterator[None]:
    """Silence rasterio's warning about a raster with no georeference."""
    with _WARNINGS_LOCK, catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        yield


@contextmanager
def open_tiff(path: Path, mode: str = "r", **profile: Any) -> Iterator[Any]:
    """A rasterio dataset, with a small cache. Only the GeoTIFF driver may open it."""
    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, GDAL_TIFF_INTERNAL_MASK=True):
        try:
            with allowing_plain_images():
                dataset = rasterio.open(path.absolute(), mode, driver="GTiff", **profile)
            with dataset:
                yield dataset
        except GDAL_ERRORS as error:
            reason = error.__cause__ or error
            if mode == "r":
                raise InputError(f"{path}: cannot be read: {reason}") from error
            raise OSError(f"{path.name} cannot be written: {reason}") from error
