"""Reads polygons from GeoJSON, and writes outlines to it. Needs rasterio."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chromaseg.arrays import Bools, Ints
from chromaseg.errors import InputError, needs_extra
from chromaseg.imaging.geometry import Box
from chromaseg.io.files import atomic
from chromaseg.io.georeference import GDAL_ERRORS, Georeference, allowing_plain_images

with needs_extra("geo", "GeoJSON"):
    from rasterio import CRS, Affine, features, warp

_NAME_KEYS = ("name", "plot", "plot_id", "plotid", "plot_name", "zone", "label", "id")
_LONGITUDE_LATITUDE = "OGC:CRS84"


class Polygon(NamedTuple):
    """A named area. Each of its `parts` is a list of (N, 2) rings, the outer one first."""

    name: str
    parts: list[list[np.ndarray]]

    def box(self) -> Box:
        corners = np.vstack([rings[0] for rings in self.parts])
        low, high = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
        return Box(*map(int, (*low, *high)))

    def mask_in(self, window: Box) -> Bools:
        """The pixels of this window whose centers are inside."""
        coordinates = [[ring.tolist() for ring in rings] for rings in self.parts]
        shape = {"type": "MultiPolygon", "coordinates": coordinates}
        moved = Affine.translation(window.x0, window.y0)
        with allowing_plain_images():
            return features.geometry_mask([shape], window.shape, moved, invert=True)


class Polygons(NamedTuple):
    """The polygons of a file, and the coordinate reference system that it names, if any."""

    polygons: list[Polygon]
    crs: Any

    @classmethod
    def read(cls, path: Path) -> "Polygons":
        try:
            content = json.loads(path.read_bytes())
            listed = content if isinstance(content, list) else content.get("features", [content])
            crs = None if isinstance(content, list) else _system(content.get("crs"))
            polygons = [_polygon(feature, number) for number, feature in enumerate(listed, 1)]
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
        ) as error:
            raise InputError(f"{path}: cannot be read as GeoJSON: {error}") from None
        if not polygons:
            raise InputError(f"{path} holds no polygon")
        return cls(polygons, crs)

    def in_pixels(self, place: Georeference | None) -> list[Polygon]:
        """With no stated system, coordinates are degrees if they can be, and else the image's."""
        place = place or Georeference()
        rings = [ring for polygon in self.polygons for part in polygon.parts for ring in part]
        points = np.vstack(rings)
        crs = self.crs or (_LONGITUDE_LATITUDE if (np.abs(points) <= (180, 90)).all() else None)
        if crs and place.is_on_earth:
            try:
                points = np.transpose(warp.transform(crs, place.crs, *points.T))
            except GDAL_ERRORS as error:
                raise InputError(f"the zones cannot be placed on its map: {error}") from None
        elif self.crs and not place.crs:
            raise InputError(f"the zones are in {self.crs}, but it has no georeference")
        points = np.transpose(~place.transform @ tuple(points.T))
        moved = iter(np.split(points, np.cumsum([len(ring) for ring in rings])))
        return [
            Polygon(name, [[next(moved) for _ in part] for part in parts])
            for name, parts in self.polygons
        ]


def trace_outlines(instances: Ints, window: Box, place: Georeference | None) -> list[str]:
    """A polygon along the pixels' edges for each connected object, in order, as a line of JSON."""
    transform = (place or Georeference()).transform @ Affine.translation(window.x0, window.y0)
    with allowing_plain_images():
        shapes = features.shapes(instances, instances > 0, transform=transform)
        lines = {number: json.dumps(shape, separators=(",", ":")) for shape, number in shapes}
    return [lines[number] for number in sorted(lines)]


def write_geojson(
    path: Path, outlines: Iterable[tuple[str, dict[str, Any]]], place: Georeference | None
) -> None:
    """Stream geometries and their properties. GDAL and QGIS read the system from `crs`."""
    head: dict[str, Any] = {"type": "FeatureCollection"}
    if place and place.crs:
        code = place.crs.to_authority()
        name = "urn:ogc:def:crs:{}::{}".format(*code) if code else place.crs.to_wkt()
        name = "urn:ogc:def:crs:OGC:1.3:CRS84" if code == ("EPSG", "4326") else name
        head["crs"] = {"type": "name", "properties": {"name": name}}
    with atomic(path) as partial, partial.open("w", encoding="ascii") as file:
        file.write(json.dumps(head).removesuffix("}") + ', "features": [')
        for index, (geometry, properties) in enumerate(outlines):
            start = json.dumps({"type": "Feature", "properties": properties}).removesuffix("}")
            file.write((",\n" if index else "\n") + f'{start}, "geometry": {geometry}}}')
        file.write("]}\n")


def _system(member: dict[str, Any] | None) -> Any:
    """A code or WKT. GDAL would open any other name as a file or an address."""
    if not member:
        return None
    name = member["properties"]["name"]
    code = re.search(r"(EPSG|ESRI|OGC)[:/]+(?:[\d.]+[:/])?(\w+)$", name.upper())
    return CRS.from_string(f"{code[1]}:{code[2]}") if code else CRS.from_wkt(name)


def _polygon(feature: dict[str, Any], number: int) -> Polygon:
    geometry = feature.get("geometry", feature) or {"type": "nothing"}
    if geometry["type"] not in ("Polygon", "MultiPolygon"):
        raise InputError(f"feature {number} is {geometry['type']}, not a polygon")
    listed = [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]
    parts = [[np.array(ring, float)[:, :2] for ring in rings] for rings in listed]
    rings = [ring for part in parts for ring in part]
    if not (
        parts
        and all(parts)
        and all(len(x) > 3 and np.isfinite(x[:, 1] + x[:, 0]).all() for x in rings)
    ):
        raise InputError(f"feature {number} has a ring without four finite points")
    return Polygon(str(next(_names(feature), number)), parts)


def _names(feature: dict[str, Any]) -> Iterator[object]:
    """Candidates, the best first."""
    properties = {key.lower(): x for key, x in (feature.get("properties") or {}).items()}
    texts = (value for value in properties.values() if isinstance(value, str))
    candidates = (*map(properties.get, _NAME_KEYS), *texts, feature.get("id"))
    return (name for name in candidates if name not in (None, ""))
