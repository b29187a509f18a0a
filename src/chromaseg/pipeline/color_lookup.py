"""Adapts a target's color table to one image, and looks every full-size pixel up in it.

The color tree finds the image's surfaces. A color that is typical of one is named at that
surface's lit brightness, and leans to the name that most of it has. Any other color, such as that
of a speck too small for the tree, is named as it is.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chromaseg.arrays import Bools, Bytes, Doubles, Floats, read_only
from chromaseg.imaging.resizing import as_planes
from chromaseg.kernels.jit import kernel
from chromaseg.targets.color_table import SHIFT, SIZE, STEP, ColorTable
from chromaseg.targets.config import ColorConfig
from chromaseg.tree import em
from chromaseg.tree.division import ColorTree, Node

_UNKNOWN = np.float32(-1)
_CELL_CENTER = np.float32((2**SHIFT - 1) / 2)
_OUTLIER_DENSITY = np.float32(2e-7)  # Per cubed level; about three times that of uniform noise.
_CONTEXT_WEIGHT = np.float32(0.75)  # The rest lets color place an edge to the pixel.
_MAX_SURFACES, _MIN_PIXELS = 48, 8
_BLOCK = 1024  # Pixels.
_GAP, _FLAT_TO_TEXTURED = 14, (7, 14)  # In levels, along a surface's principal axis.
_NOISE = 4 * np.eye(3)  # In squared levels. It covers a cell's width.
_WHITENING, _PEAK, _LIT, _VOTE, _ROWS = 3, 12, 13, 14, 15  # The rows of `surfaces`.


@dataclass(frozen=True, eq=False, repr=False)
class ColorLookup:
    """Each color's probability in one image. It is computed when the color first occurs.

    Attributes:
        gains: (3,), the white balance.
        surfaces: A column for each: its mean, its whitening matrix, its density there, its lit
            brightness, and its vote as a logit.
    """

    table: ColorTable
    gains: Floats
    surfaces: Floats
    max_shading: float
    _cache: Floats = field(init=False, default_factory=lambda: np.full(SIZE**3, _UNKNOWN))

    def probability(self, rgb: Bytes) -> Floats:
        """(H, W), for an (H, W, 3) image."""
        result = np.empty(rgb.shape[:2], np.float32)
        self._fill(rgb, 0, np.empty(0, np.uint8), result.ravel())
        return result

    def mask(self, rgb: Bytes, threshold: float) -> Bools:
        """`probability(rgb) > threshold`, without the plane of floats."""
        mask = np.empty(rgb.shape[:2], bool)
        self._fill(rgb, threshold, mask.ravel().view(np.uint8), np.empty(_BLOCK, np.float32))
        return mask

    def _fill(self, rgb: Bytes, threshold: float, mask: Bytes, result: Floats) -> None:
        _look_up(
            read_only(rgb.ravel()), self._cache, self.table.codes, self.gains,
            self.table.white_balance == "either", self.surfaces, np.float32(self.max_shading),
            np.float32(threshold), mask, result,
        )  # fmt: skip

    @classmethod
    def fit(
        cls, table: ColorTable, gains: Floats, tree: ColorTree, votes: Floats, config: ColorConfig
    ) -> "ColorLookup":
        """`votes` is a first probability for each pixel of the tree's image."""
        planes, total = as_planes(tree.rgb).reshape(3, -1), tree.root.size
        value = planes.max(axis=0).astype(np.uint8)
        order = np.argsort(value, kind="stable")
        columns: list[list[float]] = []
        nodes = list(_surfaces(tree.root))
        labels = tree.labels(nodes).take(order)
        groups = [order[labels == index] for index in range(len(nodes))]
        while groups and len(columns) < _MAX_SURFACES:
            group = groups.pop()  # From dark to light.
            members = group[len(group) // 50 : len(group) - len(group) // 50]  # Trimmed.
            own, ones = planes.take(members, axis=1), np.ones(len(members), np.float32)
            mean, covariance = em.as_gaussian(em.maximize(own, ones, ones)[0])
            variances, axes = np.linalg.eigh(covariance + _NOISE)
            axis = axes[:, -1].astype(np.float32)
            places = np.sort(axis @ own)
            if (gaps := places[1:] - places[:-1]).max(initial=0) > _GAP:  # Two surfaces after all.
                is_low = axis @ planes.take(group, axis=1) < places[gaps.argmax()] + _GAP / 2
                groups += (x for x in (group[is_low], group[~is_low]) if len(x) >= _MIN_PIXELS)
                continue
            peak = (
                len(members) / total / math.sqrt((2 * math.pi) ** 3 * math.prod(variances.tolist()))
            )
            # Shade only darkens, so the brighter half of a surface shows its own color.
            lit, lighter = value[members[len(members) * 7 // 10]], members[len(members) // 2 :]
            vote = 2 * float(votes.take(lighter).sum()) / len(lighter) - 1
            power = np.interp(variances[-1] ** 0.5, _FLAT_TO_TEXTURED, [1, config.vote_power])
            vote = config.vote_weight * (vote if vote > 0 else -(abs(vote) ** power))
            columns.append(
                [*mean.tolist(), *(axes / variances**0.5).T.ravel().tolist(), peak, lit, vote]
            )
        surfaces = np.array(columns, np.float32).reshape(-1, _ROWS).T.copy()
        return cls(table, gains, surfaces, config.max_shading)


def table_logits(table: ColorTable, gains: Floats, rgb: Bytes) -> Floats:
    """(H, W), each pixel's logit by its color alone."""
    either = table.white_balance == "either"
    return _table_logits(read_only(rgb).reshape(-1, 3), table.codes, gains, either).reshape(
        rgb.shape[:2]
    )


def _surfaces(node: Node) -> Iterator[Node]:
    """The tree's leaves, with those joined again that differ only in shading."""
    below = [surface for child in node.children for surface in _surfaces(child)]
    is_one = len(below) < 2 or (
        len(below) == 2 and _is_shading(*below[0].gaussian, *below[1].gaussian)
    )
    yield from [node] if is_one else below


@kernel
def _is_shading(
    first: Doubles, first_spread: Doubles, second: Doubles, second_spread: Doubles
) -> bool:
    """Whether two Gaussians have one chromaticity and no gap between them (Ashman's D)."""
    length = along = brightness = spread = 0.0
    for i in range(3):
        step, middle = first[i] - second[i], (first[i] + second[i]) / 2 + 1
        length, along, brightness = length + step**2, along + step * middle, brightness + middle**2
        for j in range(3):
            spread += step * (first_spread[i, j] + second_spread[i, j]) / 2 * (first[j] - second[j])
    along = along**2 / brightness
    return length - along < 8**2 + 0.1 * along and length**2 < 4.5**2 * spread


@kernel
def _look_up(
    values: Bytes, cache: Floats, codes: np.ndarray, gains: Floats, either: bool,
    surfaces: Floats, max_shading: np.float32, threshold: np.float32, mask: Bytes, result: Floats,
) -> None:  # fmt: skip
    """Fills `result`, or `mask` if that is not empty. `result` then holds one block at a time."""
    cells = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(values) // 3, _BLOCK):
        pixels, count = values[3 * start :], min(len(values) // 3 - start, _BLOCK)
        out, marks = result[0 if len(mask) else start :], mask[start : start + count]
        for j in range(count):
            cell = np.uint32(0)
            for c in range(3):
                cell = np.uint32(cell * SIZE + np.uint8(pixels[3 * j + c] >> SHIFT))
            cells[j] = cell
        for j in range(count):
            out[j] = cache[cells[j]]
        misses = np.uint32(0)
        for j in range(count):
            misses = np.uint32(misses + (out[j] < 0))
        for j in range(count if misses else 0):
            if out[j] < 0:
                if cache[cells[j]] < 0:
                    cache[cells[j]] = _evaluate(
                        cells[j], codes, gains, either, surfaces, max_shading
                    )
                out[j] = cache[cells[j]]
        for j in range(len(marks)):
            marks[j] = out[j] > threshold


@kernel
def _evaluate(
    cell: int, codes: np.ndarray, gains: Floats, either: bool,
    surfaces: Floats, max_shading: np.float32,
) -> np.float32:  # fmt: skip
    """Surfaces share a color by their Student's t densities, beside a uniform outlier class."""
    red = np.float32(cell // SIZE**2 << SHIFT) + _CELL_CENTER
    green = np.float32(cell // SIZE % SIZE << SHIFT) + _CELL_CENTER
    blue = np.float32(cell % SIZE << SHIFT) + _CELL_CENTER
    value, one = max(red, green, blue), np.float32(1)
    total, shading, vote = _OUTLIER_DENSITY, np.float32(0), np.float32(0)
    for k in range(surfaces.shape[1]):
        r, g, b = red - surfaces[0, k], green - surfaces[1, k], blue - surfaces[2, k]
        distance = np.float32(0)
        for row in range(_WHITENING, _PEAK, 3):
            z = r * surfaces[row, k] + g * surfaces[row + 1, k] + b * surfaces[row + 2, k]
            distance += z * z
        density = (
            surfaces[_PEAK, k] * (one / min(one + distance / np.float32(13), np.float32(999))) ** 8
        )
        total, vote = total + density, vote + density * surfaces[_VOTE, k]
        shading += density * (min(max(surfaces[_LIT, k] / value, one), max_shading) - one)
    # Black is not brightened: there, the lighter pixels are sheen.
    gain = one + shading / total * min(max((value * gains[1] - 50) / 40, 0), 1)
    logit = _logit(codes, (red, green, blue), gain, gains, either)
    return np.float32(1 / (1 + np.exp(-logit - vote / total)))


@kernel
def _table_logits(colors: Bytes, codes: np.ndarray, gains: Floats, either: bool) -> Floats:
    logits = np.empty(len(colors), np.float32)
    for j, color in enumerate(colors):
        rgb = np.float32(color[0]), np.float32(color[1]), np.float32(color[2])
        logits[j] = _logit(codes, rgb, 1.0, gains, either)
    return logits


@kernel
def _logit(
    codes: np.ndarray, rgb: tuple[Any, ...], gain: Any, gains: Floats, either: bool
) -> float:
    code = _code(
        codes, rgb[0] * gain * gains[0], rgb[1] * gain * gains[1], rgb[2] * gain * gains[2]
    )
    return STEP * (max(code, _code(codes, *rgb)) if either else code)


@kernel
def _code(codes: np.ndarray, red: float, green: float, blue: float) -> int:
    """A color that is too bright is scaled back, which keeps its hue."""
    scale = 255 / max(red, green, blue, 255)
    r, g, b = int(red * scale + 0.5), int(green * scale + 0.5), int(blue * scale + 0.5)
    return int(codes[r >> SHIFT, g >> SHIFT, b >> SHIFT])


@kernel
def defer_to_color(context: Floats, color: Floats) -> Floats:
    """Mostly a network's probability where color is unclear, and the color's own elsewhere."""
    result = np.empty_like(color)
    for y in range(color.shape[0]):
        for x in range(color.shape[1]):
            own = color[y, x]
            doubt = min(max(np.float32(50) * min(own, 1 - own) - np.float32(0.25), 0), 1)
            result[y, x] = own + _CONTEXT_WEIGHT * doubt * (context[y, x] - own)
    return result
