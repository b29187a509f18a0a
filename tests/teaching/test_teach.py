import numpy as np
import pytest
from PIL import Image, ImageDraw
from scenes import BLUE, RUST, SKIN, disc, f1, painted, rust_scene, save
from threadpoolctl import threadpool_info, threadpool_limits

import chromaseg
from benchmarks.protocol import LIGHTS, mean_f1, read_set, relight
from chromaseg import InputError
from chromaseg.teaching import dataset
from chromaseg.teaching.blas import one_thread

LEFT, RIGHT = disc(90, 120, 50), disc(230, 120, 50)


def score(target, rgb, truth, **options):
    return f1(chromaseg.segment(rgb, target, **options).mask, truth)


@pytest.mark.parametrize("light", LIGHTS)
def test_a_taught_target_survives_other_light(rust, light):
    rgb, truth = rust_scene(11)
    assert score(rust, relight(rgb, LIGHTS[light]), truth) > 0.95


def test_a_taught_target_reports_and_serves_the_paper_method(rust):
    assert rust.report.images == 5
    assert rust.report.f1 > 0.95
    assert rust.report.cover_error < 0.01
    assert score(rust, painted(150, (LEFT, RUST), (RIGHT, BLUE)), LEFT, method="paper") > 0.95
    assert not chromaseg.segment(painted(150, (LEFT, BLUE)), rust).found


def test_the_command_teaches_the_same_target_as_the_api(rust, tmp_path, command):
    for seed in range(5):
        rgb, mask = rust_scene(seed)
        save(rgb, tmp_path / f"images/{seed}.png")
        save(mask, tmp_path / f"masks/{seed}.PNG")
    status, output, _ = command(
        "teach", tmp_path / "images", tmp_path / "masks", "-o", tmp_path / "rust.target"
    )
    assert status == 0
    assert "left-out images: F1 0.9" in output or "F1 1.0" in output
    assert chromaseg.Target.load(tmp_path / "rust.target").to_json() == rust.to_json()


@pytest.mark.parametrize("with_background", [True, False])
def test_scribbles_teach_a_target_of_two_colors(with_background):
    green = disc(160, 200, 30)
    rgb = painted(140, (LEFT, RUST), (RIGHT, BLUE), (green, (70, 140, 70)))
    scribbles = np.full(LEFT.shape, 128, np.uint8)
    scribbles[118:122, 60:120] = scribbles[118:122, 200:260] = 255
    if with_background:
        scribbles[198:202, 20:300] = 0
    target = chromaseg.teach([rgb], [scribbles])
    assert target.report is None
    assert score(target, rgb[::-1, ::-1], (LEFT | RIGHT)[::-1, ::-1]) > 0.95


def test_strokes_thinner_than_a_working_pixel_survive():
    def page(seed):
        rng, inks = np.random.default_rng(seed), []
        for _ in range(2):
            canvas = Image.new("1", (1600, 1200))
            ImageDraw.Draw(canvas).line((rng.random((9, 2)) * canvas.size).ravel().tolist(), 1, 3)
            inks.append(np.array(canvas).astype(np.uint8) > 0)
        return painted(235, (inks[0], 40), (inks[1], (200, 30, 40)), shape=(1200, 1600)), inks[1]

    assert score(chromaseg.teach(*zip(page(0), page(1), strict=True)), *page(2)) > 0.85


def test_a_pattern_alone_can_be_the_target():
    def cloth(seed):
        inside = disc(*np.random.default_rng(seed).uniform(80, 160, 2), 70)
        ys, xs = np.indices(inside.shape)
        return painted(RUST, (np.where(inside, ys, xs) % 12 < 6, BLUE), seed=seed), inside

    assert score(chromaseg.teach(*zip(*map(cloth, range(3)), strict=True)), *cloth(7)) > 0.9


