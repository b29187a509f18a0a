import json

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image
from pillow_heif import from_pillow
from pycocotools import mask as rle
from pycocotools.coco import COCO
from scenes import BLUE, RUST, contents, disc, f1, painted, read, rows_of, save
from skimage.measure import grid_points_in_poly

import chromaseg
from chromaseg import InputError
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.polygons import object_polygons
from chromaseg.io.capture_time import capture_time

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
TARGETS = ["#a55023", "green"]
WORDS = ["-t", TARGETS[0], "-t", TARGETS[1]]
PAIR, RING = disc(60, 50, 30) | disc(114, 50, 30), disc(220, 150, 60) & ~disc(220, 150, 25)
PHOTO = painted(BLUE, (PAIR, RUST), (RING, (70, 140, 70)))


def dated(time="2024:05:06 07:08:09", offset=None):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0x9003: time} | ({0x9011: offset} if offset else {}))
    return exif.tobytes()


@pytest.fixture
def photos(tmp_path):
    save(PHOTO, tmp_path / "in/a.png", exif=dated())
    save(painted(BLUE), tmp_path / "in/empty.png")
    return tmp_path / "in"


@pytest.fixture(scope="module")
def result():
    return chromaseg.segment(PHOTO, TARGETS)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    save(PHOTO, folder / "in/a.png"), save(painted(BLUE), folder / "in/empty.png")
    extras = ["yolo", "coco-polygons"]
    chromaseg.segment_files(folder / "in", folder / "out", TARGETS, extras=extras, split=True)
    return folder / "out"


def test_classes_get_an_index_mask_columns_and_categories(photos, tmp_path, command, result):
    out = tmp_path / "out"
    assert command("segment", photos, "-o", out, *WORDS, "--coco")[0] == 0
    with Image.open(out / "masks/a.png") as mask:
        assert mask.mode == "P"
        assert_array_equal(mask, result.labels)
    row, empty = rows_of(out / "results.csv")
    green = result["green"]
    assert [float(row[f"green_{x}"]) for x in ("pixels", "coverage", "of_mask")] == pytest.approx(
        [green.pixel_count, green.coverage, green.pixel_count / result.pixel_count], abs=1e-6
    )
    assert (empty["green_pixels"], empty["green_of_mask"]) == ("0", "")
    coco = COCO(out / "coco.json")
    assert [category["name"] for category in coco.cats.values()] == TARGETS
    labels = sum(one["category_id"] * coco.annToMask(one) for one in coco.imgToAnns[1])
    assert_array_equal(labels, result.labels)
    assert "single class" in command("segment", photos, "-o", out, *WORDS, "--category", "a")[2]


def test_tables_hold_the_rows_of_the_api(photos, tmp_path, command, result):
    words = ["--objects", "--split", "--pixel-size", 0.0001, "--grid", "2x3", "--overlays"]
    out = tmp_path / "out"
    assert command("segment", photos, "-o", out, *WORDS, *words)[0] == 0
    objects = rows_of(out / "objects.csv")
    assert [(x["path"], x["captured"], x["id"], x["class"]) for x in objects] == [
        ("a.png", "2024-05-06T07:08:09", str(x.id), x.class_name) for x in result.objects(True)
    ]
    areas = [x.area for x in result.objects(True, 0.0001)]
    assert [float(x["area"]) for x in objects] == pytest.approx(areas, rel=0.001)
    row, empty = rows_of(out / "results.csv")
    assert (row["objects"], empty["objects"], empty["captured"]) == ("3", "0", "")
    assert float(row["area_mm2"]) == pytest.approx(sum(areas), rel=0.001)
    zones = rows_of(out / "zones.csv")
    assert [int(x["pixels"]) for x in zones] == [x.pixels for x in result.zones((2, 3))] + [0] * 12


def test_exports_are_kept_up_to_date_and_never_stale(photos, tmp_path):
    file = save(np.uint8(1 + RING), tmp_path / "zones.png")

    def run(**options):
        return chromaseg.segment_files(photos, photos, TARGETS, **options).reused

    assert run(extras=["objects", "yolo", "report"], split=True, pixel_size=2, zones=file) == 0
    before = contents(photos)
    assert (run(), contents(photos)) == (2, before)
    save(PHOTO, photos / "b.png")
    assert (run(), len(rows_of(photos / "objects.csv"))) == (2, 6)
    save(np.uint8(RING), file)
    assert (run(), len(rows_of(photos / "zones.csv"))) == (0, 6)
    assert (run(pixel_size=3), run(pixel_size=3)) == (0, 3)
    file.unlink()
    with pytest.raises(InputError, match=r"give the zones again, or delete zones\.csv"):
        run()


