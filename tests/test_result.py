import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scenes import BLUE, GRAY, RUST, disc, f1, painted

import chromaseg
from chromaseg import InputError
from chromaseg.drawing.overlays import CLASS_COLORS

LEFT, RIGHT = disc(90, 140, 50), disc(230, 140, 50)
PHOTO = painted(GRAY, (LEFT, RUST), (RIGHT, BLUE))


def test_one_target_has_two_classes():
    result = chromaseg.segment(PHOTO, "blue")
    assert result.classes == ("background", "blue")
    assert_array_equal(result.labels, result["blue"].mask.astype(np.uint8), strict=True)
    assert result["background"].coverage == pytest.approx(1 - result.coverage)
    assert_array_equal(result["background"].probability > 0.5, ~result.mask)
    with pytest.raises(InputError, match="only background, blue"):
        result["red"]


def test_a_list_of_targets_gives_exclusive_classes(rust):
    targets = [rust, "#4868b4", "#3c5aaa"]  # The last two both match the blue, and the last best.
    for result in (chromaseg.segment(PHOTO, targets), chromaseg.Tracker(targets).update(PHOTO)):
        assert result.classes == ("background", "rust", "#4868b4", "#3c5aaa")
        assert f1(result.labels == 1, LEFT) > 0.97
        assert f1(result.labels == 3, RIGHT) > 0.9
        assert sum(result[name].pixel_count for name in result.classes) == LEFT.size
        assert_array_equal(result.probability > 0.5, result.labels != 0)


def test_an_overlay_has_a_color_and_a_legend_entry_for_each_class():
    result = chromaseg.segment(PHOTO, ["#a55023", "blue"])
    for part in (result.overlay()[:60], result.overlay()[80:]):
        assert all((part == color).all(axis=2).any() for color in CLASS_COLORS[:2])
    assert len(set(CLASS_COLORS)) == 32
    assert chromaseg.explain(result).width >= 1500


def test_a_class_is_named_once():
    with pytest.raises(InputError, match="two classes are named 'red'"):
        chromaseg.segment(PHOTO, ["red", "red"])
