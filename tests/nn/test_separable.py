import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from scipy.ndimage import map_coordinates

from chromaseg.kernels.simd import LANES
from chromaseg.nn.layers import Layer
from chromaseg.nn.separable import (
    HARDSWISH,
    LINEAR,
    RELU,
    InvertedResidual,
    add_upsampled,
    packed,
    pointwise,
    strided_stem,
)

ACTIVATIONS = {
    LINEAR: lambda x: x,
    RELU: lambda x: x.clip(0),
    HARDSWISH: lambda x: x * (x + 3).clip(0, 6) / 6,
}
sides, channels, seeds = st.integers(1, 21), st.integers(1, 40), st.integers(0, 99)
activations = st.sampled_from(list(ACTIVATIONS))


def normal(rng, *shape):
    return rng.normal(size=shape).astype(np.float32)


def random_layer(rng, *shape):
    return Layer(normal(rng, *shape) / np.float32(np.prod(shape[1:]) ** 0.5), normal(rng, shape[0]))


def filled_up(source):
    return np.pad(source, [(0, 0), (0, 0), (0, -source.shape[2] % LANES)])


def dense(source, layer, activation=LINEAR):
    return ACTIVATIONS[activation](source @ layer.weights.T + layer.biases)


@given(sides, sides, channels, channels, activations, seeds)
def test_pointwise(height, width, inputs, outputs, activation, seed):
    rng = np.random.default_rng(seed)
    source, layer = normal(rng, height, width, inputs), random_layer(rng, outputs, inputs)
    wanted = filled_up(dense(source, layer, activation))
    assert_allclose(pointwise(source, packed(layer), activation), wanted, atol=1e-4)


@given(sides, sides, seeds)
def test_the_stem(height, width, seed):
    rng = np.random.default_rng(seed)
    image, layer = normal(rng, height + 2, width + 2, 3), random_layer(rng, 16, 3, 3, 3)
    windows = sliding_window_view(image, (3, 3), (0, 1))[::2, ::2]
    wanted = np.einsum("yxcij,oijc->yxo", windows, layer.weights) + layer.biases
    assert_allclose(strided_stem(image, packed(layer), LINEAR), wanted, atol=1e-4)


@given(
    sides, st.integers(1, 80), st.sampled_from([16, 24]), channels, st.booleans(),
    st.sampled_from([3, 5]), st.sampled_from([1, 2]), activations, seeds,
)  # fmt: skip
def test_an_inverted_residual(height, width, inputs, wide, expands, size, stride, activation, seed):
    rng, wide = np.random.default_rng(seed), wide if expands else inputs
    source = normal(rng, height, width, inputs)
    expansion = random_layer(rng, wide, inputs) if expands else None
    depthwise, projection = random_layer(rng, wide, 1, size, size), random_layer(rng, 24, wide)

    expanded = dense(source, expansion, activation) if expands else source
    padded = np.pad(expanded, [(size // 2,) * 2] * 2 + [(0, 0)])
    windows = sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]
    filtered = np.einsum("yxcij,cij->yxc", windows, depthwise.weights[:, 0]) + depthwise.biases
    wanted = dense(ACTIVATIONS[activation](filtered), projection)
    if stride == 1 and inputs == 24:
        wanted += source

    block = InvertedResidual.of(
        expansion, depthwise, projection, stride=stride, activation=activation
    )
    assert_allclose(block(filled_up(source)), filled_up(wanted), atol=1e-4)


@given(sides, sides, st.integers(0, 5), seeds)
def test_adding_an_upsampled_map(height, width, top, seed):
    rng = np.random.default_rng(seed)
    fine = normal(rng, height, width, 32)
    coarse = normal(rng, (top + height + 1) // 2, (width + 1) // 2, 32)
    ys, xs, cs = np.indices(fine.shape)
    larger = map_coordinates(coarse, [(top + ys) / 2, xs / 2, cs], order=1, mode="nearest")
    wanted = (fine + larger).clip(0)
    assert_allclose(add_upsampled(fine, coarse, top, 0.0), wanted, atol=1e-5)
