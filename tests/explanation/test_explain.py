import numpy as np
import pytest
from scenes import SKIN, read, save

import chromaseg
from chromaseg.drawing.overlays import TINT


@pytest.mark.parametrize(
    "options", [[], ["--method", "paper"], ["-t", "orange"], ["--box", "160,20,290,190"]]
)
def test_any_method_is_drawn_with_its_mask(astronaut, tmp_path, command, options):
    assert (
        command("explain", save(astronaut, tmp_path / "a.png"), "-o", tmp_path / "b.png", *options)[
            0
        ]
        == 0
    )
    picture = read(tmp_path / "b.png")
    assert picture.shape[1] >= 1500
    assert (np.abs(picture[-400:, -450:].astype(int) - TINT).sum(axis=2) < 150).any()


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (300, 2)])
def test_tiny_images_are_drawn(method, shape):
    result = chromaseg.segment(np.full((*shape, 3), SKIN, np.uint8), method=method)
    assert chromaseg.explain(result).width == 1500


def test_the_picture_never_replaces_the_image(astronaut, tmp_path, command):
    path = save(astronaut, tmp_path / "a.png")
    assert command("explain", path, "-o", path)[0] == 1
    assert (read(path) == astronaut).all()
