import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scenes import BLUE, RUST, contents, disc, painted, read, rows_of, rust_scene, save

import chromaseg
from chromaseg import InputError
from chromaseg.batch.table import Table
from chromaseg.imaging.components import mask_components
from chromaseg.io.coco import annotate
from chromaseg.io.journal import open_journal
from chromaseg.io.layout import JOURNAL
from chromaseg.io.search import find_images
from chromaseg.nn.layers import Layer

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
COLOR = "#a55023"
RING = disc(100, 120, 70) & ~disc(100, 120, 30) | disc(260, 60, 25)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """A folder of photos, and what an unbroken run on one core makes of it."""
    folder = tmp_path_factory.mktemp("many")
    for seed in range(160):
        save(rust_scene(seed, (60, 80))[0], folder / f"photos/{seed % 3}/{seed}.png")
    chromaseg.segment_files(folder / "photos", folder / "out", COLOR, extras=["coco"], workers=1)
    return folder / "photos", contents(folder / "out")


@pytest.fixture
def photos(tmp_path):
    for seed in range(3):
        save(rust_scene(seed)[0], tmp_path / f"photos/{seed}.png")
    return tmp_path / "photos"


def test_outputs_mirror_the_inputs_and_a_bad_file_stops_nothing(tmp_path, command):
    names = ["=1+1.png", "<b>&.png", "a.jpg", "a.png", "a.jpg.png", "plot é/B 2.JPEG"]
    for name in (*names, ".hidden.png", "._a.jpg", ".cache/c.png"):
        save(painted(BLUE, (RING, RUST)), tmp_path / name)
    (tmp_path / "broken.jpg").write_text("not an image")
    (tmp_path / "notes.txt").write_text("no image either")
    for _ in range(2):
        status, _, errors = command(
            "segment", tmp_path, "-o", tmp_path / "out", "-t", COLOR, "--report"
        )
        assert status == 1
        assert "error: broken.jpg: empty, or not an image" in errors
    masks = ["=1+1.png", "<b>&.png", "a.jpg.png", "a.png.png", "a.jpg.png.png", "plot é/B 2.png"]
    assert set(contents(tmp_path / "out/masks")) == set(masks)
    rows = {row["path"]: row for row in rows_of(tmp_path / "out/results.csv")}
    assert set(rows) == {"./=1+1.png", *names[1:], "broken.jpg"}
    assert rows["broken.jpg"]["status"] == "error"
    assert float(rows["a.png"]["coverage"]) == pytest.approx(RING.mean(), abs=0.006)
    assert "<b>" not in (page := (tmp_path / "out/report.html").read_text())
    assert page.index("broken.jpg") < page.index("&lt;b&gt;&amp;.png")


def test_globs_and_within(photos, tmp_path, command):
    command(
        "segment",
        photos / "[01].png",
        "-o",
        tmp_path / "out",
        "-t",
        COLOR,
        "--within",
        "0,0,160,240",
    )
    assert set(contents(tmp_path / "out/masks")) == {"0.png", "1.png"}
    expected = chromaseg.segment(photos / "1.png", COLOR, within=(0, 0, 160, 240)).mask
    assert_array_equal(read(tmp_path / "out/masks/1.png"), 255 * expected)
    assert "nothing matches" in command("segment", photos / "*.gif", "-o", tmp_path / "out")[2]


def test_within_takes_a_folder_of_masks(tmp_path, command):
    left = np.indices(RING.shape)[1] < 200
    for name, area in (("a", left), ("day 2/a", ~left), ("b", None)):
        save(painted(BLUE, (RING, RUST)), tmp_path / f"photos/{name}.png")
        if area is not None:
            save(area, tmp_path / f"plots/{name}_mask.png")

    def run():
        return command(
            "segment",
            tmp_path / "photos",
            "-o",
            tmp_path / "out",
            "-t",
            COLOR,
            "--within",
            tmp_path / "plots",
        )

    assert "b.png has no mask" in run()[2]
    assert_array_equal(read(tmp_path / "out/masks/day 2/a.png") > 0, RING & ~left)
    assert_array_equal(read(tmp_path / "out/masks/a.png") > 0, RING & left)
    save(~left, tmp_path / "plots/a_mask.png")
    run()
    assert_array_equal(read(tmp_path / "out/masks/a.png") > 0, RING & ~left)


