"""An image as atoms and the borders between them."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from chromaseg.arrays import Bools, Bytes, Doubles, Ints
from chromaseg.errors import InputError
from chromaseg.imaging.filters import sigmoid
from chromaseg.imaging.resizing import resize, resize_binary, shrunk_shape
from chromaseg.nn.inputs import input_planes
from chromaseg.nn.layers import WEIGHTS, read_network
from chromaseg.nn.unet import UNet
from chromaseg.pipeline.working_image import working_shape
from chromaseg.region_merging.superpixels import borders, enlarge, measure, merge_small_components
from chromaseg.targets.config import PipelineConfig
from chromaseg.tree.division import grow_tree

CONTOURS = WEIGHTS / "contours.json.gz"
_TREE_PIXELS, _CONTOUR_SIDE = 200 * 200, 240
_TREE = replace(PipelineConfig().tree, max_depth=6)
_SMALLEST = 1 / 4000  # As a share of the image.
MAX_SUPERPIXELS = 20_000  # Joining takes quadratic time. Only a mask like dust gives this many.


class Graph(NamedTuple):
    superpixels: Ints
    moments: Doubles
    pairs: Ints
    borders: Doubles


@cache
def contour_network() -> UNet:
    """The shape prior's network, trained to find the outlines that people draw."""
    return UNet(read_network(CONTOURS))


def build_graph(rgb: Bytes, valid: Bools | None) -> Graph:
    medium = resize(rgb, working_shape(rgb.shape, _CONTOUR_SIDE))
    contours = sigmoid(contour_network().logits(input_planes(medium)))
    shape = shrunk_shape(rgb.shape, _TREE_PIXELS)
    tree = grow_tree(resize(rgb, shape), resize_binary(valid, shape), _TREE)
    labels = enlarge(tree, rgb, valid)
    superpixels = merge_small_components(labels, rgb, max(int(_SMALLEST * labels.size), 2))
    count = int(superpixels.max()) + 1
    if count > MAX_SUPERPIXELS:
        raise InputError(
            f"transparency or `within` cuts this image into over {MAX_SUPERPIXELS:,} bits"
        )
    return Graph(
        superpixels, measure(superpixels, rgb, count)[0], *borders(superpixels, contours, count)
    )
