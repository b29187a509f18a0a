import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from scenes import rust_scene
from skimage import data as samples

import chromaseg

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def memory_cap(request):
    """No generated input may take another 2 GB. pyproject.toml caps each test's time."""
    if sys.platform != "linux" or not request.node.get_closest_marker("hypothesis"):
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_DATA)
    used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (used + 2 * 10**9, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, before)


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared/data"
    if not folder.is_dir():
        pytest.skip("the research data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def astronaut():
    rgb = samples.astronaut()
    rgb.flags.writeable = False
    return rgb


@pytest.fixture(scope="session")
def rust():
    """A target taught from five made-up photos."""
    return chromaseg.teach(*zip(*map(rust_scene, range(5)), strict=True), name="rust")


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process, and returns its exit status, output and errors."""
    from PIL import Image

    from chromaseg.cli import main

    def run(*words):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr("sys.argv", ["chromaseg", *map(str, words)])
            patch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
            main()
        return (ended.value.code, *capsys.readouterr())

    return run
