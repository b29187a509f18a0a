"""Measures and outlines a mosaic's objects from its finished mask, tile by tile. Needs rasterio.

An object belongs to the tile that holds its first pixel, and is read whole from a wider window.
One that is too large for that is cut at the tiles' edges, and its parts touch the border.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from chromaseg.arrays import Bools, Bytes
from chromaseg.batch.photo import outline_properties
from chromaseg.batch.tiles import TileRunner
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import as_fractions
from chromaseg.imaging.scale import Scale
from chromaseg.io.files import atomic
from chromaseg.io.geojson import trace_outlines, write_geojson
from chromaseg.io.georeference import Georeference
from chromaseg.io.mosaics import Mosaic, read_band
from chromaseg.measuring.objects import ObjectRow, find_instances, measure_objects
from chromaseg.measuring.shapes import Shapes

_MARGINS = (128, 1024)  # The second is read only if needed. No whole object is wider or higher.


@dataclass(frozen=True)
class MosaicObjects:
    mosaic: Mosaic
    bands: dict[str, Path]  # The files of its "masks" and "probabilities".
    extent: Box
    classes: Sequence[str]
    split: bool
    scale: Scale
    place: Georeference

    def measure(
        self, tiles: list[Box], runner: TileRunner, outlines: Path | None
    ) -> list[ObjectRow]:
        """The rows, numbered tile after tile. `outlines` is a GeoJSON file to write."""
        rows: list[ObjectRow] = []
        folder = runner.folder if outlines else None
        counts = []
        for own in runner.map(partial(self._measure, folder), tiles):
            rows += [row._replace(id=len(rows) + row.id) for row in own]
            counts.append(len(own))
        if outlines:
            files = (_outline_file(runner.folder, x) for x in compress(tiles, counts))
            geometries = (line for file in files for line in file.read_text().splitlines())
            features = zip(geometries, map(outline_properties, rows), strict=True)
            write_geojson(outlines, features, self.place)
        return rows

    def _measure(self, folder: Path | None, tile: Box) -> list[ObjectRow]:
        """Outlines go to a file in the folder: results that wait for their turn must be small."""
        window, labels, cut = self._own_labels(tile)
        if not labels.any():
            return []
        rgb, opaque = self.mosaic.read(window)
        valid = ~cut if opaque is None else opaque & ~cut
        valid &= (self.extent.intersection(window) or window).relative_to(window).mask(window.shape)
        probability = as_fractions(read_band(self.bands["probabilities"], window))
        instances = find_instances(labels, split=self.split)
        rows = measure_objects(
            instances, labels, self.classes, rgb=rgb, probability=probability, valid=valid,
            scale=self.scale, origin=(window.x0, window.y0),
        )  # fmt: skip
        if folder:
            with atomic(_outline_file(folder, tile)) as file:
                file.write_text("\n".join(trace_outlines(instances, window, self.place)))
        return rows

    def _own_labels(self, tile: Box) -> tuple[Box, Bytes, Bools]:
        """A window, the labels of the tile's objects in it, and what was cut off large ones."""
        for margin in _MARGINS:
            window = tile.grown(margin + 1, margin + 1, self.mosaic.shape)
            labels = read_band(self.bands["masks"], window)
            labels = labels if len(self.classes) > 2 else np.minimum(labels, np.uint8(1))
            components, core = mask_components(labels), tile.relative_to(window)
            shapes = Shapes.of(components)
            sides = (shapes.boxes[:, 2:] - shapes.boxes[:, :2]).max(axis=1)
            is_large = np.append(False, sides > margin)
            if not is_large[components[core.slices]].any():
                break
        inside, large = core.mask(window.shape), is_large[components]
        is_own = np.append(False, inside[shapes.boxes[:, 1], shapes.first_x]) & ~is_large
        return window, labels * (is_own[components] | large & inside), large & ~inside


def _outline_file(folder: Path, tile: Box) -> Path:
    return folder / f"{tile.y0}-{tile.x0}.jsonl"
