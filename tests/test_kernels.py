"""Each kernel outside the paper, against a slow and obvious version."""

import numpy as np
from equations import windows
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.measure import label

from chromaseg import pictures
from chromaseg.arrays import frozen
from chromaseg.geometry import Box
from chromaseg.measurement import sum_mask
from chromaseg.merging import atoms
from chromaseg.merging.hierarchy import COLOR, LARGE, SIZE, join_all
from chromaseg.resampling import as_planes, resize, stretch, swap_red_and_blue, transpose
from chromaseg.targets import adaptation, convolution, patterns, planes
from chromaseg.targets.boundary import Boundary
from chromaseg.targets.catalog import shipped
from chromaseg.targets.ensembles import average
from chromaseg.targets.layers import Layer, read_network
from chromaseg.targets.light import estimate_light
from chromaseg.targets.scene import analyze
from chromaseg.targets.scorer import Scorer
from chromaseg.targets.shape import input_planes
from chromaseg.trackers.motion import estimate_motion
from chromaseg.tree.division import gaussian_of
from chromaseg.tree.pieces import Pieces, without_small_parts

rngs = st.integers(0, 10**6).map(np.random.default_rng)
shapes = st.tuples(st.integers(1, 40), st.integers(1, 40))


def floats(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def colors(rng, shape):
    return rng.integers(0, 256, (*shape, 3), np.uint8)


def enlarged(plane, shape):
    axes = [
        (np.arange(new) + 0.5) * old / new - 0.5
        for old, new in zip(plane.shape, shape, strict=True)
    ]
    return ndimage.map_coordinates(plane, np.meshgrid(*axes, indexing="ij"), float, 1, "nearest")


@given(rngs, shapes)
def test_transpose(rng, shape):
    for matrix in (floats(rng, *shape), colors(rng, shape)[..., 0].copy()):
        assert_array_equal(transpose(matrix), matrix.T)


@given(rngs, shapes, shapes)
def test_resize_averages_areas_or_interpolates(rng, old, new):
    def matrix(old, new):
        if new > old:
            return enlarged(np.eye(old), (new, old))
        return np.eye(old).repeat(new, axis=0).reshape(new, old, old).mean(axis=1)

    rgb = colors(rng, old)
    expected = np.einsum("ay,bx,yxc->abc", *map(matrix, old, new), rgb, optimize=True)
    assert_allclose(resize(rgb, new), expected, atol=1.01)
    assert_array_equal(swap_red_and_blue(rgb), rgb[..., ::-1])
    assert_array_equal(as_planes(rgb), rgb.transpose(2, 0, 1))
    assert_allclose(stretch(as_planes(rgb)[1], new), expected[..., 1], atol=1e-3)


@given(rngs, shapes, st.integers(0, 8))
def test_plane_filters(rng, shape, reach):
    stack = floats(rng, 2, *shape)
    blurred = ndimage.uniform_filter(stack, 2 * reach + 1, mode="nearest", axes=(1, 2))
    assert_allclose(planes.blur(stack, reach), blurred, atol=1e-5)
    doubled = planes.double(stack)
    assert_allclose(doubled[1], enlarged(stack[1], doubled.shape[1:]), atol=1e-5)
    assert_allclose(
        planes.halve(doubled), doubled.reshape(2, shape[0], 2, -1, 2).mean((2, 4)), atol=1e-5
    )


@given(rngs, shapes, shapes)
def test_means_over_regions(rng, shape, region_shape):
    stack, regions = floats(rng, *shape, 32), rng.integers(-1, 5, region_shape, np.int32)
    values = np.array([enlarged(stack[..., c], region_shape).ravel() for c in range(32)])
    expected = (regions.ravel() == np.arange(5)[:, None]) @ values.T
    sizes = np.float32([1, 2, 3, 4, 5])
    assert_allclose(planes.region_means(stack, regions, sizes), expected.T / sizes, atol=2e-3)


@given(rngs, shapes, st.integers(1, 16), st.integers(1, 40))
def test_convolution(rng, shape, inputs, middle):
    expected = floats(rng, inputs, *shape)
    found = convolution.as_map(expected)
    for outputs in (middle, 5):
        layer = Layer(floats(rng, outputs, len(expected), 3, 3) / 9, floats(rng, outputs))
        expected = slow_convolution(expected, layer).clip(0)
        found = convolution.convolve(found, convolution.Filters.of(layer))
        assert_allclose(found[..., :outputs], expected.transpose(1, 2, 0), atol=2e-4)


@given(rngs, shapes)
def test_pooling_and_enlarging(rng, shape):
    fine = floats(rng, 2 * shape[0], 2 * shape[1], 32)
    coarse = convolution.pool(fine)
    assert_allclose(coarse, fine.reshape(shape[0], 2, -1, 2, 32).mean((1, 3)), atol=1e-5)
    expected = (fine + coarse.repeat(2, 0).repeat(2, 1)).clip(0)
    assert_allclose(convolution.add_enlarged(fine, coarse), expected, atol=1e-5)


def slow_convolution(planes, layer):
    patches = np.array([windows(plane, 3) for plane in planes])
    sums = np.einsum("iyxab,oiab->oyx", patches, layer.weights, optimize=True)
    return (sums + layer.biases[:, None, None]).astype(np.float32)


def test_the_shipped_networks_are_their_layers_in_order():
    inputs = floats(np.random.default_rng(0), 8, 32, 48) / 2

    def run(stack, count):
        for _ in range(count):
            stack = slow_convolution(stack, next(layers)).clip(0)
        return stack

    layers = iter(shipped("skin").prior.layers)
    skips = [run(inputs, 1)]
    for _ in range(4):
        skips.append(run(planes.halve(skips[-1]), 2))
    stack = skips.pop()
    while skips:
        stack = (
            skips.pop() + slow_convolution(stack, next(layers)).repeat(2, 1).repeat(2, 2)
        ).clip(0)
    expected = slow_convolution(stack, next(layers)).reshape(2, 2, 32, 48).transpose(2, 0, 3, 1)
    assert_allclose(shipped("skin").prior.logits(inputs), expected.reshape(64, 96), atol=2e-3)

    layers = iter(read_network(patterns.NETWORK))
    stack = run(inputs, 1)
    for found in patterns.feature_maps(inputs):
        stack = run(planes.halve(stack), 2)
        assert_allclose(found.transpose(2, 0, 1), slow_convolution(stack, next(layers)), atol=2e-3)


@given(rngs, st.integers(1, 9), st.integers(1, 700))
def test_scorers_and_their_average(rng, inputs, count):
    features, scorers, expected = floats(rng, inputs, count), [], []
    for hidden in (3, 6):
        first, last = (
            Layer(floats(rng, hidden, inputs), floats(rng, hidden)),
            Layer(floats(rng, 1, hidden), floats(rng, 1)),
        )
        scorers.append(Scorer((first, last)))
        expected.append(
            last.weights[0] @ (first.weights @ features + first.biases[:, None]).clip(0)
            + last.biases
        )
    assert_allclose(scorers[0].logits(features), expected[0], atol=1e-4)
    assert_allclose(average(scorers).logits(features), np.mean(expected, axis=0), atol=1e-4)


@given(rngs)
def test_light_and_log_colors(rng):
    rgb = colors(rng, (32, 64)) // rng.integers(1, 4, 3, np.uint8)
    light, sample = estimate_light(rgb), rgb[::2, ::2].astype(float)
    assert_allclose(light.white_patch, (sample**6).mean(axis=(0, 1)) ** (1 / 6) + 1)
    contrast = np.abs(sample[1:, 1:] - sample[:-1, :-1]).mean(axis=(0, 1))
    assert_allclose(light.gray_edge, contrast, rtol=0.15)

    red, green, blue = np.log(rgb / light.level + 0.06).transpose(2, 0, 1)
    expected = np.float32([(red + green + blue) / 3, red - green, blue - green])
    assert_allclose(analyze(rgb, shape=(32, 64)).colors, expected, atol=1e-5)
    inputs = input_planes(rgb, light)
    assert_allclose(inputs[1], expected[0, ::2, 1::2] + 0.7, atol=1e-5)
    assert_allclose(
        inputs[6:], 4 * (planes.halve(expected[1:]) - light.cast()[:, None, None]), atol=1e-4
    )


@given(rngs, shapes)
def test_color_histograms(rng, shape):
    rgb, weights = colors(rng, shape), rng.random(shape, np.float32)
    space, size = gaussian_of(rgb, weights >= 0), adaptation.BINS
    bins = adaptation.color_bins(rgb, space)
    z = space._replace(covariance=space.covariance + 9 * np.eye(3)).whiten(rgb)
    cells = size / 2 + (size / 2 - 1) * z / np.sqrt(z**2 + 6)
    assert_allclose(np.dstack(np.unravel_index(bins, (size,) * 3)), cells - 0.5, atol=0.501)

    counts = np.bincount(bins.ravel(), weights.ravel(), size**3).reshape((size,) * 3)
    for axis in range(3):
        counts = ndimage.convolve1d(counts, [0.2, 0.6, 0.2], axis, mode="constant")
    histogram = adaptation.histograms(bins, weights)[0]
    assert_allclose(histogram, counts.ravel(), atol=1e-4)
    assert_array_equal(adaptation.look_up(histogram, bins), histogram[bins])


@given(rngs, shapes, st.tuples(st.integers(1, 120), st.integers(1, 120)))
def test_boundary_is_a_local_ridge_regression(rng, shape, full_shape):
    varies = rng.integers(0, 2, 3, np.uint8)  # A channel may be the same everywhere.
    small, full = colors(rng, shape) * varies, colors(rng, full_shape) * varies
    probability = (rng.random(shape) < rng.random() ** 3).astype(np.float32)
    stack = np.dstack([small, probability]).astype(float)
    steps = np.array([windows(p, 3, "edge") - p[..., None, None] for p in stack.transpose(2, 0, 1)])
    sums = np.einsum("ayxij,byxij->yxab", steps, steps)
    slopes = np.linalg.solve(sums[..., :3, :3] + 270 * np.eye(3), sums[..., :3, 3:])[..., 0]
    expected = enlarged(probability - (slopes * small).sum(axis=2), full_shape)
    expected += sum(enlarged(slopes[..., c], full_shape) * full[..., c] for c in range(3))
    for exact in ((0, 1), (0.3, 0.7)):
        bands = Boundary.fit(small, probability).bands(full, Box.whole(full.shape), exact)
        found = np.vstack([band for _, band in bands])
        assert_allclose(found.clip(*exact), expected.clip(*exact), atol=5e-3)


@given(rngs, shapes)
def test_connected_pieces(rng, shape):
    labels = rng.integers(-1, rng.integers(1, 4), shape, np.int32)
    runs = Pieces.of(labels)
    pieces, owners = runs.image(), runs.labels
    assert_array_equal(runs.sizes(), np.bincount(pieces.ravel() + 1)[1:])
    parts = label(labels > 0, connectivity=1)
    is_large = np.bincount(parts.ravel())[parts] >= 3
    assert_array_equal(without_small_parts(labels > 0, 3), is_large & (labels > 0))
    assert_array_equal(pieces + 1, label(labels, background=-1, connectivity=1))
    assert_array_equal(np.append(owners, -1)[pieces], labels)
    merged = atoms.without_specks(labels, frozen(colors(rng, shape)), 4)
    assert_array_equal(merged + 1, label(merged, background=-1, connectivity=1))
    assert_array_equal(merged < 0, labels < 0)


@given(rngs, st.integers(1, 4))
def test_a_full_size_pixel_takes_the_nearby_leaf_of_its_color(rng, factor):
    tree = analyze(colors(rng, (8, 8)), shape=(32, 32)).tree
    rgb = frozen(colors(rng, (16 * factor, 16 * factor)))
    nearby = (
        windows(tree.labels(), 3, "edge").reshape(16, 16, 9).repeat(factor, 0).repeat(factor, 1)
    )
    means = np.array([leaf.gaussian.mean for leaf in tree.leaves])

    def cost(leaves):
        return ((means[leaves] - rgb[:, :, None]) ** 2).sum(axis=3) + 400 * (
            leaves != nearby[..., 4:5]
        )

    chosen = atoms.enlarge(tree, rgb, None)[..., None]
    assert_allclose(cost(chosen)[..., 0], cost(nearby).min(axis=2), atol=0.1)


@given(rngs, shapes | st.sampled_from([(2, 512), (3, 1100)]))
def test_mask_sums_and_overlay(rng, shape):
    rgb, mask = frozen(colors(rng, shape)), rng.random(shape) < rng.random()
    ys, xs = np.nonzero(mask)
    assert sum_mask(rgb, mask) == (mask.sum(), xs.sum(), ys.sum(), *rgb[mask].sum(axis=0))
    weight = np.where(pictures.outline(mask), 1, mask * 100 / 256)[..., None]
    assert_allclose(
        pictures.overlay(rgb, mask), rgb * (1 - weight) + weight * pictures.TINT, atol=1
    )


@given(rngs, shapes)
def test_painted_regions(rng, shape):
    labels, table = rng.integers(1, 4, shape, np.int32), 255 * rng.random((3, 3))
    expected = table[labels - 1] * np.where(pictures.outline(labels), 0.3, 1)[..., None]
    assert_allclose(pictures.paint_regions(labels, table), expected, atol=0.501)


@given(rngs)
def test_joining_always_takes_the_weakest_border(rng):
    rgb, outlines = frozen(colors(rng, (7, 8))), rng.random((7, 8), np.float32)
    pieces = Pieces.of(rng.integers(0, 3, (7, 8), np.int32))
    labels, owners = pieces.image(), pieces.labels
    moments = atoms.measure(labels, rgb, len(owners))[0]
    hierarchy = join_all(*atoms.borders(labels, outlines, len(owners)), moments)
    assert len(hierarchy.joins) == len(owners) - 1
    for (keep, gone), strength in zip(*hierarchy, strict=True):
        borders = {}
        for (y, x), own in np.ndenumerate(labels):
            for other in (labels[min(y + 1, 6), x], labels[y, min(x + 1, 7)]):
                if other != own:
                    borders.setdefault((min(own, other), max(own, other)), []).append(
                        outlines[y, x]
                    )
        strengths = {}
        for pair, values in borders.items():
            step = np.subtract(*(rgb[labels == one].mean(axis=0) for one in pair)) / 255
            area = min(*((labels == one).mean() for one in pair), LARGE) / LARGE
            color = np.sqrt(step @ step - 2.8 * step.mean() ** 2)
            strengths[pair] = (np.mean(values) + COLOR * color) * area**SIZE
        assert_allclose([strength, strengths[keep, gone]], min(strengths.values()), rtol=1e-5)
        labels[labels == gone] = keep


@given(rngs, st.integers(-10, 10), st.integers(-10, 10))
def test_motion_finds_a_shift(rng, dy, dx):
    before = colors(rng, (64, 80)) // 4 + 100
    motion = estimate_motion(before, np.roll(before, (dy, dx), (0, 1)))
    expected = np.roll(np.arange(64 * 80).reshape(64, 80), (dy, dx), (0, 1))
    assert_array_equal(motion.sources[16:-16, 16:-16], expected[16:-16, 16:-16])
    assert not motion.is_cut
