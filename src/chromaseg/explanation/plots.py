"""The root's split in color space, as in the paper's Fig. 1 and 3."""

import colorsys

import numpy as np

from chromaseg.drawing.canvas import HALVES, INK, MUTED, Canvas
from chromaseg.imaging.geometry import Box
from chromaseg.tree import hue
from chromaseg.tree.division import ColorTree
from chromaseg.tree.packing import pack
from chromaseg.tree.whitening import whitening_matrix

_DOTS, _SIGMAS = 2500, 3.6


def draw_color_cloud(canvas: Canvas, box: Box, tree: ColorTree) -> None:
    """The whitened colors, projected on the plane in which the root's children differ most."""
    root = tree.root
    whitening = whitening_matrix(root.gaussian.covariance)
    plane = np.eye(3)[[0, 2]]
    if root.children:
        first, second = (child.gaussian for child in root.children)
        apart = whitening @ (second.mean - first.mean)
        _, axes = np.linalg.eigh(whitening @ (first.covariance - second.covariance) @ whitening)
        plane = np.linalg.qr(np.column_stack([apart, axes[:, 0]]))[0].T
    projection = min(box.shape) / (2 * _SIGMAS) * plane @ whitening
    center, reach = np.reshape(box, (2, 2)).mean(axis=0), np.array(box.shape[::-1]) / 2 - 6

    colors = tree.rgb[tree.mask(root)]
    colors = colors[np.random.default_rng(0).integers(len(colors), size=_DOTS)]
    for offset, color in zip(
        (colors - root.gaussian.mean) @ projection.T, colors.tolist(), strict=True
    ):
        if (np.abs(offset) < reach).all():
            x, y = center + offset
            canvas.dot(x, y, 1.6, tuple(color))
    angles = np.linspace(0, 2 * np.pi, 90)
    circle = 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    for node, color in zip(root.children or [root], HALVES, strict=False):
        cholesky = np.linalg.cholesky(projection @ node.gaussian.covariance @ projection.T)
        ellipse = projection @ (node.gaussian.mean - root.gaussian.mean) + circle @ cholesky.T
        canvas.line(center + ellipse.clip(-reach, reach), color, 2)


def draw_hue_histogram(canvas: Canvas, box: Box, tree: ColorTree) -> None:
    """The root's hues, the cut, and under them the two fuzzy clusters."""
    cells, gaussian = pack(tree.frame, tree.root.pixels), tree.root.gaussian
    hues = hue.hue_bins(cells.colors, gaussian.mean, whitening_matrix(gaussian.covariance))
    histogram = np.bincount(hues, cells.member, hue.BINS).astype(np.float32)
    cut = hue.least_dense_hue(histogram)
    shares = hue.fuzzy_two_means(histogram, cut)

    xs = np.linspace(box.x0 + 18, box.x1 - 18, hue.BINS)
    floor, ceiling = box.y1 - 48, box.y0 + 34
    heights = (floor - ceiling) * np.sqrt(histogram / histogram.max())
    for degrees, (x, height, share) in enumerate(zip(xs, heights, shares, strict=True)):
        color = tuple(round(255 * c) for c in colorsys.hsv_to_rgb(degrees / hue.BINS, 0.6, 0.95))
        canvas.line([x, floor, x, floor - height], color, xs[1] - xs[0] + 0.5)
        canvas.line([x, floor + 6, x, floor + 14], HALVES[int(share < 0.5)], xs[1] - xs[0] + 0.5)
    for degrees in range(0, hue.BINS + 1, 90):
        canvas.text(xs[min(degrees, hue.BINS - 1)], floor + 30, str(degrees), 13, MUTED, "mm")
    canvas.line([xs[cut], floor + 14, xs[cut], ceiling - 6], INK, 1.5)
    canvas.text(xs[cut], ceiling - 17, "cut", 14, INK, "mm")