def test_names_stay_text_in_a_spreadsheet(photos, tmp_path):
    target = chromaseg.teach_colors({"paper": [BLUE], "=A1": [RUST], "+N": [(70, 140, 70)]})
    chromaseg.segment_files(photos, tmp_path, target, extras=["objects", "yolo"])
    assert "'=A1_pixels" in rows_of(tmp_path / "results.csv")[0]
    assert {row["class"] for row in rows_of(tmp_path / "objects.csv")} == {"'=A1", "'+N"}
    assert yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())["names"] == {0: "=A1", 1: "+N"}


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic"])
def test_capture_times(tmp_path, suffix):
    def time_of(exif):
        path = tmp_path / f"a.{suffix}"
        if suffix == "heic":
            from_pillow(Image.fromarray(PHOTO[:16, :16])).save(path, exif=exif)
        else:
            save(PHOTO[:16, :16], path, exif=exif)
        return capture_time(path)

    assert time_of(dated(offset="+02:00")) == "2024-05-06T07:08:09+02:00"
    assert (
        time_of(dated("0000:00:00 00:00:00"))
        is time_of(dated(" "))
        is time_of(Image.Exif().tobytes())
        is None
    )


@given(st.integers(1, 12), st.integers(1, 12), st.floats(0.3, 1), st.integers(0, 99))
def test_the_polygon_of_a_small_object_holds_exactly_its_pixels(height, width, share, seed):
    instances = mask_components(np.random.default_rng(seed).random((height, width)) < share)
    for number, polygon in enumerate(object_polygons(instances), 1):
        # The offset keeps centers off the slits, where either answer is right.
        inside = grid_points_in_poly(instances.shape, polygon[:, ::-1] - (0.5013, 0.5007))
        assert_array_equal(inside, instances == number)


def test_pycocotools_reads_polygons_with_their_holes(exported, result):
    coco, instances = COCO(exported / "coco.json"), result.instances(split=True)
    assert [one["category_id"] for one in coco.anns.values()] == [1, 1, 2]
    for number, one in coco.anns.items():
        assert len(one["segmentation"]) == 1  # Label Studio's converter takes no more.
        assert f1(coco.annToMask(one) > 0, instances == number) > 0.99


def test_yolo_labels_lie_on_their_images(exported, result):
    config = yaml.safe_load((exported / "yolo/data.yaml").read_text())
    assert list(config["names"].values()) == TARGETS
    assert read(exported / "yolo" / config["train"] / "a.jpg").shape == PHOTO.shape
    assert (exported / "yolo/labels/train/empty.txt").read_text() == ""
    lines = (exported / "yolo/labels/train/a.txt").read_text().splitlines()
    for number, (index, *shares) in enumerate(map(str.split, lines), 1):
        polygon = np.array(shares, float).reshape(-1, 2) * (320, 240)
        mask = rle.decode(rle.frPyObjects([polygon.ravel().tolist()], 240, 320))[..., 0] > 0
        assert f1(mask, result.instances(split=True) == number) > 0.99
        assert int(index) == (number == 3)


def test_supervision_reads_both_data_sets(exported, result):
    datasets = pytest.importorskip("supervision").DetectionDataset
    yolo = (exported / "yolo" / name for name in ("images/train", "labels/train", "data.yaml"))
    for dataset in (
        datasets.from_yolo(*map(str, yolo), force_masks=True),
        datasets.from_coco(
            str(exported.parent / "in"), str(exported / "coco.json"), force_masks=True
        ),
    ):
        found = max((detections for _, _, detections in dataset), key=len)
        assert [dataset.classes[index] for index in found.class_id] == [TARGETS[0], *TARGETS]
        assert f1(found.mask.any(axis=0), result.mask) > 0.97


def test_datumaro_reads_the_polygons(exported, tmp_path):
    datumaro = pytest.importorskip("datumaro")
    (tmp_path / "annotations").mkdir()
    (tmp_path / "images/default").mkdir(parents=True)
    (tmp_path / "annotations/instances_default.json").write_bytes(
        (exported / "coco.json").read_bytes()
    )
    item = datumaro.Dataset.import_from(str(tmp_path), "coco_instances").get("a")
    assert sorted(x.label for x in item.annotations if x.type.name == "polygon") == [0, 0, 1]


def test_label_studios_converter_makes_predictions(exported, tmp_path):
    converter = pytest.importorskip("label_studio_converter.imports.coco")
    converter.convert_coco_to_ls(
        str(exported / "coco.json"), str(tmp_path / "tasks.json"), out_type="predictions"
    )
    task, _ = json.loads((tmp_path / "tasks.json").read_text())
    results = [x["value"] for x in task["predictions"][0]["result"] if x["type"] == "polygonlabels"]
    assert [x["polygonlabels"][0] for x in results] == [TARGETS[0], *TARGETS]
