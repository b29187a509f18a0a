import numpy as np
import pytest
from skimage import data as samples

import chromaseg
from chromaseg.imaging.resizing import resize


@pytest.fixture(scope="module")
def lawn():
    green = (samples.grass()[..., None] * [0.55, 0.8, 0.4]).astype(np.uint8)
    return np.tile(green, (6, 8, 1))[:3000, :4000]


def test_faces_20_pixels_wide_are_found_in_12_megapixels(astronaut, lawn):
    rgb, places = lawn.copy(), [(400, 800), (2500, 3400)]
    for top, left in places:
        rgb[top : top + 110, left : left + 110] = resize(astronaut, (110, 110))
    mask = chromaseg.segment(rgb).mask
    for top, left in places:
        assert mask[top + 24 : top + 30, left + 42 : left + 55].mean() > 0.8
    assert mask.sum() < 2000


def test_a_large_photo_without_people_stays_empty(lawn):
    assert not chromaseg.segment(lawn[:1200, :1600]).found
