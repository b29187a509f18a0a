import pytest
from scenes import BLUE, RUST, painted, rust_scene, save
from studio.client import GREEN, LEFT, RIGHT, TOP


@pytest.fixture
def folder(tmp_path):
    first = painted(150, (LEFT, RUST), (RIGHT, BLUE), (TOP, GREEN), noise=4)
    save(first, tmp_path / "photos/a.png")
    save(rust_scene(3)[0], tmp_path / "photos/b.png")
    return tmp_path / "photos"
