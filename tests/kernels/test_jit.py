import shutil
from pathlib import Path

import numba
import pytest
from scenes import BLUE, painted, python, save

import chromaseg
from chromaseg.kernels.jit import kernel


def test_kernels_run_where_no_cache_can_be_written(monkeypatch):
    def refuse(_locator):
        raise PermissionError

    def upsample(x):
        return 2 * x

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(upsample, cache=True)
    assert kernel(upsample)(21) == 42


def test_only_the_first_run_announces_compilation(tmp_path):
    code = (
        "import sys; from chromaseg import cli; from chromaseg.imaging import resizing;"
        "from chromaseg.io import images;"
        "cli.console.prepare(); resizing.resize(images.load_image(sys.argv[1]).rgb, (2, 2))"
    )
    photo = save(painted(BLUE), tmp_path / "a.png")
    runs = [python(code, photo, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert [run.stderr.count("Compiling") for run in runs] == [1, 0]


def test_an_upgrade_never_runs_an_old_kernel(tmp_path):
    package = shutil.copytree(
        Path(chromaseg.__file__).parent,
        tmp_path / "chromaseg",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    code = (
        "import numpy as np; from chromaseg.nn import layers, mlp; ones = np.ones((3, 900), 'f');"
        "print(mlp.MLP((layers.Layer(ones[:1, :3], ones[0, :1]),)).logits(ones).sum(),"
        "len(mlp._forward.stats.cache_hits))"
    )

    def run():
        return python(
            code, PYTHONPATH=str(tmp_path), NUMBA_CACHE_DIR=str(tmp_path / "cache")
        ).stdout

    assert [run(), run()] == ["3600.0 0\n", "3600.0 1\n"]
    simd = package / "kernels/simd.py"
    simd.write_text(simd.read_text("utf-8").replace("SUMS = 8 if", "SUMS = 4 if True or"), "utf-8")
    assert run() == "3600.0 0\n"
