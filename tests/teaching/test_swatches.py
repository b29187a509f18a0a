import numpy as np
import pytest
from scenes import BLUE, RUST, disc, f1, painted, save

import chromaseg
from chromaseg import InputError

LEAF, SPOT, OTHER = disc(140, 120, 100), disc(120, 110, 20), disc(290, 40, 20)
GREEN = (60, 140, 50)
PHOTO = painted(BLUE, (LEAF, GREEN), (SPOT, RUST), (OTHER, (250, 250, 250)), noise=4)
SWATCHES = [painted(color, shape=(40, 60), noise=4) for color in (BLUE, GREEN, RUST)]


@pytest.mark.parametrize(
    "spot", [RUST, [RUST], np.array([RUST, RUST]), "#a55023", ["#a55023"], SWATCHES[2]]
)
def test_every_form_of_a_sample(tmp_path, spot):
    ground = [save(SWATCHES[0], tmp_path / "a.png"), GREEN]
    chromaseg.teach_colors({"ground": ground, "spot": spot}).save(file := tmp_path / "a.target")
    assert f1(chromaseg.segment(PHOTO, file).mask, SPOT) > 0.99


def test_each_name_but_the_first_is_a_class(tmp_path, command):
    files = [save(rgb, tmp_path / f"{index}.png") for index, rgb in enumerate(SWATCHES)]
    samples = [f"paper={files[0]}", "paper=white", f"leaf={files[1]}", f"spot={files[2]}"]
    assert (
        command("teach", *(f"--sample={x}" for x in samples), "-o", tmp_path / "a.target")[0] == 0
    )
    result = chromaseg.segment(PHOTO, tmp_path / "a.target")
    assert result.classes == ("paper", "leaf", "spot")
    assert np.mean(result.labels == LEAF.astype(int) + SPOT) > 0.999
    for words in (["--sample", "leaf"], [tmp_path], [tmp_path, tmp_path, "--sample", "a=red"]):
        assert command("teach", *words, "-o", tmp_path / "b.target")[0] == 2


def test_uniform_masks_are_swatches():
    masks = [np.full((40, 60), is_target) for is_target in (False, False, True)]
    assert f1(chromaseg.segment(PHOTO, chromaseg.teach(SWATCHES, masks)).mask, SPOT) > 0.99


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        ({"a": BLUE}, "two names"),
        ([BLUE, RUST], "two names"),
        ({"a": BLUE, "b": (1, 2)}, "of b: a color is three numbers"),
        ({"a": BLUE, "b": []}, "of b"),
        ({"a": BLUE, "b": (1, 2, 300)}, "0 to 255"),
        ({"a": BLUE, "b": "missing.jpg"}, "missing.jpg"),
        ({"a": BLUE, "b": np.zeros((4, 4, 4), np.uint8)}, "transparent"),
        ({"a": BLUE, "b": BLUE}, "cannot be told"),
    ],
)
def test_bad_samples_get_a_reason(samples, reason):
    with pytest.raises(InputError, match=reason):
        chromaseg.teach_colors(samples)
