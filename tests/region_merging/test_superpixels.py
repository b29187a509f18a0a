import numpy as np
from equations import windows
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import colors, rngs

from chromaseg.arrays import read_only
from chromaseg.imaging.components import Components
from chromaseg.pipeline.working_image import analyze
from chromaseg.region_merging import superpixels
from chromaseg.region_merging.hierarchy import COLOR, LARGE, SIZE, merge_all
from chromaseg.targets.config import PipelineConfig


@given(rngs, st.integers(1, 4))
def test_a_full_size_pixel_takes_the_nearby_leaf_of_its_color(rng, factor):
    tree = analyze(colors(rng, (8, 8)), PipelineConfig(), shape=(32, 32)).tree
    rgb = read_only(colors(rng, (16 * factor, 16 * factor)))
    nearby = (
        windows(tree.labels(), 3, "edge").reshape(16, 16, 9).repeat(factor, 0).repeat(factor, 1)
    )
    means = np.array([leaf.gaussian.mean for leaf in tree.leaves])

    def cost(leaves):
        return ((means[leaves] - rgb[:, :, None]) ** 2).sum(axis=3) + 400 * (
            leaves != nearby[..., 4:5]
        )

    chosen = superpixels.upsample_labels(tree, rgb, None)[..., None]
    assert_allclose(cost(chosen)[..., 0], cost(nearby).min(axis=2), atol=0.1)


@given(rngs)
def test_merging_always_takes_the_weakest_border(rng):
    rgb, contours = read_only(colors(rng, (7, 8))), rng.random((7, 8), np.float32)
    components = Components.of(rng.integers(0, 3, (7, 8), np.int32))
    labels, owners = components.image(), components.labels
    moments = superpixels.region_moments(labels, rgb, len(owners))[0]
    hierarchy = merge_all(*superpixels.borders(labels, contours, len(owners)), moments)
    assert len(hierarchy.merges) == len(owners) - 1
    for (keep, gone), strength in zip(*hierarchy, strict=True):
        borders = {}
        for (y, x), own in np.ndenumerate(labels):
            for other in (labels[min(y + 1, 6), x], labels[y, min(x + 1, 7)]):
                if other != own:
                    borders.setdefault((min(own, other), max(own, other)), []).append(
                        contours[y, x]
                    )
        strengths = {}
        for pair, values in borders.items():
            step = np.subtract(*(rgb[labels == one].mean(axis=0) for one in pair)) / 255
            area = min(*((labels == one).mean() for one in pair), LARGE) / LARGE
            color = np.sqrt(step @ step - 2.8 * step.mean() ** 2)
            strengths[pair] = (np.mean(values) + COLOR * color) * area**SIZE
        assert_allclose([strength, strengths[keep, gone]], min(strengths.values()), rtol=1e-5)
        labels[labels == gone] = keep
