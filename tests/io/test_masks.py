import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal
from PIL import Image, ImageFilter
from scenes import BLUE, SKIN, disc, f1, painted, save

from chromaseg import InputError
from chromaseg.io.masks import load_area, load_classes, load_mask
from chromaseg.io.pairs import MaskFolder, pair_files
from chromaseg.measuring.metrics import Score

DISC = disc(100, 100, 60)
LEVELS = DISC.astype(np.uint8) * 255


def paletted(indices, colors):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.ravel(colors).tolist())
    return image


SAVED = {
    "one.png": Image.fromarray(DISC.astype(np.uint8)),
    "bits.png": Image.fromarray(DISC),
    "gray.bmp": Image.fromarray(LEVELS),
    "deep.png": Image.fromarray(DISC * np.uint16(65535)),
    "float.tif": Image.fromarray(DISC.astype(np.float32)),
    "white.png": Image.fromarray(LEVELS).convert("RGBA"),
    "red.png": Image.fromarray(DISC[..., None] * np.uint8([255, 0, 0])),
    "voc.png": paletted(DISC, [(0, 0, 0), (128, 0, 0)]),
    "reordered.png": paletted(~DISC, [(255, 255, 255), (0, 0, 0)]),
    "layer.png": Image.fromarray(DISC[..., None] * np.uint8([0, 0, 255, 100])),
    "inverted.png": paletted(LEVELS, np.arange(255, -1, -1).repeat(3)),
    "cutout.png": Image.fromarray(np.dstack([painted((40, 70, 30), noise=30), LEVELS])),
    "white-layer.png": Image.fromarray(np.dstack([np.full_like(LEVELS, 255), LEVELS])),
    "soft.png": Image.fromarray(LEVELS).filter(ImageFilter.GaussianBlur(1)),
    "noisy.jpg": Image.fromarray(LEVELS),
    "noisy-red.JPEG": Image.fromarray(DISC[..., None] * np.uint8([255, 0, 0])),
    "noisy.webp": Image.fromarray(LEVELS),
}


@pytest.mark.parametrize("name", SAVED)
def test_masks_as_people_save_them(tmp_path, name):
    SAVED[name].save(tmp_path / name)
    mask = load_mask(tmp_path / name)
    assert set(np.unique(mask)) == {0, 255}
    assert f1(mask == 255, DISC) > 0.99


def is_a_mask_or_refused(source):
    try:
        mask = load_mask(source, DISC.shape if isinstance(source, Path) else None)
    except InputError as error:
        assert not isinstance(source, Path) or source.name in str(error)
    else:
        assert mask.shape == getattr(source, "shape", DISC.shape)[:2]
        assert set(np.unique(mask)) <= {0, 128, 255}


@pytest.mark.filterwarnings("ignore:::PIL")
@given(st.sampled_from(sorted(SAVED)), st.floats(0, 0.999), st.binary(max_size=4))
@settings(max_examples=300)
def test_a_damaged_mask_file_gives_a_mask_or_an_error(tmp_path, name, where, junk):
    SAVED[name].save(path := tmp_path / name)
    content = bytearray(path.read_bytes())
    at = int(len(content) ** where)  # Often in the header.
    content[at : at + len(junk) if junk else None] = junk
    path.write_bytes(content)
    is_a_mask_or_refused(path)


@given(
    arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, max_dims=4, min_side=0))
)
@settings(max_examples=400)
def test_any_array_gives_a_mask_or_an_error(array):
    is_a_mask_or_refused(array)


def test_128_is_unlabelled_and_left_out_of_scores(tmp_path):
    truth = np.uint8([[255, 255, 0, 0, 128]])
    assert_array_equal(load_mask(save(truth, tmp_path / "a.png")), truth)
    score = Score.of(np.array([[1, 1, 1, 0, 1]], bool), truth)
    assert score.measures() == {
        "f1": 0.8,
        "iou": 2 / 3,
        "precision": 2 / 3,
        "recall": 1,
        "cover_error": 0.25,
    }
    assert Score.of(np.zeros(3, bool), np.zeros(3, np.uint8)).f1 == 1


