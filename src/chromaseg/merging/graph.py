"""An image as atoms and the borders between them."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from chromaseg.arrays import Bools, Bytes, Doubles, Ints
from chromaseg.errors import InputError
from chromaseg.merging.atoms import borders, enlarge, measure, without_specks
from chromaseg.resampling import mostly, resize, shrunk_shape
from chromaseg.targets.layers import read_network
from chromaseg.targets.light import estimate_light
from chromaseg.targets.planes import sigmoid
from chromaseg.targets.scene import TREE, working_shape
from chromaseg.targets.shape import ShapePrior, input_planes
from chromaseg.tree.division import grow_tree

OUTLINES = Path(__file__).with_name("outlines.json.gz")
_TREE_PIXELS, _OUTLINE_PIXELS = 200 * 200, 240 * 240
_TREE = replace(TREE, max_depth=6)
_SMALLEST = 1 / 4000  # As a share of the image.
MAX_ATOMS = 20_000  # Joining takes quadratic time. Only a mask like dust gives this many.


class Graph(NamedTuple):
    atoms: Ints
    moments: Doubles
    pairs: Ints
    borders: Doubles


@cache
def outline_prior() -> ShapePrior:
    """The shape prior's network, trained to find the outlines that people draw."""
    return ShapePrior(read_network(OUTLINES))


def build_graph(rgb: Bytes, searched: Bools | None) -> Graph:
    medium = resize(rgb, working_shape(rgb.shape, _OUTLINE_PIXELS))
    outlines = sigmoid(outline_prior().logits(input_planes(medium, estimate_light(medium))))
    shape = shrunk_shape(rgb.shape, _TREE_PIXELS)
    tree = grow_tree(resize(rgb, shape), mostly(searched, shape), _TREE)
    labels = enlarge(tree, rgb, searched)
    atoms = without_specks(labels, rgb, max(int(_SMALLEST * labels.size), 2))
    count = int(atoms.max()) + 1
    if count > MAX_ATOMS:
        raise InputError(f"transparency or `within` cuts this image into over {MAX_ATOMS:,} bits")
    return Graph(atoms, measure(atoms, rgb, count)[0], *borders(atoms, outlines, count))
