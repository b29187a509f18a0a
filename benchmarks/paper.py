"""The paper's two experiments."""

from pathlib import Path
from statistics import fmean, median

import numpy as np

import chromaseg
from benchmarks.protocol import Labelled, darkest_third, read_set, table
from chromaseg.imaging.components import Components
from chromaseg.measuring.metrics import Score

_SPECKLE = 5  # Pixels, at the working size.


def run(data: Path) -> None:
    photos = read_set(data / "skin/val/pratheepan")
    rows = (
        [name, *_measure(photos, spatial=on)] for name, on in (("with", True), ("without", False))
    )
    table(
        "The spatial constraint (Fig. 2), on pratheepan", ["Eq. 2", "F1", "Median speckles"], rows
    )
    dark = darkest_third(read_set(data / "skin/val/sfa"))
    rows = ([str(delta), _measure(dark, delta=delta)[0]] for delta in (0.17, 0.23))
    table("δ on sfa-dark", ["δ", "F1"], rows)


def _measure(pairs: Labelled, **settings: float) -> tuple[float, int]:
    f1s, speckles = [], []
    for rgb, truth in pairs:
        result = chromaseg.segment(rgb, method="paper", settings=chromaseg.TreeSettings(**settings))
        f1s.append(Score.of(result.mask, truth).f1)
        components = Components.of(result.evidence.probability.astype(np.int32))
        speckles.append(int((components.sizes() < _SPECKLE).sum()))
    return fmean(f1s), round(median(speckles))
