"""Runs a target's prior, which for a U-Net also chooses the region of interest and its scale."""

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import resize, resize_plane
from chromaseg.nn.inputs import input_planes
from chromaseg.nn.unet import UNet
from chromaseg.pipeline.working_image import WorkingImage, analyze, working_shape
from chromaseg.targets.color_prior import ColorPrior
from chromaseg.targets.config import PipelineConfig


def prepare_image(
    rgb: Bytes, opaque: Bools | None, prior: UNet | ColorPrior | None, config: PipelineConfig
) -> tuple[Box, WorkingImage, Floats]:
    """The region of interest, its working image, and the prior's logits at that size."""
    if isinstance(prior, UNet):
        return _coarse_to_fine(rgb, opaque, prior, config)
    image = analyze(rgb, config, opaque)
    logits = prior.logits(image.rgb) if prior else np.zeros(image.rgb.shape[:2], np.float32)
    return Box.whole(rgb.shape), image, logits


def _coarse_to_fine(
    rgb: Bytes, opaque: Bools | None, network: UNet, config: PipelineConfig
) -> tuple[Box, WorkingImage, Floats]:
    """The coarse pass is mirrored, so that blending the two is also test-time augmentation."""
    full, passes = rgb.shape, config.coarse_to_fine
    rows = int(full[0] * passes.max_side / passes.min_roi / (full[0] * full[1]) ** 0.5) + 1
    if 2 * rows < full[0]:  # A large image is then read once for both passes.
        rgb = resize(rgb, (rows, full[1]))
    small = resize(rgb, working_shape(full, passes.coarse_side))
    mirrored = np.take(small, np.arange(small.shape[1])[::-1], axis=1)
    coarse = network.logits(input_planes(mirrored))[:, ::-1]
    part, side, weight = Box.whole(rgb.shape), passes.min_side, passes.coarse_weight
    if roi := Box.around(coarse > passes.roi_logit):
        whole = coarse.size**0.5
        dy, dx = (max(passes.margin * whole, (passes.min_roi * whole - n) / 2) for n in roi.shape)
        roi = roi.grown(dx, dy, coarse.shape)
        part, coarse = roi.scaled(coarse.shape, rgb.shape), coarse[roi.slices]
        # Thin parts, such as faces in a crowd, get a larger fine pass and less of the coarse one.
        thickness = _thickness(coarse > min(0, (coarse.max() + passes.roi_logit) / 2))
        side = coarse.size**0.5 * passes.thickness / thickness
        side = np.clip(side, passes.min_side, passes.max_side)
        weight *= min(thickness / passes.thickness, 1)
    elif coarse.max() > passes.absent_logit:  # The target may be too small for the coarse pass.
        side, weight = passes.max_side, weight / 3

    window = part.scaled(rgb.shape, full)
    fine = resize(rgb[part.slices], working_shape(window.shape, side))
    shape = working_shape(window.shape, min(side, passes.max_working_side))
    image = analyze(fine, config, window.of(opaque), shape)
    logits = resize_plane(network.logits(input_planes(fine)), shape)
    return window, image, logits + np.float32(weight) * (resize_plane(coarse, shape) - logits)


def _thickness(mask: Bools) -> float:
    """Area over perimeter, which is about a quarter of the width of the mask's parts."""
    crossings = sum(np.count_nonzero(np.diff(mask, axis=axis)) for axis in (0, 1))
    return (np.count_nonzero(mask) + 1) / (int(crossings) + 1)
