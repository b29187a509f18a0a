"""Each pixel's hypercolumn: its color, its region of the color tree, and the encoder's maps."""

from dataclasses import dataclass

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Ints, read_only
from chromaseg.imaging.filters import softmax_with_zero, upsample
from chromaseg.imaging.illuminant import Illuminant, estimate_illuminant
from chromaseg.imaging.resizing import transpose
from chromaseg.kernels.jit import kernel
from chromaseg.kernels.simd import (
    LANES,
    SUMS,
    add_to,
    aligned,
    larger,
    load,
    load_colors,
    repeat,
    start_sums,
    store,
)
from chromaseg.nn import encoders, mobilenet
from chromaseg.nn.layers import Layer
from chromaseg.nn.separable import add_upsampled, packed, pointwise
from chromaseg.pipeline.adaptation import discriminant
from chromaseg.pipeline.features import region_features
from chromaseg.pipeline.working_image import WorkingImage, analyze, log_colors
from chromaseg.targets.config import PipelineConfig
from chromaseg.targets.head import PIXEL_PLANES, Head, input_widths

_BAND_CELLS = 2048  # Of the map at half size. Their hidden units stay in the cache.
_MAX_SCORE_GAP = np.float32(4)
_HEADROOM = 1.115  # The encoder's white, over the illuminant's level. It gives a usual exposure.


