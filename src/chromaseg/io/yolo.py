"""Writes a YOLO segmentation data set, as Ultralytics defines it."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from chromaseg.arrays import Doubles
from chromaseg.io.files import atomic


def write_yolo_labels(
    path: Path, polygons: Iterable[tuple[int, Doubles]], shape: tuple[int, ...]
) -> None:
    """A line for each class index and polygon, whose coordinates become shares of the image."""
    with atomic(path) as partial, partial.open("w") as file:
        for index, polygon in polygons:
            shares = (polygon / shape[1::-1]).ravel()
            print(index, *(f"{share:.6f}" for share in shares), file=file)


def write_yolo_config(path: Path, names: Sequence[str]) -> None:
    """With no `path` key, the folders are relative to this file. JSON's strings are YAML's too."""
    lines = ["train: images/train", "val: images/train", "names:"]
    lines += (f"  {i}: {json.dumps(name, ensure_ascii=False)}" for i, name in enumerate(names))
    with atomic(path) as partial:
        partial.write_text("\n".join(lines) + "\n", encoding="utf-8", errors="replace")
