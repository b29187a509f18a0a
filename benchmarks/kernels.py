"""Each hand-written kernel beside the library call that it replaces, at the product's sizes.

The peers are libraries that the product could depend on. Fused kernels that no library call does
(EM with Eq. 2, guided upsampling, block matching, region merging) are left out.
"""

import io
import time
import timeit
from collections.abc import Callable, Iterator
from functools import reduce
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage
from skimage.measure import label

import chromaseg
from benchmarks.protocol import resized, table
from chromaseg.drawing import overlays
from chromaseg.imaging import components, filters, illuminant, resizing
from chromaseg.io.encoding import encode
from chromaseg.io.images import load_image
from chromaseg.measuring.moments import sum_mask
from chromaseg.nn import convolution, unet
from chromaseg.pipeline import adaptation, features, working_image
from chromaseg.pipeline.working_image import WorkingImage, analyze
from chromaseg.region_merging.superpixels import region_moments
from chromaseg.targets.catalog import load_builtin
from chromaseg.tracking.motion import apply_gains
from chromaseg.tree import edges
from chromaseg.tree.whitening import whitening_matrix

_PAIRS, _MIN_SECONDS = 7, 0.01  # Paired runs, and the least CPU time of each.


class Case(NamedTuple):
    name: str
    library: str
    ours: Callable[[], object]
    peer: Callable[[], object]


def run(data: Path) -> None:
    rgb = resized(
        load_image(data / "large/pexels-fauxels-3184398.jpg").rgb, width=4000, height=3000
    )
    image = analyze(rgb, load_builtin("object").config)
    cases = (*_full_size(rgb), *_filters(image), *_colors(image), *_networks(image))
    table("Kernels", ["Kernel", "Library call", "Times as fast", "ms"], map(_row, cases))


def _row(case: Case) -> list[str]:
    """Process CPU time, which other work on the machine disturbs least."""
    timers = [timeit.Timer(call, timer=time.process_time) for call in (case.ours, case.peer)]
    case.ours(), case.peer()
    counts = [int(_MIN_SECONDS / max(timer.timeit(1), 1e-6)) + 1 for timer in timers]
    pairs = [[t.timeit(n) / n for t, n in zip(timers, counts, strict=True)] for _ in range(_PAIRS)]
    ratio, own = median(peer / own for own, peer in pairs), median(own for own, _ in pairs)
    return [case.name, case.library, f"{ratio:.1f}", f"{1000 * own:.3f}"]


def _full_size(rgb: np.ndarray) -> Iterator[Case]:
    mask, labels = chromaseg.segment(rgb).mask, chromaseg.regions(rgb).labels
    photo, vga = Image.fromarray(rgb), resized(rgb, width=640, height=480)
    gray = Image.fromarray(mask).convert("L")
    for name, source, pillow in (("12 MP", rgb, photo), ("VGA", vga, Image.fromarray(vga))):
        yield Case(
            f"Resize, {name} to 384×288", "Pillow `resize`, box",
            lambda source=source: resizing.resize(source, (288, 384)),
            lambda pillow=pillow: pillow.resize((384, 288), Image.Resampling.BOX),
        )  # fmt: skip
    yield Case(
        "BGR to RGB, 12 MP", "NumPy `stack`",
        lambda: resizing.swap_red_and_blue(rgb),
        lambda: np.stack([rgb[..., c] for c in (2, 1, 0)], axis=2),
    )  # fmt: skip
    yield Case(
        "Components of a mask, 12 MP", "SciPy `label`",
        lambda: components.mask_components(mask), lambda: ndimage.label(mask),
    )  # fmt: skip
    yield Case(
        "PNG of a mask, 12 MP", "Pillow `save`, level 1",
        lambda: encode(mask),
        lambda: gray.save(io.BytesIO(), "PNG", compress_level=1),
    )  # fmt: skip

    def mask_moments() -> tuple:
        ys, xs = np.divmod(flat := np.flatnonzero(mask), mask.shape[1])
        colors = rgb.reshape(-1, 3).take(flat, axis=0)
        return xs.sum(), ys.sum(), [channel.sum() for channel in colors.T]

    def overlay() -> np.ndarray:
        alpha = np.maximum(mask * np.uint8(100), overlays.outline(mask, 6) * np.uint8(255))
        picture = Image.fromarray(rgb)
        picture.paste(overlays.TINT, mask=Image.fromarray(alpha))
        return np.asarray(picture)

    count = int(labels.max()) + 1
    colors, shades = np.zeros((count - 1, 3)), np.zeros((2 * count, 3), np.uint8)
    yield Case("Mask moments, 12 MP", "NumPy `take`", lambda: sum_mask(rgb, mask), mask_moments)
    yield Case("Overlay, 12 MP", "Pillow `paste`", lambda: overlays.overlay(rgb, mask), overlay)
    yield Case(
        "Region moments, 12 MP", "NumPy `bincount`, colors only",
        lambda: region_moments(labels, rgb, count),
        lambda: [np.bincount(labels.ravel(), rgb[..., c].ravel()) for c in range(3)],
    )  # fmt: skip
    yield Case(
        "Painted regions, 12 MP", "NumPy `take`",
        lambda: overlays.paint_regions(labels, colors),
        lambda: shades.take(2 * labels + overlays.outline(labels, 6), axis=0),
    )  # fmt: skip


