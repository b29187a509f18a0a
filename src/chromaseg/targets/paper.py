"""A target as the paper defines it: a direction in whitened color space."""

from chromaseg.arrays import Bools, Bytes, Doubles
from chromaseg.imaging.resizing import resize_binary
from chromaseg.tree.division import gaussian_of


def whitened_mean(rgb: Bytes, is_target: Bools, opaque: Bools | None = None) -> Doubles:
    """Eq. 3 for one labelled image. Its mean over many is the target's direction."""
    image = gaussian_of(rgb, resize_binary(opaque, is_target.shape))
    return image.whiten(gaussian_of(rgb, is_target).mean)


def direction_of(color: Doubles) -> Doubles:
    """Where a color would lie, whitened, in a scene that is gray on average (Eq. 3)."""
    direction: Doubles = (color - color.mean()) / 70 + (color.mean() - 118) / 120
    return direction
