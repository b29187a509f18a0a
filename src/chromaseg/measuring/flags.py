"""Flags images in which color is a poor guide."""

import numpy as np

from chromaseg.arrays import Picture
from chromaseg.imaging.histograms import count_colors
from chromaseg.imaging.resizing import resize, shrunk_shape, subsample

_CLIPPED_CELLS, _FLAT_LEVELS = 60, 10


def image_flags(picture: Picture) -> tuple[str, ...]:
    """What makes color a poor guide in this image, judged from a sample of its pixels."""
    sample = subsample(picture.rgb, 128)
    planes = sample.transpose(2, 0, 1).reshape(3, -1)
    if picture.opaque is not None:
        planes = planes[:, subsample(picture.opaque, 128).ravel()]
    top, bottom = np.maximum.reduce(list(planes)), np.minimum.reduce(list(planes))
    shares = {
        "gray": (top - bottom <= 3, 0.9999),
        "dark": (top < 50, 0.95),
        "clipped": (top >= 254, 0.25),
    }
    flags = [name for name, (hit, share) in shares.items() if hit.sum() > share * hit.size]
    # Overexposure clips many different colors, where a drawing or a white backdrop clips a few.
    if "clipped" in flags and count_colors(planes[:, top >= 254].T) > _CLIPPED_CELLS:
        flags.append("overexposed")
    blocks = resize(sample, shrunk_shape(sample.shape, 24 * 24))  # Averaging removes noise.
    if np.ptp(blocks, axis=(0, 1)).max() < _FLAT_LEVELS:
        flags.append("featureless")
    return tuple(flags)