def _filters(image: WorkingImage) -> Iterator[Case]:
    planes, half = image.colors, filters.downsample(image.colors)
    rows, leaves, gray = image.rgb.reshape(len(image.rgb), -1), image.tree.labels(), planes[0]
    stencil = np.array([[[2, 0, 2], [0, -8, 0], [2, 0, 2]]], np.float32)
    size, even, odd = gray.shape[::-1], gray[::2], gray[1::2]
    stack = np.concatenate([half] * 5)[:14]
    maps, regions, sizes = convolution.channels_last(stack), image.regions, image.region_sizes
    yield Case("Transpose", "NumPy `copy`", lambda: resizing.transpose(rows), lambda: rows.T.copy())
    yield Case(
        "RGB to planes", "NumPy `astype`",
        lambda: resizing.as_planes(image.rgb),
        lambda: image.rgb.transpose(2, 0, 1).astype(np.float32, order="C"),
    )  # fmt: skip
    yield Case(
        "Box filter, 7×7", "SciPy `uniform_filter`",
        lambda: filters.box_blur(half, 3),
        lambda: ndimage.uniform_filter(half, (1, 7, 7), mode="nearest"),
    )  # fmt: skip
    yield Case(
        "Downsampling by 2", "NumPy slices",
        lambda: filters.downsample(planes), lambda: _pool(planes.transpose(1, 2, 0)),
    )  # fmt: skip
    yield Case(
        "Upsampling by 2", "Pillow `resize`, bilinear",
        lambda: filters.upsample(half),
        lambda: [Image.fromarray(x).resize(size, Image.Resampling.BILINEAR) for x in half],
    )  # fmt: skip
    yield Case(
        "Laplacian", "SciPy `correlate`",
        lambda: edges.laplacian(half), lambda: ndimage.correlate(half, stencil, mode="mirror"),
    )  # fmt: skip

    def dilate() -> np.ndarray:
        windows = sliding_window_view(np.pad(half[0], 2), half[0].shape)
        weights = np.float32(1) / (np.hypot(*np.mgrid[-2:3, -2:3], dtype=np.float32) + 1)
        return reduce(np.maximum, (weights[at] * windows[at] for at in np.ndindex(weights.shape)))

    yield Case("Edge distance, Eq. 1", "NumPy `maximum`", lambda: edges._dilate(half[0], 2), dilate)
    yield Case(
        "Roberts cross", "NumPy slices",
        lambda: features._roberts_cross(gray),
        lambda: np.sqrt(abs(even[:, ::2] - odd[:, 1::2]) + abs(even[:, 1::2] - odd[:, ::2])),
    )  # fmt: skip
    yield Case(
        "Components of the leaves", "scikit-image `label`",
        lambda: components.Components.of(leaves).image(),
        lambda: label(leaves, background=-1, connectivity=1),
    )  # fmt: skip
    yield Case(
        "Region means of 14 planes", "NumPy `bincount`",
        lambda: filters.region_means(maps, regions, sizes),
        lambda: [np.bincount(regions.ravel(), plane.ravel()) / sizes for plane in stack],
    )  # fmt: skip


