import io
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from PIL.PngImagePlugin import putchunk
from scenes import read, save

from chromaseg import InputError
from chromaseg.io import images
from chromaseg.io.images import load_image

RGB = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)


@pytest.mark.parametrize(
    "form",
    [
        RGB.astype(np.uint16) * 257,
        (RGB.astype(np.uint16) * 257).astype(">u2"),
        RGB / 255,
        (RGB / 255).astype(np.float16),
        np.asfortranarray(RGB),
        RGB.repeat(2, axis=1)[:, ::2],
        np.dstack([RGB, np.full((12, 20), 255, np.uint8)]),
        Image.fromarray(RGB),
    ],
)
def test_every_form_of_an_image_gives_the_same_pixels(form):
    before = np.array(form)
    picture = load_image(form)
    assert_array_equal(picture.rgb, RGB)
    assert picture.opaque is None
    assert_array_equal(form, before)


def test_bgr_and_gray():
    assert_array_equal(load_image(RGB[..., ::-1], bgr=True).rgb, RGB)
    assert_array_equal(load_image(RGB[..., 0]).rgb, RGB[..., [0, 0, 0]])


@pytest.mark.parametrize("suffix", [".PNG", ".tif", ".webp"])
@pytest.mark.parametrize("channels", [0, slice(3), [0, 1, 2, 2]])
def test_files_are_turned_upright(tmp_path, suffix, channels):
    pixels, exif = RGB[..., channels] | 128, Image.Exif()
    exif[0x0112] = 6
    path = save(np.rot90(pixels), tmp_path / f"a{suffix}", exif=exif, lossless=True)
    assert_array_equal(load_image(path).rgb, load_image(pixels).rgb)


def test_deep_gray_files_are_scaled_not_clipped(tmp_path):
    gray = RGB[..., 0]
    for name, pixels in (("a.png", gray * np.uint16(257)), ("a.tif", np.float32(gray / 255))):
        assert_array_equal(load_image(save(pixels, tmp_path / name)).rgb[..., 1], gray)


def keyed_png(key, other, depth, interlaced):
    """A pixel of the transparent color above another. Interlacing leaves these two in order."""
    file = io.BytesIO()
    file.write(b"\x89PNG\r\n\x1a\n")
    putchunk(file, b"IHDR", bytes([0, 0, 0, 1, 0, 0, 0, 2, depth, len(key) - 1, 0, 0, interlaced]))
    putchunk(file, b"tRNS", np.array(key, ">u2").tobytes())
    rows = np.array([key, other]) << max(8 - depth, 0)
    lines = [b"\0" + row.astype(">u2" if depth == 16 else "u1").tobytes() for row in rows]
    putchunk(file, b"IDAT", zlib.compress(b"".join(lines)))
    putchunk(file, b"IEND")
    return file.getvalue()


@pytest.mark.parametrize("interlaced", [0, 1])
@pytest.mark.parametrize(
    ("depth", "channels"), [(1, 1), (2, 1), (4, 1), (8, 1), (16, 1), (8, 3), (16, 3)]
)
def test_a_transparent_color_is_found_at_every_depth(tmp_path, depth, channels, interlaced):
    levels = 2**depth
    for level in range(0, levels, max(levels // 17, 1)):
        key = (level + 5000 * np.arange(channels)) % levels
        (tmp_path / "a.png").write_bytes(keyed_png(key, key ^ levels // 2, depth, interlaced))
        assert_array_equal(load_image(tmp_path / "a.png").opaque, [[False], [True]], f"key {key}")


def test_a_damaged_profile_is_passed_over(tmp_path):
    with pytest.warns(UserWarning, match="profile"):
        assert_array_equal(load_image(save(RGB, tmp_path / "a.png", icc_profile=b"junk")).rgb, RGB)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (np.zeros((0, 5, 3), np.uint8), "empty"),
        (np.zeros((3, 8, 8), np.uint8), "height, width"),
        (np.zeros(5, np.uint8), "height, width"),
        (np.zeros((4, 4, 3), int), "uint8"),
        (np.full((4, 4, 3), np.nan), "NaN"),
        (np.full((4, 4, 3), 200.0), "0 to 1"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000, 3)), "250 megapixels"),
        ([[1, 2]], "not list"),
        ("missing.jpg", "missing.jpg"),
    ],
)
def test_bad_images_get_a_reason(bad, reason):
    with pytest.raises(InputError, match=reason):
        load_image(bad)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "GIF"])
@given(st.floats(0, 0.8))
def test_truncated_files_are_refused(tmp_path, kind, share):
    Image.fromarray(RGB).resize((90, 90)).save(whole := io.BytesIO(), kind)
    (tmp_path / "cut").write_bytes(whole.getvalue()[: int(share * whole.tell())])
    with pytest.raises(InputError, match="cut"):
        load_image(tmp_path / "cut")


def test_only_the_command_lifts_pillows_limit(tmp_path, monkeypatch, command):
    path = save(RGB, tmp_path / "a.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(InputError, match="MAX_IMAGE_PIXELS"):
        load_image(path)
    assert Image.MAX_IMAGE_PIXELS == 100
    assert command("segment", path, "-o", tmp_path / "out")[0] == 0
    monkeypatch.setattr(images, "MAX_PIXELS", 100)
    assert "past the limit" in command("segment", path, "-o", tmp_path / "other")[2]


def test_heic_without_its_extra_names_it(tmp_path, monkeypatch):
    (tmp_path / "a.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match=r"chromaseg\[heic\]"):
        load_image(tmp_path / "a.heic")


@pytest.mark.filterwarnings("error")
def test_every_sample_format_is_read(data):
    paths = [p for p in (data / "formats").glob("*/*") if p.parent.name != "video"]
    pictures = {path.name: load_image(path) for path in paths}
    assert len(pictures) > 200

    def difference(first, second):
        return np.abs(pictures[first].rgb.astype(int) - pictures[second].rgb).mean()

    assert max(difference(f"Landscape_{n}.jpg", "Landscape_1.jpg") for n in range(9)) < 5
    assert max(difference(name, "hopper.png") for name in pictures if "hopper" in name) < 8
    assert difference("rot0mir0.avif", "rot1mir0.avif") < 10
    assert difference("16bit.MM.cropped.tif", "16bit.cropped.tif") == 0
    assert difference("tiff_16bit_RGB.tiff", "tiff_16bit_RGB_target.png") == 0
    for name in pictures:
        if name.startswith("tb"):  # The same logo, made transparent in every way that PNG has.
            assert_allclose(pictures[name].opaque.mean(), 0.55, atol=0.02, err_msg=name)
    adobe_rgb = read(data / "formats/misc/rocket.jpg").mean(axis=(0, 1))
    assert pictures["rocket.jpg"].rgb[..., 0].mean() < adobe_rgb[0] - 5
