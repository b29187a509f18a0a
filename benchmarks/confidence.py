"""How often a confident result is wrong, over every labelled set."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import chromaseg
from benchmarks.color_scenes import plants_of, users_photos
from benchmarks.protocol import prompt_box, read_set, table
from chromaseg.measuring.metrics import Score

CONFIDENT, WRONG = 0.8, 0.5


def run(data: Path) -> None:
    groups: dict[str, list] = {}
    for group, result, truth in _results(data):
        for name in (group, "All"):
            groups.setdefault(name, []).append((result.confidence, Score.of(result.mask, truth).f1))
    rows = []
    for name in sorted(groups, key=lambda name: name == "All"):
        confidences, f1s = np.array(groups[name]).T
        sure = f1s[confidences >= CONFIDENT]
        rows.append([name, len(f1s), len(sure), np.count_nonzero(sure < WRONG)])
    table(
        "Confidence",
        ["", "Results", f"At {CONFIDENT} or more", f"Of those, F1 under {WRONG}"],
        rows,
    )


def _results(data: Path) -> Iterator[tuple[str, chromaseg.Result, np.ndarray]]:
    def on(group: str, pairs: list, target: object) -> Iterator[tuple]:
        return ((group, chromaseg.segment(rgb, target), truth) for rgb, truth in pairs)

    for folder in sorted((data / "skin/val").iterdir()):
        yield from on("Skin", read_set(folder), "skin")
    for target, _, rgb, truth in users_photos(data):
        yield from on("Users' photos", [(rgb, truth)], target)
    for name, folder in (("blue", "clear-sky"), ("green", "wheat"), ("vegetation", "wheat")):
        yield from on("Names and vegetation", read_set(data / "targets" / folder / "val"), name)
    for name in ("weeds", "coffee"):
        yield from on(
            "Names and vegetation", plants_of(data / "classes" / name / "val"), "vegetation"
        )
    for folder in sorted((data / "targets").iterdir()):
        target = chromaseg.teach(folder / "teach/images", folder / "teach/masks")
        yield from on("Taught", read_set(folder / "val"), target)
    for name in ("cauliflower", "wound"):
        for rgb, truth in read_set(data / "targets" / name / "val"):
            if (truth == 255).any():
                yield "Boxes", chromaseg.segment(rgb, box=prompt_box(truth)), truth
