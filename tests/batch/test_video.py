from fractions import Fraction
from signal import SIGTERM, raise_signal

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scenes import BLUE, SKIN, contents, disc, f1, painted, read, rows_of, save

import chromaseg
from benchmarks.video import read_frames
from chromaseg import InputError
from chromaseg.io import wide_color
from chromaseg.io.video import open_clip

FACE = disc(90, 70, 45)
FRAME = painted(BLUE, (FACE, SKIN), noise=0)
LINEAR = ((FRAME / 255 + 0.055) / 1.055) ** 2.4
LAYOUTS = ("yuv420p", "yuv420p10le", "yuv422p10le", "yuv444p10le")
WEIGHTS = {
    1: (0.2126, 0.0722),
    6: (0.299, 0.114),
    9: (0.2627, 0.0593),
}  # Of red and blue, by matrix.


def write_clip(
    path, frames, milliseconds=None, pix_fmt="bgr0", prepare=lambda stream: None, codec="ffv1"
):
    with av.open(
        path, "w", options={"movflags": "faststart"} if path.suffix == ".mp4" else {}
    ) as container:
        frames = [
            f if isinstance(f, av.VideoFrame) else av.VideoFrame.from_ndarray(f) for f in frames
        ]
        stream = container.add_stream(
            codec, 25, width=frames[0].width, height=frames[0].height, pix_fmt=pix_fmt
        )
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        prepare(stream)
        for index, frame in enumerate(frames):
            frame.pts, frame.time_base = (
                milliseconds[index] if milliseconds else 40 * index,
                Fraction(1, 1000),
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_yuv(path, signal, matrix, full_range, layout="yuv444p10le", **tags):
    """A clip of one frame, converted here so that FFmpeg is not checked against itself."""
    red, blue = WEIGHTS[matrix]
    luma = signal @ [red, 1 - red - blue, blue]
    chroma = [(signal[..., 2] - luma) / (2 - 2 * blue), (signal[..., 0] - luma) / (2 - 2 * red)]
    planes = [1023 * luma if full_range else 64 + 876 * luma]
    planes += [512 + (1023 if full_range else 896) * plane for plane in chroma]
    frame = av.VideoFrame(luma.shape[1], luma.shape[0], layout)
    for plane, values in zip(frame.planes, planes, strict=True):
        values = values[:: frame.height // plane.height, :: frame.width // plane.width]
        deep = layout.endswith("10le")
        plane.update(values.round().astype("<u2") if deep else (values / 4).round().astype("u1"))

    def tag(stream):
        for name, value in {"colorspace": matrix, "color_range": 1 + full_range, **tags}.items():
            setattr(stream.codec_context, name, value)
            setattr(frame, name, value)

    return write_clip(path, [frame], pix_fmt=layout, prepare=tag)


def assert_looks_like_the_frame(path, layout, levels):
    """Halved chroma blurs the face's outline, which is then left out."""
    even = disc(90, 70, 41) | ~disc(90, 70, 49) | ("444" in layout)
    assert_allclose(read_frames(path)[0][even], FRAME[even], atol=levels)


def decoded(path, pixels="gray"):
    with av.open(path) as container:
        return [
            (frame.time, frame.to_ndarray(format=pixels)) for frame in container.decode(video=0)
        ]


def test_an_odd_sized_clip_keeps_its_times_masks_and_colors(tmp_path, command):
    times = [0, 33, 70, 150, 160, 400]
    frames = [painted(BLUE, noise=0)[:239, :319]] + [FRAME[:239, :319]] * 5
    assert command("video", write_clip(tmp_path / "a.mkv", frames, times), "-o", tmp_path)[0] == 0
    rows, masks = rows_of(tmp_path / "trace.csv"), decoded(tmp_path / "mask.mkv")
    overlay = decoded(tmp_path / "overlay.mp4", "rgb24")
    for seconds in (
        [row["timestamp"] for row in rows],
        [t for t, _ in masks],
        [t for t, _ in overlay],
    ):
        assert_allclose(1000 * np.array(seconds, float), times, atol=0.5)
    assert (rows[0]["status"], rows[0]["pixels"], rows[0]["mean_g"]) == ("empty", "0", "")
    assert 0.9 < float(rows[-1]["confidence"]) <= 1
    mask = masks[-1][1] == 255
    assert f1(mask, FACE[:239, :319]) > 0.97
    assert int(rows[-1]["pixels"]) == mask.sum()
    assert_allclose([float(rows[-1][f"mean_{c}"]) for c in "rgb"], frames[-1][mask].mean(axis=0))
    assert_allclose(overlay[-1][1][200, 200], BLUE, atol=4)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_phone_rotation(tmp_path, turns, mirrored):
    def rotate(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    path = write_clip(tmp_path / "a.mov", [FRAME], pix_fmt="rgb24", prepare=rotate, codec="png")
    upright = np.rot90(FRAME, turns)
    assert_array_equal(read_frames(path)[0], upright[:, ::-1] if mirrored else upright)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("matrix", WEIGHTS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_matrix_and_range(tmp_path, layout, matrix, full_range):
    path = write_yuv(tmp_path / "a.mkv", FRAME / 255, matrix, full_range, layout)
    assert_looks_like_the_frame(path, layout, 2 if layout == "yuv420p" else 1)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_display_p3_comes_out_in_srgb(tmp_path, layout):
    to_p3 = [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]
    signal = 1.055 * (LINEAR @ np.transpose(to_p3)) ** (1 / 2.4) - 0.055
    path = write_yuv(tmp_path / "a.mkv", signal, 1, False, layout, color_primaries=12)
    assert_looks_like_the_frame(path, layout, 2)


@pytest.mark.parametrize(("matrix", "shape"), [(6, (480, 640)), (1, (720, 1280))])
def test_an_untagged_matrix_goes_by_size(tmp_path, matrix, shape):
    rgb = painted(SKIN, shape=shape, noise=0)
    path = write_yuv(tmp_path / "a.mkv", rgb / 255, matrix, False, colorspace=2)
    assert_allclose(read_frames(path)[0], rgb, atol=1)


@pytest.mark.parametrize("transfer", [wide_color.HLG, wide_color.PQ])
@pytest.mark.parametrize("layout", LAYOUTS[1:])
def test_hdr_comes_out_in_srgb(tmp_path, layout, transfer):
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    nits = 203 * LINEAR @ np.transpose(to_bt2020)
    if transfer == wide_color.PQ:
        power = (nits / 10_000) ** (2610 / 16384)
        signal = ((3424 + 32 * 2413 * power) / (4096 + 32 * 2392 * power)) ** (2523 / 32)
    else:
        scene = nits / 1000 / (nits @ [0.2627, 0.678, 0.0593] / 1000)[..., None] ** (1 / 6)
        signal = np.where(
            scene < 1 / 12,
            np.sqrt(3 * scene),
            0.17883 * np.log(np.abs(12 * scene - 0.28467)) + 0.55991,
        )
    path = write_yuv(
        tmp_path / "a.mkv", signal, 9, False, layout, color_trc=transfer, color_primaries=9
    )
    assert_looks_like_the_frame(path, layout, 2)


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "ffv1"), ("a.mp4", "mjpeg")])
def test_a_truncated_clip_keeps_its_frames_and_says_so(tmp_path, command, name, codec):
    frames = [painted(BLUE, (FACE, SKIN), seed=seed) for seed in range(20)]
    path = write_clip(
        tmp_path / name, frames, codec=codec, pix_fmt="bgr0" if codec == "ffv1" else "yuvj420p"
    )
    assert command("video", path, "-o", tmp_path / "whole")[0] == 0
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    status, _, errors = command("video", path, "-o", tmp_path / "out")
    assert (status, "truncated" in errors) == (1, True)
    assert (
        7
        <= len(rows_of(tmp_path / "out/trace.csv"))
        == len(decoded(tmp_path / "out/mask.mkv"))
        <= 11
    )


def test_ctrl_c_leaves_valid_files(tmp_path):
    def interrupt(done, _total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        chromaseg.trace_video(
            write_clip(tmp_path / "a.mkv", [FRAME] * 9), tmp_path, progress=interrupt
        )
    assert len(rows_of(tmp_path / "trace.csv")) == 4
    assert len(decoded(tmp_path / "mask.mkv")) == len(decoded(tmp_path / "overlay.mp4")) == 4


def test_a_folder_is_read_in_natural_order(tmp_path, command):
    for step, number in enumerate((1, 2, 10)):
        save(np.roll(FRAME, 8 * step, axis=1), tmp_path / f"in/frame{number}.png")
    command(
        "video",
        tmp_path / "in",
        "-o",
        tmp_path,
        "--masks",
        "png",
        "--fps",
        10,
        "--mask",
        save(FACE, tmp_path / "m.png"),
    )
    rows = rows_of(tmp_path / "trace.csv")
    assert_allclose([float(row["centroid_x"]) for row in rows], [90, 98, 106], atol=1)
    assert rows[2]["timestamp"] == "0.2"
    assert f1(read(tmp_path / "mask-frames/000000.png") > 0, FACE) > 0.97


def test_what_is_no_video_gets_a_reason_and_no_output(tmp_path, command):
    (tmp_path / "a.mp4").write_text("no video")
    assert (
        "cannot be read as a video"
        in command("video", tmp_path / "a.mp4", "-o", tmp_path / "out")[2]
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("suffix", ["avi", "mp4", "mkv", "ts", "h264"])
def test_reordered_frames_keep_their_times(tmp_path, suffix):
    with av.open(path := tmp_path / f"a.{suffix}", "w") as container:
        stream = container.add_stream("libx264", 25, {"bf": "3"}, width=320, height=240)
        for step in range(12):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(FRAME, step, axis=1))))
        container.mux(stream.encode())
    assert chromaseg.trace_video(path, tmp_path, overlay=False) == (12, None)
    times = [float(row["timestamp"]) for row in rows_of(tmp_path / "trace.csv")]
    assert_allclose(times, np.arange(12) / 25, atol=1e-3)


