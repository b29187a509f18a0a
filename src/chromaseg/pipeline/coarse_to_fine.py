"""Runs a target's prior, which for a network also chooses the region of interest and its scale."""

import math
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import resize, resize_plane
from chromaseg.nn.fpn import FPN
from chromaseg.nn.inputs import input_planes
from chromaseg.nn.unet import UNet
from chromaseg.pipeline.working_image import WorkingImage, analyze, working_shape
from chromaseg.targets.config import CoarseToFine, PipelineConfig
from chromaseg.targets.target import Prior

_MAX_ASPECT = 8  # A thinner strip is stretched, or an FPN would see little but its padding.
_MAX_ENLARGEMENT = 1.5  # Beyond this, a network sees nothing new.


class Passes(NamedTuple):
    """A network's logits in the region of interest, from a coarse pass and a fine one."""

    window: Box
    rgb: Bytes  # The window, at the fine pass's size.
    side: float  # That size, before rounding.
    fine: Floats
    change: Floats | None  # The part of `fine` that is from corrections.
    coarse: Floats
    coarse_weight: float

    def logits(self, shape: tuple[int, ...]) -> Floats:
        if not self.coarse_weight:
            return resize_plane(self.fine, shape)
        fine, coarse = (resize_plane(x, shape) for x in (self.fine, self.coarse))
        return fine + np.float32(self.coarse_weight) * (coarse - fine)


def prepare_image(
    rgb: Bytes, opaque: Bools | None, prior: Prior | None, config: PipelineConfig
) -> tuple[Box, WorkingImage, Floats]:
    """The region of interest, its working image, and the prior's logits at that size."""
    if isinstance(prior, FPN | UNet):
        passes = coarse_to_fine(rgb, prior, config.coarse_to_fine)
        window, side = passes.window, min(passes.side, config.coarse_to_fine.max_working_side)
        shape = working_shape(window.shape, side)
        return window, analyze(passes.rgb, config, window.of(opaque), shape), passes.logits(shape)
    image = analyze(rgb, config, opaque)
    logits = prior.logits(image.rgb) if prior else np.zeros(image.rgb.shape[:2], np.float32)
    return Box.whole(rgb.shape), image, logits


def coarse_to_fine(rgb: Bytes, network: FPN | UNet, passes: CoarseToFine) -> Passes:
    """The coarse pass is mirrored, so that blending the two is also test-time augmentation."""
    full = rgb.shape
    rows = int(full[0] * passes.max_side / passes.min_roi / (full[0] * full[1]) ** 0.5) + 1
    if 2 * rows < full[0]:  # A large image is then read once for both passes.
        rgb = resize(rgb, (rows, full[1]))
    small = resize(rgb, _coarse_shape(full, network, passes.coarse_side))
    mirrored = np.take(small, np.arange(small.shape[1])[::-1], axis=1)
    coarse, change = _logits(network, mirrored)
    coarse, change = coarse[:, ::-1].copy(), None if change is None else change[:, ::-1]
    alone = Passes(Box.whole(full), small, passes.coarse_side, coarse, change, coarse, 0)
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
    scale = min(side / math.prod(window.shape) ** 0.5, _MAX_ENLARGEMENT)
    if scale < passes.min_gain * passes.coarse_side / math.prod(full[:2]) ** 0.5:
        return alone
    fine = resize(rgb[part.slices], working_shape(window.shape, side))
    return Passes(window, fine, side, *_logits(network, fine), coarse, weight)


def _coarse_shape(full: tuple[int, ...], network: FPN | UNet, side: int) -> tuple[int, int]:
    if isinstance(network, UNet):
        return working_shape(full, side)
    least = max(full[:2]) // _MAX_ASPECT
    return working_shape((max(full[0], least), max(full[1], least)), side)


def _logits(network: FPN | UNet, rgb: Bytes) -> tuple[Floats, Floats | None]:
    if isinstance(network, FPN):
        return network.logits_and_change(rgb)
    return network.logits(input_planes(rgb)), None


def _thickness(mask: Bools) -> float:
    """Area over perimeter, which is about a quarter of the width of the mask's parts."""
    crossings = sum(np.count_nonzero(np.diff(mask, axis=axis)) for axis in (0, 1))
    return (np.count_nonzero(mask) + 1) / (int(crossings) + 1)
