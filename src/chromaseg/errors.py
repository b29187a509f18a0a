"""The error that bad input raises, and common ways to raise it."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """An image, mask, target or option cannot be used. The message names the cause."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into a message that names the extra to install."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the '{extra}' extra: pip install \".[{extra}]\" in a clone, "
            f'or pip install "chromaseg[{extra}] @ git+URL"'
        ) from error


@contextmanager
def interruptible() -> Iterator[None]:
    """Undo how Numba reports a Ctrl-C that strikes a kernel with several results."""
    try:
        yield
    except SystemError as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt | SystemExit):
            raise cause from None
        raise


def check_number(name: str, value: Any, low: float, high: float, *, whole: bool = False) -> None:
    if not (isinstance(value, Integral if whole else Real) and low <= float(value) <= high):
        noun = "whole number" if whole else "number"
        raise InputError(f"{name} must be a {noun} from {low} to {high}, not {value!r}")
