"""Flags images in which color is a poor guide."""

import numpy as np

from chromaseg.arrays import Picture


def image_flags(picture: Picture) -> tuple[str, ...]:
    """What makes color a poor guide in this image, judged from a sample of its pixels."""
    step = max(round(picture.rgb[..., 0].size ** 0.5 / 128), 1)
    planes = picture.rgb[::step, ::step].transpose(2, 0, 1).reshape(3, -1)
    if picture.opaque is not None:
        planes = planes[:, picture.opaque[::step, ::step].ravel()]
    top, bottom = np.maximum.reduce(list(planes)), np.minimum.reduce(list(planes))
    shares = {
        "gray": (top - bottom <= 3, 0.9999),
        "dark": (top < 50, 0.95),
        "clipped": (top >= 254, 0.25),
    }
    return tuple(name for name, (flag, share) in shares.items() if flag.sum() > share * flag.size)
