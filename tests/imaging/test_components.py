import numpy as np
from hypothesis import given
from numpy.testing import assert_array_equal
from reference import colors, rngs, shapes
from skimage.measure import label

from chromaseg.arrays import read_only
from chromaseg.imaging.components import Components, remove_small_components
from chromaseg.region_merging import superpixels


@given(rngs, shapes)
def test_connected_components(rng, shape):
    labels = rng.integers(-1, rng.integers(1, 4), shape, np.int32)
    runs = Components.of(labels)
    components, owners = runs.image(), runs.labels
    assert_array_equal(runs.sizes(), np.bincount(components.ravel() + 1)[1:])
    parts = label(labels > 0, connectivity=1)
    is_large = np.bincount(parts.ravel())[parts] >= 3
    assert_array_equal(remove_small_components(labels > 0, 3), is_large & (labels > 0))
    assert_array_equal(components + 1, label(labels, background=-1, connectivity=1))
    assert_array_equal(np.append(owners, -1)[components], labels)
    merged = superpixels.merge_small_components(labels, read_only(colors(rng, shape)), 4)
    assert_array_equal(merged + 1, label(merged, background=-1, connectivity=1))
    assert_array_equal(merged < 0, labels < 0)
