"""How the picture and its light changed between two small frames."""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bytes, Doubles, Floats, Ints
from chromaseg.kernels.jit import kernel

TRACKING_SIDE = 256  # Motion is estimated at half of this size.
BLOCK = 8  # A frame's sides must be multiples of this.
REACH = 10
_CUT_LEVELS, _CUT_SHARE = 14, 0.4  # At a cut, this share of the pixels is this far from any match.


class Motion(NamedTuple):
    sources: Ints  # For each pixel, the flat index of where it was.
    mismatch: Floats  # How many levels its color is from what was there.
    gains: Doubles  # The change of light, for each channel.

    @property
    def is_cut(self) -> bool:
        return bool(np.count_nonzero(self.mismatch > _CUT_LEVELS) > _CUT_SHARE * self.mismatch.size)

    def carry(self, plane: Floats) -> Floats:
        """Move a plane of the earlier frame to where its pixels are now."""
        return plane.take(self.sources)


def estimate_motion(before: Bytes, now: Bytes) -> Motion:
    # Most of a picture stays put or moves among like colors, so the median ratio is the light's.
    ratios = (now[::6, ::6].reshape(-1, 3) + 2.0) / (before[::6, ::6].reshape(-1, 3) + 2.0)
    gains = np.sort(ratios, axis=0)[len(ratios) // 2]
    before = relit(before, gains)
    shifts = _match_blocks(np.pad(before[..., 1], REACH, "edge"), now[..., 1].copy())
    return Motion(*_choose_sources(before, now, shifts), gains)


@kernel
def relit(rgb: Bytes, gains: Doubles) -> Bytes:
    result = np.empty_like(rgb)
    values, out = rgb.reshape(-1), result.reshape(-1)
    for j in range(len(values) // 3):
        for c in range(3):
            out[3 * j + c] = np.int32(min(values[3 * j + c] * gains[c] + 0.5, 255))
    return result


@kernel
def _match_blocks(padded: Bytes, now: Bytes) -> Ints:
    """For each block, the (dy, dx) at which the earlier frame is most like it."""
    height, width = now.shape
    shifts = np.zeros((height // BLOCK, width // BLOCK, 2), np.int32)
    columns = np.empty(width, np.uint16)
    best = np.empty(width // BLOCK, np.int32)
    span = 2 * REACH + 1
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
            # Where nothing tells shifts apart, the shortest wins.
            penalty = 4 * (abs(dy - REACH) + abs(dx - REACH))
            for i in range(len(best)):
                cost = np.int32(penalty)
                for x in range(BLOCK):
                    cost = np.int32(cost + columns[BLOCK * i + x])
                best[i] = min(best[i], np.int32(cost << 9 | shift))
        for i in range(len(best)):
            shifts[row, i, 0], shifts[row, i, 1] = (
                (best[i] & 511) // span - REACH,
                (best[i] & 511) % span - REACH,
            )
    return shifts


@kernel
def _choose_sources(before: Bytes, now: Bytes, shifts: Ints) -> tuple[Ints, Floats]:
    """Each pixel takes the shift of whichever of its four nearest blocks explains its color."""
    height, width, _ = now.shape
    sources, mismatch = np.empty((height, width), np.int32), np.empty((height, width), np.float32)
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
            mismatch[y, x] = least / 3
    return sources, mismatch
