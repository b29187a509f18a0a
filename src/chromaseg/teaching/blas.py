"""Holds BLAS to one thread, which is faster for small matrices and the same on every machine."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import sklearn  # noqa: F401 - it loads a BLAS of its own
from threadpoolctl import ThreadpoolController

_LIBRARIES = ThreadpoolController()  # Finding them takes as long as a quick fit.
_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_thread() -> Iterator[None]:
    """The setting is the whole process's, so the last thread to leave restores it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_LIBRARIES.limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
