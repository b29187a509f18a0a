"""The settings of the pipeline, which a target carries and its file stores."""

from dataclasses import dataclass, field, fields, replace
from itertools import accumulate
from typing import Literal, get_args

from chromaseg.errors import InputError, check_number
from chromaseg.nn import encoders
from chromaseg.nn.backbone import CHANNELS
from chromaseg.tree.settings import TreeSettings

# The features that the pipeline can compute, and the number of values in each.
REGION_FEATURES = {
    "color": 3,  # Log brightness and log-chroma.
    "chroma_vs_white_patch": 2,
    "chroma_vs_gray_edge": 2,
    "color_vs_image": 3,
    "whitened": 3,  # Eq. 3
    "texture": 3,
    "size": 1,
    "position": 3,
    "prior": 1,
    "prior_logit": 1,
    "distance_to_confident": 5,  # In color and texture, to where the prior is high; and its area.
    "near_context": 5,  # Color, texture and prior of the surroundings, minus the region's.
    "far_context": 5,
    "leaf": 5,  # The same for all regions in its leaf of the tree.
    "leaf_extent": 3,
    "backbone": sum(CHANNELS),
}
PIXEL_FEATURES = {
    "region": 1,
    "regions_nearby": 1,
    "prior": 1,
    "color_histogram": 1,
    "pixel_color": 3,
    "chroma_vs_illuminant": 2,
    "color_vs_nearby": 3,
}
REFINEMENT_FEATURES = 6
Superpixels = Literal["tree", "grid"]
MIN_SCALE = 1 / 32
MAX_SIDE = 2048  # Of any working size. It bounds the memory that a target file can ask for.


@dataclass(frozen=True, kw_only=True)
class CoarseToFine:
    """How a network is run: on the whole image, and then on a region of interest (ROI).

    Attributes:
        coarse_side: The size of the coarse pass. A side is the root of the number of pixels.
        roi_logit: The ROI is the box around all coarse logits above this.
        absent_logit: If all coarse logits are below this, the fine pass is at its smallest.
        margin: Around the ROI, as a share of the image's side.
        min_roi: The smallest ROI, as a share of the image's side.
        thickness: The fine pass is scaled so that the target's area over its perimeter is this.
        min_side: The smallest size of the fine pass.
        max_side: Its largest size.
        max_working_side: The largest size for the later stages, which gain nothing from more.
        coarse_weight: The coarse pass's weight in the blend of both.
        min_gain: The fine pass is skipped unless it sees the ROI this many times as large.
    """

    coarse_side: int = 192
    roi_logit: float = -1.5
    absent_logit: float = -3.5
    margin: float = 0.07
    min_roi: float = 0.45
    thickness: float = 7
    min_side: int = 224
    max_side: int = 368
    max_working_side: int = 288
    coarse_weight: float = 0.4
    min_gain: float = 0

    def __post_init__(self) -> None:
        _check_sides(self)
        for name in ("roi_logit", "absent_logit"):
            check_number(name, getattr(self, name), -100, 0)
        for name in ("margin", "min_roi", "coarse_weight"):
            check_number(name, getattr(self, name), 0.01, 1)
        check_number("min_gain", self.min_gain, 0, 100)
        check_number("thickness", self.thickness, 1, 100)


@dataclass(frozen=True, kw_only=True)
class ScanConfig:
    """How an FPN searches a large image for small targets.

    Attributes:
        min_side: A smaller image is not scanned.
        max_cover: Nor is one in which the target already covers a larger share.
        scale: Of the scan, relative to the image.
        max_megapixels: The scan's largest size.
        candidate_logit: Connected parts above this are candidates.
        max_candidates: The number of them that get a closer pass.
        context: The least margin around a candidate in that pass, in pixels of the scan.
        confirming_side: The size of that pass.
        confirmed_logit: A candidate is kept if that pass peaks above this.
    """

    min_side: int = 900
    max_cover: float = 0.01
    scale: float = 0.7
    max_megapixels: float = 8
    candidate_logit: float = -4
    max_candidates: int = 40
    context: int = 28
    confirming_side: int = 144
    confirmed_logit: float = 6

    def __post_init__(self) -> None:
        _check_sides(self)
        check_number("max_cover", self.max_cover, 0, 1)
        check_number("scale", self.scale, 0.01, 1)
        check_number("max_megapixels", self.max_megapixels, 0.1, 16)
        for name in ("candidate_logit", "confirmed_logit"):
            check_number(name, getattr(self, name), -100, 100)
        for name in ("max_candidates", "context"):
            check_number(name, getattr(self, name), 0, 1000, whole=True)


@dataclass(frozen=True, kw_only=True)
class ColorConfig:
    """How a color table is adapted to an image.

    Attributes:
        sample_side: The size of the subsampled image on which the tree is grown.
        tree: Unbalanced, so that a small surface can get a leaf of its own.
        vote_weight: The largest logit that a surface adds to the colors that are typical of it.
        vote_power: The higher it is, the more of a textured surface must agree on a vote against.
        max_shading: The largest factor by which a surface's shaded colors are brightened.
    """

    sample_side: int = 80
    tree: TreeSettings = field(
        default=TreeSettings(
            delta=-1, min_share=0, min_parent_share=0.02, max_depth=4, iterations=4,
            sample_size=256, color_edges=True,
        )
    )  # fmt: skip
    vote_weight: float = 3
    vote_power: float = 1
    max_shading: float = 1.5

    def __post_init__(self) -> None:
        _check_sides(self)
        check_number("vote_weight", self.vote_weight, 0, 100)
        check_number("vote_power", self.vote_power, 1, 100)
        check_number("max_shading", self.max_shading, 1, 10)


