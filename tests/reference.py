"""Random inputs, and slow and obvious versions of what several kernels do."""

import numpy as np
from hypothesis import strategies as st
from scipy import ndimage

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
