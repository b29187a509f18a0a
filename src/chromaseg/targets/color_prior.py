"""The prior of target files of format 2 that were made from a named color."""

from dataclasses import dataclass

import numpy as np

from chromaseg.arrays import Bytes, Floats

_LINEAR = ((np.arange(256) / 255) ** 2.2).astype(np.float32)
# Ottosson's Oklab, in which equal steps of hue look equal: sRGB to cones, and cones to L, a, b.
_TO_CONES = np.array(
    [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]], np.float32
)
_TO_LAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]], np.float32
)
_DARK = 0.35  # Below this lightness, hue is mostly noise, and counts for less.
_FLARE = 0.002  # Added to every color, since the cube root would blow up the noise in black.
_HEADROOM = 1.3  # White, relative to all but the brightest 2% of a scene.


@dataclass(frozen=True)
class ColorPrior:
    rgb: tuple[int, int, int]

    def logits(self, image: Bytes) -> Floats:
        """Positive where a pixel, in white light, is close enough to go by this color's name."""
        linear = _LINEAR.take(image.reshape(-1, 3).T.copy())
        own, light = _LINEAR[list(self.rgb)], _light(linear[:, ::13].copy())
        linear /= light[:, None]
        # A pixel brighter than the estimated white is exposed by its own level.
        top = linear.max(axis=0)
        excess = np.clip(top / max(own.max(), _FLARE), 1, 1 / light.max())
        linear /= np.where(top > 1 / _HEADROOM, excess, np.float32(1))
        lightness, tint = _describe(linear)
        own_lightness, own_tint = _describe(own[:, None])

        # Shade and fading move a color along its tint, and only another color moves it across.
        vividness = float(np.hypot(*own_tint[:, 0]))
        cos, sin = own_tint[:, 0] / vividness if vividness > 0.01 else (1, 0)
        along, across = cos * tint[0] + sin * tint[1], cos * tint[1] - sin * tint[0]
        distance = (
            ((along - vividness) / (0.04 + 0.4 * vividness)) ** 2
            + (across / (0.035 + 0.23 * np.clip(along, 0, vividness))) ** 2
            + ((lightness - own_lightness) / (0.17 + min(vividness, 0.13))) ** 2
        )
        logits: Floats = 8 * (1 - np.sqrt(distance, dtype=np.float32))
        return logits.reshape(image.shape[:2])


def _describe(linear: Floats) -> tuple[Floats, Floats]:
    """Lightness, and the (a, b) tint relative to it, which exposure does not change."""
    cones = np.einsum("ij,jn->in", _TO_CONES, linear) + np.float32(_FLARE)
    lab = np.einsum("ij,jn->in", _TO_LAB, np.cbrt(cones))
    return lab[0], lab[1:] / np.maximum(lab[0], _DARK)


def _light(linear: Floats) -> Floats:
    """The light in linear RGB, judged by bright, pale pixels. Vivid ones are no evidence of it."""
    top = linear.max(axis=0) + 1e-4
    paleness = linear.min(axis=0) / top
    weights = top * paleness**3 * (paleness > 0.3)
    color = ((linear / top) * weights).sum(axis=1) + 1e-4 * top.sum()
    level = np.clip(_HEADROOM * np.percentile(top, 98), 0.1, 1)
    # A frame of a single color says nothing about the light, so it is taken as it is.
    variety = min(float((np.sqrt(linear).std(axis=1)).max() / np.sqrt(level)) / 0.04, 1)
    light: Floats = ((color / color.max() * level) ** variety).astype(np.float32)
    return light
