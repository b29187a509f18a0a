"""What the scorers see of each region and each pixel.

Stored targets hold weights for these features, in this order. Any change here is therefore a new
version of the target format.
"""

import numpy as np

from chromaseg.arrays import Floats
from chromaseg.jit import kernel
from chromaseg.resampling import as_planes
from chromaseg.targets.adaptation import color_evidence
from chromaseg.targets.convolution import as_map
from chromaseg.targets.light import log_chroma
from chromaseg.targets.patterns import SCALES, describe_regions
from chromaseg.targets.planes import blur, double, halve, region_means, sigmoid
from chromaseg.targets.scene import Scene

REGION_FEATURES = {
    "color": 3,  # Log brightness and log-chroma.
    "against_white_patch": 2,
    "against_gray_edge": 2,
    "against_image": 3,
    "whitened": 3,  # Eq. 3
    "texture": 3,
    "size": 1,
    "position": 3,
    "prior": 1,
    "prior_logit": 1,
    "against_sure": 5,  # Color and texture beside the prior's surest regions, and their area.
    "near": 5,  # Color, texture and prior of the surroundings, relative to the region.
    "far": 5,
    "leaf": 5,  # The same of all regions in its leaf of the tree.
    "leaf_extent": 3,
}
# Taught targets and vegetation see these as well. For skin, they earn too little for their time.
WITH_PATTERNS = REGION_FEATURES | {"patterns": sum(SCALES)}
PIXEL_FEATURES = {
    "region": 1,
    "regions_nearby": 1,
    "prior": 1,
    "image_color": 1,
    "color": 3,
    "against_light": 2,
    "against_nearby": 3,
}
LOGIT_RANGE = 8


def rows_of(name: str, features: dict[str, int]) -> slice:
    start = sum(list(features.values())[: list(features).index(name)])
    return slice(start, start + features[name])


def region_features(scene: Scene, prior: Floats, patterns: bool = False) -> Floats:
    """(features, regions), given the logits of a prior at the scene's size."""
    tree, light = scene.tree, scene.light
    height, width = scene.regions.shape
    planes = np.empty((14, height, width), np.float32)
    planes[:3] = halve(scene.colors)
    planes[3] = _roughness(scene.colors[0])
    planes[5] = halve(np.clip(prior, -LOGIT_RANGE, LOGIT_RANGE)[None])[0]
    planes[4] = sigmoid(planes[5])
    planes[6] = tree.edges
    planes[7] = np.linspace(-1, 1, height)[:, None]
    planes[8] = np.abs(np.linspace(-1, 1, width))
    planes[9] = planes[7] ** 2 + planes[8] ** 2
    planes[10:13] = as_planes(tree.rgb)
    planes[13] = planes[0] ** 2
    near = blur(halve(planes[:5]), 2)
    far = blur(near, 7)

    leaves, sizes = scene.region_leaves, scene.region_sizes
    own, around = (
        region_means(as_map(stack), scene.regions, sizes)
        for stack in (planes, np.concatenate([near, far]))
    )
    leaf_sizes = np.maximum(np.bincount(leaves, sizes), 1)
    leaf_means = [
        np.bincount(leaves, sizes * row) / leaf_sizes for row in own[[0, 1, 2, 3, 4, 7, 9]]
    ]
    leaf = np.array([*leaf_means, np.log(leaf_sizes)], np.float32).take(leaves, axis=1)
    color, chroma = own[:3], own[1:3]
    sure = sizes * np.maximum(2 * own[4] - 1, 0) ** 4
    unlike = np.abs(own[:4] - (own[:4] @ sure / (sure.sum() + 1e-6))[:, None]) * min(sure.sum(), 1)
    groups = {
        "color": color,
        "against_white_patch": chroma - log_chroma(light.white_patch)[:, None],
        "against_gray_edge": chroma - log_chroma(light.gray_edge)[:, None],
        "against_image": color - (color * sizes).sum(axis=1, keepdims=True) / tree.root.size,
        "whitened": np.arcsinh(tree.root.gaussian.whiten(own[10:13].T).T),
        "texture": [own[3], own[6], np.sqrt(np.maximum(own[13] - own[0] ** 2, 0))],
        "size": np.log(sizes)[None],
        "position": own[7:10],
        "prior": own[4:5],
        "prior_logit": own[5:6],
        "against_sure": [*np.sqrt(unlike), np.full_like(sure, np.log1p(sure.sum()))],
        "near": around[:5] - own[:5],
        "far": around[5:10] - own[:5],
        "leaf": leaf[:5] - own[:5],
        "leaf_extent": leaf[[7, 5, 6]],
    }
    rows = [groups[name] for name in REGION_FEATURES]
    return np.concatenate(rows + describe_regions(scene) if patterns else rows, dtype=np.float32)


def pixel_features(scene: Scene, prior: Floats, region_logits: Floats) -> Floats:
    """(features, height, width), given the logits of the prior and of each region."""
    logits = np.append(np.clip(region_logits, -LOGIT_RANGE, LOGIT_RANGE), -np.float32(LOGIT_RANGE))
    belief = sigmoid(logits)[scene.regions]
    nearby = blur(np.concatenate([belief[None], halve(scene.colors)]), 3)
    nearby = double(nearby)

    planes = np.empty((sum(PIXEL_FEATURES.values()), *prior.shape), np.float32)
    planes[0] = double(logits[scene.regions][None])[0]
    planes[1] = nearby[0]
    np.clip(prior, -LOGIT_RANGE, LOGIT_RANGE, out=planes[2])
    planes[3] = color_evidence(scene, belief)
    planes[4:7] = scene.colors
    np.subtract(
        scene.colors[1:], scene.light.cast().astype(np.float32)[:, None, None], out=planes[7:9]
    )
    np.subtract(scene.colors, nearby[1:], out=planes[9:12])
    return planes


@kernel
def _roughness(brightness: Floats) -> Floats:
    """The contrast inside each 2×2 block, on a root scale so that faint texture shows."""
    height, width = brightness.shape[0] // 2, brightness.shape[1] // 2
    result = np.empty((height, width), np.float32)
    for y in range(height):
        upper, lower = brightness[2 * y], brightness[2 * y + 1]
        for x in range(width):
            contrast = abs(upper[2 * x] - lower[2 * x + 1]) + abs(upper[2 * x + 1] - lower[2 * x])
            result[y, x] = np.sqrt(contrast)
    return result
