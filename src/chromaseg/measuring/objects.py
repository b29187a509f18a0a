"""Numbers the objects of a label image, and measures each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Ints
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.scale import PIXELS, Scale
from chromaseg.measuring.moments import sum_objects
from chromaseg.measuring.shapes import Shapes


class ObjectRow(NamedTuple):
    """One object. Its area and lengths are in `unit`, and its place is in pixels.

    Attributes:
        id: Its number in `Result.instances`, from 1 in reading order.
        unit: "mm" or "px".
        perimeter: With the rims of its holes.
        length: The caliper (Feret) diameter at a right angle to the width.
        width: The smallest caliper diameter.
        circularity: 4π · area / perimeter², at most 1.
        solidity: Its share of its convex hull.
        x0: With y0, x1 and y1, its half-open box.
        mean_r: With mean_g and mean_b, its mean sRGB color, from 0 to 255.
        lab_l: With lab_a and lab_b, that color in CIELAB (D65).
        confidence: The mean probability of its pixels.
        touches_border: Whether the image's edge, `within` or transparency may cut it off.
    """

    id: int
    class_name: str
    unit: str
    area: float
    perimeter: float
    length: float
    width: float
    circularity: float
    solidity: float
    centroid_x: float
    centroid_y: float
    x0: int
    y0: int
    x1: int
    y1: int
    mean_r: float
    mean_g: float
    mean_b: float
    lab_l: float
    lab_a: float
    lab_b: float
    confidence: float
    touches_border: bool


def find_instances(labels: Bytes, *, split: bool = False) -> Ints:
    """(H, W) int32, the 4-connected parts of each class, numbered from 1 in reading order."""
    components = mask_components(labels)
    if not split:
        return components
    from chromaseg.measuring.splitting import split_touching  # SciPy is slow to load.

    return split_touching(components)


def classes_of(instances: Ints, labels: Bytes) -> Bytes:
    """(N,) each object's class."""
    classes = np.zeros(instances.max() + 1, np.uint8)
    classes[instances] = labels
    return classes[1:]


def measure_objects(
    instances: Ints,
    labels: Bytes,
    classes: Sequence[str],
    *,
    rgb: Bytes,
    probability: Floats,
    valid: Bools | None = None,
    scale: Scale = PIXELS,
    origin: tuple[int, int] = (0, 0),
) -> list[ObjectRow]:
    """A row for each of the instances, whose `labels` index `classes`.

    `origin` is the (x, y) of the arrays' corner in the image.
    """
    from skimage.color import rgb2lab

    shapes = Shapes.of(instances, scale)
    if not (count := len(shapes.pixels)):
        return []
    means = sum_objects(instances, count, rgb, probability) / shapes.pixels[:, None]
    areas = shapes.pixels * scale.pixel_area
    circularities = np.minimum(4 * np.pi * areas / shapes.perimeters**2, 1)
    touches = ((shapes.boxes[:, :2] == 0) | (shapes.boxes[:, 2:] == labels.shape[::-1])).any(axis=1)
    if valid is not None:
        touches[_beside(instances, ~valid) - 1] = True
    names = [classes[x] for x in labels[shapes.boxes[:, 1], shapes.first_x].tolist()]
    columns = (
        *(areas, shapes.perimeters, shapes.lengths, shapes.widths, circularities),
        *(
            shapes.solidities,
            *(shapes.centroids + origin).T,
            *(shapes.boxes + origin * 2).T,
            *means.T[:3],
        ),
        *(*rgb2lab(means[:, :3] / 255).T, means[:, 3], touches),
    )
    heads = range(1, count + 1), names, [scale.unit] * count
    return list(map(ObjectRow, *heads, *(column.tolist() for column in columns)))


def _beside(instances: Ints, area: Bools) -> np.ndarray:
    """The numbers of the objects that have a pixel next to this area."""
    near = np.zeros_like(area)
    near[1:] |= area[:-1]
    near[:-1] |= area[1:]
    near[:, 1:] |= area[:, :-1]
    near[:, :-1] |= area[:, 1:]
    return instances[near & (instances > 0)]
