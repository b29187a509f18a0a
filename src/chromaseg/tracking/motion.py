"""Block-matching motion estimation, and the change of illumination, between two small frames."""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bytes, Doubles, Floats, Ints
from chromaseg.kernels.jit import kernel

TRACKING_SIDE = 256  # Motion is estimated at half of this size.
BLOCK = 8  # A frame's sides must be multiples of this.
RADIUS = 10
_CUT_LEVELS, _CUT_SHARE = 14, 0.4  # At a cut, this share of the pixels has this large a residual.


class Motion(NamedTuple):
    sources: Ints  # For each pixel, the flat index of where it was.
    residual: Floats  # The residual after motion compensation, in levels.
    gains: Doubles  # The change of light, for each channel.

    @property
    def is_cut(self) -> bool:
        return bool(np.count_nonzero(self.residual > _CUT_LEVELS) > _CUT_SHARE * self.residual.size)

    def warp(self, plane: Floats) -> Floats:
        """Motion compensation: move a plane of the earlier frame to where its pixels are now."""
        return plane.take(self.sources)


def estimate_motion(before: Bytes, now: Bytes) -> Motion:
    # The median ratio estimates the gains, as most pixels are static or move among like colors.
    ratios = (now[::6, ::6].reshape(-1, 3) + 2.0) / (before[::6, ::6].reshape(-1, 3) + 2.0)
    gains = np.sort(ratios, axis=0)[len(ratios) // 2]
    before = apply_gains(before, gains)
    shifts = _match_blocks(np.pad(before[..., 1], RADIUS, "edge"), now[..., 1].copy())
    return Motion(*_choose_sources(before, now, shifts), gains)


@kernel
def apply_gains(rgb: Bytes, gains: Doubles) -> Bytes:
    result = np.empty_like(rgb)
    values, out = rgb.reshape(-1), result.reshape(-1)
    for j in range(len(values) // 3):
        for c in range(3):
            out[3 * j + c] = np.int32(min(values[3 * j + c] * gains[c] + 0.5, 255))
    return result


@kernel
def _match_blocks(padded: Bytes, now: Bytes) -> Ints:
    """Full search: for each block, the (dy, dx) with the least sum of absolute differences."""
    height, width = now.shape
    shifts = np.zeros((height // BLOCK, width // BLOCK, 2), np.int32)
    columns = np.empty(width, np.uint16)
    best = np.empty(width // BLOCK, np.int32)
    span = 2 * RADIUS + 1
    for row in range(height // BLOCK):
        for i in range(len(best)):
            best[i] = 2**31 - 1
        own = now[BLOCK * row :]
        for shift in range(span * span):
            dy, dx = shift // span, shift % span
            other = padded[BLOCK * row + dy :, dx:]
            for x in range(width):
                total = np.uint16(0)
                for y in range(BLOCK):
                    total = np.uint16(
                        total + max(own[y, x], other[y, x]) - min(own[y, x], other[y, x])
                    )
                columns[x] = total
            # An L1 penalty, so that the shortest vector wins where there is no texture.
            penalty = 4 * (abs(dy - RADIUS) + abs(dx - RADIUS))
            for i in range(len(best)):
                cost = np.int32(penalty)
                for x in range(BLOCK):
                    cost = np.int32(cost + columns[BLOCK * i + x])
                best[i] = min(best[i], np.int32(cost << 9 | shift))
        for i in range(len(best)):
            shifts[row, i, 0], shifts[row, i, 1] = (
                (best[i] & 511) // span - RADIUS,
                (best[i] & 511) % span - RADIUS,
            )
    return shifts


@kernel
def _choose_sources(before: Bytes, now: Bytes, shifts: Ints) -> tuple[Ints, Floats]:
    """Per-pixel flow: of the four nearest blocks' vectors, the one with the least residual."""
    height, width, _ = now.shape
    sources, residual = np.empty((height, width), np.int32), np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            least, tried = 1 << 20, -1
            for k in range(4):  # Its own block comes first, and keeps a near tie.
                i = (y + k // 2 * (BLOCK // 2 if y % BLOCK >= BLOCK // 2 else -BLOCK // 2)) // BLOCK
                j = (x + k % 2 * (BLOCK // 2 if x % BLOCK >= BLOCK // 2 else -BLOCK // 2)) // BLOCK
                shift = shifts[min(max(i, 0), len(shifts) - 1), min(max(j, 0), shifts.shape[1] - 1)]
                v, u = min(max(y + shift[0], 0), height - 1), min(max(x + shift[1], 0), width - 1)
                if v * width + u != tried:
                    tried, cost = v * width + u, 0
                    for c in range(3):
                        cost += int(abs(np.int64(now[y, x, c]) - np.int64(before[v, u, c])))
                    if cost + 9 < least:
                        least, sources[y, x] = cost, tried
                    if least <= 9:
                        break
            residual[y, x] = least / 3
    return sources, residual