def test_searches_pass_over_outputs_and_nothing_else(photos, monkeypatch):
    save(RING, photos / "edited/mine.png")
    save(RING, photos / "pictures/mine.png")
    save(RING, photos / "masks/mine.png")
    save(RING, photos / "edited/masks/0-1.png")
    save(RING, photos / "clip/mask-frames/000000.png")
    (photos / "clip/trace.csv").touch()
    chromaseg.segment_files(photos / "0.png", photos, COLOR)
    mine = ["edited/mine.png", "masks/mine.png", "pictures/mine.png"]
    for place in (photos, photos / "**/*.png", photos / "*"):
        assert find_images(place)[1] == ["0.png", "1.png", "2.png", *mine]
    assert find_images(photos / "masks/*.png")[1] == ["0.png", "mine.png"]
    monkeypatch.setattr(os, "access", lambda path, _: path.name != "edited")
    assert list(chromaseg.segment_files(photos, photos, COLOR).errors) == ["edited"]


def test_soft_cutouts_are_the_librarys(tmp_path, command):
    path = save(painted(BLUE, (RING, RUST)), tmp_path / "a.png")
    assert command("segment", path, "-o", tmp_path / "out", "-t", COLOR, "--soft-cutouts")[0] == 0
    soft = chromaseg.segment(path, COLOR).cutout(soft=True)
    assert_array_equal(read(tmp_path / "out/soft-cutouts/a.png"), soft)