@dataclass(frozen=True, eq=False, repr=False)
class Hypercolumns:
    """The features of an image at its working size, each part at its own resolution.

    Attributes:
        colors: (3, H, W), log brightness and log-chroma.
        image: With the color tree; None if the target has no region features.
        regions: (features, regions) of that image.
    """

    rgb: Bytes
    illuminant: Illuminant
    colors: Floats
    maps: list[Floats]
    image: WorkingImage | None
    regions: Floats | None
    config: PipelineConfig

    @classmethod
    def of(
        cls, rgb: Bytes, opaque: Bools | None, config: PipelineConfig,
        illuminant: Illuminant | None = None,
    ) -> "Hypercolumns":  # fmt: skip
        """Both sides must be multiples of 16. A tile is given the illuminant of its image."""
        image = regions = None
        if config.region_features:
            image = analyze(rgb, config, opaque, (len(rgb), rgb.shape[1]))
            regions = region_features(image, np.zeros(rgb.shape[:2], np.float32))
        illuminant = image.illuminant if image else illuminant or estimate_illuminant(rgb)
        maps = encoders.encode(config.head.backbone, rgb, _HEADROOM * illuminant.level)
        # Last, so that it reuses the memory that the encoder has freed.
        colors = image.colors if image else log_colors(rgb, illuminant.log_table())
        return cls(rgb, illuminant, colors, maps, image, regions, config)

    def at(self, ys: np.ndarray, xs: np.ndarray) -> Floats:
        """(pixels, features), for training."""
        parts = [_pixels_at(*self._pixel_sources(), ys, xs)]
        if self.image and self.regions is not None:
            # They count as a map at half size, and so are interpolated between two cells.
            ids, (height, width) = self.image.regions.clip(0), self.image.regions.shape
            rows = ys // 2, np.minimum((ys + 1) // 2, height - 1)
            columns = xs // 2, np.minimum((xs + 1) // 2, width - 1)
            corners = [self.regions.take(ids[y, x], axis=1) for y in rows for x in columns]
            parts.append(np.mean(corners, axis=0).T)
        widths = input_widths(self.config)[2:]
        for level, (features, width) in enumerate(zip(self.maps, widths, strict=True), 1):
            places = (np.divide(x, 2**level, dtype=np.float32) for x in (ys, xs))
            parts.append(_interpolate(features, *places)[:, :width])
        return np.hstack(parts)

    def logits(self, head: Head) -> Floats:
        """(classes - 1, H, W). The hidden layer is linear up to its ReLU, so each part goes through
        it at its own resolution, and the outputs are upsampled and summed."""
        weights, (height, width) = head.packed, self.rgb.shape[:2]
        hidden = pointwise(self.maps[3], weights.maps[3])
        for level in (2, 1):
            own = pointwise(self.maps[level], weights.maps[level])
            hidden = add_upsampled(own, hidden, 0, -np.inf)
        by_region = None if self.regions is None else pointwise(self.regions.T, weights.regions)

        logits = np.empty((len(head.output.biases), height, width), np.float32)
        sources, step = self._pixel_sources(), max(_BAND_CELLS // (width // 2), 8)
        planes = aligned(PIXEL_PLANES, width + LANES)  # Rows then fall in different cache sets.
        widened = aligned(2, weights.pixels.shape[1], width + LANES)
        widened.fill(0)
        for top in range(0, height // 2, step):
            cells = np.s_[top : top + step + 1]  # The last row of pixels lies between two.
            band = pointwise(self.maps[0][cells], weights.maps[0])
            add_upsampled(band, hidden, top, -np.inf)
            if self.image and by_region is not None:
                _add_regions(band, by_region, self.image.regions[cells])
            planar = transpose(band.reshape(-1, band.shape[2])).reshape(-1, *band.shape[:2])
            bottom = min(2 * (top + step), height)
            layers = weights.pixels, weights.output
            _classify(*sources, planar, *layers, 2 * top, bottom, planes, widened, logits)
        return logits

    def adapt(self, logits: Floats) -> None:
        """Self-training, in place: add the verdict of a linear discriminant of color and texture,
        which is fitted to this image's own predicted classes."""
        rows, columns, _ = self.maps[1].shape
        # At the centers of 4×4 blocks, from where `upsample` leads back to the pixels.
        ys, xs = np.indices((rows, columns), np.float32).reshape(2, -1) + np.float32(0.375)
        texture = _interpolate(self.maps[1], ys, xs)
        width, sampled = mobilenet.CHANNELS[1], np.s_[:, 1::4, 1::4]
        features = np.concatenate([self.colors[sampled].reshape(3, -1), transpose(texture)[:width]])
        shares = softmax_with_zero(logits[sampled]).reshape(len(logits) + 1, -1)
        weights, biases = discriminant(features, shares)
        coarse = transpose(pointwise(texture, packed(Layer(weights[:, 3:], biases))))
        scores = upsample(upsample(coarse[: len(biases)].reshape(-1, rows, columns)))
        weight = np.float32(self.config.head.adaptation_weight)
        _add_scores(logits, scores, weights[:, :3].copy(), self.colors, weight)

    def descriptor(self) -> Floats:
        """MobileNet's mean features. Each map's part has a length of 1/2, so the whole has 1."""
        means = (
            features[::step, ::step, :width].mean(axis=(0, 1))
            for features, width, step in zip(
                self.maps, encoders.CHANNELS["mobilenet"], (8, 4, 2, 1), strict=True
            )
        )
        return np.concatenate([x / np.float32(2 * np.sqrt((x * x).sum()) + 1e-6) for x in means])

    def _pixel_sources(self) -> tuple[Bytes, Floats, Floats]:
        rows = read_only(self.rgb.reshape(len(self.rgb), -1))
        return rows, self.colors, self.illuminant.cast().astype(np.float32)


@kernel
def _pixel_planes(rows: Bytes, colors: Floats, cast: Floats, y: int, planes: Floats) -> None:
    """Log color, RGB, chroma against the illuminant, and brightness against the 8 neighbors."""
    _, height, width = colors.shape
    for x in range(0, width, LANES):
        for c, values in enumerate(load_colors(rows, (y, 3 * x))):
            store(planes, (c, x), load(colors, (c, y, x)))
            store(planes, (3 + c, x), values / 64)
        for c in range(2):
            store(planes, (6 + c, x), load(colors, (1 + c, y, x)) - cast[c])
    own = colors[0, y]
    for k in range(8):
        i, j = divmod(k + k // 4, 3)
        other, out = colors[0, min(max(y + i - 1, 0), height - 1)], planes[8 + k]
        for x in range(width - 2):
            out[x + 1] = other[np.uint64(x + j)] - own[x + 1]
        out[0] = other[max(j - 1, 0)] - own[0]
        out[width - 1] = other[min(width + j - 2, width - 1)] - own[-1]


@kernel
def _pixels_at(rows: Bytes, colors: Floats, cast: Floats, ys: Ints, xs: Ints) -> Floats:
    planes = np.empty((PIXEL_PLANES, colors.shape[2]), np.float32)
    result = np.empty((len(ys), PIXEL_PLANES), np.float32)
    for i in range(len(ys)):
        if i == 0 or ys[i] != ys[i - 1]:
            _pixel_planes(rows, colors, cast, ys[i], planes)
        for c in range(PIXEL_PLANES):
            result[i, c] = planes[c, xs[i]]
    return result


@kernel
def _classify(
    rows: Bytes, colors: Floats, cast: Floats, half: Floats, weights: Floats, output: Floats,
    top: int, bottom: int, planes: Floats, widened: Floats, logits: Floats,
) -> None:  # fmt: skip
    """Finish the perceptron on a band, with pixels in the lanes.

    `half` is (units, rows, W/2), the hidden layer's sum over all maps, from the band's first row.
    `widened` takes its two latest rows at full width.
    """
    width, units = logits.shape[2], weights.shape[1]
    for y in range(top, bottom):
        upper, lower = (y - top) >> 1, min((y - top + 1) >> 1, half.shape[1] - 1)
        if y == top or lower != upper:
            for unit in range(min(units, len(half))):
                source, out = half[unit, lower], widened[lower & 1, unit]
                for x in range(len(source) - 1):
                    out[2 * x] = source[x]
                    out[2 * x + 1] = np.float32(0.5) * (source[x] + source[x + 1])
                out[width - 2] = out[width - 1] = source[-1]
        _pixel_planes(rows, colors, cast, y, planes)
        for x in range(0, width, LANES):
            for k in range(len(logits)):
                store(logits, (k, y, x), repeat(output[k, units]))
            for first in range(0, units, SUMS):
                totals = start_sums(0)
                for t in range(SUMS):
                    above = load(widened, (upper & 1, first + t, x))
                    below = load(widened, (lower & 1, first + t, x))
                    bias = weights[PIXEL_PLANES, np.uint64(first + t)]
                    totals = add_to(totals, t, 0.5 * (above + below) + bias)
                for c in range(PIXEL_PLANES):
                    values = load(planes, (c, x))
                    for t in range(SUMS):
                        totals = add_to(totals, t, weights[c, np.uint64(first + t)] * values)
                for k in range(len(logits)):
                    total = load(logits, (k, y, x))
                    for t in range(SUMS):
                        total = total + output[k, np.uint64(first + t)] * larger(totals[t], 0)
                    store(logits, (k, y, x), total)


@kernel
def _add_scores(
    logits: Floats, scores: Floats, by_color: Floats, colors: Floats, weight: np.float32
) -> None:
    """Complete the scores with their color terms, and clip them below the best before adding."""
    best = np.empty(logits.shape[2], np.float32)
    for y in range(logits.shape[1]):
        best[:] = -1e30
        for k in range(len(scores)):
            for x in range(len(best)):
                for c in range(3):
                    scores[k, y, x] += by_color[k, c] * colors[c, y, x]
                best[x] = max(best[x], scores[k, y, x])
        for k in range(len(logits)):
            for x in range(len(best)):
                floor = best[x] - _MAX_SCORE_GAP
                own, background = max(scores[k + 1, y, x], floor), max(scores[0, y, x], floor)
                logits[k, y, x] += weight * (own - background)


@kernel
def _add_regions(band: Floats, by_region: Floats, regions: Ints) -> None:
    for y in range(len(band)):
        for x in range(band.shape[1]):
            region = max(regions[y, x], 0)
            for c in range(0, band.shape[2], LANES):
                store(band, (y, x, c), load(band, (y, x, c)) + load(by_region, (region, c)))


@kernel
def _interpolate(features: Floats, ys: Floats, xs: Floats) -> Floats:
    """Bilinear, with the last row and column repeated."""
    height, width, channels = features.shape
    result = np.empty((len(ys), channels), np.float32)
    for i in range(len(ys)):
        top, left = int(ys[i]), int(xs[i])
        bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
        for c in range(0, channels, LANES):
            upper, lower = load(features, (top, left, c)), load(features, (bottom, left, c))
            upper = upper + (xs[i] - left) * (load(features, (top, right, c)) - upper)
            lower = lower + (xs[i] - left) * (load(features, (bottom, right, c)) - lower)
            store(result, (i, c), upper + (ys[i] - top) * (lower - upper))
    return result
