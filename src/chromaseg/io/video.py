"""Reads a video file or a folder of frames as upright sRGB, and writes videos. Needs PyAV."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chromaseg.arrays import Bytes
from chromaseg.errors import InputError, needs_extra
from chromaseg.io.files import atomic
from chromaseg.io.images import load_image
from chromaseg.io.search import find_images
from chromaseg.io.wide_color import BT2020, is_wide, to_srgb

with needs_extra("video", "video"):
    import av
    from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

_FOLDER_FPS = 30
_LOCAL = {"protocol_whitelist": "file"}  # A file that is a playlist must not reach the network.
_SOUND_SLACK = 0.25  # Seconds. The last packet of sound often states no duration.
_UNSPECIFIED = 2  # In ITU-T H.273.
_EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_TIME_BASE = Fraction(1, 90_000)
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


class Frame(NamedTuple):
    seconds: float  # Since the first frame.
    rgb: Bytes  # With alpha, if the clip has it.


class Clip(NamedTuple):
    frames: Iterator[Frame]  # Raises `InputError` after the last good frame of a damaged clip.
    length: int  # An estimate; 0 if there is none.
    rate: Fraction


@contextmanager
def open_clip(path: Path, fps: float | None = None) -> Iterator[Clip]:
    """A file, or a folder of frames in natural order. `fps` overrules the clip's own times."""
    if path.is_dir():
        (root, names), fps = find_images(path), fps or _FOLDER_FPS
        frames = (Frame(i / fps, _read_still(root / name)) for i, name in enumerate(names))
        yield Clip(frames, len(names), Fraction(fps).limit_denominator(1001))
        return
    try:
        container = av.open(f"file:{path}", options=_LOCAL)
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot be read as a video: {error.strerror}") from None
    with container:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise InputError(f"{path}: holds no video that can be decoded")
        stream = container.streams.video[0]
        untimed = container.format.flags & av.format.Flags.no_timestamps.value
        is_raw = untimed or container.format.name.endswith("_pipe")  # Such as joined JPEGs.
        own = _raw_rate(path) if is_raw else stream.average_rate or stream.guessed_rate
        if not (stated := own or fps):
            raise InputError(f"{path} states no frame rate; give it with --fps or fps=")
        rate = Fraction(str(stated))  # PyAV has a type of its own.
        duration = _stated_duration(container, stream)
        length = stream.frames or round(duration * rate)
        decoded = _decode(path, container, stream, rate, duration)
        if fps or is_raw:
            rate = Fraction(fps).limit_denominator(1001) if fps else rate
            decoded = (Frame(float(i / rate), frame.rgb) for i, frame in enumerate(decoded))
        yield Clip(decoded, length, rate)


def _raw_rate(path: Path) -> Any:
    """FFmpeg reports its `framerate` option for a stream with no rate, so an odd one is set."""
    with av.open(f"file:{path}", container_options=_LOCAL | {"framerate": "1/7"}) as container:
        rate = container.streams.video[0].codec_context.framerate
    return None if rate == Fraction(1, 7) else rate


def _read_still(path: Path) -> Bytes:
    rgb, opaque = load_image(path)
    return rgb if opaque is None else np.dstack([rgb, opaque * np.uint8(255)])


def _stated_duration(container: Any, stream: Any) -> float:
    """In seconds, or 0. Some formats, such as WMV, state that of the longest stream."""
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3])
    return (container.duration or 0) / av.time_base


def _decode(
    path: Path, container: Any, stream: Any, rate: Fraction, duration: float
) -> Iterator[Frame]:
    reformatter, alpha_decoder = VideoReformatter(), _alpha_decoder(stream)
    start, end, sound_end, count, damaged = None, 0.0, 0.0, 0, False
    try:
        for packet in container.demux(stream, *container.streams.audio):
            if packet.stream.type == "audio":
                ticks = (packet.pts or 0) + (packet.duration or 0)
                sound_end = max(sound_end, float(ticks * packet.stream.time_base) + _SOUND_SLACK)
                continue
            try:
                decoded = packet.decode()
                twins = alpha_decoder.decode(packet) if alpha_decoder else decoded
            except av.InvalidDataError:
                decoded, twins, damaged = [], [], True
            damaged |= packet.is_corrupt or len(twins) != len(decoded)
            for frame, twin in zip(decoded, twins, strict=False):
                # AVI stores no times to show frames at, and FFmpeg's guesses are out of order.
                ticks = frame.dts if container.format.name == "avi" else frame.pts
                time = end if ticks is None else float(ticks * stream.time_base)
                start = time if start is None else start
                end = time + max(float(frame.duration * stream.time_base), float(1 / rate))
                count += 1
                pixels = _add_alpha(_to_rgb(frame, reformatter), twin)
                yield Frame(time - start, _upright(frame, pixels))
    except av.FFmpegError:
        damaged = True
    if damaged or not count or max(end, sound_end) < duration - 1.5 / rate:
        raise InputError(f"{path} is truncated or damaged: {count} frames could be read")


