"""`segment_files`: masks, tables and other outputs for many images."""

import math
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from chromaseg.batch.engine import Workers
from chromaseg.batch.extras import Extras
from chromaseg.batch.folder import Summary, run_job
from chromaseg.batch.job import Outcome, Plan, Records, describe
from chromaseg.batch.photo import write_photo
from chromaseg.batch.rows import COLUMNS
from chromaseg.batch.summaries import write_summaries
from chromaseg.batch.tiles import TileRunner
from chromaseg.errors import InputError, check_number
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.scale import PIXELS
from chromaseg.io.capture_time import capture_time
from chromaseg.io.files import PathLike
from chromaseg.io.layout import OBJECTS, SUFFIXES
from chromaseg.io.raster import MAX_PIXELS, check_size
from chromaseg.io.tiff_header import georeference_of, tiff_header
from chromaseg.progress import Progress
from chromaseg.result import Result
from chromaseg.segmentation import SegmentOptions
from chromaseg.targets.catalog import TargetLike

_TILE, _TILE_STEP = 2048, 256
_MAX_WHOLE_MAP = 40_000_000  # Pixels. A larger GeoTIFF is worked in tiles.


def segment_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    target: TargetLike | None = None,
    *,
    extras: Collection[str] = (),
    category: str | None = None,
    split: bool = False,
    pixel_size: float | None = None,
    zones: Sequence[int] | PathLike | None = None,
    bands: Sequence[int] | None = None,
    tile: int | None = None,
    force: bool = False,
    workers: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Segment files, folders and globs into `output`, skipping what is already done there.

    Args:
        inputs: Files, folders and glob patterns.
        output: The folder for masks/, results.csv and settings.json.
        target: As for `segment`, and so are the `options`, but for `bgr`.
        extras: Any of "overlays", "cutouts", "soft-cutouts", "probabilities", "report",
            "objects", "geojson", "yolo", "coco", "coco-components" and "coco-polygons".
        category: The name of a single class in COCO and YOLO files; by default the target's.
        split: Separate touching objects.
        pixel_size: A pixel's side in millimeters. A georeferenced file has its own.
        zones: For zones.csv: a grid's (rows, columns), or a file of labels or of GeoJSON.
        bands: The numbers of a TIFF's red, green and blue bands, from 1.
        tile: Work every larger TIFF in tiles of this side, a multiple of 256 pixels.
        force: Replace files that are not chromaseg's, or are the outputs of other inputs.
        workers: How many cores to use; by default all.
        client: A dask.distributed client, whose workers are used in place of this machine.
        progress: Called with the number of files done, and of all; in a mosaic, of its tiles.

    Returns:
        The counts, and the message of each file that failed.

    Example:
        >>> chromaseg.segment_files("photos", "rust", "rust.target", extras=["overlays"]).total
        5
    """
    wanted = Extras.of(extras, category, split, pixel_size, zones)
    job = SegmentJob(SegmentOptions.of(target, **options), wanted, bands, tile)
    return run_job(job, inputs, output, Workers(workers, client), progress, force=force)


@dataclass(frozen=True)
class SegmentJob:
    options: SegmentOptions
    extras: Extras
    bands: Sequence[int] | None = None
    tile: int | None = None
    columns = COLUMNS

    def __post_init__(self) -> None:
        if self.extras.category and len(self.options.classes) > 2:
            raise InputError("category names a single class; several keep their own names")
        if self.bands is not None:
            if not (isinstance(self.bands, tuple | list) and len(self.bands) == 3):
                raise InputError(f"bands are three numbers, such as 3,2,1, not {self.bands!r}")
            for band in self.bands:
                check_number("a band", band, 1, 65535, whole=True)
        if self.tile is not None:
            check_number("tile", self.tile, _TILE_STEP, 8192, whole=True)
            if self.tile % _TILE_STEP:
                raise InputError(f"tile must be a multiple of {_TILE_STEP}, not {self.tile}")
        if self.bands or self.tile or "geojson" in self.extras:
            import_module("chromaseg.io.georeference")  # Names the extra, if it is missing.

    @property
    def exports(self) -> dict[str, Any]:
        return self.extras.exports

    def with_exports(self, earlier: dict[str, Any]) -> "SegmentJob":
        extras = self.extras.with_exports(earlier)
        is_single = len(self.options.classes) == 2
        return replace(self, extras=extras if is_single else replace(extras, category=None))

    def settings(self) -> dict[str, Any]:
        tiff = {name: describe(x) for name in ("bands", "tile") if (x := getattr(self, name))}
        return {"command": "segment", **describe(self.options), **self.extras.settings(), **tiff}

    def plan(self, path: Path) -> Plan:
        suffixes, header = {kind: SUFFIXES[kind] for kind in self.extras.kinds}, tiff_header(path)
        if header is None:
            return Plan(suffixes)
        pixels, is_map = math.prod(header.shape), header.is_georeferenced
        if is_map and not find_spec("rasterio"):
            warnings.warn("masks keep a georeference only with the 'geo' extra", stacklevel=2)
            is_map = False
        is_tiled = pixels > MAX_PIXELS or max(header.shape) > (self.tile or math.inf)
        is_tiled |= is_map and pixels > _MAX_WHOLE_MAP and not (self.tile or self._obstacle())
        if is_map or is_tiled:
            suffixes |= dict.fromkeys(suffixes.keys() & {"masks", "probabilities"}, ".tif")
        return Plan(suffixes, is_tiled)

    def process(self, path: Path, outputs: dict[str, Path], runner: TileRunner | None) -> Outcome:
        if runner is None:
            outcome = write_photo(self._segment(path), self.extras, outputs)
        elif obstacle := self._obstacle():
            raise InputError(f"it is worked in tiles, which rules out {obstacle}")
        else:
            from chromaseg.batch.mosaic import write_mosaic
            from chromaseg.io.mosaics import Mosaic

            mosaic, side = Mosaic.open(path, self.bands), self.tile or _TILE
            outcome = write_mosaic(mosaic, side, self.options, self.extras, outputs, runner)
        row, place = outcome.row, georeference_of(path)
        row["captured"] = capture_time(path)
        if OBJECTS in outcome.tables:
            row["objects"] = len(outcome.tables[OBJECTS])
        own = place.scale((row["height"], row["width"])) if place else PIXELS
        if (scale := own.overruled(self.extras.pixel_size)) != PIXELS:
            row["area_mm2"] = row["pixels"] * scale.pixel_area
        return outcome

    def export(self, folder: Path, records: Records) -> None:
        write_summaries(folder, records, self.extras, self.options.name, self.options.classes[1:])

    def _segment(self, path: Path) -> Result:
        if not self.bands:
            return self.options.read_and_run(path)
        from chromaseg.io.mosaics import Mosaic

        if not tiff_header(path):
            raise InputError("--bands is for TIFF files")
        mosaic = Mosaic.open(path, self.bands)
        check_size(*mosaic.shape)
        return self.options.run_on_file(mosaic.read(Box.whole(mosaic.shape)), path)

    def _obstacle(self) -> str | None:
        """An option that needs the image in one piece."""
        extras, within = self.extras, self.options.within
        obstacles = {
            "a box or points": self.options.target is None,
            "a mask for --within": not (within is None or isinstance(within, tuple)),
            "a label image for --zones": extras.layout and extras.layout.labels,
            "COCO, YOLO and cutouts": extras.coco
            or any(x in extras for x in ("yolo", "cutouts", "soft-cutouts")),
        }
        return next((name for name, is_asked in obstacles.items() if is_asked), None)
