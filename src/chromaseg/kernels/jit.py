"""The decorator behind every Numba kernel, and the notice that kernels are being compiled."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core import config, event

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
_IMPORT = re.compile(rb"^from (chromaseg[\w.]*) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and cache the result on disk where that is possible."""
    # Numba keys its cache on the kernel's own file alone, and names the cache files after this.
    function.__qualname__ += f"_{_cache_key(function.__module__)}"
    try:
        return cast(Function, numba.njit(function, cache=True, **_OPTIONS))
    except RuntimeError:  # Neither the package's folder nor the home folder is writable.
        return cast(Function, numba.njit(function, **_OPTIONS))


def on_first_compilation(notify: Callable[[], None]) -> None:
    """Call `notify` once, if a kernel of this process misses the cache."""

    class Listener(event.Listener):
        pending = True

        def on_start(self, _: Any) -> None:
            if self.pending:
                self.pending = False
                notify()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Listener())


@cache
def dependencies(module: str) -> frozenset[str]:
    """The module, and all of chromaseg's that it has imported, directly or not."""
    names = {name.decode() for name in _IMPORT.findall(_source(module))}
    values = list(vars(sys.modules[module]).values())
    names |= {x.__name__ for x in values if isinstance(x, ModuleType)}
    own = (
        x for x in names if x.startswith("chromaseg.") and not hasattr(sys.modules[x], "__path__")
    )
    return frozenset({module}).union(*map(dependencies, own))


@cache
def _cache_key(module: str) -> str:
    """Numba adds its own version, Python's, the processor's features and the argument types."""
    libraries = (llvmlite.__version__, np.__version__, vars(config)["BOUNDSCHECK"])
    sources = map(_source, sorted(dependencies(module)))
    return hashlib.sha256(b"".join([repr(libraries).encode(), *sources])).hexdigest()[:10]


@cache
def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()
