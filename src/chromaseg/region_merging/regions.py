"""`regions`: splits an image into its distinct homogeneous color regions, with no target."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chromaseg.arrays import Bytes, Doubles, Ints, Picture, read_only
from chromaseg.drawing import overlays
from chromaseg.errors import InputError, check_number, interruptible
from chromaseg.imaging.components import Components
from chromaseg.imaging.geometry import Box
from chromaseg.io.decoding import ImageLike
from chromaseg.io.encoding import encode
from chromaseg.io.images import load_image
from chromaseg.region_merging.graph import build_graph
from chromaseg.region_merging.hierarchy import merge_all, strength_at
from chromaseg.region_merging.palette import group_colors
from chromaseg.region_merging.superpixels import region_moments, upsample_labels
from chromaseg.segmentation import (
    Area,
    Method,
    Within,
    area_for,
    check_method,
    crop_for,
    read_area,
    valid_pixels,
)
from chromaseg.tree.selection import paper_tree
from chromaseg.tree.settings import TreeSettings


class Region(NamedTuple):
    label: int
    area: int
    box: Box
    centroid: tuple[float, float]  # (x, y)
    mean_color: tuple[float, float, float]
    covariance: Doubles
    cluster: int  # Its color's index in the palette.


class Swatch(NamedTuple):
    color: tuple[float, float, float]
    share: float

    @property
    def hex(self) -> str:
        return "#" + bytes(round(value) for value in self.color).hex()


@dataclass(frozen=True, eq=False, repr=False)
class Regions:
    """Connected regions.

    Attributes:
        labels: Each pixel's region, from 1 in raster order; 0 if transparent or outside `within`.
        image: The sRGB image that was split.
    """

    labels: Ints
    image: Bytes
    _leaves: Ints | None = None  # With the paper's method, each region's leaf of the tree.

    @cached_property
    def table(self) -> list[Region]:
        """One row for each region, in the order of their labels."""
        moments, boxes = self._measures
        means = moments / moments[:, :1]
        colors = means[:, 3:6]
        products = means[:, [[6, 7, 8], [7, 9, 10], [8, 10, 11]]]
        covariances = products - colors[:, :, None] * colors[:, None]
        rows = zip(
            moments[:, 0], boxes.tolist(), means.tolist(), covariances, self._clusters, strict=True
        )
        return [
            Region(
                label=label,
                area=int(area),
                box=Box(*box),
                centroid=tuple(mean[1:3]),
                mean_color=tuple(mean[3:6]),
                covariance=covariance,
                cluster=int(cluster),
            )
            for label, (area, box, mean, covariance, cluster) in enumerate(rows, 1)
        ]

    @cached_property
    def palette(self) -> list[Swatch]:
        """The distinct colors, the most common first."""
        moments = self._measures[0]
        areas, *sums = (np.bincount(self._clusters, moments[:, i]) for i in (0, 3, 4, 5))
        colors = (np.array(sums) / areas).T.tolist()
        return list(map(Swatch, map(tuple, colors), (areas / areas.sum()).tolist()))

    def picture(self) -> Bytes:
        """Each region in its mean color, outlined."""
        return overlays.paint_regions(self.labels, self._colors)

    @cached_property
    @interruptible()
    def _measures(self) -> tuple[Doubles, Ints]:
        moments, boxes = region_moments(self.labels, self.image, len(self) + 1)
        return moments[1:], boxes[1:]

    @property
    def _colors(self) -> Doubles:
        moments = self._measures[0]
        return moments[:, 3:6] / moments[:, :1]

    @cached_property
    def _clusters(self) -> np.ndarray:
        areas = self._measures[0][:, 0]
        groups = group_colors(self._colors, areas) if self._leaves is None else self._leaves
        return np.argsort(np.argsort(-np.bincount(groups, areas), kind="stable"))[groups]

    def __len__(self) -> int:
        return int(self.labels.max())

    def __repr__(self) -> str:
        height, width = self.labels.shape
        return f"<Regions {width}×{height}: {len(self)} regions, {len(self.palette)} colors>"

    def _repr_png_(self) -> bytes:
        step = max(round(self.labels.size**0.5 / 640), 1)
        return encode(overlays.paint_regions(self.labels[::step, ::step], self._colors))


def regions(
    image: ImageLike,
    *,
    detail: float | None = None,
    count: int | None = None,
    method: Method = "default",
    within: Area | None = None,
    bgr: bool = False,
    settings: TreeSettings | None = None,
) -> Regions:
    """Split an image into connected regions of homogeneous color.

    Args:
        image: As for `segment`, and so are `within`, `bgr` and `settings`.
        detail: From 0 for a few objects to 1 for fine parts; 0.5 by default. The regions of a
            higher detail lie inside those of a lower one.
        count: The exact number of regions, in place of `detail`.
        method: "paper" gives the connected components of the leaves of the paper's tree, unpruned.

    Returns:
        `Regions`, whose `labels` are (H, W) int32 and count from 1.

    Example:
        >>> int(chromaseg.regions("portrait.jpg", count=12).labels.max())
        12
    """
    options = RegionOptions.of(within, detail=detail, count=count, method=method, settings=settings)
    return options.read_and_run(image, bgr=bgr)


@dataclass(frozen=True, eq=False)
class RegionOptions:
    """The options of `regions`, checked and ready for any image."""

    within: Within = None
    detail: float | None = None
    count: int | None = None
    method: Method = "default"
    settings: TreeSettings | None = None

    @classmethod
    def of(cls, within: Area | None = None, **options: Any) -> "RegionOptions":
        return cls(read_area(within), **options)

    def __post_init__(self) -> None:
        check_method(self.method, self.settings)
        if (self.detail is not None) + (self.count is not None) + (self.method == "paper") > 1:
            raise InputError("give only one of detail, count and the paper's method")
        if self.detail is not None:
            check_number("detail", self.detail, 0, 1)
        if self.count is not None:
            check_number("count", self.count, 1, 10**9, whole=True)

    def read_and_run(self, image: ImageLike, *, bgr: bool = False) -> Regions:
        return replace(self, within=area_for(self.within, image)).run(load_image(image, bgr=bgr))

    @interruptible()
    def run(self, picture: Picture) -> Regions:
        rgb, valid = picture.rgb, valid_pixels(picture, self.within)
        if valid is not None and not valid.any():
            return Regions(np.zeros(valid.shape, np.int32), rgb)
        if (crop := crop_for(self.within, valid, rgb.shape)).shape != rgb.shape[:2]:
            part = Picture(read_only(rgb[crop.slices].copy()), crop.of(valid))
            inner, labels = replace(self, within=None).run(part), np.zeros(rgb.shape[:2], np.int32)
            labels[crop.slices] = inner.labels
            return replace(inner, labels=labels, image=rgb)
        if self.method == "paper":
            tree = paper_tree(rgb, valid, self.settings or TreeSettings())
            components = Components.of(
                upsample_labels(tree, rgb, valid) if tree.rgb.shape != rgb.shape else tree.labels()
            )
            return Regions(components.paint(components.numbers + 1), rgb, components.labels)

        graph = build_graph(rgb, valid)
        hierarchy, most = merge_all(graph.pairs, graph.borders, graph.moments), len(graph.moments)
        if self.count is None:
            merges = hierarchy.merges_below(
                strength_at(0.5 if self.detail is None else self.detail)
            )
        elif not 0 <= (merges := most - self.count) <= len(hierarchy.merges):
            fewest = most - len(hierarchy.merges)
            raise InputError(f"this image splits into {fewest} to {most} regions, not {self.count}")
        numbers = np.append(hierarchy.regions(most, merges) + 1, np.int32(0))
        return Regions(numbers[graph.superpixels], rgb)
