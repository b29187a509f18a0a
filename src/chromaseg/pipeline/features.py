"""The features of each region and each pixel, which the classifiers take."""

from collections.abc import Callable

import numpy as np

from chromaseg.arrays import Floats
from chromaseg.imaging.filters import box_blur, downsample, region_means, sigmoid, upsample
from chromaseg.imaging.illuminant import log_chroma
from chromaseg.imaging.resizing import as_planes, resize
from chromaseg.kernels.jit import kernel
from chromaseg.nn.backbone import feature_maps
from chromaseg.nn.convolution import channels_last
from chromaseg.nn.inputs import input_planes
from chromaseg.pipeline.adaptation import color_log_odds
from chromaseg.pipeline.working_image import WorkingImage, working_shape
from chromaseg.targets.config import feature_count, feature_rows

LOGIT_RANGE = 8


def region_features(image: WorkingImage, prior: Floats) -> Floats:
    """(features, regions), given the (H, W) logits of a prior."""
    tree, illuminant = image.tree, image.illuminant
    height, width = image.regions.shape
    planes = np.empty((14, height, width), np.float32)
    planes[:3] = downsample(image.colors)
    planes[3] = _roberts_cross(image.colors[0])
    planes[5] = downsample(np.clip(prior, -LOGIT_RANGE, LOGIT_RANGE)[None])[0]
    planes[4] = sigmoid(planes[5])
    planes[6] = tree.edges
    planes[7] = np.linspace(-1, 1, height)[:, None]
    planes[8] = np.abs(np.linspace(-1, 1, width))
    planes[9] = planes[7] ** 2 + planes[8] ** 2
    planes[10:13] = as_planes(tree.rgb)
    planes[13] = planes[0] ** 2
    near = box_blur(downsample(planes[:5]), 2)
    far = box_blur(near, 7)

    leaves, sizes = image.region_leaves, image.region_sizes
    own, around = (
        region_means(channels_last(stack), image.regions, sizes)
        for stack in (planes, np.concatenate([near, far]))
    )
    leaf_sizes = np.maximum(np.bincount(leaves, sizes), 1)
    leaf_means = [
        np.bincount(leaves, sizes * row) / leaf_sizes for row in own[[0, 1, 2, 3, 4, 7, 9]]
    ]
    leaf = np.array([*leaf_means, np.log(leaf_sizes)], np.float32).take(leaves, axis=1)
    color, chroma = own[:3], own[1:3]
    confident = sizes * np.maximum(2 * own[4] - 1, 0) ** 4
    distances = np.abs(own[:4] - (own[:4] @ confident / (confident.sum() + 1e-6))[:, None]) * min(
        confident.sum(), 1
    )
    groups = {
        "color": color,
        "chroma_vs_white_patch": chroma - log_chroma(illuminant.white_patch)[:, None],
        "chroma_vs_gray_edge": chroma - log_chroma(illuminant.gray_edge)[:, None],
        "color_vs_image": color - (color * sizes).sum(axis=1, keepdims=True) / tree.root.size,
        "whitened": np.arcsinh(tree.root.gaussian.whiten(own[10:13].T).T),
        "texture": [own[3], own[6], np.sqrt(np.maximum(own[13] - own[0] ** 2, 0))],
        "size": np.log(sizes)[None],
        "position": own[7:10],
        "prior": own[4:5],
        "prior_logit": own[5:6],
        "distance_to_confident": [
            *np.sqrt(distances),
            np.full_like(confident, np.log1p(confident.sum())),
        ],
        "near_context": around[:5] - own[:5],
        "far_context": around[5:10] - own[:5],
        "leaf": leaf[:5] - own[:5],
        "leaf_extent": leaf[[7, 5, 6]],
    }
    names = image.config.region_features
    if "backbone" in names:
        groups["backbone"] = _pooled_backbone(image)
    return np.concatenate([groups[name] for name in names], dtype=np.float32)


def _pooled_backbone(image: WorkingImage) -> Floats:
    """(channels, regions): each feature map, average-pooled over each region."""
    rgb = resize(image.rgb, working_shape(image.rgb.shape, image.config.backbone_side))
    maps = feature_maps(input_planes(rgb, image.illuminant))
    return np.concatenate([region_means(one, image.regions, image.region_sizes) for one in maps])


def pixel_features(image: WorkingImage, prior: Floats, region_logits: Floats) -> Floats:
    """(features, H, W), given the logits of the prior and of each region."""
    logits = np.append(np.clip(region_logits, -LOGIT_RANGE, LOGIT_RANGE), -np.float32(LOGIT_RANGE))
    probability = sigmoid(logits)[image.regions]
    nearby = upsample(box_blur(np.concatenate([probability[None], downsample(image.colors)]), 3))
    cast = image.illuminant.cast().astype(np.float32)[:, None, None]
    writers: dict[str, Callable[[Floats], object]] = {
        "region": lambda out: np.copyto(out, upsample(logits[image.regions][None])),
        "regions_nearby": lambda out: np.copyto(out, nearby[0]),
        "prior": lambda out: np.clip(prior, -LOGIT_RANGE, LOGIT_RANGE, out=out[0]),
        "color_histogram": lambda out: np.copyto(out, color_log_odds(image, probability)),
        "pixel_color": lambda out: np.copyto(out, image.colors),
        "chroma_vs_illuminant": lambda out: np.subtract(image.colors[1:], cast, out=out),
        "color_vs_nearby": lambda out: np.subtract(image.colors, nearby[1:], out=out),
    }
    names = image.config.pixel_features
    planes = np.empty((feature_count(names), *prior.shape), np.float32)
    for name, rows in feature_rows(names).items():
        writers[name](planes[rows])
    return planes


@kernel
def _roberts_cross(brightness: Floats) -> Floats:
    """The Roberts cross gradient of each 2×2 block. Its root makes faint texture count."""
    height, width = brightness.shape[0] // 2, brightness.shape[1] // 2
    result = np.empty((height, width), np.float32)
    for y in range(height):
        upper, lower = brightness[2 * y], brightness[2 * y + 1]
        for x in range(width):
            contrast = abs(upper[2 * x] - lower[2 * x + 1]) + abs(upper[2 * x + 1] - lower[2 * x])
            result[y, x] = np.sqrt(contrast)
    return result
