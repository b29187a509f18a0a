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
from chromaseg.errors import InputError, check_number
from chromaseg.io.decoding import ImageLike
from chromaseg.io.encoding import save_image
from chromaseg.io.files import PathLike, as_path, output_folder
from chromaseg.io.layout import EDITED, MASK_FRAMES, MASK_VIDEO, OVERLAY, TRACE
from chromaseg.io.search import find_images
from chromaseg.io.tables import csv_writer
from chromaseg.progress import Progress
from chromaseg.result import Result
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


def trace_video(
    clip: PathLike,
    output: PathLike,
    target: TargetLike | None = None,
    *,
    mask: ImageLike | None = None,
    box: Sequence[float] | None = None,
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
    if sum(start is not None for start in (target, mask, box)) > 1:
        raise InputError("give only one of a target, a mask and a box")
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
            tracker = Tracker.from_box(first.rgb, box, **options)
        else:
            tracker = Tracker(DEFAULT if target is None else target, **options)

        identity = _describe_frames(source) if source.is_dir() else source
        with open_outputs(folder, force=force) as outputs:
            earlier, origin = _earlier_files(outputs, masks, overlay), Origin.of(identity)
            for name in earlier:
                outputs.claim(name, identity)
            with ExitStack() as files:
                write = _open_writers(files, outputs.staging, opened.rate, masks, overlay)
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


def _earlier_files(outputs: OutputFolder, masks: Masks, overlay: bool) -> list[str]:
    """Those in this run's way, and an earlier run's others, which would not match the new trace."""
    frames = (outputs.path / MASK_FRAMES).glob("[0-9]" * 6 + "*.png")
    wanted = {TRACE: True, MASK_VIDEO: masks == "video", OVERLAY: overlay}
    wanted |= {f"{MASK_FRAMES}/{path.name}": masks == "png" for path in frames}
    return [name for name, is_wanted in wanted.items() if is_wanted or outputs.owns(name)]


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
    files: ExitStack, folder: Path, rate: Fraction, masks: Masks, overlay: bool
) -> Callable[[int, float, Result], None]:
    from chromaseg.io.video import video_writer

    write_row = files.enter_context(csv_writer(folder / TRACE, COLUMNS))
    write_mask = masks == "video" and files.enter_context(video_writer(folder / MASK_VIDEO, rate))
    write_overlay = overlay and files.enter_context(video_writer(folder / OVERLAY, rate))

    def write(index: int, seconds: float, result: Result) -> None:
        head = (index, seconds, "found" if result.found else "empty", result.pixel_count)
        values = chain(head, result.centroid or (), result.box or (), result.mean_color or ())
        write_row(dict(zip(COLUMNS, values, strict=False), confidence=result.confidence))
        if write_mask:
            write_mask(seconds, result.mask)
        if masks == "png":
            save_image(result.mask, folder / MASK_FRAMES / f"{index:06}.png")
        if write_overlay:
            write_overlay(seconds, result.overlay())

    return write
