import json

import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from rasterio import Affine, features, warp
from rasterio.enums import Resampling
from scenes import RUST, contents, disc, f1, painted, python, read, rows_of, save

import chromaseg
from chromaseg import InputError
from chromaseg.batch import mosaic, mosaic_objects, segment
from chromaseg.imaging.geometry import Box
from chromaseg.io.georeference import Georeference
from chromaseg.io.images import load_image
from chromaseg.io.mosaics import Mosaic

SHAPE, UTM = (600, 700), "EPSG:32632"
TRANSFORM = Affine(0.02, 0, 500_000, 0, -0.02, 5_000_000)
TARGETS = ["green", "#a55023"]
CENTERS = [(256, 256, 40), (100, 250, 25), (512, 90, 30), (400, 400, 20), (640, 520, 35)]
PLANTS = np.any([disc(*x, SHAPE) for x in CENTERS], axis=0) & ~disc(256, 256, 12, SHAPE)
FIELD = painted(
    (150, 150, 155), (PLANTS, (70, 140, 70)), (disc(250, 500, 30, SHAPE), RUST), shape=SHAPE
)
FIELD[:40, :300] = 0


def write_map(path, pixels=FIELD, **profile):
    height, width, count = pixels.shape
    profile = {"crs": UTM, "transform": TRANSFORM, "nodata": 0, "tiled": True} | profile
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=pixels.dtype, **profile
    ) as file:
        file.write(np.moveaxis(pixels, 2, 0))
    return path


@pytest.fixture
def field(tmp_path):
    return write_map(tmp_path / "field.tif")


def numbers(path, *columns):
    return sorted([float(row[x]) for x in columns] for row in rows_of(path))


@pytest.mark.parametrize("target", ["green", TARGETS])
def test_tiles_give_what_one_piece_gives(field, tmp_path, target):
    extras = ["objects", "geojson", "probabilities", "overlays", "report"]
    whole, tiled, result = tmp_path / "whole", tmp_path / "tiled", chromaseg.segment(field, target)
    for out, tile in ((whole, None), (tiled, 256)):
        assert not chromaseg.segment_files(
            field, out, target, extras=extras, zones=(3, 2), tile=tile
        ).errors
        with rasterio.open(out / "masks/field.tif") as file:
            assert (file.crs, file.transform) == (UTM, TRANSFORM)
            assert_array_equal(file.read_masks(1) > 0, FIELD.any(axis=2))
            mask = file.read(1)
        assert set(np.unique(mask)) == ({0, 255} if target == "green" else {0, 1, 2})
        assert f1(mask > 0, result.mask) > 0.99
        outlines = json.loads((out / "outlines/field.geojson").read_text())
        assert outlines["crs"]["properties"]["name"].endswith("EPSG::32632")
        drawn = [(x["geometry"], x["properties"]["id"]) for x in outlines["features"]]
        instances = features.rasterize(drawn, SHAPE, transform=TRANSFORM)
        assert_array_equal(instances > 0, mask > 0)
        areas = [float(row["area"]) for row in rows_of(out / "objects.csv")]
        assert_allclose(areas, 400 * np.bincount(instances.ravel())[1:])
    assert contents(whole).keys() == contents(tiled).keys()
    for name, columns in {
        "results.csv": ("coverage", "area_mm2", "mean_g"),
        "objects.csv": ("centroid_x", "y1", "area", "perimeter", "mean_g", "confidence"),
        "zones.csv": ("zone", "pixels", "zone_area"),
    }.items():
        assert_allclose(numbers(tiled / name, *columns), numbers(whole / name, *columns), rtol=0.01)
    assert result.objects()[0].unit == result["green"].zones((1, 1))[0].unit == "mm"


def test_all_tiles_share_the_colors_of_one_piece(astronaut, tmp_path):
    path = write_map(tmp_path / "a.tif", astronaut, nodata=None)
    with rasterio.open(path, "r+") as file:
        file.build_overviews([2, 4], Resampling.average)
    chromaseg.segment_files(path, tmp_path, ["orange", "gray"], tile=256)
    expected = chromaseg.segment(astronaut, ["orange", "gray"]).labels
    assert_array_equal(tifffile.imread(tmp_path / "masks/a.tif"), expected)


