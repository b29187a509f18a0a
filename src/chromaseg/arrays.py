"""The array types that the package passes around, and their memory."""

from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Indices: TypeAlias = NDArray[np.uint32]  # Numba skips its check for negative indices on these.
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]

Array = TypeVar("Array", bound=np.ndarray)


def frozen(array: Array) -> Array:
    """A read-only view. Numba compiles once for writable arrays and again for these."""
    view = array.view()
    view.flags.writeable = False
    return view


# glibc hands freed memory back at once, and faulting it in again takes a quarter of a search's
# time. After it has freed one large block, it keeps twice that much: see mallopt(3).
np.empty(30 << 20, np.uint8)
