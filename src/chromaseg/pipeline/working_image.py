"""An image at its working size, with its illuminant, color tree and regions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Ints
from chromaseg.imaging.components import Components
from chromaseg.imaging.illuminant import Illuminant, estimate_illuminant
from chromaseg.imaging.resizing import Shape, fit_shape, resize, resize_binary
from chromaseg.kernels.jit import kernel
from chromaseg.nn.unet import STRIDE
from chromaseg.targets.config import PipelineConfig
from chromaseg.tree.division import ColorTree, grow_tree


@dataclass(frozen=True, eq=False, repr=False)
class WorkingImage:
    """Pixels are classified at the size of `rgb`. The tree and its regions are at half of it.

    Attributes:
        rgb: (H, W, 3).
        colors: (3, H, W), log brightness and log-chroma, normalized for exposure.
    """

    rgb: Bytes
    illuminant: Illuminant
    colors: Floats
    tree: ColorTree
    config: PipelineConfig

    @cached_property
    def regions(self) -> Ints:
        """The connected components of the tree's leaves, numbered from 0; -1 if transparent."""
        return self._components.image()

    @property
    def region_leaves(self) -> Ints:
        """Each region's index among the leaves."""
        return self._components.labels // 2

    @cached_property
    def region_sizes(self) -> Floats:
        return self._components.sizes().astype(np.float32)

    @cached_property
    def _components(self) -> Components:
        leaves = self.tree.labels()
        ys, xs = (np.arange(side, dtype=np.int32) for side in leaves.shape)
        if self.config.superpixels == "grid":
            cells = (xs // 3 + 3 * (ys[:, None] // 3)) % len(self.tree.leaves)
            leaves = np.where(leaves < 0, leaves, cells)
        labels = 2 * leaves
        if width := self.config.max_region_width:  # A checkerboard in the lowest bit.
            labels += (ys[:, None] // width ^ xs // width) & 1
        return Components.of(labels)


def working_shape(shape: tuple[int, ...], side: float) -> Shape:
    """A shape of about side² pixels, in the same proportions, that the networks take."""
    return fit_shape(shape, int(side**2), multiple=STRIDE)


def analyze(
    rgb: Bytes, config: PipelineConfig, opaque: Bools | None = None, shape: Shape | None = None
) -> WorkingImage:
    """Resize an image to its working size, or to `shape`, and grow its color tree."""
    height, width = shape or working_shape(rgb.shape, config.working_side)
    rgb = resize(rgb, (height, width))
    half = (height // 2, width // 2)
    tree = grow_tree(resize(rgb, half), resize_binary(opaque, half), config.tree)
    illuminant = estimate_illuminant(rgb)
    return WorkingImage(rgb, illuminant, log_colors(rgb, illuminant.log_table()), tree, config)


@kernel
def log_colors(rgb: Bytes, log: Floats) -> Floats:
    height, width, _ = rgb.shape
    planes = np.empty((3, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            r, g, b = log[rgb[y, x, 0]], log[rgb[y, x, 1]], log[rgb[y, x, 2]]
            planes[0, y, x] = (r + g + b) * np.float32(1 / 3)
            planes[1, y, x], planes[2, y, x] = r - g, b - g
    return planes
