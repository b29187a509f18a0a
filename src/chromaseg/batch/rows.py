"""An image's line of results.csv."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chromaseg.io.tables import Row
from chromaseg.measuring.zones import count_classes
from chromaseg.result import Result

COLUMNS = (
    *("width", "height", "pixels", "coverage"),
    *("mean_r", "mean_g", "mean_b", "confidence", "flags"),
)


class Totals(NamedTuple):
    """What the line is made from. Those of a mosaic's tiles add up to the mosaic's.

    Attributes:
        counts: The valid pixels of each class.
        color: The mask's mean color, or zeros if it is empty.
    """

    counts: list[int]
    color: list[float]
    confidence: float
    flags: list[str]

    @classmethod
    def of(cls, result: Result) -> "Totals":
        counts = count_classes(result.labels, result.valid, len(result.classes)).tolist()
        return cls(counts, [*(result.mean_color or (0, 0, 0))], result.confidence, [*result.flags])

    @classmethod
    def added(cls, parts: Sequence["Totals"]) -> "Totals":
        """A flag must hold for most of the valid pixels."""
        counts = np.array([part.counts for part in parts])
        valid, marked = (x / max(x.sum(), 1) for x in (counts.sum(1), counts[:, 1:].sum(1)))
        flags = sorted({flag for part in parts for flag in part.flags})
        return cls(
            counts.sum(axis=0).tolist(),
            (marked @ [part.color for part in parts]).tolist(),
            float(valid @ [part.confidence for part in parts]),
            [flag for flag in flags if valid @ [flag in part.flags for part in parts] > 0.5],
        )

    def row(self, shape: tuple[int, ...], classes: Sequence[str]) -> Row:
        pixels = sum(self.counts[1:])
        sizes = (shape[1], shape[0], pixels, pixels / max(sum(self.counts), 1))
        values = (*sizes, *(self.color if pixels else [None] * 3), self.confidence)
        row = dict(zip(COLUMNS, (*values, " ".join(self.flags)), strict=True))
        return row | class_cells(classes, self.counts)


def row_of(result: Result) -> Row:
    return Totals.of(result).row(result.mask.shape, result.classes)


def class_cells(classes: Sequence[str], counts: Sequence[int]) -> Row:
    """With several classes, each one's pixels, and its share of the image and of the mask."""
    cells: Row = {}
    for name, pixels in zip(classes[1:], counts[1:], strict=True) if len(classes) > 2 else ():
        cells[f"{name}_pixels"] = pixels
        cells[f"{name}_coverage"] = pixels / max(sum(counts), 1)
        cells[f"{name}_of_mask"] = pixels / sum(counts[1:]) if any(counts[1:]) else None
    return cells
