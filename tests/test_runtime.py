"""Threads, forks, read-only installs, missing extras and start-up."""

import multiprocessing
import platform
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from numba.core import serialize
from numpy.testing import assert_array_equal
from scenes import python, rust_scene

import chromaseg


def masks(rgb):
    return [chromaseg.segment(rgb, method=method).mask for method in ("default", "paper")]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_processes_agree(astronaut):
    photos = [astronaut[shift:, shift:] for shift in range(0, 80, 10)]
    expected = list(map(masks, photos))
    with ThreadPoolExecutor(4) as threads:
        threaded = list(threads.map(masks, photos))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        forked = pool.map(masks, photos)
    for one, *others in zip(expected, threaded, forked, strict=True):
        assert_array_equal([one, one], others)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it asks glibc about its allocator")
def test_importing_changes_nothing_in_the_process():
    code = """
import ctypes, gc, os, warnings
import numba, numpy, PIL.Image, scipy.linalg, sklearn.neural_network

def is_mapped():
    class Info(ctypes.Structure):
        _fields_ = [("counts", 10 * ctypes.c_int)]
    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = Info
    before = mallinfo().counts[3]
    kept.append(numpy.empty(25 << 20, numpy.uint8))
    return mallinfo().counts[3] > before

def state():
    limit = PIL.Image.MAX_IMAGE_PIXELS
    return is_mapped(), list(warnings.filters), dict(os.environ), gc.get_threshold(), limit

kept = []
before = state()
import chromaseg, chromaseg.cli
[getattr(chromaseg, name) for name in chromaseg.__all__]
print(before[0], state() == before)
"""
    assert python(code).stdout == "True True\n"


def test_help_loads_no_numeric_library():
    code = "import sys, chromaseg.cli; print({'numpy', 'numba', 'PIL'} & set(sys.modules))"
    assert python(code).stdout == "set()\n"


@pytest.mark.parametrize(
    ("module", "extra", "words"),
    [
        ("av", "video", ["video", "a.mp4", "-o", "out"]),
        ("uvicorn", "studio", ["studio"]),
        ("distributed", "dask", ["segment", "a.jpg", "-o", "out", "--scheduler", "127.0.0.1:1"]),
    ],
)
def test_a_missing_extra_is_named(module, extra, words):
    run = python(f"import sys; sys.modules['{module}'] = None; import chromaseg.__main__", *words)
    assert run.returncode == 1
    assert f"chromaseg[{extra}]" in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize("feature", ["segment", "regions", "update", "teach"])
def test_ctrl_c_is_a_keyboard_interrupt_wherever_it_strikes(monkeypatch, feature):
    rgb, mask = rust_scene(0)
    call = {
        "segment": lambda: chromaseg.segment(rgb),
        "regions": lambda: chromaseg.regions(rgb).table,
        "update": lambda: chromaseg.Tracker().update(rgb),
        "teach": lambda: chromaseg.teach(rgb, mask, quick=True),
    }[feature]
    call()
    # A signal that arrives during a kernel is handled in the first Python that its return runs.
    unpickle, calls = serialize._unpickled_memo, count()

    class Interrupting(dict):
        def __getitem__(self, key):
            if next(calls) == strike:
                raise KeyboardInterrupt
            return unpickle[key]

    monkeypatch.setattr(serialize, "_unpickled_memo", Interrupting())
    strike = -1
    call()
    returns = next(calls)
    assert returns > 50
    for strike in range(0, min(returns, 140), 3):  # noqa: B007
        calls = count()
        with pytest.raises(KeyboardInterrupt):
            call()