@pytest.mark.parametrize(
    ("codec", "layout"),
    [("qtrle", "argb"), ("prores_ks", "yuva444p10le"), ("png", "rgba"), ("", "")],
)
def test_transparent_pixels_are_not_counted(tmp_path, codec, layout):
    rgba, clip = np.dstack([painted(SKIN, noise=0), FACE * np.uint8(255)]), tmp_path / "a.mov"
    if codec:
        write_clip(clip, [av.VideoFrame.from_ndarray(rgba, "rgba")], pix_fmt=layout, codec=codec)
    else:
        save(rgba, clip / "0.png")
    chromaseg.trace_video(clip, tmp_path, "#d7a082")
    assert int(rows_of(tmp_path / "trace.csv")[0]["pixels"]) == FACE.sum()


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
def test_each_frame_of_a_webm_has_its_own_alpha(tmp_path, codec):
    def prepare(stream):
        stream.codec_context.options = {"auto-alt-ref": "0"}  # VP8 has no alpha otherwise.

    shown = [np.roll(FACE, 8 * step, axis=1) for step in range(6)]
    layers = (np.dstack([painted(SKIN, noise=0), face * np.uint8(255)]) for face in shown)
    frames = [av.VideoFrame.from_ndarray(rgba, "rgba") for rgba in layers]
    clip = write_clip(tmp_path / "a.webm", frames, None, "yuva420p", prepare, codec)
    with open_clip(clip) as opened:
        for (_, rgba), face in zip(opened.frames, shown, strict=True):
            assert np.mean((rgba[..., 3] > 127) != face) < 0.001
            assert_allclose(np.median(rgba[face, :3], axis=0), SKIN, atol=3)


