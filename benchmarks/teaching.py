"""Targets taught from five images, beside a random forest and a head on DINOv2.

The columns of DINOv2 need the `deep` extra, and most of the time.
"""

import time
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image
from skimage.segmentation import slic

import chromaseg
from benchmarks.learned_peers import UNLABELLED, dinov2_head, random_forest
from benchmarks.protocol import Labelled, Method, read_set, relit, resized, speedup, table
from chromaseg.io.images import load_image
from chromaseg.io.pairs import pair_files

SEEDS = range(3)
LIGHTS = ("warm", "cool", "green", "dim")
HAS_DEEP = find_spec("transformers") is not None


def run(data: Path) -> None:
    folders = [*sorted((data / "targets").iterdir()), *sorted((data / "classes").iterdir())]
    columns = ["", "chromaseg", *LIGHTS, "Seconds to teach", "Random forest"]
    columns += ["DINOv2 head", "chromaseg on DINOv2"] * HAS_DEEP
    table("Taught from five images: F1", columns, _with_mean(map(_accuracy, folders)))
    columns = ["", "Size", "Milliseconds", "Times slic", *["Times the DINOv2 head"] * HAS_DEEP]
    table("Speed of taught targets", columns, _speeds(data))


@cache
def read_classes(folder: Path) -> Labelled:
    """Images with class indexes, from a set of either kind."""
    if (folder.parent / "classes.txt").exists():
        pairs = pair_files(folder / "images", folder / "masks")
        return [(load_image(image).rgb, np.array(Image.open(mask))) for image, mask in pairs]
    indexes = np.full(256, UNLABELLED, np.uint8)
    indexes[[0, 255]] = 0, 1
    return [(rgb, indexes[truth]) for rgb, truth in read_set(folder)]


def taught(folder: Path, **options: object) -> Method:
    examples = read_classes(folder / "teach")
    classes = {str(index): index for index in range(_class_count(examples))}
    target = chromaseg.teach(*zip(*examples, strict=True), classes=classes, **options)

    def method(rgb: np.ndarray) -> np.ndarray:
        result = chromaseg.segment(rgb, target)
        return result.labels

    return method


def f1(method: Method, photos: Labelled) -> float:
    """For one class, the mean over images. For several, the mean over classes of all pixels."""
    count = _class_count(photos)
    counts = np.zeros((len(photos), count, 2))
    for own, (rgb, truth) in zip(counts, photos, strict=True):
        labels, known = method(rgb), truth != UNLABELLED
        for index in range(count):
            marked, wanted = known & (labels == index), truth == index
            own[index] = 2 * (marked & wanted).sum(), marked.sum() + wanted.sum()
    pairs = counts[:, 1] if count == 2 else counts.sum(axis=0)
    return fmean(right / total if total else 1 for right, total in pairs)


def _class_count(pairs: Labelled) -> int:
    return 1 + max(int(truth.max(where=truth != UNLABELLED, initial=1)) for _, truth in pairs)


def _accuracy(folder: Path) -> list:
    examples, photos = read_classes(folder / "teach"), read_classes(folder / "val")
    start = time.perf_counter()
    ours = [taught(folder, seed=seed) for seed in SEEDS]
    elapsed = (time.perf_counter() - start) / len(SEEDS)
    sets = [photos, *(relit(photos, light) for light in LIGHTS)]
    row = [folder.name, *(fmean(f1(one, pairs) for one in ours) for pairs in sets), elapsed]
    row.append(f1(random_forest(examples), photos))
    if HAS_DEEP:
        row.append(f1(dinov2_head(examples), photos))
        row.append(fmean(f1(taught(folder, backbone="dinov2", seed=x), photos) for x in SEEDS))
    return row


def _with_mean(rows: Iterator[list]) -> Iterator[list]:
    numbers = []
    for row in rows:
        numbers.append(row[1:])
        yield row
    yield ["Mean", *np.mean(numbers, axis=0).tolist()]


def _speeds(data: Path) -> Iterator[list]:
    for name, sizes in (
        ("targets/cauliflower", [(640, 480)]),
        ("classes/blood", [(640, 480)]),
        ("targets/vessels", [(640, 480), (2000, 1500)]),
    ):
        folder = data / name
        ours = taught(folder)
        peers = [slic, dinov2_head(read_classes(folder / "teach"))] if HAS_DEEP else [slic]
        for width, height in sizes:
            photos = [resized(rgb, width, height) for rgb, _ in read_classes(folder / "val")[:10]]
            ratios, times = zip(*(speedup(ours, peer, photos) for peer in peers), strict=True)
            yield [folder.name, f"{width}×{height}", *(f"{x:.1f}" for x in (times[0], *ratios))]
