from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import BLUE, DARK_SKIN, RUST, SKIN, disc, f1, painted
from skimage import data as samples

import chromaseg
from benchmarks.protocol import LIGHTS, relight
from chromaseg import InputError, Tracker
from chromaseg.tracking import target_tracker

WALL = samples.brick()[:240, :320, None] * [0.45, 0.7, 0.95]


def frame(*patches, seed=0):
    return painted(WALL, *patches, seed=seed)


def test_a_moving_thing_leaves_no_ghost(rust):
    tracker = Tracker(rust)
    for step in range(16):
        spot = disc(50 + 14 * step, 120, 35)
        assert f1(tracker.update(frame((spot, RUST), seed=step)).mask, spot) > 0.92


def test_a_color_keeps_its_specks_in_video():
    tracker = Tracker("red")
    for step in range(3):
        speck = disc(100 + 40 * step, 300, 1.5, (720, 1280))
        assert (
            f1(tracker.update(painted(200, (speck, (220, 20, 25)), shape=speck.shape)).mask, speck)
            == 1
        )


def test_a_repeated_frame_keeps_its_mask(astronaut):
    tracker = Tracker()
    tracker.update(astronaut[:240, :320])
    for step in range(1, 12):
        rgb = astronaut[:240, 9 * step : 9 * step + 320]
        first, again = (tracker.update(rgb).mask for _ in range(2))
        assert first.any()
        assert np.count_nonzero(first != again) < 0.002 * first.sum()


def test_an_arrival_a_departure_and_a_cut():
    tracker, face = Tracker(), disc(100, 120, 50)
    assert not any(tracker.update(frame(seed=step)).found for step in range(6))
    assert f1([tracker.update(frame((face, SKIN), seed=s)) for s in range(5)][-1].mask, face) > 0.95
    assert not tracker.update(frame()).found
    elsewhere = disc(240, 80, 40)
    assert f1(tracker.update(painted((70, 150, 80), (elsewhere, DARK_SKIN))).mask, elsewhere) > 0.95


@pytest.mark.parametrize("wait", range(1, 8))
@pytest.mark.parametrize(("company", "lag"), [([], 3), ([(disc(250, 120, 45), SKIN)], 5)])
def test_an_arrival_that_keeps_still_is_found_soon(wait, company, lag):
    tracker, face = Tracker(), disc(90, 70, 45)
    frames = [painted(BLUE, *company)] * wait + [painted(BLUE, *company, (face, SKIN))] * (lag + 1)
    assert [tracker.update(rgb) for rgb in frames][-1].mask[face].mean() > 0.95


@pytest.mark.parametrize(("misses", "always_found"), [([3], True), (range(3, 99), False)])
def test_only_a_second_detection_confirms_a_loss(monkeypatch, rust, misses, always_found):
    detections, predict = count(), target_tracker.predict
    monkeypatch.setattr(
        target_tracker,
        "predict",
        lambda rgb, *rest: predict(frame() if next(detections) in misses else rgb, *rest),
    )
    tracker = Tracker(rust)
    spots = [disc(30 + 14 * step, 120, 20) for step in range(18)]
    scores = [f1(tracker.update(frame((spot, RUST))).mask, spot) for spot in spots]
    assert (min(scores) > 0.85) == always_found


def test_a_still_picture_flickers_far_less_than_single_frames(astronaut):
    frames = [painted(astronaut[:240, 80:400], noise=3, seed=seed) for seed in range(20)]
    tracker = Tracker()
    tracked, single = (
        np.array([find(rgb).mask for rgb in frames]) for find in (tracker.update, chromaseg.segment)
    )
    assert 3 * np.diff(tracked, axis=0).sum() < np.diff(single, axis=0).sum()
    assert f1(tracked[-1], single[-1]) > 0.9


