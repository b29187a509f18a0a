"""The published method: the one cluster that lies closest to the target's direction."""

import numpy as np

from chromaseg.arrays import Bools, Bytes, Doubles
from chromaseg.imaging.geometry import Box
from chromaseg.pipeline.prediction import Prediction
from chromaseg.tree.selection import paper_tree
from chromaseg.tree.settings import TreeSettings


def select_cluster(
    rgb: Bytes, valid: Bools | None, direction: Doubles, settings: TreeSettings
) -> Prediction:
    tree = paper_tree(rgb, valid, settings, direction)
    best = tree.best_leaf()
    mask = tree.mask(best) if best else np.zeros(tree.rgb.shape[:2], bool)
    alpha = max(best.alpha or 0, 0) if best else 0
    probability = mask.astype(np.float32)
    return Prediction(
        Box.whole(rgb.shape), tree.rgb, probability, tree, reliability=alpha / (1 + alpha)
    )
