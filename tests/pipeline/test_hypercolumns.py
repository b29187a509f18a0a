from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scenes import rust_scene

from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import resize_plane
from chromaseg.nn.layers import Layer
from chromaseg.pipeline.hypercolumns import Hypercolumns
from chromaseg.pipeline.prediction import Prediction
from chromaseg.pipeline.upsampling import full_size_labels
from chromaseg.targets.config import PipelineConfig
from chromaseg.targets.head import DESCRIPTOR_SIZE, Head, input_widths

WHOLE = PipelineConfig.for_head()
TILED = replace(WHOLE, region_features=())
cells = st.integers(1, 5)


def random_head(config, hidden, outputs):
    rng, widths = np.random.default_rng(0), input_widths(config)
    layers = (
        Layer(*(rng.normal(0, 0.1, x).astype(np.float32) for x in (shape, shape[0])))
        for shape in ((hidden, sum(widths)), (outputs, hidden))
    )
    return Head(widths, *layers, np.zeros((1, DESCRIPTOR_SIZE), np.float32))


@given(cells, cells, st.sampled_from([WHOLE, TILED]), st.integers(1, 40), st.integers(1, 31))
@settings(max_examples=15)
def test_the_head_is_a_perceptron_on_each_pixels_row(rows, columns, config, hidden, outputs):
    rgb = rust_scene(0, (16 * rows, 16 * columns))[0]
    features, head = Hypercolumns.of(rgb, None, config), random_head(config, hidden, outputs)
    table = features.at(*np.indices(rgb.shape[:2]).reshape(2, -1))
    units = (table @ head.hidden.weights.T + head.hidden.biases).clip(0)
    wanted = units @ head.output.weights.T + head.output.biases
    assert_allclose(features.logits(head).reshape(outputs, -1), wanted.T, atol=2e-3)


def test_a_pixels_own_features():
    rgb = rust_scene(0, (32, 48))[0]
    features = Hypercolumns.of(rgb, None, TILED)
    colors = features.colors.transpose(1, 2, 0)
    windows = sliding_window_view(np.pad(colors[..., 0], 1, "edge"), (3, 3)).reshape(32, 48, 9)
    neighbors = np.delete(windows, 4, axis=2) - colors[..., :1]
    wanted = np.dstack([colors, rgb / 64, colors[..., 1:] - features.illuminant.cast(), neighbors])
    table = features.at(*np.indices((32, 48)).reshape(2, -1))
    assert_allclose(table[:, :16], wanted.reshape(-1, 16), atol=1e-5)


@pytest.mark.parametrize("shape", [(12, 16), (50, 41)])
def test_labels_are_the_argmax_of_interpolated_logits(shape):
    logits = np.random.default_rng(0).normal(size=(4, 12, 16)).astype(np.float32)
    prediction = Prediction.of_logits(Box.whole(shape), np.zeros((12, 16, 3)), logits, WHOLE)
    mask = np.indices(shape).sum(axis=0) % 3 > 0
    wanted = np.argmax([resize_plane(plane, shape) for plane in logits], axis=0) + 1
    assert_array_equal(full_size_labels(mask, prediction), wanted * mask)

    probabilities = prediction.class_probabilities
    assert_allclose(probabilities.sum(axis=0), 1, atol=1e-5)
    assert_array_equal(probabilities.argmax(axis=0) > 0, prediction.probability > 0.5)
    assert_array_equal(prediction.of_class(2).probability, probabilities[2])
