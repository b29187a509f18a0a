"""The colors that plainly are green plants, and those that plainly are not."""

import numpy as np

from chromaseg.targets.color_names import hue_chroma_value, term_table
from chromaseg.targets.color_table import STEP, ColorTable, cell_colors

_UNCLEAR = (-1.5, 1)  # The range of the logit of any other color, which leaves it to the U-Net.
_PLAIN = 12.0  # So large that no surface's vote makes it unclear.


def vegetation_table() -> ColorTable:
    colors = cell_colors()
    hue, chroma, value = hue_chroma_value(colors)
    is_plant = (hue > 68) & (hue < 145) & (chroma > 16 + 0.2 * value)
    is_other = ((hue < 32) | (hue > 190)) & (chroma > 24 + 0.15 * value)
    red, green, blue = colors
    is_other |= (green <= red) & (green <= blue + 4) & (value > 70)  # White, gray and mauve.
    leaning = (term_table("green").codes * STEP).ravel().clip(*_UNCLEAR)
    logits = np.select([is_plant, is_other], [_PLAIN, -_PLAIN], leaning)
    return ColorTable.of(logits, white_balance="always")
