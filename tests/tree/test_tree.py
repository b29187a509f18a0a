import equations
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import BLUE, SKIN, disc, f1, painted

import chromaseg
from chromaseg import InputError, TreeSettings
from chromaseg.targets.catalog import find_target
from chromaseg.tree import em, hue
from chromaseg.tree.division import divide, gaussian_of
from chromaseg.tree.edges import edge_distance
from chromaseg.tree.packing import make_frame, pack
from chromaseg.tree.whitening import whitening_matrix

seeds = st.integers(0, 10**6)


def random_cluster(seed, size=3):
    """A noisy image, a ragged cluster in it, its edges, and the cluster packed."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(8, 40, 2)
    rgb = rng.normal(rng.uniform(60, 200, 3), rng.uniform(8, 30, 3), (*shape, 3))
    rgb = rgb.clip(0, 255).astype(np.uint8)
    member = rng.random(shape) < rng.uniform(0.4, 1.1)
    edges = rng.random(shape).astype(np.float32)
    frame = make_frame(rgb, edges, size // 2)
    return rgb, member, edges, frame, pack(frame, frame.positions(member))


@given(seeds, st.integers(2, 20), st.integers(2, 20), st.sampled_from([1, 3, 5, 9]))
def test_edge_distance_is_equation_1(seed, height, width, k):
    rgb = np.random.default_rng(seed).integers(0, 2 + seed % 255, (height, width, 3), np.uint8)
    assert_allclose(edge_distance(rgb, k), equations.edge_distance(rgb, k), atol=1e-4)


@given(seeds, st.sampled_from([3, 5]))
def test_em_iterations_apply_equation_2(seed, size):
    rgb, member, edges, _, cells = random_cluster(seed, size)
    inside, constraint = cells.member > 0, em.constraint_of(cells)
    first = np.random.default_rng(seed).random(len(inside), np.float32) * cells.member
    expected = first[inside].astype(float)
    for _ in range(2):
        expected = equations.em_step(rgb.astype(float), member, expected, edges, size)
    components = em.fit(cells.colors, cells.member, first, 2, False, constraint)
    shares = em.expect(cells.colors, cells.member, components, constraint)
    assert_allclose(shares[inside], expected, atol=2e-3)
    assert not shares[~inside].any()


@given(seeds)
def test_division_scores_the_border_by_equation_5(seed):
    rgb, member, edges, frame, cells = random_cluster(seed)
    first = cells.member * (cells.colors[0] > rgb[..., 0].mean())
    border, *halves = divide(first, cells.member, cells.edges, cells.positions, *cells.vertical)
    redder = rgb[..., 0] > rgb[..., 0].mean()
    assert border == pytest.approx(equations.border_score(member & redder, member & ~redder, edges))
    assert_array_equal(halves[0], frame.positions(member & redder))
    assert_array_equal(halves[1], frame.positions(member & ~redder))


@given(seeds, st.integers(0, 3), st.booleans())
def test_whitening_is_the_inverse_root_of_the_covariance(seed, rank, equal_channels):
    spread = np.random.default_rng(seed).normal(0, 80, (3, rank))[[0, 1, 2 - equal_channels]]
    covariance = spread @ spread.T + np.eye(3)
    variances, axes = np.linalg.eigh(covariance)
    assert_allclose(whitening_matrix(covariance), axes / np.sqrt(variances) @ axes.T, atol=1e-8)


@given(seeds)
def test_initialization_is_fuzzy_k_means_on_shifted_hue(seed):
    rgb, member, _, _, cells = random_cluster(seed)
    mean, covariance = gaussian_of(rgb, member)
    arguments = (mean, whitening_matrix(covariance))
    hues = hue.hue_bins(cells.colors, *arguments)[cells.member > 0].astype(int)
    assert np.abs((hues - equations.hues(rgb[member].astype(float)) + 1) % 360 - 1).max() <= 1

    histogram = np.bincount(hues, minlength=360)
    cut = sum(np.roll(histogram, shift) for shift in range(-7, 8)).argmin()
    shares = hue.initial_membership(cells.colors, cells.member, *arguments)[cells.member > 0]
    assert_allclose(shares, equations.fuzzy_two_means((hues - cut) % 360), atol=1e-3)


def test_nodes_show_their_gaussian_size_border_and_alpha(astronaut):
    tree = chromaseg.segment(astronaut, method="paper").tree
    everything, direction = tree.rgb.reshape(-1, 3).astype(float), find_target("skin").direction
    assert len(tree.nodes) > 3
    for node in tree.nodes[1:]:
        colors = tree.rgb[tree.mask(node)].astype(float)
        mean, covariance = equations.gaussian(colors, None)
        assert node.size == len(colors)
        assert_allclose(node.gaussian.mean, mean, atol=0.01)
        assert_allclose(node.gaussian.covariance, covariance, atol=0.1)
        expected = equations.alpha(equations.whiten(mean, everything), direction)
        assert node.alpha == pytest.approx(expected, rel=1e-3)
        if node.children:
            assert node.alpha >= 0
            assert node.border > 0.23
            assert sum(child.size for child in node.children) == node.size
    assert tree.best_leaf().alpha == max(leaf.alpha for leaf in tree.leaves)


def test_settings_take_effect(astronaut):
    def paper(**settings):
        return chromaseg.segment(astronaut, method="paper", settings=TreeSettings(**settings))

    assert len(paper(delta=1).tree.nodes) == 1
    assert not paper(epsilon=1e6).found
    assert len(paper(epsilon=-1e6).tree.nodes) > len(paper().tree.nodes)
    assert_array_equal(paper(spatial=False).mask, paper(smoothing_window=1).mask)
    for change in ({"spatial": False}, {"smoothing_window": 5}, {"edge_window": 1}):
        assert (paper(**change).mask != paper().mask).any()


@pytest.mark.parametrize("bad", [{"edge_window": 4}, {"delta": np.nan}, {"max_depth": 1.5}])
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        TreeSettings(**bad)


def test_the_paper_method_gives_a_large_image_a_sharp_mask():
    shape = (1200, 1600)
    face = disc(700, 500, 350, shape)
    assert (
        f1(chromaseg.segment(painted(BLUE, (face, SKIN), shape=shape), method="paper").mask, face)
        > 0.995
    )


def test_the_paper_method_ignores_orientation(astronaut):
    photo = astronaut[::2, ::2][:250, :250]
    mask = chromaseg.segment(photo, method="paper").mask
    for turn in (np.fliplr, np.rot90):
        assert f1(chromaseg.segment(turn(photo), method="paper").mask, turn(mask)) > 0.999
