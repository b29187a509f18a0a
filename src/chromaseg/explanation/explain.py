"""`explain`: one picture of every step from an image to its mask."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from chromaseg.arrays import Bytes
from chromaseg.drawing import overlays
from chromaseg.drawing.canvas import MUTED, Canvas
from chromaseg.errors import InputError
from chromaseg.explanation.plots import draw_color_cloud, draw_hue_histogram
from chromaseg.explanation.tree_diagram import diagram_size, draw_tree
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import resize, resize_plane, shrunk_shape
from chromaseg.io.decoding import ImageLike
from chromaseg.pipeline.prediction import Prediction
from chromaseg.pipeline.working_image import analyze
from chromaseg.result import Result
from chromaseg.segmentation import segment
from chromaseg.targets.config import PipelineConfig
from chromaseg.tree.division import ColorTree

_MARGIN, _GAP, _HEADING, _MIN_WIDTH = 36, 24, 58, 1500
Stage = tuple[str, str, Bytes]  # A title, a caption and a picture.


def explain(source: Result | ImageLike, **options: Any) -> Image.Image:
    """Draw the steps to a mask, to see where a wrong one went wrong.

    Takes a result of `segment`, or an image and the `options` with which to segment it.

    Returns:
        An RGB diagram, at least 1500 pixels wide.

    Example:
        >>> chromaseg.explain("portrait.jpg").save("steps.png")
    """
    if isinstance(source, Result) and options:
        raise InputError("options apply to an image; a result is explained as it is")
    result = source if isinstance(source, Result) else segment(source, **options)
    prediction, tree = result.evidence, result.tree
    if prediction.full_size or (tree is None and prediction.prior_logits is not None):
        # Tiles and networks need no tree, so one is grown to show the image's colors.
        tree = analyze(prediction.rgb, PipelineConfig.for_head()).tree
        prediction = replace(
            prediction, regions=resize_plane(prediction.probability, tree.rgb.shape)
        )
    if tree is None:
        raise InputError("a tracker's result has no color tree; explain the result of segment")
    tree_width, tree_height = diagram_size(tree)
    width = max(tree_width + 2 * _MARGIN, _MIN_WIDTH)
    side = (width - 2 * _MARGIN - 3 * _GAP) // 4
    high = side * 4 // 5
    first_row = 96 + _HEADING
    tree_row = first_row + high + _GAP + _HEADING
    last_row = tree_row + tree_height + _GAP + _HEADING
    canvas = Canvas(width, last_row + high + _MARGIN)
    canvas.text(_MARGIN, 44, "From the image to its mask", 30)
    canvas.text(width - _MARGIN, 44, repr(result).strip("<>").replace("×", " x "), 19, MUTED, "rm")
    steps = iter(range(1, 10))

    def panel(
        column: int, top: int, title: str, caption: str, size: tuple[int, int] = (side, high)
    ) -> Box:
        left = _MARGIN + column * (side + _GAP)
        canvas.text(left, top - 42, f"{next(steps)}  {title}", 19)
        canvas.text(left, top - 18, caption, 14, MUTED)
        box = Box(left, top, left + size[0], top + size[1])
        canvas.card(box)
        return box

    rgb, window = result.picture.rgb, prediction.window
    preview = resize(rgb, shrunk_shape(rgb.shape, 800 * 800))
    preview[~window.scaled(rgb.shape, preview.shape).mask(preview.shape)] //= 3
    canvas.picture(
        panel(0, first_row, "Image", "Any dimmed part is outside the region of interest"), preview
    )
    edges = overlays.heat(tree.edges)
    canvas.picture(
        panel(1, first_row, "Edge distance", "Eq. 1: bright near edges"), edges, window.shape
    )
    draw_color_cloud(
        canvas,
        panel(2, first_row, "Whitened colors", "With the Gaussians of the first split"),
        tree,
    )
    draw_hue_histogram(
        canvas, panel(3, first_row, "White-balanced hue", "Cut open where it is least dense"), tree
    )

    is_paper = prediction.regions is None
    score = "its alpha (Eq. 4)" if is_paper else "its regions' mean score"
    caption = f"Under each cluster: {score}, and in gray its split's border score (Eq. 5)"
    draw_tree(
        canvas,
        panel(0, tree_row, "Color tree", caption, (width - 2 * _MARGIN, tree_height)),
        tree,
        prediction,
    )

    stages = _paper_stages(prediction, tree) if is_paper else _default_stages(prediction)
    for column, (title, caption, picture) in enumerate(stages):
        canvas.picture(panel(column, last_row, title, caption), picture, window.shape)
    overlay = result.preview(side * side)
    canvas.picture(panel(3, last_row, "Mask", "Decided at full size"), overlay)
    return canvas.finish()


def _paper_stages(prediction: Prediction, tree: ColorTree) -> Iterator[Stage]:
    labels, colors = tree.labels(), np.array([leaf.gaussian.mean for leaf in tree.leaves])
    yield "Clusters", "The leaves, in their mean colors", overlays.paint_regions(labels + 1, colors)
    alphas = np.array([*(leaf.alpha or 0 for leaf in tree.leaves), 0], np.float32).clip(0)
    alphas /= max(alphas.max(), 1e-6)
    yield "Alpha", "Eq. 4: bright is near the target", overlays.heat(alphas[labels])
    yield "Chosen cluster", "The leaf with the largest alpha", overlays.heat(prediction.probability)


def _default_stages(prediction: Prediction) -> Iterator[Stage]:
    prior = prediction.prior
    origin = "This target has none" if prior is None else "From a network, a color or a prompt"
    middle = "Region scores", "Each connected component of a leaf"
    last = "At the working size"
    if prediction.colors:
        middle = "Color scores", "The color table, adapted to the tree's surfaces"
        last = "Plain colors decide alone"
    if prediction.has_head:
        middle = "Head scores", "From the encoder's maps, color and the tree's regions"
        last = "Adapted to this image's colors and textures"
    if prediction.full_size:
        middle = "Head scores", "From the encoder's maps and color, without the tree"
        last = "A subsample of the tiles"
    for title, caption, plane in (
        ("Prior", origin, prior),
        (*middle, prediction.regions),
        ("Pixel scores", last, prediction.probability),
    ):
        shown = np.full_like(prediction.probability, 0.5) if plane is None else plane
        yield title, caption, overlays.heat(shown)
