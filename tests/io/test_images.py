import io
import sys
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from PIL.PngImagePlugin import putchunk
from scenes import read, rust_scene, save

import chromaseg
from chromaseg import InputError
from chromaseg.io import raster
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
    monkeypatch.setattr(raster, "MAX_PIXELS", 100)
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


class Tensor:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array

    def __iter__(self):
        return iter(self.array)


@pytest.mark.parametrize("form", [bytes, bytearray, io.BytesIO, Tensor])
def test_bytes_files_and_tensors_are_images_and_masks(tmp_path, form):
    def wrap(pixels):
        return form(pixels if form is Tensor else save(pixels, tmp_path / "a.png").read_bytes())

    rgb, mask = rust_scene(0, (60, 80))
    assert_array_equal(load_image(wrap(rgb)).rgb, rgb)
    assert_array_equal(chromaseg.segment(rgb, within=wrap(mask)).valid, mask)
    assert chromaseg.teach(wrap(rgb), wrap(mask), quick=True).name == "target"


def test_masked_pixels_are_transparent():
    hidden = RGB[..., :1].repeat(3, axis=2) > 200
    assert_array_equal(load_image(np.ma.array(RGB, mask=hidden)).opaque, ~hidden[..., 0])


def tiff(pixels, **options):
    tifffile.imwrite(file := io.BytesIO(), pixels, **options)
    return file


INFRARED = np.dstack([RGB, 90 + RGB[..., 0] // 2])
PLANES = RGB.transpose(2, 0, 1)
TIFFS = {
    "infrared as alpha": tiff(INFRARED),
    "gray bands": tiff(INFRARED, photometric="minisblack", planarconfig="contig"),
    "planar": tiff(INFRARED.transpose(2, 0, 1), photometric="rgb", extrasamples=[0]),
    "six bands": tiff(np.dstack([RGB, RGB]), photometric="rgb", planarconfig="contig"),
    "channels": tiff(np.stack([PLANES, 0 * PLANES]), imagej=True, metadata={"axes": "TCYX"}),
    "float": tiff(np.float32(RGB / 255), photometric="rgb", compression="zstd", predictor=True),
    "big": tiff(RGB * np.uint16(257), bigtiff=True, byteorder=">", compression="lzw"),
    "tiled": tiff(RGB, tile=(16, 16), compression="deflate"),
    "stated": tiff(RGB * np.uint16(2), extratags=[(281, "H", 3, [510] * 3)]),
    **{f"{bits} in 16": tiff(np.uint16(RGB) << bits - 8) for bits in (8, 10, 12, 14)},
}


@pytest.mark.parametrize("name", TIFFS)
def test_scientific_tiffs(name):
    rgb, opaque = load_image(TIFFS[name])
    assert_allclose(rgb, RGB, atol=1)
    assert opaque is None


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_oriented_as_a_png_is(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    first, second = (load_image(save(RGB, tmp_path / x, exif=exif)) for x in ("a.tif", "a.png"))
    assert_array_equal(first.rgb, second.rgb)


def test_no_data_is_transparent():
    valid, pixels = np.tri(12, 20, dtype=bool), RGB | 1
    pixels[0, 0, 0] = 0  # One band alone is data.
    masked = io.BytesIO()
    with tifffile.TiffWriter(masked) as writer:
        writer.write(pixels, metadata=None)
        writer.write(valid, photometric="mask", subfiletype=4, metadata=None)

    def filled(values, fill):
        return np.where(valid[..., None], values, fill)

    for file in (
        tiff(filled(pixels, 0), extratags=[(42113, "s", 0, "0")]),
        tiff(filled(pixels / 255, -9999), photometric="rgb", extratags=[(42113, "s", 0, "-9999")]),
        tiff(filled(pixels / 255, np.nan), photometric="rgb"),
        tiff(np.dstack([pixels, valid * np.uint8(255)])),
        masked,
    ):
        rgb, opaque = load_image(file)
        assert_array_equal(opaque, valid)
        assert_array_equal(rgb[valid], pixels[valid])


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (tiff(np.dstack([RGB, RGB]), photometric="minisblack", planarconfig="contig"), "6 bands"),
        (tiff(np.float32(RGB), photometric="rgb"), "0 to 1.*export 8-bit"),
        (tiff(RGB, extratags=[(50706, "B", 4, b"\1\4\0\0")]), "RAW"),
        ("a.NEF", "RAW"),
        (b"II*\0junk", "damaged TIFF"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(file, reason):
    with pytest.raises(InputError, match=reason):
        load_image(file)


def test_a_linear_profile_is_applied_though_it_is_named_srgb(tmp_path):
    primaries = [0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1]
    profile = imagecodecs.cms_profile(
        "rgb", whitepoint=[0.3127, 0.329, 1], primaries=primaries, gamma=1.0
    ).replace("RGB built-in".encode("utf-16be"), "sRGB-elle-g1".encode("utf-16be"))
    assert "sRGB".encode("utf-16be") in profile
    linear = np.where(RGB < 11, RGB / 255 / 12.92, ((RGB / 255 + 0.055) / 1.055) ** 2.4)
    deep = tiff(np.uint16(np.rint(65535 * linear)), iccprofile=profile)
    assert_allclose(load_image(deep).rgb, RGB, atol=1)
    png = save(np.uint8(np.rint(255 * linear)), tmp_path / "a.png", icc_profile=profile)
    assert_allclose(load_image(png).rgb[RGB > 100], RGB[RGB > 100], atol=2)


def test_the_color_tags_of_heif_are_applied():
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    nits = 203 * (to_bt2020 @ ((np.array([60, 140, 50]) / 255 + 0.055) / 1.055) ** 2.4)
    power = (nits / 10_000) ** (2610 / 16384)
    signal = ((3424 + 32 * 2413 * power) / (4096 + 32 * 2392 * power)) ** (2523 / 32)
    pixels = np.tile(np.uint16(65535 * signal), (64, 64, 1))
    tags = {"color_primaries": 9, "transfer_characteristics": 16, "matrix_coefficients": 9}
    pillow_heif.encode("RGB;16", (64, 64), pixels.tobytes(), file := io.BytesIO(), **tags)
    assert_allclose(load_image(file).rgb[32, 32], (60, 140, 50), atol=3)
