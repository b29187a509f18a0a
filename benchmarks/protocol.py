"""The rules of measurement that all benchmarks share."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from statistics import fmean, median

import numpy as np
from PIL import Image

from chromaseg.arrays import TARGET
from chromaseg.imaging.geometry import Box
from chromaseg.io.images import load_image
from chromaseg.io.masks import load_mask
from chromaseg.io.pairs import pair_files
from chromaseg.measuring.metrics import Score

LIGHTS = {
    "warm": (1, 0.72, 0.42),
    "cool": (0.6, 0.8, 1),
    "green": (0.72, 1, 0.68),
    "dim": (0.12, 0.12, 0.12),
}
Labelled = list[tuple[np.ndarray, np.ndarray]]
Method = Callable[[np.ndarray], np.ndarray]


@cache
def read_set(folder: Path, images: str = "images") -> Labelled:
    pairs = pair_files(folder / images, folder / "masks")
    return [(load_image(image).rgb, load_mask(mask)) for image, mask in pairs]


def relight(rgb: np.ndarray, gains: Iterable[float]) -> np.ndarray:
    linear = (np.arange(256) / 255) ** 2.2
    tables = [np.round(255 * (linear * gain) ** (1 / 2.2)).astype(np.uint8) for gain in gains]
    return np.dstack([table[rgb[..., channel]] for channel, table in enumerate(tables)])


def relit(pairs: Labelled, light: str) -> Labelled:
    return [(relight(rgb, LIGHTS[light]), truth) for rgb, truth in pairs]


def darkest_third(pairs: Labelled) -> Labelled:
    return sorted(pairs, key=skin_lightness)[: len(pairs) // 3]


def skin_lightness(pair: tuple[np.ndarray, np.ndarray]) -> float:
    return np.median(np.asarray(Image.fromarray(pair[0]).convert("L"))[pair[1] == TARGET])


def prompt_box(truth: np.ndarray, margins: Iterable[float] = (0.1,) * 4) -> tuple[float, ...]:
    box = Box.around(truth == TARGET)
    return tuple(box + np.array([*margins]) * [-1, -1, 1, 1] * (box.shape[::-1] * 2))


def scores(method: Method, pairs: Labelled) -> Iterator[Score]:
    return (Score.of(method(rgb), truth) for rgb, truth in pairs)


def mean_f1(method: Method, pairs: Labelled) -> float:
    return fmean(score.f1 for score in scores(method, pairs))


def resized(rgb: np.ndarray, width: int, height: int) -> np.ndarray:
    return np.asarray(Image.fromarray(rgb).resize((width, height), Image.Resampling.BICUBIC))


def seconds(action: Callable, *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def speedup(ours: Callable, peer: Callable, inputs: list) -> tuple[float, float]:
    """The median ratio of the peer's time to ours, in paired runs; and our milliseconds."""
    ours(inputs[0]), peer(inputs[0])
    times = [(seconds(ours, one), seconds(peer, one)) for one in inputs[1:]]
    return median(theirs / own for own, theirs in times), 1000 * median(own for own, _ in times)


def table(title: str, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print Markdown, a row at a time."""
    columns = list(columns)
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
