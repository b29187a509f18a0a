"""An image at its working size, with everything about it that no target changes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Ints
from chromaseg.jit import kernel
from chromaseg.resampling import Shape, fit_shape, mostly, resize
from chromaseg.targets.light import Light, estimate_light
from chromaseg.targets.shape import MULTIPLE
from chromaseg.tree.division import ColorTree, grow_tree
from chromaseg.tree.pieces import Pieces
from chromaseg.tree.settings import TreeSettings

WORKING_PIXELS = 320 * 320
_BLOCK = 12
# Deeper and looser than the paper's tree: the scorer can join regions, but cannot split them.
TREE = TreeSettings(
    delta=0,
    min_share=0,
    min_parent_share=0.02,
    max_depth=5,
    iterations=3,
    sample_size=256,
    balanced=True,
    color_edges=True,
)


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """The tree and its regions are at half the size of `rgb`; pixels are scored at its own.

    Attributes:
        colors: Planes of log brightness and log-chroma, with the exposure divided out.
        block: If set, regions are also cut along squares of this many pixels a side.
    """

    rgb: Bytes
    light: Light
    colors: Floats
    tree: ColorTree
    block: int = 0

    @cached_property
    def regions(self) -> Ints:
        """The connected pieces of the tree's leaves, numbered from 0; -1 if transparent."""
        return self._pieces.image()

    @property
    def region_leaves(self) -> Ints:
        """Each region's index among the leaves."""
        return self._pieces.labels // 2

    @cached_property
    def region_sizes(self) -> Floats:
        return self._pieces.sizes().astype(np.float32)

    @cached_property
    def _pieces(self) -> Pieces:
        labels = 2 * self.tree.labels()
        if self.block:  # As on a chessboard, squares that touch then differ.
            ys, xs = (np.arange(side, dtype=np.int32) // self.block for side in labels.shape)
            labels += (ys[:, None] ^ xs) & 1
        return Pieces.of(labels)

    def in_blocks(self) -> "Scene":
        """For patterns, which a mean over a large region would blur, and which may be all that
        tells a white sky from the gray trees in its leaf."""
        return replace(self, block=_BLOCK)


def working_shape(shape: tuple[int, ...], pixels: int = WORKING_PIXELS) -> Shape:
    return fit_shape(shape, pixels, multiple=MULTIPLE)


def analyze(rgb: Bytes, opaque: Bools | None = None, shape: Shape | None = None) -> Scene:
    """Bring an image to its working size, or to `shape`, and grow its color tree."""
    height, width = shape or working_shape(rgb.shape)
    rgb = resize(rgb, (height, width))
    half = (height // 2, width // 2)
    tree = grow_tree(resize(rgb, half), mostly(opaque, half), TREE)
    light = estimate_light(rgb)
    colors = _log_colors(rgb, light.log_table())
    return Scene(rgb, light, colors, tree)


@kernel
def _log_colors(rgb: Bytes, log: Floats) -> Floats:
    height, width, _ = rgb.shape
    planes = np.empty((3, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            r, g, b = log[rgb[y, x, 0]], log[rgb[y, x, 1]], log[rgb[y, x, 2]]
            planes[0, y, x] = (r + g + b) * np.float32(1 / 3)
            planes[1, y, x], planes[2, y, x] = r - g, b - g
    return planes
