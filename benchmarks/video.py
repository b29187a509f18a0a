"""Tracking: accuracy, temporal stability and speed."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.ndimage import maximum_filter, uniform_filter
from skimage.segmentation import slic

import chromaseg
from benchmarks.protocol import LIGHTS, Labelled, read_set, relight, resized, seconds, table
from chromaseg.io.video import open_clip
from chromaseg.measuring.metrics import Score

_STILL, _MOVING = 2, 8  # Mean change in levels, over 9×9 pixels.


def run(data: Path) -> None:
    sets = {
        name: read_set(data / "video" / name, "frames") for name in ("davis-blackswan", "davis-dog")
    }
    rows = (
        [name, tracking_f1(frames, drift=0), tracking_f1(frames, drift=1)]
        for name, frames in sets.items()
    )
    table("From the first frame's mask: mean F1", ["", "As filmed", "Under drift"], rows)
    clips = sorted((data / "video/clips").iterdir())
    columns = [
        "",
        "Flips where still, relative to segment",
        "Share of segment's mask kept where moving",
        "First frame with skin: segment, tracker",
        "Longest lag, in frames",
    ]
    table("Skin in clips", columns, map(temporal_stability, clips))
    table("update at 640×480", ["", "Times as fast as slic", "ms"], _speeds(clips, sets))


def read_frames(path: Path, limit: int = 500) -> list[np.ndarray]:
    with open_clip(path) as clip:
        return [frame.rgb for frame in islice(clip.frames, limit)]


def tracking_f1(frames: Labelled, drift: float) -> float:
    steps = np.linspace(0, drift, len(frames))[:, None]
    gains = 1 + steps * (np.array(LIGHTS["warm"]) - 1)
    tracker = chromaseg.Tracker.from_mask(*frames[0])
    pairs = zip(frames[1:], gains[1:], strict=True)
    return fmean(
        Score.of(tracker.update(relight(rgb, g)).mask, truth).f1 for (rgb, truth), g in pairs
    )


def temporal_stability(path: Path) -> list:
    frames, tracker = read_frames(path), chromaseg.Tracker()
    single = [chromaseg.segment(rgb).mask for rgb in frames]
    tracked = [tracker.update(rgb).mask for rgb in frames]
    flips, kept, found = np.zeros(2), 0, 0
    for i in range(1, len(frames)):
        change = np.abs(frames[i].astype(np.float32) - frames[i - 1]).mean(axis=2)
        change = uniform_filter(change, 9)
        still, moving = maximum_filter(change, 9) < _STILL, change > _MOVING
        flips += [
            np.count_nonzero((masks[i] != masks[i - 1]) & still) for masks in (tracked, single)
        ]
        kept += np.count_nonzero(single[i] & tracked[i] & moving)
        found += np.count_nonzero(single[i] & moving)
    alone, along = (
        np.array([mask.mean() > 0.001 for mask in masks]) for masks in (single, tracked)
    )
    # An arrival is where segment starts to find skin, and goes on finding it.
    arrivals = [
        i for i in range(len(alone) - 6) if alone[i : i + 6].all() and not alone[i - 1 : i].any()
    ]
    lag = max((int(np.append(along[i:], True).argmax()) for i in arrivals), default=0)
    firsts = [
        next((i for i, mask in enumerate(masks) if mask.any()), None) for masks in (single, tracked)
    ]
    return [path.stem, flips[0] / flips[1], kept / found, "{}, {}".format(*firsts), lag]


def _speeds(clips: list[Path], sets: dict[str, Labelled]) -> Iterator[list]:
    runs = {path.stem: (read_frames(path, 300), None) for path in clips}
    runs |= {name: ([rgb for rgb, _ in frames], frames[0][1]) for name, frames in sets.items()}
    for name, (frames, mask) in runs.items():
        frames = [resized(rgb, width=640, height=480) for rgb in frames]
        tracker = chromaseg.Tracker()
        if mask is not None:
            tracker = chromaseg.Tracker.from_mask(
                frames[0], resized(mask, width=640, height=480) > 127
            )
        own = fmean(seconds(tracker.update, rgb) for rgb in frames)
        peer = fmean(seconds(slic, rgb) for rgb in frames[:: len(frames) // 5])
        yield [name, f"{peer / own:.0f}", f"{1000 * own:.1f}"]
