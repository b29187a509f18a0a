"""The scores of the teacher for skin. It needs the `training` extra, and takes minutes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.protocol import LIGHTS, darkest_third, mean_f1, read_set, relit, scores, table
from training.teacher import Teacher

# As when it labels the pools, small people are seen with more patches.
PATCHES = {"pratheepan": 700, "ccp": 700, "hgr1": 300, "kit": 300, "sfa": 300, "no-skin": 300}


def run(data: Path) -> None:
    table("The teacher: mean F1", ["", "Teacher"], _rows(data / "skin/val", Teacher(data)))


def _rows(folder: Path, teacher: Teacher) -> Iterator[list]:
    def segment(rgb: np.ndarray) -> np.ndarray:
        skin, person = teacher.logits(rgb, PATCHES[name])
        return (skin > 0) & (person > -3)

    for name in PATCHES:
        pairs = read_set(folder / name)
        if name == "no-skin":
            marked = np.array([score.cover_error for score in scores(segment, pairs)])
            yield [name, f"{marked.mean():.4f} marked; {np.mean(marked < 0.001):.0%} under 0.1%"]
            continue
        yield [name, mean_f1(segment, pairs)]
        if name == "sfa":
            yield ["sfa-dark", mean_f1(segment, darkest_third(pairs))]
        for light in LIGHTS if name == "pratheepan" else ():
            yield [f"{name}, {light}", mean_f1(segment, relit(pairs, light))]
