"""A target as a 3-D look-up table (LUT): a logit for every sRGB color."""

import base64
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from chromaseg.arrays import Floats

SHIFT = 2  # A cell spans 2**SHIFT levels of each channel.
SIZE = 256 >> SHIFT
STEP = 1 / 8  # Of the stored logits.

# Which colors are looked up: those in the image, those after white balance, or the likelier.
WhiteBalance = Literal["never", "always", "either"]


@dataclass(frozen=True, eq=False, repr=False)
class ColorTable:
    """`codes` is (64, 64, 64) int8, indexed by red, green and blue, in units of `STEP`."""

    codes: NDArray[np.int8]
    white_balance: WhiteBalance

    @classmethod
    def of(cls, logits: Floats, white_balance: WhiteBalance) -> "ColorTable":
        codes = np.rint(logits / STEP).clip(-127, 127).astype(np.int8)
        return cls(codes.reshape(SIZE, SIZE, SIZE), white_balance)

    def to_json(self) -> dict[str, Any]:
        codes = base64.b64encode(self.codes.tobytes()).decode()
        return {"codes": codes, "white_balance": self.white_balance}

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "ColorTable":
        if entry["white_balance"] not in get_args(WhiteBalance):
            raise ValueError("its white balance is unknown")
        codes = np.frombuffer(base64.b64decode(entry["codes"]), np.int8)
        return cls(codes.reshape(SIZE, SIZE, SIZE).copy(), entry["white_balance"])


def cell_colors() -> Floats:
    """(3, 64³), the color at the center of each cell."""
    cells = np.indices((SIZE,) * 3, np.float32).reshape(3, -1)
    return cells * np.float32(2**SHIFT) + np.float32((2**SHIFT - 1) / 2)
