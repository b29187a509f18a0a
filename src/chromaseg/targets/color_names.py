"""The eleven basic color terms of Berlin and Kay, as a partition of sRGB."""

from functools import cache

import numpy as np

from chromaseg.arrays import Bools, Floats
from chromaseg.targets.color_table import SHIFT, SIZE, ColorTable, cell_colors

# Each with a typical color, which gives the paper's method its direction.
TERMS = {
    "black": (0, 0, 0),
    "white": (255, 255, 255),
    "gray": (128, 128, 128),
    "green": (45, 150, 45),
    "blue": (25, 60, 220),
    "purple": (128, 30, 145),
    "pink": (250, 160, 190),
    "brown": (120, 72, 38),
    "yellow": (245, 225, 35),
    "orange": (248, 135, 30),
    "red": (220, 25, 30),
}
_LEVELS_PER_LOGIT = 3


def hue_chroma_value(rgb: Floats) -> tuple[Floats, Floats, Floats]:
    """Of (3, N) colors: HSV's hue from -60° to 300°, and its chroma and value from 0 to 255."""
    red, green, blue = rgb
    value = rgb.max(axis=0)
    chroma = value - rgb.min(axis=0)
    sextants = np.select(
        [value == red, value == green], [green - blue, 2 * chroma + blue - red],
        4 * chroma + red - green,
    )  # fmt: skip
    return 60 * sextants / np.maximum(chroma, 1e-6), chroma, value


def term_indices(rgb: Floats) -> np.ndarray:
    """For (3, N) colors, each one's index in `TERMS`."""
    hue, chroma, value = hue_chroma_value(rgb)
    saturation = chroma / np.maximum(value, 1)
    # People allow a gray much blue, as in slate, some yellow, as in beige, and little green.
    hues = [50, 80, 145, 175, 225, 270]
    tint = np.interp(hue, hues, [17, 7, 7, 10, 10, 17]) + value * np.interp(
        hue, hues, [0.06, 0.06, 0.06, 0.18, 0.18, 0.06]
    )
    is_neutral = chroma < tint.clip(16 - value / 5, 36 + (255 - value) / 4)  # In black it is noise.
    orange_value = np.interp(saturation, [0.25, 0.45, 0.7, 0.9], [235, 220, 190, 175])
    rules = {  # The first that holds names the color.
        "black": is_neutral & (value < 60),
        "white": is_neutral & (value > 200),
        "gray": is_neutral,
        "green": (hue > np.interp(value, [130, 220], [50, 70])) & (hue < 172),
        "blue": (hue >= 172) & (hue < np.interp(saturation, [0.3, 0.8], [245, 258])),
        "purple": (hue >= 172) | (hue < np.interp(value, [110, 170, 230], [-22, -38, -58])),
        "pink": (value > 150)
        & (hue < np.interp(saturation, [0.3, 0.52, 0.6, 0.75], [20, 12, -10, -18])),
        "brown": (value < 70)
        | (hue > np.interp(saturation, [0.35, 0.6, 0.8], [-30, 8, 14]))
        & (value < np.interp(hue, [40, 50], [1, 0]) * (orange_value - 165) + 165),
        "yellow": hue > 43,
        "orange": hue > np.interp(saturation, [0.7, 0.85], [11, 14]),
    }
    return np.select([rules[term] for term in list(TERMS)[:-1]], range(len(rules)), len(rules))


@cache
def term_table(term: str) -> ColorTable:
    colors = cell_colors()
    is_term = term_indices(colors) == list(TERMS).index(term)
    weber = 1 + 40 / (colors.max(axis=0) + 20)  # A step between dark colors shows more.
    logits = weber * _signed_distance(is_term).ravel() / _LEVELS_PER_LOGIT
    return ColorTable.of(logits, white_balance="always")


def _signed_distance(inside: Bools) -> Floats:
    """From each cell of a table to the boundary of a set of cells, in levels; positive inside."""
    from scipy.ndimage import distance_transform_edt  # Other targets need not wait for this.

    inside = inside.reshape(SIZE, SIZE, SIZE)
    cells = distance_transform_edt(inside) - distance_transform_edt(~inside) + 0.5 - inside
    distances: Floats = (cells * 2**SHIFT).astype(np.float32)
    return distances