@pytest.mark.parametrize("color", ["white", "red"])
@pytest.mark.parametrize("softness", [0, 1])
def test_clear_pixels_between_black_and_other_strokes_are_unlabelled(color, softness):
    layer, rest = Image.new("RGBA", (320, 240), "#ffffff00"), disc(170, 100, 40) & ~DISC
    layer.paste(color, Image.fromarray(DISC))
    layer.paste("black", Image.fromarray(rest))
    mask = load_mask(
        layer.convert("RGBa").filter(ImageFilter.GaussianBlur(softness)).convert("RGBA")
    )
    for value, where in ((255, DISC), (0, rest), (128, ~DISC & ~rest)):
        assert f1(mask == value, where) > 0.98


@pytest.mark.parametrize("color", ["red", "black"])
def test_a_named_class_on_a_layer_of_one_color(color):
    layer = Image.new("RGBA", (320, 240))
    layer.paste(color, Image.fromarray(DISC))
    assert_array_equal(load_mask(layer, mask_class=color), LEVELS)
    assert not load_mask(layer, mask_class="lime").any()


def test_hairline_strokes_are_not_taken_for_a_cut_out():
    layer = np.zeros((50, 3, 2), np.uint8)
    layer[:, 0], layer[:, 2, 1] = 255, 255
    assert_array_equal(load_mask(layer), np.tile([255, 128, 0], (50, 1)))


def test_several_classes_need_one_named():
    classes = DISC + 2 * disc(250, 100, 40)
    colored = paletted(classes, [(0, 0, 0), (255, 0, 0), (0, 255, 0)])
    for mask, wanted in ((classes, 1), (colored, 1), (colored, "red"), (classes * 100, 100)):
        with pytest.raises(InputError, match="several classes"):
            load_mask(mask)
        assert_array_equal(load_mask(mask, mask_class=wanted), LEVELS)


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_photo_is_not_taken_for_a_mask(tmp_path, astronaut, name):
    with pytest.raises(InputError, match="masks second"):
        load_mask(save(astronaut, tmp_path / name))


def test_unpaired_files_are_named(tmp_path):
    for name in ("images/a.JPG", "images/b.jpg", "masks/a.png", "masks/c.png"):
        save(LEVELS, tmp_path / name)
    with pytest.raises(InputError, match=r"b\.jpg has no mask; the mask c\.png has no image"):
        pair_files(tmp_path / "images", tmp_path / "masks")


def test_evaluate_scores_the_rest_and_names_a_misfit(tmp_path, command):
    for name, mask in (("right", DISC), ("wrong", ~DISC), ("small", DISC[:50])):
        save(painted(BLUE, (DISC, SKIN)), tmp_path / f"images/{name}.JPG")
        save(mask, tmp_path / f"masks/{name}.png")
    status, output, errors = command("evaluate", tmp_path / "images", tmp_path / "masks", "--json")
    report = json.loads(output)
    assert status == 1
    assert "small.png: the mask is 320×50, but its image is 320×240" in errors
    assert report["worst"] == ["wrong.JPG", "right.JPG"]
    assert report["mean"]["f1"] == pytest.approx(0.5, abs=0.03)
    assert "pooled" in command("evaluate", tmp_path / "images", tmp_path / "masks")[1]


@pytest.mark.parametrize(("clear", "paint"), [(0, 65535), (65535, 9000), (1000, 300)])
def test_a_deep_gray_layer_with_a_transparent_color_is_its_paint(tmp_path, clear, paint):
    painted = np.eye(4, dtype=bool)
    layer = np.where(painted, paint, clear).astype(np.uint16)
    path = save(layer, tmp_path / "a.png", transparency=clear)
    assert_array_equal(load_mask(path), 255 * painted)
    assert_array_equal(load_mask(path, mask_class=paint), 255 * painted)


BOX = np.zeros_like(DISC)
BOX[40:160, 200:280] = True
DAMAGE = {
    "clean.png": lambda image: image,
    "noisy.jpg": lambda image: image,
    "noisy.webp": lambda image: image,
    "soft.png": lambda image: image.filter(ImageFilter.GaussianBlur(1)),
    "softer.png": lambda image: image.filter(ImageFilter.GaussianBlur(4)),
    "resized.png": lambda image: image.resize((213, 160)).resize(image.size),
}


def saved_as(name, rgb, folder):
    DAMAGE[name](Image.fromarray(rgb)).save(folder / name)
    return folder / name


@pytest.mark.parametrize("name", DAMAGE)
@pytest.mark.parametrize("gray", [127, 128])
def test_black_strokes_on_gray_hold_no_target(tmp_path, name, gray):
    mask = load_mask(saved_as(name, painted(gray, (BOX, 0), noise=0), tmp_path))
    assert not (mask == 255).any()
    assert f1(mask == 0, BOX) > 0.98


