"""Writes masks as COCO instances."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from chromaseg.io.files import atomic

Annotation = dict[str, Any]
# An image's file name, width, height and annotations.
Entry = tuple[str, int, int, list[Annotation]]


def annotate(labels: np.ndarray) -> list[Annotation]:
    """One annotation for each label above zero, or one for a boolean mask that is not empty."""
    height, width = labels.shape
    down_columns = labels.ravel(order="F")
    starts = np.flatnonzero(np.append(True, down_columns[1:] != down_columns[:-1]))
    ends, owners = np.append(starts[1:], labels.size), down_columns[starts]
    runs = np.flatnonzero(owners)
    runs = runs[np.argsort(owners[runs], kind="stable")]
    annotations = []
    for own in np.split(runs, np.flatnonzero(np.diff(owners[runs])) + 1) if len(runs) else []:
        counts = np.diff(np.column_stack([starts[own], ends[own]]).ravel(), prepend=0).tolist()
        if rest := int(labels.size - ends[own[-1]]):
            counts.append(rest)
        (x0, y0), (x1, y1) = np.divmod(starts[own], height), np.divmod(ends[own] - 1, height)
        top, bottom = (0, height - 1) if (x1 > x0).any() else (y0.min(), y1.max())
        annotations.append(
            {
                "segmentation": {"size": [height, width], "counts": counts},
                "area": sum(counts[1::2]),
                "bbox": [int(v) for v in (x0[0], top, x1[-1] - x0[0] + 1, bottom - top + 1)],
            }
        )
    return annotations


def write_coco(
    path: Path, categories: Sequence[str], entries: Callable[[], Iterable[Entry]]
) -> None:
    """Stream the file, in two passes over `entries`, so that memory does not grow with it."""
    named = [{"id": number, "name": name} for number, name in enumerate(categories, 1)]
    head = {"info": {}, "licenses": [], "categories": named}
    images = (
        {"id": number, "file_name": name, "width": width, "height": height}
        for number, (name, width, height, _) in enumerate(entries(), 1)
    )
    placed = ((number, one) for number, entry in enumerate(entries(), 1) for one in entry[3])
    annotations = (
        {"id": number, "image_id": image, "category_id": 1, **annotation, "iscrowd": 0}
        for number, (image, annotation) in enumerate(placed, 1)
    )
    with atomic(path) as partial, partial.open("w", encoding="ascii") as file:
        file.write(json.dumps(head).removesuffix("}"))
        for key, items in (("images", images), ("annotations", annotations)):
            file.write(f', "{key}": [')
            for index, item in enumerate(items):
                file.write((",\n" if index else "\n") + json.dumps(item, separators=(",", ":")))
            file.write("]")
        file.write("}\n")
