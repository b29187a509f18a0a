import runpy
from pathlib import Path

import numpy as np
import pytest
from scenes import BLUE, RUST, disc, painted, read, rows_of, save

import chromaseg
from benchmarks.pulse import two_faces
from chromaseg.measuring.objects import find_instances, measure_objects
from chromaseg.tracking.identities import Identities

PULSE = runpy.run_path(str(Path(__file__).parents[2] / "examples/pulse.py"))


def ids_by_place(frames):
    """For frames of disc centers, the ids from left to right."""
    identities, rgb = Identities(), painted(RUST, noise=0)
    for centers in frames:
        labels = np.uint8(sum((disc(x, y, 15) for x, y in centers), np.zeros((240, 320))) > 0)
        rows = measure_objects(
            find_instances(labels), labels, "_a", rgb=rgb, probability=np.float32(labels)
        )
        yield [row.id for row in sorted(identities.assign(rows), key=lambda row: row.centroid_x)]


def test_ids_survive_a_crossing():
    ids = list(ids_by_place([(60 + 4 * t, 100), (260 - 4 * t, 108)] for t in range(50)))
    assert (ids[0], len(ids[25]), ids[-1]) == ([1, 2], 1, [2, 1])
    assert max(map(max, ids)) == 2


def test_ids_outlast_a_gap_and_a_newcomer_gets_a_new_one():
    left, right, top = (60, 100), (200, 120), (130, 20)
    frames = [[left, right]] * 3 + [[right]] * 10 + [[]] + [[left, top, right]]
    assert list(ids_by_place(frames))[-1] == [1, 3, 2]


def test_two_faces_have_their_own_pulses(tmp_path, command, astronaut):
    for index, frame in enumerate(two_faces(astronaut, seconds=8, fps=10)):
        save(frame, tmp_path / f"clip/{index}.bmp")
    words = ["--objects", "--fps", 10, "--min-area", 500, "--masks", "none", "--no-overlay"]
    assert command("video", tmp_path / "clip", "-o", tmp_path / "out", *words)[0] == 0
    rates = sorted(PULSE["pulses"](tmp_path / "out/objects.csv").values())
    assert rates == pytest.approx([66, 96], abs=2)


def test_a_target_with_a_box_follows_only_its_own_part():
    frames = [(disc(60 + 5 * t, 100 + t, 25), disc(230, 120, 25)) for t in range(23)]
    images = [painted(BLUE, (own | other, RUST)) for own, other in frames]
    tracker = chromaseg.Tracker.from_box(images[0], (20, 60, 100, 140), "#a55023")
    for image, (own, other) in zip(images, frames, strict=True):
        mask = tracker.update(image).mask
        assert mask[own].mean() > 0.9
        assert not mask[other].any()


def test_a_clip_has_classes_and_within(tmp_path, command):
    green = disc(200, 60, 30) | disc(200, 190, 30)
    for index in range(2):
        rgb = painted(BLUE, (disc(80, 60, 30), RUST), (green, (70, 140, 70)))
        save(rgb, tmp_path / f"clip/{index}.png")
    words = ["-t", "#a55023", "-t", "green", "--within", "20,10,320,120", "--masks", "png"]
    assert command("video", tmp_path / "clip", "-o", tmp_path / "out", *words, "--objects")[0] == 0
    labels = read(tmp_path / "out/mask-frames/000001.png")
    assert labels[[60, 60, 190], [80, 200, 200]].tolist() == [1, 2, 0]
    row = rows_of(tmp_path / "out/trace.csv")[1]
    assert float(row["green_coverage"]) == pytest.approx(np.sum(labels == 2) / 33000, abs=1e-6)
    assert command("video", tmp_path / "clip", "-o", tmp_path / "out", *words)[0] == 0
    assert not (tmp_path / "out/objects.csv").exists()
