import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import map_coordinates

from chromaseg.imaging.illuminant import estimate_illuminant
from chromaseg.nn.mobilenet import MobileNet
from chromaseg.nn.rbf import CELL, FEATURES, Features, RBFNetwork
from chromaseg.targets.catalog import load_builtin


def convolve(source, layer):
    """Pointwise or depthwise, by the shape of its weights."""
    outputs, inputs, size, _ = layer.weights.shape
    if size == 1:
        return source[..., :inputs] @ layer.weights[..., 0, 0].T + layer.biases
    windows = sliding_window_view(np.pad(source, [(1, 1), (1, 1), (0, 0)]), (3, 3), (0, 1))
    return (windows * layer.weights.reshape(outputs, 3, 3)).sum(axis=(3, 4)) + layer.biases


def doubled(source):
    places = np.indices((2 * source.shape[0], 2 * source.shape[1])) / 2
    planes = np.moveaxis(source, 2, 0)
    return np.dstack([map_coordinates(x, places, order=1, mode="nearest") for x in planes])


def test_the_decoder_matches_a_slow_one(astronaut):
    network, rgb = load_builtin("skin").prior, astronaut[64:160, 176:256].copy()
    maps = MobileNet(network.layers[:-13])(rgb, estimate_illuminant(rgb).level)
    del maps[3]
    layers = iter(network.layers[-13:])
    current = convolve(maps.pop(), next(layers))
    while maps:
        source = convolve(maps.pop(), next(layers)) + doubled(current)
        wide = convolve(convolve(source, next(layers)).clip(0), next(layers)).clip(0)
        current = convolve(wide, next(layers))
        current += source if source.shape == current.shape else 0
    wanted = current.reshape(48, 40, 2, 2).transpose(0, 2, 1, 3).reshape(96, 80)
    assert_allclose(network.logits(rgb), wanted.clip(-8, 8), atol=5e-3)


@given(st.integers(1, 4), st.integers(1, 4), st.integers(1, 20), st.integers(0, 99))
@settings(max_examples=20)
def test_a_correction_matches_its_basis_and_leaves_unlike_pixels(rows, columns, count, seed):
    rng = np.random.default_rng(seed)
    colors = rng.normal(0, 0.4, (3, rows * CELL, columns * CELL)).astype(np.float32)
    colors[0, 0] = 9
    cells = np.tile(rng.normal(0, 0.03, FEATURES - 3).astype(np.float32), (rows, columns, 1))
    features = Features(colors, cells)
    pixels = features.at(*np.indices(colors.shape[1:]).reshape(2, -1))
    scales = rng.uniform(0.5, 1.5, FEATURES).astype(np.float32)
    centers = rng.choice(pixels[colors.shape[2] :], count) * scales
    centers += rng.normal(0, 0.02, centers.shape)
    network = RBFNetwork(centers, scales, rng.normal(0, 5, count).astype(np.float32))
    change = network(features)
    assert_allclose(change.ravel(), network.basis(pixels) @ network.offsets, atol=2e-3)
    assert_array_equal(change[0], 0)