def test_false_color_with_two_equal_channels():
    def slide(seed):
        rgb, mask = rust_scene(seed)
        return rgb[..., [0, 1, 0]], mask

    assert score(chromaseg.teach(*zip(*map(slide, range(3)), strict=True)), *slide(11)) > 0.95


def test_a_stream_of_images_is_sampled_and_may_lack_the_target(monkeypatch):
    monkeypatch.setattr(dataset, "MAX_EXAMPLES", 3)
    empty = (painted(150, (LEFT, BLUE)), np.zeros_like(LEFT))
    pairs = [rust_scene(seed) if seed % 2 else empty for seed in range(20)]
    steps = []
    target = chromaseg.teach(
        (rgb for rgb, _ in pairs), (mask for _, mask in pairs), progress=lambda *s: steps.append(s)
    )
    assert target.report.images == 6
    assert score(target, *rust_scene(30)) > 0.95
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1]


def test_strokes_correct_a_base_target():
    rgb = painted(BLUE, (LEFT, SKIN), (RIGHT, (150, 100, 60)))
    assert score("skin", rgb, LEFT | RIGHT) > 0.9
    scribbles = np.where(disc(230, 120, 15), 0, 128).astype(np.uint8)
    assert score(chromaseg.teach([rgb], [scribbles], base="skin"), rgb, LEFT) > 0.95


def test_a_correction_keeps_what_skin_knows(astronaut, data):
    strokes = np.full((512, 512), 128, np.uint8)
    strokes[300:310, 60:140] = 255
    target = chromaseg.teach([astronaut], [strokes], base="skin")
    assert chromaseg.segment(astronaut, target).mask[300:310, 60:140].mean() > 0.9
    photos = read_set(data / "skin/val/pratheepan")[:14]
    assert mean_f1(lambda rgb: chromaseg.segment(rgb, target).mask, photos) > 0.86


def test_a_target_can_be_corrected_again_and_again(tmp_path):
    rgb, target = painted(BLUE, (LEFT, SKIN), (RIGHT, (150, 100, 60))), "skin"
    scribbles = np.where(disc(230, 120, 15), 0, 128).astype(np.uint8)
    for _ in range(8):
        chromaseg.teach([rgb], [scribbles], base=target, quick=True).save(tmp_path / "a.target")
        target = tmp_path / "a.target"
    assert score(target, rgb, LEFT) > 0.9


def test_strokes_on_the_target_alone_get_no_report():
    images, masks = zip(*map(rust_scene, range(2)), strict=True)
    assert (
        chromaseg.teach(images, [np.where(m, 255, 128).astype(np.uint8) for m in masks]).report
        is None
    )


def test_useless_masks_are_named(tmp_path):
    rgb, mask = rust_scene(0)
    for masks, reason in (
        ([save(mask & False, tmp_path / "blank.png")], r"no mask marks.*blank\.png"),
        ([save(mask[:9], tmp_path / "small.png")], r"small\.png.*320×9"),
        ([mask, mask], "example 2 has no image"),
        ([mask | True], "only the target"),
    ):
        with pytest.raises(InputError, match=reason):
            chromaseg.teach([rgb], masks)


def test_with_a_base_the_report_scores_only_the_given_labels(rust):
    images, masks = [], []
    for seed in range(3):
        rgb, spots = rust_scene(seed)
        mask = np.full(spots.shape, 128, np.uint8)
        mask[:4, :4] = 255 * (seed == 0)  # On plain background, so the others cannot teach it.
        mask[-4:, -4:] = 255 * (seed != 0)
        images, masks = [*images, rgb], [*masks, mask]
    assert chromaseg.teach(images, masks, base=rust).report.f1 < 0.8


def test_overlapping_calls_restore_the_threads_of_blas():
    def threads():
        return {x["num_threads"] for x in threadpool_info() if x["user_api"] == "blas"}

    with threadpool_limits(2):
        before, first, second = threads(), one_thread(), one_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == before