def test_segment_points_to_the_video_command(tmp_path, command):
    clip = write_clip(tmp_path / "a.MOV", [FRAME], pix_fmt="rgb24", codec="png")
    assert "use chromaseg video" in command("segment", clip, "-o", tmp_path / "out")[2]


def test_files_of_the_users_are_not_replaced(tmp_path, command):
    (tmp_path / "overlay.mp4").write_text("mine")
    errors = command("video", write_clip(tmp_path / "a.mkv", [FRAME]), "-o", tmp_path)[2]
    assert "not from chromaseg" in errors
    assert (tmp_path / "overlay.mp4").read_text() == "mine"


def test_the_sample_phone_clips_are_upright_and_whole(data):
    shapes = {path.name: np.shape(read_frames(path)) for path in (data / "formats/video").iterdir()}
    assert shapes == {
        "dolbyVision-hdr.MOV": (4, 1280, 720, 3),
        "iphone_rotated.mov": (66, 568, 320, 3),
    }


def test_the_sample_hdr_clip_shows_a_gray_day(data):
    rgb = read_frames(data / "formats/video/dolbyVision-hdr.MOV")[0]
    assert np.ptp(rgb.mean(axis=(0, 1))) < 25


def times_of(path, fps=None):
    with open_clip(path, fps) as clip:
        return np.array([frame.seconds for frame in clip.frames])


