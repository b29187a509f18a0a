"""`trace_video`: from a clip to a table of the target's color and place in each frame."""

import hashlib
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from chromaseg.arrays import Bytes
from chromaseg.batch.fingerprints import fingerprint_of
from chromaseg.batch.outputs import Origin, OutputFolder, open_outputs
from chromaseg.batch.pictures import mask_levels, mask_palette
from chromaseg.batch.rows import class_cells
from chromaseg.errors import InputError, check_number
from chromaseg.io.decoding import ImageLike
from chromaseg.io.encoding import save_image
from chromaseg.io.files import PathLike, as_path, output_folder
from chromaseg.io.layout import EDITED, MASK_FRAMES, MASK_VIDEO, OBJECTS, OVERLAY, TRACE
from chromaseg.io.search import find_images
from chromaseg.io.tables import csv_writer, headers_of
from chromaseg.measuring.objects import ObjectRow
from chromaseg.measuring.zones import count_classes
from chromaseg.progress import Progress
from chromaseg.result import Result, with_ids
from chromaseg.targets.catalog import DEFAULT, TargetLike
from chromaseg.tracking.tracker import Tracker

Masks = Literal["video", "png", "none"]
COLUMNS = (
    *("frame", "timestamp", "status", "pixels", "centroid_x", "centroid_y"),
    *("x0", "y0", "x1", "y1", "mean_r", "mean_g", "mean_b", "confidence"),
)


class Traced(NamedTuple):
    frames: int
    problem: str | None  # Why the clip ended early, if it did.


class _Wanted(NamedTuple):
    masks: Masks
    overlay: bool
    objects: bool
    split: bool