@pytest.mark.parametrize("form", [np.uint16(~BOX) * 32896, ~BOX / 2, BOX[..., None] * [0, 0, 0, 9]])
def test_black_strokes_hold_no_target_at_any_depth_or_on_a_layer(form):
    assert_array_equal(load_mask(form), 128 * ~BOX)
    with pytest.raises(InputError, match="only background"):
        load_area(form)


@pytest.mark.parametrize("name", DAMAGE)
@pytest.mark.parametrize(
    ("ground", "other"), [(255, 255), (0, (0, 255, 0)), (0, (0, 0, 255)), (0, 255), (255, 0)]
)
def test_classes_survive_noise_and_soft_edges(tmp_path, name, ground, other):
    path = saved_as(name, painted(ground, (DISC, (255, 0, 0)), (BOX, other), noise=0), tmp_path)
    with pytest.raises(InputError, match=r"several classes.*--class"):
        load_mask(path)
    assert f1(load_mask(path, mask_class="red") == 255, DISC) > 0.98


@pytest.mark.parametrize("name", ["clean.png", "noisy.jpg"])
def test_thin_strokes_are_a_class(tmp_path, name):
    lines = np.zeros_like(DISC)
    lines[200::9] = True
    assert (
        f1(load_mask(saved_as(name, painted(0, (lines, 255), noise=0), tmp_path)) > 0, lines) == 1
    )
    with pytest.raises(InputError, match="several classes"):
        load_mask(saved_as(name, painted(0, (DISC, 255), (lines, (0, 0, 255)), noise=0), tmp_path))


@given(st.lists(st.integers(1, 255), min_size=3, max_size=30, unique=True), st.booleans())
def test_every_thin_or_tiny_class_is_kept(values, points):
    mask = np.zeros((20, 100), np.uint8)
    mask[slice(9, 10) if points else slice(None), 1 : 3 * len(values) : 3] = values
    classes = load_classes(mask)
    assert_array_equal(classes.values[classes.indexes], mask)
    with pytest.raises(InputError, match="several classes"):
        load_mask(mask)


def test_in_a_tiff_that_shows_zero_as_white_the_stored_value_counts(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", LEVELS, photometric="miniswhite")
    assert_array_equal(load_mask(path), LEVELS)
    tifffile.imwrite(path, DISC, photometric="miniswhite")  # Paint programs mean the opposite.
    with pytest.raises(InputError, match="either class"):
        load_mask(path)
    assert_array_equal(load_mask(path, mask_class=1), LEVELS)
    assert_array_equal(load_mask(path, mask_class="white"), 255 - LEVELS)


def test_errors_name_the_class_option_only_where_there_is_one(tmp_path, command):
    photo = save(painted(BLUE, (DISC, SKIN)), tmp_path / "images/a.png")
    mask = save(np.uint8(DISC + 2 * BOX), tmp_path / "masks/a.png")
    for words in (("segment", photo, "--within"), ("video", photo.parent, "--mask")):
        errors = command(*words, mask, "-o", tmp_path / "out")[2]
        assert "several classes" in errors
        assert "--class" not in errors
    status, output, errors = command("evaluate", photo.parent, mask.parent, "--class", 7)
    assert (status, output) == (1, "")
    assert "no mask holds the class 7; they hold 0, 1, 2" in errors


@pytest.mark.parametrize("pattern", ["{}_mask.png", "{}-GT.png", "mask_{}.tif", "{}.jpg.mask.png"])
def test_masks_pair_despite_an_affix_and_other_accents(tmp_path, pattern):
    names = ["a", "a_2", "é"]
    for name in names:
        save(LEVELS, tmp_path / f"images/plot/{name}.jpg")
        save(LEVELS, tmp_path / "masks/plot" / unicodedata.normalize("NFD", pattern.format(name)))
    pairs = pair_files(tmp_path / "images", tmp_path / "masks")
    assert [unicodedata.normalize("NFC", x.name) for _, x in pairs] == [*map(pattern.format, names)]


def test_two_affixed_masks_are_ambiguous(tmp_path):
    for name in ("a_mask.png", "a_gt.png"):
        save(LEVELS, tmp_path / name)
    with pytest.raises(InputError, match=r"a\.jpg has a_gt\.png and a_mask\.png"):
        MaskFolder(tmp_path).find("a.jpg")
