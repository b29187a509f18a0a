import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import floats, rngs

from chromaseg.nn.ensembles import average
from chromaseg.nn.layers import Layer
from chromaseg.nn.mlp import MLP


@given(rngs, st.integers(1, 9), st.integers(1, 700))
def test_mlps_and_their_average(rng, inputs, count):
    features, scorers, expected = floats(rng, inputs, count), [], []
    for hidden in (3, 6):
        first, last = (
            Layer(floats(rng, hidden, inputs), floats(rng, hidden)),
            Layer(floats(rng, 1, hidden), floats(rng, 1)),
        )
        scorers.append(MLP((first, last)))
        expected.append(
            last.weights[0] @ (first.weights @ features + first.biases[:, None]).clip(0)
            + last.biases
        )
    assert_allclose(scorers[0].logits(features), expected[0], atol=1e-4)
    assert_allclose(average(scorers).logits(features), np.mean(expected, axis=0), atol=1e-4)