def trace_video(
    clip: PathLike,
    output: PathLike,
    target: TargetLike | None = None,
    *,
    mask: ImageLike | None = None,
    box: Sequence[float] | None = None,
    objects: bool = False,
    split: bool = False,
    masks: Masks = "video",
    overlay: bool = True,
    fps: float | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Traced:
    """Track through a video file or a folder of frames, and write trace.csv to `output`.

    A damaged clip or Ctrl-C leaves valid files that hold the frames up to there.

    Args:
        target: What to find. In its place, `mask` or `box` show an object in the first frame.
            With both a target and a `box`, the target's part of the box is followed.
        objects: Whether to write objects.csv, with each object in each frame under a lasting id.
        split: The same, with touching objects separated.
        masks: "video" writes the lossless mask.mkv, and "png" a file for each frame.
        overlay: Whether to write overlay.mp4.
        fps: The frame rate, in place of the clip's own times. A folder's default is 30.
        force: Replace files that are not chromaseg's, or are the outputs of another clip.
        progress: Called with the number of frames done, and an estimate of all.
        options: Those of `Tracker`.

    Returns:
        The number of frames done, and why the clip ended early if it did.

    Example:
        >>> chromaseg.trace_video("clip.mp4", "skin-trace").frames
        3
    """
    from chromaseg.io.video import open_clip

    source, folder = as_path(clip).resolve(), output_folder(output)
    if fps is not None:
        check_number("fps", fps, 0.001, 10_000)
    if mask is not None and (target is not None or box is not None):
        raise InputError("give only one of a target, a mask and a box, or a target with a box")
    if options.get("bgr"):
        raise InputError("bgr is for arrays; a clip is always read as RGB")
    if masks not in get_args(Masks):
        raise InputError(f"masks must be one of {', '.join(get_args(Masks))}, not {masks!r}")
    if any(source.is_relative_to(folder / name) for name in (MASK_VIDEO, MASK_FRAMES, OVERLAY)):
        raise InputError(f"{clip} lies among the outputs; choose another output folder")

    with open_clip(source, fps and float(fps)) as opened:
        first = next(opened.frames)
        if mask is not None:
            tracker = Tracker.from_mask(first.rgb, mask, **options)
        elif box is not None:
            tracker = Tracker.from_box(first.rgb, box, target, **options)
        else:
            tracker = Tracker(DEFAULT if target is None else target, **options)

        identity = _describe_frames(source) if source.is_dir() else source
        with open_outputs(folder, force=force) as outputs:
            wanted = _Wanted(masks, overlay, objects or split, split)
            earlier, origin = _earlier_files(outputs, wanted), Origin.of(identity)
            for name in earlier:
                outputs.claim(name, identity)
            with ExitStack() as files:
                write = _open_writers(files, outputs.staging, opened.rate, wanted, tracker.classes)
                frames = chain([first], opened.frames)
                done, stop = _track(tracker, frames, write, progress, opened.length)
            for name in earlier:  # A run cut short by Ctrl-C deletes nothing.
                outputs.remove(name, keep=isinstance(stop, KeyboardInterrupt))
            for path in sorted(outputs.staging.rglob("*.*")):
                outputs.commit(path.relative_to(outputs.staging).as_posix(), origin)
    if outputs.edited:
        warnings.warn(
            f"{len(outputs.edited)} earlier files moved to {folder / EDITED}", stacklevel=2
        )
    if isinstance(stop, KeyboardInterrupt):
        raise stop
    return Traced(done, str(stop) if stop else None)


def _describe_frames(folder: Path) -> str:
    """A name for a folder of frames that depends on their contents alone."""
    root, names = find_images(folder)
    digest = hashlib.sha256()
    for name in names:
        with suppress(OSError):  # The clip ends at a frame that cannot be read, and says so.
            digest.update(repr(fingerprint_of(root / name)[:2]).encode())
    return f"a folder of {len(names)} frames with the digest {digest.hexdigest()[:12]}"


def _earlier_files(outputs: OutputFolder, wanted: _Wanted) -> list[str]:
    """Those in this run's way, and an earlier run's others, which would not match the new trace."""
    frames = (outputs.path / MASK_FRAMES).glob("[0-9]" * 6 + "*.png")
    names = {TRACE: True, MASK_VIDEO: wanted.masks == "video", OVERLAY: wanted.overlay}
    names |= {f"{MASK_FRAMES}/{path.name}": wanted.masks == "png" for path in frames}
    if wanted.objects or outputs.origin_of(OBJECTS) == outputs.origin_of(TRACE):
        names[OBJECTS] = wanted.objects  # A batch in this folder may have a file of that name.
    return [name for name, is_wanted in names.items() if is_wanted or outputs.owns(name)]


def _track(
    tracker: Tracker,
    frames: Iterable[tuple[float, Bytes]],
    write: Callable[[int, float, Result], None],
    progress: Progress | None,
    length: int,
) -> tuple[int, BaseException | None]:
    """The number of frames written, and the damage or Ctrl-C that ended the clip early."""
    done, shape = 0, None
    stop: BaseException | None = None
    writing: Future[None] | None = None
    # Ctrl-C never interrupts the writing thread, so every file ends on the same frame.
    with ThreadPoolExecutor(1) as thread:
        try:
            for seconds, rgb in frames:
                if rgb.shape[:2] != (shape := shape or rgb.shape[:2]):
                    size = f"{rgb.shape[1]}×{rgb.shape[0]}"
                    raise InputError(f"frame {done} is {size}, unlike the first")
                result = tracker.update(rgb)
                if writing:
                    writing.result()
                writing = thread.submit(write, done, seconds, result)
                done += 1
                if progress:
                    progress(done, max(length, done))
        except (InputError, KeyboardInterrupt) as error:
            if writing is None:
                raise
            stop = error
        if writing:
            writing.result()
    return done, stop


def _open_writers(
    files: ExitStack, folder: Path, rate: Fraction, wanted: _Wanted, classes: Sequence[str]
) -> Callable[[int, float, Result], None]:
    from chromaseg.io.video import video_writer

    count, open_file = len(classes), files.enter_context
    write_row = open_file(
        csv_writer(folder / TRACE, [*COLUMNS, *class_cells(classes, [0] * count)])
    )
    write_mask = wanted.masks == "video" and open_file(video_writer(folder / MASK_VIDEO, rate))
    write_overlay = wanted.overlay and open_file(video_writer(folder / OVERLAY, rate))
    write_objects = wanted.objects and _open_objects(files, folder, wanted.split)

    def write(index: int, seconds: float, result: Result) -> None:
        head = (index, seconds, "found" if result.found else "empty", result.pixel_count)
        values = chain(head, result.centroid or (), result.box or (), result.mean_color or ())
        row = dict(zip(COLUMNS, values, strict=False), confidence=result.confidence)
        if count > 2:
            row |= class_cells(classes, count_classes(result.labels, result.valid, count).tolist())
        write_row(row)
        objects = write_objects and write_objects(index, seconds, result)
        if write_mask:
            write_mask(seconds, mask_levels(result.labels, count))
        if wanted.masks == "png":
            file = folder / MASK_FRAMES / f"{index:06}.png"
            save_image(mask_levels(result.labels, count), file, mask_palette(count))
        if write_overlay:
            picture = result.overlay()
            if objects:
                picture = with_ids(picture, result.instances(wanted.split), objects)
            write_overlay(seconds, picture)

    return write


def _open_objects(
    files: ExitStack, folder: Path, split: bool
) -> Callable[[int, float, Result], list[ObjectRow]]:
    from chromaseg.tracking.identities import Identities  # SciPy is slow to load.

    columns, identities = ["frame", "timestamp", *headers_of(ObjectRow._fields)], Identities()
    write_row = files.enter_context(csv_writer(folder / OBJECTS, columns))

    def write(index: int, seconds: float, result: Result) -> list[ObjectRow]:
        rows = sorted(identities.assign(result.objects(split)))
        for row in rows:
            write_row(dict(zip(columns, (index, seconds, *row), strict=True)))
        return rows

    return write
