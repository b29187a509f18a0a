"""The tree as the paper grows it, at the size of the paper's images."""

from chromaseg.arrays import Bools, Bytes, Doubles
from chromaseg.imaging.resizing import resize, resize_binary, shrunk_shape
from chromaseg.tree.division import ColorTree, grow_tree
from chromaseg.tree.settings import TreeSettings

PAPER_PIXELS = 250 * 250  # The size of the paper's images, for which k, l and δ were chosen.


def paper_tree(
    rgb: Bytes, valid: Bools | None, settings: TreeSettings, direction: Doubles | None = None
) -> ColorTree:
    shape = shrunk_shape(rgb.shape, PAPER_PIXELS)
    return grow_tree(resize(rgb, shape), resize_binary(valid, shape), settings, direction)
