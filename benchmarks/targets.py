"""Box prompts and the built-in vegetation, beside their peers."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.ndimage import distance_transform_edt

import chromaseg
from benchmarks import peers
from benchmarks.protocol import Method, prompt_box, read_set, scores, speedup, table
from chromaseg.measuring.metrics import Score


def run(data: Path) -> None:
    folder = data / "targets"
    columns = ["", "chromaseg", "Random margins", "One click", "GrabCut", "Times as fast"]
    table(
        "Prompts: mean F1", columns, (_prompted(folder / name) for name in ("cauliflower", "wound"))
    )
    columns = ["", "Wheat: F1", "Error of cover, in points", "Cauliflower: recall"]
    table("Vegetation", columns, _vegetation(folder))


def segmenter(target: object) -> Method:
    return lambda rgb: chromaseg.segment(rgb, target).mask


def _prompted(folder: Path) -> list:
    photos = [pair for pair in read_set(folder / "val") if (pair[1] == 255).any()]
    rng = np.random.default_rng(0)

    def boxed(pair: tuple, *margins: np.ndarray) -> np.ndarray:
        return chromaseg.segment(pair[0], box=prompt_box(pair[1], *margins)).mask

    def clicked(pair: tuple) -> np.ndarray:
        y, x = np.unravel_index(distance_transform_edt(pair[1] == 255).argmax(), pair[1].shape)
        return chromaseg.segment(pair[0], points=[(x, y)]).mask

    def cut(pair: tuple) -> np.ndarray:
        return peers.grabcut(pair[0], prompt_box(pair[1]))

    def f1_of(method: Callable, repeats: int = 1) -> float:
        return fmean(Score.of(method(pair), pair[1]).f1 for pair in photos * repeats)

    loose = f1_of(lambda pair: boxed(pair, rng.uniform(0, 0.3, 4)), 5)
    f1s = f1_of(boxed), loose, f1_of(clicked), f1_of(cut)
    return [folder.name, *f1s, f"{speedup(boxed, cut, photos)[0]:.1f}"]


def _vegetation(folder: Path) -> Iterator[list]:
    for name, method in (("chromaseg", segmenter("vegetation")), ("Canopeo's rule", peers.canopeo)):
        wheat = list(scores(method, read_set(folder / "wheat/val")))
        recall = fmean(
            score.recall for score in scores(method, read_set(folder / "cauliflower/val"))
        )
        yield [
            name,
            fmean(s.f1 for s in wheat),
            f"{100 * fmean(s.cover_error for s in wheat):.2f}",
            recall,
        ]
