"""Refines a network's logits by color, with an MLP for each pixel.

The image's own color histogram sharpens edges and completes limbs. In an image of few colors, such
as a drawing, the network has no texture to go by, and plain color decides.
"""

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.imaging.components import Components
from chromaseg.imaging.filters import sigmoid
from chromaseg.imaging.histograms import count_colors
from chromaseg.imaging.resizing import subsample
from chromaseg.pipeline.adaptation import color_bins, histograms, log_odds, look_up
from chromaseg.pipeline.working_image import log_colors
from chromaseg.targets.config import REFINEMENT_FEATURES
from chromaseg.tree.division import gaussian_of

_CLUTTER_SIDE = 48
_LOG = np.log(np.arange(256, dtype=np.float32) + 8)


def refinement_features(whole: Bytes, rgb: Bytes, logits: Floats) -> Floats:
    """(6, H, W) for a window of the `whole` image: the logit, the log-odds of the pixel's color
    in the window, the log of the image's number of colors, log brightness and log-chroma."""
    planes, sample = np.empty((REFINEMENT_FEATURES, *logits.shape), np.float32), rgb[::4, ::4]
    planes[0] = logits
    bins = color_bins(rgb, gaussian_of(sample, np.ones(sample.shape[:2], bool)))
    counts = histograms(bins[::2, ::2].copy(), sigmoid(logits[::2, ::2]))
    planes[1] = look_up(log_odds(counts), bins)
    planes[2] = np.log1p(count_colors(subsample(whole, _CLUTTER_SIDE).reshape(-1, 3)))
    planes[3:] = log_colors(rgb, _LOG)
    return planes


def without_weak_parts(logits: Floats, min_peak: float) -> Floats:
    """Hysteresis thresholding: a connected part's logits are negated unless one is that high."""
    parts = Components.of(logits > 0)
    run_peaks = np.maximum.reduceat(logits.ravel(), parts.starts[:-1])
    is_strong = np.zeros(len(parts.labels) + 1, bool)
    is_strong[parts.numbers[run_peaks >= min_peak]] = is_strong[-1] = True
    return logits * parts.paint(np.where(is_strong[parts.numbers], 1, -1).astype(np.float32))
