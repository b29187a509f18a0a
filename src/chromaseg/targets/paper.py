"""The published method: the one cluster that lies closest to the target's direction."""

import numpy as np

from chromaseg.arrays import Bools, Bytes, Doubles
from chromaseg.geometry import Box
from chromaseg.resampling import mostly, resize, shrunk_shape
from chromaseg.targets.evidence import Evidence
from chromaseg.tree.division import ColorTree, gaussian_of, grow_tree
from chromaseg.tree.settings import TreeSettings

PAPER_PIXELS = 250 * 250  # The size of the paper's images, for which k, l and δ were chosen.


def paper_tree(
    rgb: Bytes, searched: Bools | None, settings: TreeSettings, direction: Doubles | None = None
) -> ColorTree:
    shape = shrunk_shape(rgb.shape, PAPER_PIXELS)
    return grow_tree(resize(rgb, shape), mostly(searched, shape), settings, direction)


def select_cluster(
    rgb: Bytes, searched: Bools | None, direction: Doubles, settings: TreeSettings
) -> Evidence:
    tree = paper_tree(rgb, searched, settings, direction)
    best = tree.best_leaf()
    mask = tree.mask(best) if best else np.zeros(tree.rgb.shape[:2], bool)
    alpha = max(best.alpha or 0, 0) if best else 0
    probability = mask.astype(np.float32)
    return Evidence(Box.whole(rgb.shape), tree.rgb, probability, tree, trust=alpha / (1 + alpha))


def whitened_mean(rgb: Bytes, is_target: Bools, opaque: Bools | None = None) -> Doubles:
    """Eq. 3 for one labelled image. Its mean over many is the target's direction."""
    image = gaussian_of(rgb, mostly(opaque, is_target.shape))
    return image.whiten(gaussian_of(rgb, is_target).mean)
