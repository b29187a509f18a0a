"""The outputs of a TIFF that is segmented tile by tile. Needs rasterio."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from chromaseg.arrays import NO_CLASS, Bytes, Picture
from chromaseg.batch.extras import Extras
from chromaseg.batch.job import Outcome
from chromaseg.batch.mosaic_objects import MosaicObjects
from chromaseg.batch.pictures import mask_levels, mask_palette, with_zones, write_report_pictures
from chromaseg.batch.rows import Totals
from chromaseg.batch.tiles import TileRunner, context_of, tile_boxes
from chromaseg.drawing import overlays
from chromaseg.drawing.legend import with_legend
from chromaseg.imaging.geometry import Box, parse_box
from chromaseg.imaging.resizing import resize, resize_nearest, shrunk_shape
from chromaseg.io.encoding import save_image
from chromaseg.io.files import atomic
from chromaseg.io.georeference import Georeference
from chromaseg.io.layout import OBJECTS, ZONES
from chromaseg.io.mosaics import Mosaic, band_writer
from chromaseg.measuring.zones import Zone, count_in_zones, zone_rows
from chromaseg.segmentation import SegmentOptions

_MARGIN = 1 / 16  # The context around a tile, as a share of its side.
_OVERVIEW_PIXELS = 12_000_000


def write_mosaic(
    mosaic: Mosaic,
    side: int,
    options: SegmentOptions,
    extras: Extras,
    outputs: dict[str, Path],
    runner: TileRunner,
) -> Outcome:
    shape, classes, place = mosaic.shape, options.classes, Georeference.of(mosaic.path)
    extent = Box.whole(shape) if options.within is None else parse_box(options.within, shape)
    zones = extras.layout.laid_over(shape, extent, place) if extras.layout else []
    has_pictures = "overlays" in extras or "report" in extras
    overview = shrunk_shape(shape, _OVERVIEW_PIXELS) if has_pictures else None
    has_probability = "probabilities" in extras or extras.by_object
    assert options.target
    scene = mosaic.subsample(extent, options.target.config.color.sample_side)
    work = _Tiles(
        mosaic, side, replace(options, within=None), extent, scene, zones, overview,
        has_probability, runner.folder,
    )  # fmt: skip
    tiles, parts = tile_boxes(shape, side), []
    counts = np.zeros((len(zones), len(classes)), np.int64)
    for totals, own in runner.map(work.segment, tiles):
        parts.append(totals)
        counts += own
    totals, scale = Totals.added(parts), place.scale(shape).overruled(extras.pixel_size)

    bands = {"masks": outputs["masks"]}
    if has_probability:
        bands["probabilities"] = outputs.get("probabilities", runner.folder / "probabilities.tif")
    rgb, labels = work.assemble(
        tiles, bands, place, has_gaps=sum(totals.counts) < shape[0] * shape[1]
    )
    if "report" in extras:
        write_report_pictures(rgb, labels, None, outputs)
    if "overlays" in extras:
        overlay = overlays.overlay(rgb, *overlays.class_masks(labels))
        overlay = with_zones(overlay, zones, shape) if zones else overlay
        overlay = with_legend(overlay, classes[1:]) if len(classes) > 2 else overlay
        save_image(overlay, outputs["overlays"])

    tables: dict[str, Sequence[Any]] = {}
    if zones:
        tables[ZONES] = zone_rows(zones, counts, classes, scale)
    if extras.by_object:
        objects = MosaicObjects(mosaic, bands, extent, classes, extras.split, scale, place)
        rows = objects.measure(tiles, runner, outputs.get("outlines"))
        tables |= {OBJECTS: rows} if "objects" in extras else {}
    return Outcome(totals.row(shape, classes), None, tables)


@dataclass(frozen=True)
class _Tiles:
    """Each tile is segmented into a file of its own, and these are then joined."""

    mosaic: Mosaic
    side: int
    options: SegmentOptions
    extent: Box
    scene: Picture  # A subsample of the extent.
    zones: list[Zone]
    overview: tuple[int, int] | None  # The shape of a small picture of the whole.
    has_probability: bool
    folder: Path

    def segment(self, tile: Box) -> tuple[Totals, np.ndarray]:
        """The tile's totals, and its counts by zone. An intact file from an earlier run is used."""
        with suppress(OSError, zipfile.BadZipFile, zlib.error, EOFError, ValueError):
            return _summary(self._load(tile))
        arrays = self._segment(tile)
        with atomic(self._file(tile)) as partial, partial.open("wb") as file:
            np.savez_compressed(file, **arrays)
        return _summary(arrays)

    def assemble(
        self, tiles: list[Box], bands: dict[str, Path], place: Georeference, *, has_gaps: bool
    ) -> tuple[Bytes, Bytes]:
        """Write the mask and the probabilities, and return the overview and its labels."""
        count, overview = len(self.options.classes), self.overview or (1, 1)
        rgb, small_labels = np.zeros((*overview, 3), np.uint8), np.zeros(overview, np.uint8)
        palettes = {"masks": mask_palette(count)}
        with ExitStack() as files:
            writers = {
                kind: files.enter_context(
                    band_writer(path, self.mosaic.shape, place, palettes.get(kind))
                )
                for kind, path in bands.items()
            }
            for tile in tiles:
                arrays = self._load(tile)
                valid = arrays["labels"] != NO_CLASS
                labels = arrays["labels"] * valid
                arrays["masks"] = mask_levels(labels, count)
                for kind, write in writers.items():
                    write(tile, arrays[kind], valid if has_gaps else None)
                if self.overview:
                    part = tile.scaled(self.mosaic.shape, overview)
                    rgb[part.slices] = arrays["overview"]
                    small_labels[part.slices] = resize_nearest(labels, part.shape)
        return rgb, small_labels

    def _segment(self, tile: Box) -> dict[str, Any]:
        window = context_of(tile, self.side, round(_MARGIN * self.side), self.mosaic.shape)
        core, part = tile.relative_to(window).slices, tile.intersection(self.extent)
        picture, count = self.mosaic.read(window), len(self.options.classes)
        valid = (part.relative_to(window) if part else Box(0, 0, 0, 0)).mask(window.shape)
        if picture.opaque is not None:
            valid &= picture.opaque
        labels, levels = np.full(tile.shape, NO_CLASS, np.uint8), np.zeros(tile.shape, np.uint8)
        totals = Totals([0] * count, [0, 0, 0], 0, [])
        if valid.any():
            result = self.options.run(picture, self.scene).restricted(valid)
            np.copyto(labels, result.labels[core], where=valid[core])
            totals = Totals.of(result)
            if self.has_probability:
                levels = overlays.to_levels(result.probability[core])
        counts = count_in_zones(self.zones, labels, valid[core], count, tile)
        arrays = {"labels": labels, "totals": json.dumps(totals), "zones": counts}
        if self.has_probability:
            arrays["probabilities"] = levels
        if self.overview:
            shown = picture.rgb[core] * valid[core][..., None]
            arrays["overview"] = resize(shown, tile.scaled(self.mosaic.shape, self.overview).shape)
        return arrays

    def _file(self, tile: Box) -> Path:
        return self.folder / f"{tile.y0}-{tile.x0}.npz"

    def _load(self, tile: Box) -> dict[str, Any]:
        with self._file(tile).open("rb") as file, np.load(file) as arrays:
            return dict(arrays)


def _summary(arrays: dict[str, Any]) -> tuple[Totals, np.ndarray]:
    return Totals(*json.loads(str(arrays["totals"]))), arrays["zones"]
