"""Alpha matting along a mask's edge, for cut-outs with soft edges.

Near the edge, a pixel mixes the colors just inside and just outside it. Alpha is its place on the
line between those two. Its foreground color is then estimated by blur fusion (Forte and Pitié,
2021), so that the old background leaves no halo.
"""

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.imaging.filters import box_blur
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import as_planes

_BAND = 1 / 250  # How far alpha may vary from the mask's edge, as a share of the image's side.
_NOISE = 12.0**2  # In squared levels. Where the two colors are nearer, the mask is only feathered.
_TILE = 512


def soft_cutout(rgb: Bytes, mask: Bools) -> Bytes:
    """(H, W, 4) RGBA with straight alpha. Transparent pixels are zeroed."""
    rgba, radius = np.zeros((*mask.shape, 4), np.uint8), max(round(_BAND * mask.size**0.5), 2)
    for top in range(0, mask.shape[0], _TILE):
        for left in range(0, mask.shape[1], _TILE):
            tile = Box(left, top, left + _TILE, top + _TILE).grown(0, 0, mask.shape)
            wide = tile.grown(4 * radius, 4 * radius, mask.shape)
            if mask[wide.slices].any():
                planes = _matte(as_planes(rgb[wide.slices]), mask[wide.slices], radius)
                inner = planes[:, *tile.relative_to(wide).slices]
                rgba[tile.slices] = np.moveaxis(inner * (inner[3] > 0), 0, 2)
    return rgba


def _matte(colors: Floats, mask: Bools, radius: int) -> Floats:
    """(4, H, W) whole levels of RGBA."""
    hard = mask.astype(np.float32)[None]
    share = box_blur(hard, radius)
    is_sure = np.abs(share - hard) < 1e-4
    # Parts that are too thin to have sure pixels fall back on all of theirs.
    weights = is_sure + np.float32(0.01)
    inside, outside = (_local_mean(colors, weights * x, 3 * radius) for x in (hard, 1 - hard))
    axis, feathered = inside - outside, box_blur(hard, radius // 2)
    along = ((colors - outside) * axis).sum(axis=0) + _NOISE * feathered
    alpha = along / (np.square(axis).sum(axis=0) + _NOISE)
    # The trimap's limits fade in, and a dead zone keeps noise from making the matte grainy.
    alpha = np.clip((alpha - 0.05) / 0.9, np.maximum(5 * share - 4, 0), np.minimum(5 * share, 1))
    alpha = np.where(is_sure, hard, alpha)
    front = inside + alpha * (colors - alpha * inside - (1 - alpha) * outside)
    levels: Floats = np.concatenate([front, 255 * alpha]).clip(0, 255).round()
    return levels


def _local_mean(colors: Floats, weights: Floats, radius: int) -> Floats:
    sums = box_blur(np.concatenate([colors * weights, weights]), radius)
    mean: Floats = sums[:3] / np.maximum(sums[3], np.float32(1e-6))
    return mean
