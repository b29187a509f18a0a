import numpy as np
from equations import windows
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import floats, rngs, shapes

from chromaseg.imaging import filters
from chromaseg.nn import backbone, convolution
from chromaseg.nn.layers import Layer, read_network
from chromaseg.targets.catalog import load_builtin


def slow_convolution(planes, layer):
    patches = np.array([windows(plane, 3) for plane in planes])
    sums = np.einsum("iyxab,oiab->oyx", patches, layer.weights, optimize=True)
    return (sums + layer.biases[:, None, None]).astype(np.float32)


@given(rngs, shapes, st.integers(1, 16), st.integers(1, 40))
def test_convolution(rng, shape, inputs, middle):
    expected = floats(rng, inputs, *shape)
    found = convolution.channels_last(expected)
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
    assert_allclose(convolution.add_upsampled(fine, coarse), expected, atol=1e-5)


def test_the_shipped_networks_are_their_layers_in_order():
    inputs = floats(np.random.default_rng(0), 8, 32, 48) / 2

    def run(stack, count):
        for _ in range(count):
            stack = slow_convolution(stack, next(layers)).clip(0)
        return stack

    layers = iter(load_builtin("object").prior.layers)
    skips = [run(inputs, 1)]
    for _ in range(4):
        skips.append(run(filters.downsample(skips[-1]), 2))
    stack = skips.pop()
    while skips:
        stack = (
            skips.pop() + slow_convolution(stack, next(layers)).repeat(2, 1).repeat(2, 2)
        ).clip(0)
    expected = slow_convolution(stack, next(layers)).reshape(2, 2, 32, 48).transpose(2, 0, 3, 1)
    assert_allclose(
        load_builtin("object").prior.logits(inputs), expected.reshape(64, 96), atol=2e-3
    )

    layers = iter(read_network(backbone.NETWORK))
    stack = run(inputs, 1)
    for found in backbone.feature_maps(inputs):
        stack = run(filters.downsample(stack), 2)
        assert_allclose(found.transpose(2, 0, 1), slow_convolution(stack, next(layers)), atol=2e-3)