def test_an_object_too_large_to_read_whole_is_cut_and_marked(field, tmp_path, monkeypatch):
    monkeypatch.setattr(mosaic_objects, "_MARGINS", (20, 75))
    chromaseg.segment_files(field, tmp_path, "green", extras=["objects"], tile=256)
    rows = rows_of(tmp_path / "objects.csv")
    assert sorted(row["touches_border"] for row in rows) == ["False"] * 4 + ["True"] * 4
    assert sum(float(x["area"]) for x in rows) == float(
        rows_of(tmp_path / "results.csv")[0]["area_mm2"]
    )


def test_a_stopped_mosaic_resumes_at_its_tiles(field, tmp_path, monkeypatch):
    def run(out, **options):
        chromaseg.segment_files(field, tmp_path / out, "green", tile=256, workers=1, **options)

    def stop(done, _total):
        if done == 6:
            raise KeyboardInterrupt

    run("unbroken")
    with pytest.raises(KeyboardInterrupt):
        run("out", progress=stop)
    next(tmp_path.glob("out/.chromaseg-tiles/*/*")).write_bytes(b"PK\3\4 damaged")
    done, original = [], mosaic._Tiles._segment
    monkeypatch.setattr(mosaic._Tiles, "_segment", lambda *x: done.append(x) or original(*x))
    run("out")
    assert len(done) == 4
    assert contents(tmp_path / "out") == contents(tmp_path / "unbroken")


def test_a_cluster_gives_the_same_files(field, tmp_path):
    from distributed import Client

    options = {"extras": ["objects", "geojson"], "zones": (2, 2), "tile": 256}
    chromaseg.segment_files(field, tmp_path / "a", "green", workers=1, **options)
    with Client(n_workers=1, dashboard_address=None, host="127.0.0.1") as client:
        chromaseg.segment_files(field, tmp_path / "b", "green", client=client, **options)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize("tile", [None, 256])
@pytest.mark.parametrize("crs", ["OGC:CRS84", UTM, "EPSG:3857"])
def test_plots_are_placed_from_any_coordinate_system(field, tmp_path, crs, tile):
    ring = [TRANSFORM @ x for x in [(200, 200), (320, 200), (320, 300), (200, 300), (200, 200)]]
    geometry = warp.transform_geom(UTM, crs, {"type": "Polygon", "coordinates": [ring]})
    plots = {"features": [{"properties": {"name": "north"}, "geometry": geometry}]}
    plots |= {
        "crs": {"properties": {"name": "urn:ogc:def:crs:EPSG::3857"}} if "3857" in crs else None
    }
    (file := tmp_path / "plots.geojson").write_text(json.dumps(plots))
    chromaseg.segment_files(field, tmp_path, "green", zones=file, tile=tile)
    (row,) = rows_of(tmp_path / "zones.csv")
    assert (row["name"], float(row["zone_area"])) == ("north", 12000 * 400)
    assert int(row["pixels"]) == pytest.approx(PLANTS[200:300, 200:320].sum(), rel=0.01)


@pytest.mark.parametrize(
    ("crs", "step", "corner", "sides"),
    [
        ("EPSG:2263", 1, (1e6, 2e5), (304.8, 304.8)),  # In feet.
        ("EPSG:3857", 1, (0, 8_399_738), (501.3, 501.3)),  # At 60° north.
        ("EPSG:4326", 1e-6, (10, 60), (55.8, 111.4)),
        (None, 2, (0, 0), (1, 1)),
    ],
)
def test_a_pixel_has_its_size_on_the_ground(crs, step, corner, sides):
    transform = Affine(step, 0, corner[0], 0, -step, corner[1])
    scale = Georeference(transform, crs and rasterio.CRS.from_string(crs)).scale((10, 10))
    assert (scale[:2], scale.unit) == (pytest.approx(sides, rel=0.003), "mm" if crs else "px")


