"""The array types that the package passes around."""

from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Indices: TypeAlias = NDArray[np.uint32]  # Numba skips its check for negative indices on these.
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]

Array = TypeVar("Array", bound=np.ndarray)


TARGET, UNLABELLED, BACKGROUND = 255, 128, 0
NO_CLASS = 255  # Among class indexes, a pixel that is unlabelled or not valid.


class Picture(NamedTuple):
    """An image that the caller can no longer change."""

    rgb: Bytes  # (height, width, 3), contiguous and read-only.
    opaque: Bools | None  # None if every pixel is.


def read_only(array: Array) -> Array:
    """A read-only view. Numba compiles once for writable arrays and again for these."""
    view = array.view()
    view.flags.writeable = False
    return view