@pytest.mark.parametrize("skin", [(1, 1, 1), (0.5, 0.42, 0.38)])
def test_a_faint_pulse_is_the_strongest_peak(astronaut, skin):
    photo = astronaut[:200, 130:330].astype(float)
    face = chromaseg.segment(photo.astype(np.uint8)).mask
    photo[face] *= skin
    tracker, greens = Tracker(), []
    for index in range(600):
        pulsed = photo.copy()
        pulsed[face, 1] *= 1 + 0.005 * np.sin(2 * np.pi * 1.2 * index / 30)
        greens.append(tracker.update(painted(pulsed, shape=face.shape, seed=index)).mean_color[1])
    hertz = np.fft.rfftfreq(600, 1 / 30)
    power = np.abs(np.fft.rfft(greens)) * ((hertz >= 0.7) & (hertz <= 4))
    assert hertz[power.argmax()] == pytest.approx(1.2)


def test_an_object_is_followed_through_drift_and_not_its_twin():
    twin = disc(270, 50, 30)
    tracker = Tracker.from_box(frame((disc(50, 160, 30) | twin, RUST)), (15, 125, 85, 195))
    for step in range(1, 30):
        thing, gains = disc(50 + 6 * step, 160, 30), 1 + (np.array(LIGHTS["warm"]) - 1) * step / 29
        assert (
            f1(tracker.update(relight(frame((thing | twin, RUST), seed=step), gains)).mask, thing)
            > 0.93
        )


def test_a_lost_object_is_not_invented_and_is_found_again():
    start, later = disc(60, 160, 30), disc(250, 70, 30)
    tracker = Tracker.from_mask(frame((start, RUST)), start)
    assert not any(tracker.update(frame(seed=step)).found for step in range(5))
    assert (
        f1([tracker.update(frame((later, RUST), seed=s)) for s in range(2)][-1].mask, later) > 0.93
    )


@pytest.mark.parametrize("color", [RUST, (25, 20, 20)])
@pytest.mark.parametrize("gains", [[0], [4], [99], np.abs(np.linspace(-1, 1, 15))])
def test_an_object_outlasts_a_flash_and_a_fade(color, gains):
    thing = disc(160, 120, 40)
    rgb = frame((thing, color))
    tracker = Tracker.from_mask(rgb, thing)
    for gain in (1, *gains, 1):
        tracker.update((rgb * float(gain)).clip(0, 255).astype(np.uint8))
    assert f1(tracker.update(rgb).mask, thing) > 0.93


def test_a_frozen_model_does_not_follow_a_changing_color():
    thing = disc(160, 120, 40)
    scores = {}
    for adapt in (True, False):
        tracker = Tracker.from_mask(frame((thing, RUST)), thing, adapt=adapt)
        for step in range(60):
            result = tracker.update(frame((thing, np.add(RUST, [0, 1.5 * step, 0])), seed=step))
        scores[adapt] = f1(result.mask, thing)
    assert scores[True] > 0.95 > 0.5 > scores[False]


def test_bad_starts_get_a_reason():
    with pytest.raises(InputError, match="empty"):
        Tracker.from_mask(frame(), np.zeros((240, 320), bool))
    with pytest.raises(InputError, match="size differs"):
        Tracker.from_mask(frame(), disc(99, 99, 30)).update(painted(BLUE, shape=(50, 50)))


@given(
    st.sampled_from([(1, 1), (3, 200), (48, 64)]),
    st.lists(st.integers(0, 4), max_size=6),
    st.booleans(),
)
def test_any_sequence_of_frames_gives_sound_results(shape, kinds, follows_object):
    rng = np.random.default_rng(0)
    frames = [
        painted(color, shape=shape, noise=noise)
        for color, noise in ((0, 0), (255, 0), (SKIN, 3), (128, 90))
    ]
    frames.append(rng.integers(0, 256, (*shape, 4), np.uint8))
    tracker = Tracker.from_mask(frames[2], np.ones(shape, bool)) if follows_object else Tracker()
    for kind in kinds:
        result = tracker.update(frames[kind])
        assert result.mask.shape == shape
        assert np.isfinite(result.probability).all()
        assert 0 <= result.confidence <= 1
