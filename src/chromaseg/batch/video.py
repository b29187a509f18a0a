"""`trace_video`: from a clip to a table of the target's color and place in each frame."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from chromaseg.errors import InputError, check_number
from chromaseg.io.encoding import save_image
from chromaseg.io.files import PathLike, as_path, output_folder
from chromaseg.io.images import ImageLike
from chromaseg.io.layout import MASK_FRAMES, MASK_VIDEO, OVERLAY, TRACE
from chromaseg.io.tables import csv_writer, write_csv
from chromaseg.progress import Progress
from chromaseg.result import Result
from chromaseg.targets.catalog import DEFAULT, TargetLike
from chromaseg.tracking.tracker import Tracker

Masks = Literal["video", "png", "none"]
COLUMNS = (
    *("frame", "timestamp", "status", "pixels", "centroid_x", "centroid_y"),
    *("x0", "y0", "x1", "y1", "mean_r", "mean_g", "mean_b", "confidence"),
)
_TRACE_START = ",".join([*COLUMNS[:4], ""]).encode()  # How a trace is known as ours.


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
    fps: float = 30,
    progress: Progress | None = None,
    **options: Any,
) -> Traced:
    """Track through a video file or a folder of frames, and write trace.csv to `output`.

    A damaged clip or Ctrl-C leaves valid files that hold the frames up to there.

    Args:
        target: What to find. In its place, `mask` or `box` show an object in the first frame.
        masks: "video" writes the lossless mask.mkv, and "png" a file for each frame.
        overlay: Whether to write overlay.mp4.
        fps: The frame rate of a folder.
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
    check_number("fps", fps, 0.001, 10_000)
    if sum(start is not None for start in (target, mask, box)) > 1:
        raise InputError("give only one of a target, a mask and a box")
    if options.get("bgr"):
        raise InputError("bgr is for arrays; a clip is always read as RGB")
    if masks not in get_args(Masks):
        raise InputError(f"masks must be one of {', '.join(get_args(Masks))}, not {masks!r}")
    if any(source.is_relative_to(folder / name) for name in (MASK_VIDEO, MASK_FRAMES, OVERLAY)):
        raise InputError(f"{clip} lies among the outputs; choose another output folder")

    skip = folder / MASK_FRAMES if source.is_relative_to(folder) else folder
    with open_clip(source, float(fps), skip) as (frames, length, rate):
        first = next(frames)
        if mask is not None:
            tracker = Tracker.from_mask(first.rgb, mask, **options)
        elif box is not None:
            tracker = Tracker.from_box(first.rgb, box, **options)
        else:
            tracker = Tracker(DEFAULT if target is None else target, **options)

        done, problem, interrupt = 0, None, None
        # Ctrl-C never strikes the writing thread, so every file ends on the same frame.
        with ExitStack() as files, ThreadPoolExecutor(1) as thread:
            write = _open_outputs(files, folder, rate, masks, overlay)
            writing: Future[None] | None = None
            try:
                for seconds, rgb in chain([first], frames):
                    if rgb.shape[:2] != first.rgb.shape[:2]:
                        raise InputError(
                            f"frame {done} is {rgb.shape[1]}×{rgb.shape[0]}, unlike the first"
                        )
                    result = tracker.update(rgb)
                    if writing:
                        writing.result()
                    writing = thread.submit(write, done, seconds, result)
                    done += 1
                    if progress:
                        progress(done, max(length, done))
            except InputError as error:
                problem = str(error)
            except KeyboardInterrupt as error:
                interrupt = error
            if writing is None:
                raise interrupt or InputError(problem)
            writing.result()
    if interrupt:
        raise interrupt
    return Traced(done, problem)


def _clear_earlier_run(folder: Path) -> None:
    """Its masks would not match the new trace. Files that no run wrote are never touched."""
    trace, frames = folder / TRACE, (folder / MASK_FRAMES).glob("[0-9]" * 6 + "*.png")
    files = [p for p in (folder / MASK_VIDEO, folder / OVERLAY, *frames, trace) if p.exists()]
    if files and not (trace.is_file() and trace.read_bytes().startswith(_TRACE_START)):
        raise InputError(f"{files[-1]} is not from chromaseg; choose another output folder")
    for path in files:
        path.unlink()
    write_csv(trace, COLUMNS, [])  # Marks the folder as ours, should this run be killed.


def _open_outputs(
    files: ExitStack, folder: Path, rate: Fraction, masks: Masks, overlay: bool
) -> Callable[[int, float, Result], None]:
    from chromaseg.io.video import video_writer

    _clear_earlier_run(folder)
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
