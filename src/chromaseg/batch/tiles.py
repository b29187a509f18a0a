"""Divides a large image into tiles, and runs a function over them on a batch's workers."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import NoReturn, Self, TypeVar

from chromaseg.batch.engine import Workers
from chromaseg.batch.fingerprints import Fingerprint
from chromaseg.errors import InputError
from chromaseg.imaging.geometry import Box
from chromaseg.progress import Progress

Value = TypeVar("Value")


@dataclass(frozen=True)
class TileRunner:
    """`folder` holds finished tiles, and outlasts a kill."""

    workers: Workers
    folder: Path
    progress: Progress | None

    def for_input(self, settings: str, fingerprint: Fingerprint | None, kinds: list[str]) -> Self:
        """A runner whose folder is for these contents of a file, settings and outputs alone."""
        key = repr((settings, fingerprint and fingerprint[:2], kinds))
        return replace(self, folder=self.folder / hashlib.sha256(key.encode()).hexdigest()[:16])

    def map(self, function: Callable[[Box], Value], tiles: Sequence[Box]) -> Iterator[Value]:
        for done, value in enumerate(self.workers.map(function, tiles, len(tiles), _crashed), 1):
            yield value
            if self.progress:
                self.progress(done, len(tiles))


def tile_boxes(shape: tuple[int, ...], side: int) -> list[Box]:
    corners = product(range(0, shape[0], side), range(0, shape[1], side))
    return [Box(x, y, min(x + side, shape[1]), min(y + side, shape[0])) for y, x in corners]


def context_of(tile: Box, side: int, margin: int, shape: tuple[int, ...]) -> Box:
    """The tile with a margin, moved inward at the edges so that every window has one size."""
    height, width = (min(side + 2 * margin, length) for length in shape[:2])
    x = min(max(tile.x0 - margin, 0), shape[1] - width)
    y = min(max(tile.y0 - margin, 0), shape[0] - height)
    return Box(x, y, x + width, y + height)


def _crashed(tile: Box, reason: str) -> NoReturn:
    raise InputError(f"its tile at {tile.x0},{tile.y0} failed: {reason}")