@dataclass(frozen=True, kw_only=True)
class HeadConfig:
    """How a taught target's head is run. Without region features, it is run in tiles.

    Attributes:
        backbone: The encoder whose maps it takes.
        pixel_scale: If not 0, the working pixels to an image pixel, whatever the image's size.
            Otherwise the target's size goes with the frame, and `working_side` sets the scale.
        tile_side: The largest tile, in working pixels, without its margin.
        tile_margin: The context that a tile gets on each side.
        adaptation_weight: Of the discriminant that is fitted to each image. Tiles have none.
        min_similarity: An image is unfamiliar if no training view's descriptor has this cosine.
    """

    backbone: str = "mobilenet"
    pixel_scale: float = 0
    tile_side: int = 1024
    tile_margin: int = 64
    adaptation_weight: float = 0.5
    min_similarity: float = 0.87

    def __post_init__(self) -> None:
        _check_sides(self)
        if self.backbone not in list(encoders.CHANNELS):
            known = " or ".join(map(repr, encoders.CHANNELS))
            raise InputError(f"backbone must be {known}, not {self.backbone!r}")
        check_number("pixel_scale", self.pixel_scale or 1, MIN_SCALE, 1)
        check_number("tile_margin", self.tile_margin, 0, 256, whole=True)
        check_number("adaptation_weight", self.adaptation_weight, 0, 100)
        check_number("min_similarity", self.min_similarity, -1, 1)


@dataclass(frozen=True, kw_only=True)
class PipelineConfig:
    """Everything but weights that a target's masks depend on. The defaults are format 2's.

    Attributes:
        working_side: Pixels are scored at this size, and the tree is grown at half of it.
        backbone_side: The size at which the backbone sees the image.
        prompt_side: The size at which a prompt's U-Net sees its window, which is made square.
        color: For a target with a color table.
        tree: Deeper than the paper's and unpruned, since scores can join regions but not split one.
        superpixels: The tree's connected components, or as a baseline a grid of 3×3 pixels.
        max_region_width: If not 0, regions are also cut along a grid of this spacing.
        region_features: The inputs of the region classifier, in order.
        pixel_features: The inputs of the pixel classifier, in order.
        min_peak: With a refinement, a connected part is dropped unless its logit reaches this.
        upsampling_ridge: The guided filter's regularization, in squared levels over its window.
    """

    working_side: int = 320
    backbone_side: int = 224
    prompt_side: int = 128
    coarse_to_fine: CoarseToFine = field(default_factory=CoarseToFine)
    scan: ScanConfig = field(default_factory=ScanConfig)
    color: ColorConfig = field(default_factory=ColorConfig)
    head: HeadConfig = field(default_factory=HeadConfig)
    tree: TreeSettings = field(
        default=TreeSettings(
            delta=0, min_share=0, min_parent_share=0.02, max_depth=5, iterations=3,
            sample_size=256, balanced=True, color_edges=True,
        )
    )  # fmt: skip
    superpixels: Superpixels = "tree"
    max_region_width: int = 0
    region_features: tuple[str, ...] = tuple(x for x in REGION_FEATURES if x != "backbone")
    pixel_features: tuple[str, ...] = tuple(PIXEL_FEATURES)
    min_peak: float = 0
    upsampling_ridge: float = 270

    def __post_init__(self) -> None:
        _check_sides(self)
        check_number("max_region_width", self.max_region_width, 0, MAX_SIDE, whole=True)
        check_number("min_peak", self.min_peak, 0, 100)
        check_number("upsampling_ridge", self.upsampling_ridge, 1, 1e12)
        for chosen, known in (
            ([self.superpixels], get_args(Superpixels)),
            (self.region_features, REGION_FEATURES),
            (self.pixel_features, PIXEL_FEATURES),
        ):
            if len(set(chosen) & set(known)) != len(chosen):
                raise InputError(f"expected distinct names from {', '.join(known)}, not {chosen}")

    @classmethod
    def for_head(cls, backbone: str = "mobilenet") -> "PipelineConfig":
        """The settings of a newly taught target, before its scale is chosen."""
        unused = ("prior", "prior_logit", "distance_to_confident", "backbone")
        head, side = HeadConfig(backbone=backbone), 288
        if backbone == "dinov2":  # Its patches are coarse, and attention is quadratic in them.
            head, side = replace(head, tile_side=448), 448
        return cls(
            working_side=side,
            tree=replace(cls().tree, max_depth=4),
            max_region_width=12,
            region_features=tuple(x for x in REGION_FEATURES if x not in unused),
            head=head,
        )

    def with_backbone(self) -> "PipelineConfig":
        """With backbone features last, and regions small enough that their means stay local."""
        features = (*(x for x in self.region_features if x != "backbone"), "backbone")
        return replace(self, region_features=features, max_region_width=12)


def feature_count(names: tuple[str, ...]) -> int:
    return sum((REGION_FEATURES | PIXEL_FEATURES)[name] for name in names)


def feature_rows(names: tuple[str, ...]) -> dict[str, slice]:
    """The rows of each feature, in a matrix that stacks them in this order."""
    ends = [0, *accumulate(feature_count((name,)) for name in names)]
    return dict(zip(names, map(slice, ends, ends[1:]), strict=True))


def _check_sides(
    config: CoarseToFine | ColorConfig | HeadConfig | PipelineConfig | ScanConfig,
) -> None:
    for name in (one.name for one in fields(config) if one.name.endswith("_side")):
        check_number(name, getattr(config, name), 32, MAX_SIDE, whole=True)