@pytest.mark.parametrize("name", ["a.h264", "a.mp4"])
def test_the_rate_is_the_streams_own_unless_one_is_given(tmp_path, name):
    with av.open(path := tmp_path / name, "w") as container:
        stream = container.add_stream("libx264", 30, width=320, height=240)
        for _ in range(6):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(FRAME)))
        container.mux(stream.encode())
    assert_allclose(times_of(path), np.arange(6) / 30, atol=1e-3)
    assert_allclose(times_of(path, 120), np.arange(6) / 120)


def test_a_raw_stream_with_no_rate_asks_for_one(tmp_path):
    (path := tmp_path / "a.mjpeg").write_bytes(3 * save(FRAME, tmp_path / "a.jpg").read_bytes())
    with pytest.raises(InputError, match="--fps"):
        times_of(path)
    assert_allclose(times_of(path, 10), [0, 0.1, 0.2])


@pytest.mark.parametrize(
    ("name", "video", "audio"),
    [
        ("a.wmv", "wmv2", "wmav2"),
        ("a.flv", "flv", "aac"),
        ("a.mkv", "mpeg4", "aac"),
        ("a.mp4", "mpeg4", "aac"),
        ("a.ts", "mpeg2video", "mp2"),
        ("a.avi", "mpeg4", "mp2"),
    ],
)
def test_sound_that_outlasts_the_video_is_no_damage(tmp_path, name, video, audio):
    with av.open(path := tmp_path / name, "w") as container:
        stream = container.add_stream(video, 25, width=320, height=240)
        sound = container.add_stream(audio, 44100, layout="mono", bit_rate=64000)
        for _ in range(10):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(FRAME)))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 88200), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 44100, 0
        container.mux([*stream.encode(), *sound.encode(silence), *sound.encode()])
    assert len(times_of(path)) == 10


def test_a_trace_is_replaced_only_for_its_own_clip(tmp_path, command):
    out, first = tmp_path / "out", write_clip(tmp_path / "a.mkv", [FRAME] * 3)
    second = write_clip(tmp_path / "b.mkv", [FRAME] * 2)
    command("video", first, "-o", out, "--masks", "png")
    before = contents(out)
    status, _, errors = command("video", second, "-o", out)
    assert (status, "a.mkv" in errors, "--force" in errors) == (1, True, True)
    assert contents(out) == before
    (out / "trace.csv").write_text("mine")
    with pytest.warns(UserWarning, match="edited"):
        chromaseg.trace_video(first, out, overlay=False)
    assert set(contents(out)) == {"trace.csv", "mask.mkv", "edited/trace.1.csv"}
    assert (out / "edited/trace.1.csv").read_text() == "mine"
    assert command("video", second, "-o", out, "--force")[0] == 0
    assert len(rows_of(out / "trace.csv")) == 2


def test_a_run_that_fails_or_is_terminated_leaves_the_earlier_trace(tmp_path, command, monkeypatch):
    out, clip = tmp_path / "out", write_clip(tmp_path / "a.mkv", [FRAME] * 3)
    chromaseg.trace_video(clip, out)
    before = contents(out)
    save(FACE, out / ".killed.chromaseg-partial/mask-frames/000000.png")

    def fail(*_):
        with pytest.raises(InputError, match="another chromaseg run"):
            chromaseg.trace_video(clip, out)
        raise MemoryError

    with pytest.raises(MemoryError):
        chromaseg.trace_video(clip, out, progress=fail)
    assert contents(out) == before
    monkeypatch.setattr(chromaseg.Result, "overlay", lambda _: raise_signal(SIGTERM) or FRAME)
    assert command("video", clip, "-o", out)[0] == 143
    assert contents(out) == before
