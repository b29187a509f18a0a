"""The files about a whole batch of `segment`, which are written from its records."""

from collections.abc import Sequence
from pathlib import Path

from chromaseg.batch.extras import Extras
from chromaseg.batch.job import Record, Records
from chromaseg.drawing.overlays import CLASS_COLORS
from chromaseg.io.coco import write_coco
from chromaseg.io.layout import COCO, OBJECTS, REPORT, YOLO, ZONES
from chromaseg.io.report.page import Card, write_report
from chromaseg.io.tables import headers_of, write_csv
from chromaseg.io.yolo import write_yolo_config
from chromaseg.measuring.objects import ObjectRow
from chromaseg.measuring.zones import ZoneRow

_TABLES = {OBJECTS: headers_of(ObjectRow._fields), ZONES: headers_of(ZoneRow._fields)}


def write_summaries(
    folder: Path, records: Records, extras: Extras, target: str, classes: Sequence[str]
) -> None:
    """`classes` leaves out the background."""
    categories = [extras.category] if extras.category else classes
    if COCO in extras.exports:
        write_coco(
            folder / COCO,
            categories,
            lambda: (
                (x.row["path"], x.row["width"], x.row["height"], x.annotations)
                for x in records()
                if x.annotations is not None
            ),
        )
    if YOLO in extras.exports:
        write_yolo_config(folder / YOLO, categories)
    for file in _TABLES.keys() & extras.exports:
        rows = (
            record.row | dict(zip(_TABLES[file], values, strict=True))
            for record in records()
            for values in (record.tables or {}).get(file, ())
        )
        write_csv(folder / file, ("path", "captured", *_TABLES[file]), rows)
    if REPORT in extras.exports:
        colors = dict(zip(classes, CLASS_COLORS, strict=False))
        write_report(folder / REPORT, target, colors, (_card(x, classes) for x in records()))


def _card(record: Record, classes: Sequence[str]) -> Card:
    row = record.row
    if row["status"] != "ok":
        return Card(row["path"], row["error"])
    columns = [f"{name}_coverage" for name in classes] if len(classes) > 1 else ["coverage"]
    files = {name.partition("/")[0]: name for name in record.outputs}
    return Card(
        row["path"],
        coverages=[row[column] for column in columns],
        confidence=row["confidence"],
        flags=row["flags"],
        captured=row.get("captured"),
        objects=row.get("objects"),
        pictures=[files[kind] for kind in ("thumbnails", "previews", "tints") if kind in files],
    )