def _alpha_decoder(stream: Any) -> Any:
    """WebM keeps alpha beside the frames, where FFmpeg's own decoders do not look.

    This one sees packets alone, so color tags and rotation still come from the stream's decoder.
    """
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    codec = _ALPHA_DECODERS.get(stream.codec_context.name)
    return av.CodecContext.create(codec, "r") if codec and tags.get("alpha_mode") == "1" else None


def _to_rgb(frame: Any, reformatter: VideoReformatter) -> Bytes:
    matrix = None
    if frame.colorspace == _UNSPECIFIED and not frame.format.is_rgb:  # Guess as players do.
        is_hd = frame.width >= 1280 or frame.height >= 720
        matrix = (
            Colorspace.ITU709 if is_hd and "yuvj" not in frame.format.name else Colorspace.ITU601
        )
        matrix = Colorspace.BT2020 if frame.color_primaries == BT2020 else matrix
    wide = is_wide(frame.color_trc, frame.color_primaries)
    rgb: Any = reformatter.reformat(
        frame,
        # From 4:2:0, FFmpeg gets the colors of the packed 16-bit format wrong.
        format="gbrp16le" if wide else "rgb24",
        src_colorspace=matrix,
        src_color_range=frame.color_range,
        dst_color_range=ColorRange.JPEG,
        interpolation=_EXACT,
    ).to_ndarray()
    return to_srgb(rgb, frame.color_trc, frame.color_primaries) if wide else rgb


def _add_alpha(rgb: Bytes, frame: Any) -> Bytes:
    if any(component.is_alpha for component in frame.format.components):
        return np.dstack([rgb, frame.to_ndarray(format="rgba")[..., 3]])
    return rgb


def _upright(frame: Any, rgb: Bytes) -> Bytes:
    """Apply the display matrix, which maps (x, y) to (a·x + c·y, b·x + d·y)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return rgb
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    if abs(b) > abs(a):
        rgb, a, d = rgb.transpose(1, 0, 2), c, b
    return rgb[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]


@contextmanager
def video_writer(path: Path, rate: Fraction) -> Iterator[Callable[[float, np.ndarray], None]]:
    """Yield a function that adds a frame at its time: gray to lossless MKV, or RGB to MP4."""
    lossless = path.suffix == ".mkv"
    kind, codec = ("matroska", "ffv1") if lossless else ("mp4", "libx264")
    with atomic(path) as partial, av.open(f"file:{partial}", "w", kind) as container:
        stream: Any = container.add_stream(codec, rate)
        context = stream.codec_context
        stream.time_base = context.time_base = _TIME_BASE
        context.pix_fmt = "gray" if lossless else "yuv420p"
        if not lossless:
            context.options = {"preset": "ultrafast", "crf": "24"}
            context.colorspace = context.color_primaries = context.color_trc = 1  # BT.709
        reformatter, last = VideoReformatter(), -1

        def write(seconds: float, pixels: np.ndarray) -> None:
            nonlocal last
            if lossless:
                frame = av.VideoFrame.from_numpy_buffer(pixels, "gray")
            else:
                if pixels.shape[0] % 2 or pixels.shape[1] % 2:  # Players need even sizes.
                    odd = [(0, side % 2) for side in pixels.shape[:2]]
                    pixels = np.pad(pixels, [*odd, (0, 0)], "edge")
                frame = reformatter.reformat(
                    av.VideoFrame.from_numpy_buffer(pixels, "rgb24"),
                    format="yuv420p",
                    dst_colorspace=Colorspace.ITU709,
                    dst_color_range=ColorRange.MPEG,
                )
            if last < 0:
                context.width, context.height = frame.width, frame.height
            frame.pts = last = max(round(seconds / _TIME_BASE), last + 1)
            frame.time_base = _TIME_BASE
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode())
