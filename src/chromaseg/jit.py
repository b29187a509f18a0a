"""The decorator behind every Numba kernel.

Numba's disk cache watches only a kernel's own file. Kernels that call each other, and their
constants, therefore share a file, and a change to the options below needs the caches deleted.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Serial kernels that release the GIL are safe in threads and after a fork; `parallel` is not.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Otherwise a callee exists twice, rounding differently, and load order decides which one runs.
    "forceinline": True,
    "fastmath": {"contract", "reassoc", "arcp", "nsz", "nnan"},
}


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and keep the result on disk where that is possible."""
    try:
        return cast(Function, numba.njit(function, cache=True, **_OPTIONS))
    except RuntimeError:  # Neither the package's folder nor the home folder is writable.
        return cast(Function, numba.njit(function, **_OPTIONS))
