"""The color tree with a thumbnail of each cluster, as in the paper's Fig. 4."""

import numpy as np

from chromaseg.drawing.canvas import INK, MUTED, Canvas
from chromaseg.drawing.overlays import TINT
from chromaseg.imaging.geometry import Box
from chromaseg.pipeline.prediction import Prediction
from chromaseg.tree.division import ColorTree, Node

_COLUMN, _ROW, _PADDING, _MAX_LEAVES = 62, 118, 18, 64
_ABSENT, _BRANCH = (58, 62, 74), (96, 102, 118)


def diagram_size(tree: ColorTree) -> tuple[int, int]:
    depth = _drawn_depth(tree)
    return _COLUMN * len(_tips(tree.root, depth)) + 2 * _PADDING, _ROW * (depth + 1) + _PADDING


def draw_tree(canvas: Canvas, box: Box, tree: ColorTree, prediction: Prediction) -> None:
    depth, best = _drawn_depth(tree), tree.best_leaf()
    tips = _tips(tree.root, depth)
    step = (box.shape[1] - 2 * _PADDING) / len(tips)

    def place(node: Node) -> tuple[int, int]:
        """The top center of its thumbnail."""
        column = np.mean([tips.index(tip) for tip in _tips(node, depth)]) + 0.5
        return round(box.x0 + _PADDING + step * column), box.y0 + _PADDING + _ROW * node.depth

    for node in tree.nodes:
        if node.depth > depth:
            break
        (x, y), inside = place(node), tree.mask(node)
        half = min(round(step * len(_tips(node, depth)) / 2) - 4, 44)
        for child in node.children if node.depth < depth else ():
            to, bottom = place(child)
            canvas.line([x, bottom - 17, x, bottom - 10, to, bottom - 10, to, bottom], _BRANCH, 1.5)
        if prediction.regions is None:
            score, chosen = node.alpha, node is best
        else:
            score = float(prediction.regions[inside].mean())
            chosen = score > 0.5
        thumbnail = np.where(inside[..., None], tree.rgb, np.array(_ABSENT, np.uint8))
        canvas.picture(Box(x - half, y, x + half, y + 64), thumbnail, prediction.window.shape)
        if chosen:
            canvas.card(Box(x - 22, y + 67, x + 22, y + 85), TINT)
        if score is not None:
            canvas.text(x, y + 76, f"{score:.2f}", 14, INK, "mm")
        if node.border is not None:
            canvas.text(x, y + 93, f"{node.border:.2f}", 12, MUTED, "mm")


def _tips(node: Node, depth: int) -> list[Node]:
    """The lowest nodes that are drawn under this one, from left to right."""
    if node.depth == depth or not node.children:
        return [node]
    return [tip for child in node.children for tip in _tips(child, depth)]


def _drawn_depth(tree: ColorTree) -> int:
    depths = range(tree.nodes[-1].depth + 1)
    return max(depth for depth in depths if len(_tips(tree.root, depth)) <= _MAX_LEAVES)