def _colors(image: WorkingImage) -> Iterator[Case]:
    rgb, half, space = image.rgb, image.tree.rgb, image.tree.root.gaussian
    bins, weights = adaptation.color_bins(rgb, space), image.tree.edges.copy()
    coarse, cube = bins[::2, ::2].copy(), (adaptation.BINS,) * 3
    values, gains = adaptation.histograms(coarse, weights)[0], np.array([1.1, 1, 0.9])
    log = image.illuminant.log_table()

    def whitening() -> np.ndarray:
        variances, axes = np.linalg.eigh(space.covariance)
        return axes / np.sqrt(variances) @ axes.T

    def histograms() -> np.ndarray:
        sums = [np.bincount(coarse.ravel(), w, len(values)) for w in (weights.ravel(), None)]
        counts = np.array(sums, np.float32).reshape(2, *cube)
        for axis in (1, 2, 3):
            counts = ndimage.correlate1d(counts, [0.2, 0.6, 0.2], axis)
        return counts

    def illuminant_sums() -> tuple:
        planes = rgb[::2, ::2].transpose(2, 0, 1).astype(np.int16, order="C")
        falling, rising = (
            planes[:, :-1, :-1] - planes[:, 1:, 1:],
            planes[:, 1:, :-1] - planes[:, :-1, 1:],
        )
        counts = [np.bincount(plane.ravel(), minlength=256) for plane in planes]
        return counts, (abs(falling) + abs(rising)).sum(axis=(1, 2))

    def log_colors() -> np.ndarray:
        red, green, blue = log.take(rgb.transpose(2, 0, 1))
        return np.stack([(red + green + blue) / 3, red - green, blue - green])

    def color_bins() -> np.ndarray:
        matrix, mean = whitening_matrix(space.covariance).astype(np.float32), np.float32(space.mean)
        z = matrix @ (rgb.reshape(-1, 3).T.astype(np.float32, order="C") - mean[:, None])
        cells = (12 + 11 * z / np.sqrt(z * z + 6)).astype(np.int32)
        return (cells[0] * cube[0] + cells[1]) * cube[0] + cells[2]

    def gains_by_table() -> np.ndarray:
        tables = (np.arange(256) * gains[:, None] + 0.5).clip(max=255).astype(np.uint8)
        return np.dstack([tables[c].take(half[..., c]) for c in range(3)])

    yield Case(
        "Whitening matrix", "NumPy `eigh`", lambda: whitening_matrix(space.covariance), whitening
    )
    yield Case(
        "Smoothed color histograms", "NumPy `bincount`, SciPy `correlate1d`",
        lambda: adaptation.histograms(coarse, weights), histograms,
    )  # fmt: skip
    yield Case(
        "Histogram backprojection", "NumPy `take`",
        lambda: adaptation.look_up(values, bins), lambda: values.take(bins),
    )  # fmt: skip
    yield Case(
        "Illuminant statistics",
        "NumPy `bincount`",
        lambda: illuminant._measure(rgb),
        illuminant_sums,
    )
    yield Case(
        "Log colors", "NumPy `take`", lambda: working_image._log_colors(rgb, log), log_colors
    )
    yield Case(
        "Color bins", "NumPy `matmul`", lambda: adaptation.color_bins(rgb, space), color_bins
    )
    yield Case("Channel gains", "NumPy `take`", lambda: apply_gains(half, gains), gains_by_table)


def _networks(image: WorkingImage) -> Iterator[Case]:
    target, rng = load_builtin("object"), np.random.default_rng(0)
    height, width = image.regions.shape
    for layer, shrink in ((target.prior.layers[2], 2), (target.prior.layers[8], 16)):
        outputs, inputs = layer.weights.shape[:2]
        source = rng.random((height // shrink, width // shrink, inputs), np.float32)
        taps = layer.weights.transpose(2, 3, 1, 0).reshape(-1, outputs).copy()
        winograd = convolution.Filters.of(layer)

        def im2col(
            source: np.ndarray = source, taps: np.ndarray = taps, bias: np.ndarray = layer.biases
        ) -> np.ndarray:
            windows = sliding_window_view(np.pad(source, [(1, 1), (1, 1), (0, 0)]), (3, 3), (0, 1))
            return np.maximum(
                windows.transpose(0, 1, 3, 4, 2).reshape(-1, len(taps)) @ taps + bias, 0
            )

        yield Case(
            f"Convolution, {inputs} channels", "NumPy im2col and `matmul`",
            lambda source=source, winograd=winograd: convolution.convolve(source, winograd), im2col,
        )  # fmt: skip

    fine = rng.random((height, width, 16), np.float32)
    coarse, blocks = convolution.pool(fine), fine.reshape(height // 2, 2, width // 2, 2, 16)
    yield Case(
        "Average pooling", "NumPy slices", lambda: convolution.pool(fine), lambda: _pool(fine)
    )
    yield Case(
        "Skip connection", "NumPy broadcasting",
        lambda: convolution.add_upsampled(fine, coarse),
        lambda: np.maximum(np.add(blocks, coarse[:, None, :, None], out=blocks), 0, out=blocks),
    )  # fmt: skip
    yield Case(
        "Pixel shuffle", "NumPy `transpose`",
        lambda: unet.pixel_shuffle(fine),
        lambda: fine[..., :4].reshape(height, width, 2, 2).transpose(0, 2, 1, 3).copy(),
    )  # fmt: skip
    for name, mlp, count in (
        ("regions", target.region_classifier, len(image.region_sizes)),
        ("pixels", target.pixel_classifier, 4 * height * width),
    ):
        columns = rng.random((mlp.layers[0].weights.shape[1], count), np.float32)

        def matmul(values: np.ndarray = columns, layers: tuple = mlp.layers) -> np.ndarray:
            for depth, (weights, biases) in enumerate(layers):
                values = weights @ (np.maximum(values, 0, out=values) if depth else values)
                values += biases[:, None]
            return values

        yield Case(
            f"MLP of {name}", "NumPy `matmul`", lambda mlp=mlp, x=columns: mlp.logits(x), matmul
        )


def _pool(maps: np.ndarray) -> np.ndarray:
    return (maps[::2, ::2] + maps[::2, 1::2] + maps[1::2, ::2] + maps[1::2, 1::2]) * np.float32(
        0.25
    )