@pytest.mark.parametrize("tile", [[], ["--tile", 256]])
def test_bands_are_picked_from_a_deep_file(tmp_path, command, tile):
    five = np.dstack([FIELD[..., ::-1], FIELD[..., :2]]).astype(np.uint16) * 16
    words = ["segment", write_map(tmp_path / "a.tif", five), "-o", tmp_path, "-t", "green", *tile]
    assert "--bands" in command(*words)[2]
    assert "no band 6" in command(*words, "--bands", "6,2,1")[2]
    assert command(*words, "--bands", "3,2,1")[0] == 0
    assert f1(tifffile.imread(tmp_path / "masks/a.tif") > 0, PLANTS) > 0.99


@pytest.mark.parametrize("kind", ["alpha", "infrared", "float", "mask"])
def test_a_window_is_read_as_the_whole_file_is(tmp_path, kind):
    pixels = {
        "alpha": np.dstack([FIELD, np.uint8(255) * FIELD.any(axis=2)]),
        "infrared": np.dstack([FIELD, FIELD[..., 1]]),
        "float": np.where(FIELD, FIELD / np.float32(255), np.float32("nan")),
        "mask": FIELD,
    }[kind]
    path = write_map(tmp_path / "a.tif", pixels, nodata=None)
    if kind == "mask":
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), rasterio.open(path, "r+") as file:
            file.write_mask(FIELD.any(axis=2))
    box, whole = Box(200, 10, 400, 300), load_image(path)
    rgb, opaque = Mosaic.open(path).read(box)
    assert_array_equal(opaque, whole.opaque[box.slices])
    assert_array_equal(rgb[opaque], whole.rgb[box.slices][opaque])


def test_a_scan_past_the_limit_is_tiled_within_a_box(tmp_path, monkeypatch):
    monkeypatch.setattr(segment, "MAX_PIXELS", 1000)
    monkeypatch.setattr(segment, "_TILE", 256)
    tifffile.imwrite(path := tmp_path / "scan.tif", FIELD)
    assert not chromaseg.segment_files(path, tmp_path, "green", within=(50, 60, 256, 400)).errors
    expected = PLANTS & Box(50, 60, 256, 400).mask(SHAPE)
    assert f1(tifffile.imread(tmp_path / "masks/scan.tif") > 0, expected) > 0.99
    (row,) = rows_of(tmp_path / "results.csv")
    assert float(row["coverage"]) == pytest.approx(expected.sum() / 206 / 340, rel=0.01)
    errors = chromaseg.segment_files(path, tmp_path / "b", "green", extras=["yolo"]).errors
    assert "rules out COCO, YOLO" in errors["scan.tif"]


def test_bad_mosaics_and_options_are_named(field, tmp_path):
    field.write_bytes(field.read_bytes()[:500_000])
    save(FIELD, tmp_path / "photo.png")
    errors = chromaseg.segment_files(tmp_path, tmp_path / "out", "green", tile=256).errors
    assert list(errors) == ["field.tif"]
    assert errors["field.tif"].startswith("cannot be read")
    assert read(tmp_path / "out/masks/photo.png").any()
    for options in ({"tile": 300}, {"bands": (1, 2)}, {"bands": (0, 1, 2)}):
        with pytest.raises(InputError, match=r"tile|band"):
            chromaseg.segment_files(field, tmp_path / "out", **options)


def test_without_the_extra_a_map_is_a_photo(field, tmp_path):
    code = "import sys; sys.modules['rasterio'] = None; import chromaseg.__main__"
    words = ["segment", field, "-o", tmp_path / "out", "-t", "green"]
    assert "only with the 'geo' extra" in python(code, *words).stderr
    assert read(tmp_path / "out/masks/field.png").any()
    assert "needs the 'geo' extra" in python(code, *words, "--geojson").stderr
