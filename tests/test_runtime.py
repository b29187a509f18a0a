"""Threads, forks, read-only installs, missing extras and start-up."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numba
import pytest
from numba.core import serialize
from numpy.testing import assert_array_equal
from scenes import BLUE, painted, rust_scene, save

import chromaseg
from chromaseg.jit import kernel


def masks(rgb):
    return [chromaseg.segment(rgb, method=method).mask for method in ("default", "paper")]


def python(code, *words, **environment):
    command = [sys.executable, "-c", code, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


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


def test_kernels_run_where_no_cache_can_be_written(monkeypatch):
    def refuse(_locator):
        raise PermissionError

    def double(x):
        return 2 * x

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(double, cache=True)
    assert kernel(double)(21) == 42


def test_help_loads_no_numeric_library():
    code = "import sys, chromaseg.cli; print({'numpy', 'numba', 'PIL'} & set(sys.modules))"
    assert python(code).stdout == "set()\n"


def test_only_the_first_run_announces_compilation(tmp_path):
    code = (
        "import sys; from chromaseg import cli, resampling; from chromaseg.io import images;"
        "cli.console.prepare(); resampling.resize(images.load_image(sys.argv[1]).rgb, (2, 2))"
    )
    photo = save(painted(BLUE), tmp_path / "a.png")
    runs = [python(code, photo, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert [run.stderr.count("Compiling") for run in runs] == [1, 0]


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
    for strike in range(0, 140, 3):  # noqa: B007
        calls = count()
        with pytest.raises(KeyboardInterrupt):
            call()
