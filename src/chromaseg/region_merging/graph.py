"""The region adjacency graph of an image's superpixels."""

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
from chromaseg.region_merging import superpixels
from chromaseg.targets.config import PipelineConfig
from chromaseg.tree.division import grow_tree

CONTOURS = WEIGHTS / "contours.json.gz"
_TREE_PIXELS, _CONTOUR_SIDE = 200 * 200, 240
_TREE = replace(PipelineConfig().tree, max_depth=6)
_SMALLEST = 1 / 4000  # As a share of the image.
MAX_SUPERPIXELS = 20_000  # Merging takes quadratic time. Only a speckled mask gives this many.


class Graph(NamedTuple):
    superpixels: Ints
    moments: Doubles
    pairs: Ints
    borders: Doubles


@cache
def contour_network() -> UNet:
    """A U-Net that detects contours, trained on BSDS500."""
    return UNet(read_network(CONTOURS))


def build_graph(rgb: Bytes, valid: Bools | None) -> Graph:
    medium = resize(rgb, working_shape(rgb.shape, _CONTOUR_SIDE))
    contours = sigmoid(contour_network().logits(input_planes(medium)))
    shape = shrunk_shape(rgb.shape, _TREE_PIXELS)
    tree = grow_tree(resize(rgb, shape), resize_binary(valid, shape), _TREE)
    leaves = superpixels.upsample_labels(tree, rgb, valid)
    labels = superpixels.merge_small_components(leaves, rgb, max(int(_SMALLEST * leaves.size), 2))
    count = int(labels.max()) + 1
    if count > MAX_SUPERPIXELS:
        raise InputError(
            f"transparency or `within` cuts this image into over {MAX_SUPERPIXELS:,} bits"
        )
    moments, _ = superpixels.region_moments(labels, rgb, count)
    return Graph(labels, moments, *superpixels.borders(labels, contours, count))