def test_extras_are_right_and_carry_no_metadata(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[1] = "N"
    path = save(painted(BLUE, (RING, RUST)), tmp_path / "a.jpg", exif=exif, comment="secret")
    chromaseg.segment_files(
        path, out := tmp_path / "out", COLOR, extras=["overlays", "cutouts", "probabilities"]
    )
    mask = read(out / "masks/a.png")
    assert_array_equal(
        read(out / "cutouts/a.png"), np.dstack([read(path) * (mask[..., None] > 0), mask])
    )
    assert_array_equal(read(out / "probabilities/a.png") > 127, mask > 0)
    for output in out.glob("*/a.*"):
        with Image.open(output) as image:
            assert not image.getexif()
            assert "comment" not in image.info
    assert json.loads((out / "settings.json").read_text())["chromaseg"] == chromaseg.__version__


@pytest.mark.parametrize(("extra", "count"), [("coco", 1), ("coco-components", 2)])
def test_pycocotools_reads_the_masks_back(tmp_path, extra, count):
    save(painted(BLUE), tmp_path / "in/empty.png")
    save(painted(BLUE, (RING, RUST)), tmp_path / "in/ring.png")
    chromaseg.segment_files(
        tmp_path / "in", tmp_path / "out", COLOR, extras=[extra], category="rust"
    )
    coco = COCO(tmp_path / "out/coco.json")
    assert [image["file_name"] for image in coco.imgs.values()] == ["empty.png", "ring.png"]
    assert (coco.cats[1]["name"], len(coco.imgToAnns[1]), len(coco.imgToAnns[2])) == (
        "rust",
        0,
        count,
    )
    assert_array_equal(
        255 * sum(map(coco.annToMask, coco.imgToAnns[2])), read(tmp_path / "out/masks/ring.png")
    )
    found = coco.loadRes([{**one, "score": 1} for one in coco.anns.values()])
    scoring = COCOeval(coco, found, "segm")
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


@given(st.integers(1, 9), st.integers(1, 9), st.floats(0, 1))
def test_annotations_agree_with_pycocotools(height, width, share):
    labels = mask_components(np.random.default_rng(0).random((height, width)) < share)
    annotations = annotate(labels)
    assert len(annotations) == labels.max()
    for number, annotation in enumerate(annotations, 1):
        encoded = rle.frPyObjects(annotation["segmentation"], height, width)
        assert_array_equal(rle.decode(encoded), labels == number)
        assert [annotation["area"], *annotation["bbox"]] == [
            rle.area(encoded),
            *rle.toBbox(encoded),
        ]


def test_nothing_of_the_users_is_overwritten(photos, tmp_path):
    truth = save(RING, tmp_path / "masks/0.png")
    (tmp_path / "coco.json").write_text("mine")
    save(RING, tmp_path / "labels/0.png")
    with pytest.raises(InputError, match="not from chromaseg"):
        chromaseg.segment_files(photos, tmp_path)
    assert_array_equal(read(truth), RING)
    truth.unlink()
    chromaseg.segment_files(photos, tmp_path)
    before = contents(tmp_path)
    assert before["coco.json"] == b"mine"
    assert "labels/0.png" in before
    with pytest.raises(InputError, match="no such file"):
        chromaseg.segment_files(tmp_path / "fotos", tmp_path)
    with pytest.raises(InputError, match="must be a folder"):
        chromaseg.segment_files(photos, photos / "0.png")
    assert contents(tmp_path) == before
    chromaseg.segment_files(photos, photos)
    assert chromaseg.segment_files(photos, photos).reused == 3
    assert chromaseg.segment_files(photos, tmp_path / "other").total == 3
    with pytest.raises(InputError, match="among the outputs"):
        chromaseg.segment_files(photos / "masks/0.png", photos)


def test_another_photo_of_the_same_name_replaces_nothing(photos, tmp_path):
    out, other = tmp_path / "out", save(painted(BLUE), tmp_path / "next day/0.png")
    chromaseg.segment_files(photos, out, COLOR)
    before = contents(out)
    with pytest.raises(InputError, match=r"is the output of .*photos.0\.png"):
        chromaseg.segment_files(other.parent, out, COLOR)
    assert contents(out) == before
    moved = photos.rename(tmp_path / "moved")
    assert not chromaseg.segment_files(moved, out, COLOR).errors
    photos.symlink_to(moved)
    assert not chromaseg.segment_files(photos, out, COLOR).errors
    assert contents(out) == before


def test_no_change_is_served_a_stale_result(photos, tmp_path, rust):
    out, file = tmp_path / "out", tmp_path / "a.target"
    rust.save(file)

    def redone(**options):
        return 3 - chromaseg.segment_files(photos, out, file, **options).reused

    assert [redone(extras=["overlays"]), redone()] == [3, 0]
    status = (photos / "0.png").stat()
    (photos / "0.png").write_bytes(bytes(status.st_size))
    os.utime(photos / "0.png", ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(InputError, match="earlier, different"):
        redone()
    assert redone(force=True) == 1
    assert not list(out.glob("*/0.*"))
    save(painted(BLUE), photos / "0.png")
    (out / "masks/1.png").write_bytes(b"changed")
    assert [redone(), redone(sensitivity=0.6), redone()] == [2, 3, 3]
    weights, biases = rust.head.output
    replace(rust, head=replace(rust.head, output=Layer(weights, biases + 1))).save(file)
    assert redone() == 3


def test_an_edited_output_is_kept(photos, tmp_path, command):
    def run():
        return command("segment", photos, "-o", photos, "-t", COLOR, "--overlays")

    run()
    original = read(photos / "masks/1.png")
    save(RING, photos / "masks/1.png")
    assert "1 edited since" in run()[2]
    (kept,) = photos.glob("edited/*/*")
    assert_array_equal(read(kept), RING)
    assert_array_equal(read(photos / "masks/1.png"), original)
    assert "3 of 3 done (3 from an earlier run)" in run()[1]


@pytest.mark.parametrize("name", ["results.csv", "coco.json", "report.html", "settings.json"])
@pytest.mark.parametrize("rerun", [{"extras": ["coco", "report"]}, {"sensitivity": 0.6}])
def test_an_edited_summary_is_kept(photos, tmp_path, name, rerun):
    chromaseg.segment_files(photos, tmp_path, COLOR, extras=["coco", "report"])
    (tmp_path / name).write_text("mine")
    (kept,) = chromaseg.segment_files(photos, tmp_path, COLOR, **rerun).edited
    assert kept.read_text() == "mine"
    assert not chromaseg.segment_files(photos, tmp_path, COLOR, **rerun).edited


@pytest.mark.parametrize("mishap", ["renamed", "journal"])
def test_an_edited_output_is_kept_when_its_record_is_lost(photos, tmp_path, mishap):
    chromaseg.segment_files(photos, out := tmp_path / "out", COLOR)
    save(~RING, out / "masks/1.png")
    if mishap == "renamed":
        for name in "01":
            (photos / f"{name}.png").rename(photos / f"{name}.PNG")
    else:
        (out / JOURNAL).write_bytes(b"damaged" * 99)
        with pytest.raises(InputError, match="was damaged"):
            chromaseg.segment_files(photos, out, COLOR)
    chromaseg.segment_files(photos, out, COLOR)
    (kept,) = out.glob("edited/masks/*")
    assert_array_equal(read(kept), ~RING)


def test_a_copied_output_folder_is_neither_edited_nor_redone(photos, tmp_path):
    chromaseg.segment_files(photos, tmp_path / "out", COLOR)
    copy = shutil.copytree(tmp_path / "out", tmp_path / "copy", copy_function=shutil.copy)
    summary = chromaseg.segment_files(photos, copy, COLOR)
    assert (summary.reused, summary.edited) == (3, [])


def test_settings_that_fit_no_photo_clear_nothing(photos, tmp_path):
    chromaseg.segment_files(photos, out := tmp_path / "out", COLOR, extras=["overlays"])
    before = contents(out)
    for path in photos.iterdir():
        path.touch()
    with pytest.raises(InputError, match="outputs are kept"):
        chromaseg.segment_files(photos, out, COLOR, within=(900, 900, 950, 950))
    assert contents(out) == before


def test_a_full_disk_stops_the_run_and_the_next_finishes_it(photos, tmp_path, monkeypatch, command):
    write = Path.write_bytes

    def fill_up(path, content):
        if list(tmp_path.glob("out/masks/*.png")):
            write(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        status, _, errors = command("segment", photos, "-o", tmp_path / "out")
    assert (status, "No space left" in errors) == (1, True)
    assert set(contents(tmp_path / "out")) == {"masks/0.png"}
    assert (
        "3 of 3 done (1 from an earlier run)"
        in command("segment", photos, "-o", tmp_path / "out")[1]
    )


def check_recovery(photos, out, damage):
    """A run with a damaged journal is right, or changes nothing and lets the next be right."""
    shutil.rmtree(out, ignore_errors=True)
    chromaseg.segment_files(photos, out, COLOR, workers=1)
    expected = contents(out)
    (out / JOURNAL).write_bytes(damage((out / JOURNAL).read_bytes()))
    with suppress(InputError):
        chromaseg.segment_files(photos, out, COLOR, workers=1)
    assert expected.items() <= contents(out).items()
    chromaseg.segment_files(photos, out, COLOR, workers=1)
    for copy in out.glob("edited/*.*"):  # A table that lost its record might have been edited.
        assert copy.read_bytes() in expected.values()
        copy.unlink()
    assert contents(out) == expected


@given(st.floats(0, 0.999), st.binary(min_size=1, max_size=40))
def test_a_damaged_journal_never_gives_wrong_rows(photos, tmp_path, where, junk):
    def damage(content):
        used = np.flatnonzero(bytearray(content))
        at = used[int(where * len(used))]
        return content[:at] + junk + content[at + len(junk) :]

    check_recovery(photos, tmp_path / "out", damage)


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        (b"settings.json", b"s\0ttings.json"),  # Out of order, it hides its neighbor.
        (b"segment 1.png", b"segment 2.png"),
        (b"masks/1.png", b"masks/9.png"),
        (b"photos/1.png", b"photos/0.png"),
    ],
)
def test_a_changed_name_in_the_journal_loses_no_row(photos, tmp_path, name, changed):
    def damage(content, place):
        components = content.split(name)
        cut = place % (len(components) - 1) + 1
        return name.join(components[:cut]) + changed + name.join(components[cut:])

    for place in range(5):  # A name stands in tables and in their indexes.
        check_recovery(photos, tmp_path / "out", partial(damage, place=place))


def test_a_record_lost_during_a_run_is_an_error(photos, tmp_path, monkeypatch):
    monkeypatch.setattr(Table, "put", lambda table, x: table._index(x.row["path"], x))
    with pytest.raises(InputError, match="was damaged"):
        chromaseg.segment_files(photos, tmp_path, COLOR)
    assert not (tmp_path / "results.csv").exists()


def test_two_runs_cannot_share_a_folder(photos, tmp_path):
    with (
        open_journal(tmp_path),
        pytest.raises(InputError, match="another chromaseg run"),
    ):
        chromaseg.segment_files(photos, tmp_path)


def test_killed_and_resumed_on_two_cores_equals_unbroken_on_one(many, tmp_path):
    photos, expected = many
    words = [
        sys.executable,
        "-m",
        "chromaseg",
        "segment",
        photos,
        "-o",
        tmp_path,
        "-t",
        COLOR,
        "--coco",
        "-j",
        "2",
    ]
    points = np.random.default_rng(0).integers([1, 25, 55], [20, 50, 80])
    for point, how in zip(points, (signal.SIGKILL, signal.SIGINT, signal.SIGKILL), strict=True):
        with subprocess.Popen(
            words, start_new_session=True, stderr=subprocess.PIPE, text=True
        ) as run:
            while len(list(tmp_path.glob("masks/*/*.png"))) < point and run.poll() is None:
                time.sleep(0.003)
            os.killpg(run.pid, how)
            errors = run.communicate()[1]
            assert "Traceback" not in errors
            assert run.returncode != 130 or "does what is left" in errors
    assert "from an earlier run" in subprocess.check_output(words, text=True)
    assert contents(tmp_path) == expected


def test_a_dask_cluster_gives_the_same_files_though_a_worker_is_killed(many, tmp_path, command):
    from distributed import LocalCluster

    photos, expected = many
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, cluster.get_client() as client:
        victim = min(client.run(os.getpid).values())

        def kill_midway(done, _total):
            if done == 20:
                os.kill(victim, signal.SIGKILL)

        chromaseg.segment_files(
            photos, tmp_path / "a", COLOR, extras=["coco"], client=client, progress=kill_midway
        )
        command(
            "segment",
            photos,
            "-o",
            tmp_path / "b",
            "-t",
            COLOR,
            "--coco",
            "--scheduler",
            cluster.scheduler_address,
        )
    assert contents(tmp_path / "a") == contents(tmp_path / "b") == expected


def test_a_photo_that_kills_dask_workers_gets_an_error_row(photos, tmp_path):
    import dask
    from distributed import LocalCluster, WorkerPlugin

    class Plugin(WorkerPlugin):
        def setup(self, worker):
            from chromaseg import segmentation

            load = segmentation.load_image
            segmentation.load_image = lambda x, **k: (
                os._exit(1) if x.name == "1.png" else load(x, **k)
            )

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, **options) as cluster,
        cluster.get_client() as client,
    ):
        client.register_plugin(Plugin())
        errors = chromaseg.segment_files(photos, tmp_path / "out", COLOR, client=client).errors
        assert list(errors) == ["1.png"]
        assert "killed its workers" in errors["1.png"]
        statuses = [row["status"] for row in rows_of(tmp_path / "out/results.csv")]
        assert statuses == ["ok", "error", "ok"]
        client.run(exec, "import chromaseg; chromaseg.__version__ = '0.1.0'")
        with pytest.raises(InputError, match=r"has chromaseg 0\.1\.0"):
            chromaseg.segment_files(photos, tmp_path / "other", COLOR, client=client)
