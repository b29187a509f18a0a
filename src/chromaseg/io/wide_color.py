"""Converts HDR and wide-gamut video and HEIF to sRGB, which their decoders do not do."""

from functools import cache

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.kernels.jit import kernel

# Codes of ITU-T H.273.
LINEAR, PQ, HLG = 8, 16, 18
BT2020, DISPLAY_P3 = 9, 12

_TO_SRGB = {
    BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}
_WHITE_NITS = 203  # Diffuse white in HDR (ITU-R BT.2408).
_KNEE = 0.75  # Above this share of white, HDR highlights are compressed.
_STEPS = 4096
_UNIT = np.linspace(0, 1, _STEPS)


def is_wide(transfer: int, primaries: int) -> bool:
    return transfer in (LINEAR, PQ, HLG) or primaries in _TO_SRGB


def to_srgb(rgb48: np.ndarray, transfer: int, primaries: int) -> Bytes:
    is_hdr = transfer in (PQ, HLG)
    matrix = _TO_SRGB.get(primaries, _TO_SRGB[BT2020] if is_hdr and primaries != 1 else np.eye(3))
    knee = np.float32(_KNEE if is_hdr else np.inf)
    return _convert(
        np.ascontiguousarray(rgb48), np.array(matrix, np.float32), knee, *_tables(transfer)
    )


@cache
def _tables(transfer: int) -> tuple[Floats, Floats, Bytes]:
    """Signal to linear light; luminance to a gain that makes white 1; and linear light to sRGB."""
    gain = np.ones(_STEPS)
    if transfer == PQ:  # The constants of ITU-R BT.2100.
        root = _UNIT ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        linear, gain = ratio ** (1 / 0.1593017578125), gain * 10_000 / _WHITE_NITS
    elif transfer == HLG:
        bright = (np.exp((_UNIT - 0.55991073) / 0.17883277) + 0.28466892) / 12
        linear = np.where(_UNIT <= 0.5, _UNIT**2 / 3, bright)
        gain = _UNIT**0.4 * 1000 / _WHITE_NITS  # A system gamma of 1.2, by the root of luminance.
    elif transfer == LINEAR:
        linear = _UNIT
    else:
        linear = np.where(_UNIT <= 0.04045, _UNIT / 12.92, ((_UNIT + 0.055) / 1.055) ** 2.4)
    encoded = np.where(_UNIT <= 0.0031308, 12.92 * _UNIT, 1.055 * _UNIT ** (1 / 2.4) - 0.055)
    return (
        linear.astype(np.float32),
        gain.astype(np.float32),
        np.rint(255 * encoded).astype(np.uint8),
    )


@kernel
def _convert(
    rgb48: np.ndarray,
    matrix: Floats,
    knee: np.float32,
    linear: Floats,
    gains: Floats,
    encoded: Bytes,
) -> Bytes:
    result = np.empty(rgb48.shape, np.uint8)
    top = np.float32(_STEPS - 1)
    for y in range(rgb48.shape[0]):
        for x in range(rgb48.shape[1]):
            r, g, b = (
                linear[rgb48[y, x, 0] >> 4],
                linear[rgb48[y, x, 1] >> 4],
                linear[rgb48[y, x, 2] >> 4],
            )
            luminance = np.float32(0.2627) * r + np.float32(0.678) * g + np.float32(0.0593) * b
            gain = gains[np.uint32(min(np.sqrt(luminance) * top, top))]
            color = (
                matrix[0, 0] * r + matrix[0, 1] * g + matrix[0, 2] * b,
                matrix[1, 0] * r + matrix[1, 1] * g + matrix[1, 2] * b,
                matrix[2, 0] * r + matrix[2, 1] * g + matrix[2, 2] * b,
            )
            excess = gain * max(color[0], color[1], color[2]) - knee
            if excess > 0:  # All channels are dimmed alike, which keeps the hue.
                gain *= (knee + excess * (1 - knee) / (excess + 1 - knee)) / (knee + excess)
            for c in range(3):
                level = min(max(color[c] * gain * top + np.float32(0.5), np.float32(0)), top)
                result[y, x, c] = encoded[np.uint32(level)]
    return result
