"""The outputs of an image that is segmented in one piece."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from chromaseg.arrays import Bytes, Ints
from chromaseg.batch.extras import Extras
from chromaseg.batch.job import Outcome
from chromaseg.batch.pictures import mask_levels, mask_palette, with_zones, write_report_pictures
from chromaseg.batch.rows import row_of
from chromaseg.drawing.overlays import to_levels
from chromaseg.imaging.geometry import Box
from chromaseg.io.coco import Annotation, annotate
from chromaseg.io.encoding import save_image
from chromaseg.io.layout import OBJECTS, YOLO_IMAGES, YOLO_LABELS, ZONES
from chromaseg.io.yolo import write_yolo_labels
from chromaseg.measuring.objects import ObjectRow, classes_of
from chromaseg.measuring.zones import count_in_zones, zone_rows
from chromaseg.result import Result


def write_photo(result: Result, extras: Extras, outputs: dict[str, Path]) -> Outcome:
    labels, count, whole = result.labels, len(result.classes), Box.whole(result.mask.shape)
    tables: dict[str, Sequence[Any]] = {}
    zones = extras.layout and extras.layout.laid_over(whole.shape, result.extent, result.place)
    if zones:
        counts = count_in_zones(zones, labels, result.valid, count, whole)
        scale = result.scale.overruled(extras.pixel_size)
        tables[ZONES] = zone_rows(zones, counts, result.classes, scale)
    instances = result.instances(extras.split) if extras.by_object else None
    if "objects" in extras:
        tables[OBJECTS] = result.objects(extras.split, extras.pixel_size)

    _write_band(result, mask_levels(labels, count), outputs["masks"], mask_palette(count))
    if "probabilities" in extras:
        _write_band(result, to_levels(result.probability), outputs["probabilities"])
    if "overlays" in extras:
        overlay = result.overlay(numbered="objects" in extras, split=extras.split)
        save_image(
            with_zones(overlay, zones, whole.shape) if zones else overlay, outputs["overlays"]
        )
    if "cutouts" in extras:
        save_image(result.cutout(), outputs["cutouts"])
    if "soft-cutouts" in extras:
        save_image(result.cutout(soft=True), outputs["soft-cutouts"])
    if "report" in extras:
        write_report_pictures(result.picture.rgb, labels, instances, outputs)
    if instances is None:
        annotations = _annotate_classes(labels) if extras.coco else None
    else:
        annotations = _write_instances(result, instances, extras, outputs)
    return Outcome(row_of(result), annotations, tables)


def outline_properties(row: ObjectRow) -> dict[str, Any]:
    return {"id": row.id, "class": row.class_name, "area": row.area, "unit": row.unit}


def _write_band(result: Result, levels: Bytes, path: Path, palette: Bytes | None = None) -> None:
    if path.suffix == ".png":
        save_image(levels, path, palette)
        return
    from chromaseg.io.mosaics import band_writer

    with band_writer(path, levels.shape, result.place, palette) as write:
        write(Box.whole(levels.shape), levels, result.valid)


def _annotate_classes(labels: Bytes) -> list[Annotation]:
    present = [index for index in range(1, labels.max() + 1) if (labels == index).any()]
    return [{"category_id": i, **x} for i, x in zip(present, annotate(labels), strict=True)]


def _write_instances(
    result: Result, instances: Ints, extras: Extras, outputs: dict[str, Path]
) -> list[Annotation] | None:
    """Write the exports that have an entry for each object, and return the COCO annotations."""
    classes, polygons = classes_of(instances, result.labels).tolist(), []
    if "yolo" in extras or extras.coco == "polygon":
        from chromaseg.imaging.polygons import object_polygons

        polygons = list(object_polygons(instances))
    if "yolo" in extras:
        save_image(result.picture.rgb, outputs[YOLO_IMAGES])
        indexed = zip((index - 1 for index in classes), polygons, strict=True)
        write_yolo_labels(outputs[YOLO_LABELS], indexed, instances.shape)
    if "geojson" in extras:
        from chromaseg.io.geojson import trace_outlines, write_geojson

        outlines = trace_outlines(instances, Box.whole(instances.shape), result.place)
        properties = map(outline_properties, result.objects(extras.split, extras.pixel_size))
        write_geojson(outputs["outlines"], zip(outlines, properties, strict=True), result.place)
    if extras.coco in (None, "mask"):
        return _annotate_classes(result.labels) if extras.coco else None
    annotations = [
        {"category_id": i, **x} for i, x in zip(classes, annotate(instances), strict=True)
    ]
    for annotation, polygon in (
        zip(annotations, polygons, strict=True) if extras.coco == "polygon" else ()
    ):
        annotation["segmentation"] = [np.ravel(polygon).tolist()]
    return annotations
