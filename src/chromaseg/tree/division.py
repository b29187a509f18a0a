"""Divisive clustering, stopped by the border criterion (section 3.3, Eq. 5)."""

from dataclasses import dataclass, field

import numpy as np

from chromaseg.arrays import Bools, Bytes, Doubles, Floats, Indices, Ints
from chromaseg.imaging.resizing import as_planes
from chromaseg.kernels.jit import kernel
from chromaseg.tree import em
from chromaseg.tree.edges import edge_distance
from chromaseg.tree.hue import initial_membership
from chromaseg.tree.packing import Frame, make_frame, pack, sample
from chromaseg.tree.settings import TreeSettings
from chromaseg.tree.whitening import Gaussian, alpha, whitening_matrix


@dataclass(eq=False, slots=True)
class Node:
    """A cluster of the tree.

    Attributes:
        gaussian: The mean and covariance of its colors.
        depth: 0 for the root.
        alpha: Its similarity to the target's direction (Eq. 4); None for the root, and in a tree
            grown without a direction.
        border: The border score of its split (Eq. 5), accepted or not; None if none was tried.
        children: Its two subclusters, or none.
    """

    gaussian: Gaussian
    pixels: Indices = field(repr=False)
    depth: int = 0
    alpha: float | None = None
    border: float | None = None
    children: tuple["Node", ...] = field(default=(), repr=False)

    @property
    def size(self) -> int:
        """Its number of pixels, at the working size."""
        return len(self.pixels)


@dataclass(frozen=True, eq=False, repr=False)
class ColorTree:
    """The clusters of an image at its working size. In `nodes`, parents come before children."""

    rgb: Bytes
    settings: TreeSettings
    nodes: list[Node]
    frame: Frame

    @property
    def root(self) -> Node:
        return self.nodes[0]

    @property
    def leaves(self) -> list[Node]:
        return [node for node in self.nodes if not node.children]

    @property
    def edges(self) -> Floats:
        """The edge distance image D (Eq. 1)."""
        return self.frame.crop(self.frame.edges)

    def labels(self, nodes: list[Node] | None = None) -> Ints:
        """Each pixel's index in `nodes`, which are the leaves by default; -1 if it is in none."""
        labels = np.full(len(self.frame.edges), -1, np.int32)
        for index, node in enumerate(self.leaves if nodes is None else nodes):
            labels[node.pixels.astype(np.intp)] = index  # NumPy is slow with other indices.
        return np.ascontiguousarray(self.frame.crop(labels))

    def mask(self, node: Node) -> Bools:
        return self.labels([node]) >= 0

    def best_leaf(self) -> Node | None:
        """The paper's selection: the leaf with the largest α, unless all were pruned."""
        kept = [leaf for leaf in self.leaves if not _is_pruned(leaf, self.settings)]
        return max(kept, key=lambda leaf: leaf.alpha or 0, default=None)

    def __repr__(self) -> str:
        return f"<ColorTree: {len(self.nodes)} nodes, {len(self.leaves)} leaves>"


def grow_tree(
    rgb: Bytes, valid: Bools, settings: TreeSettings, direction: Doubles | None = None
) -> ColorTree:
    """Cluster the `valid` pixels, of which there must be one. A `direction` turns on pruning."""
    edges = edge_distance(rgb, settings.edge_window, color=settings.color_edges)
    frame = make_frame(rgb, edges, max(settings.smoothing_window // 2, 1))
    pixels = frame.positions(valid)
    root = Node(gaussian_of(rgb, valid), pixels)
    smallest = max(settings.min_share * root.size, 1)
    smallest_parent = max(settings.min_parent_share * root.size, 1)

    nodes, level = [root], [root]
    for _ in range(settings.max_depth):
        level = [n for n in level if n.size > smallest_parent and not _is_pruned(n, settings)]
        for node in level:
            node.border, halves = _split(node, frame, settings)
            if node.border > settings.delta and min(half.size for half in halves) >= smallest:
                node.children = halves
        level = [child for node in level for child in node.children]
        if direction is not None:
            for node in level:
                node.alpha = alpha(root.gaussian.whiten(node.gaussian.mean), direction)
        nodes += level
    return ColorTree(rgb, settings, nodes, frame)


def gaussian_of(rgb: Bytes, mask: Bools) -> Gaussian:
    colors = as_planes(rgb).reshape(3, -1)
    member = mask.ravel().astype(np.float32)
    return em.as_gaussian(em.maximize(colors, member, member)[0])


def _is_pruned(node: Node, settings: TreeSettings) -> bool:
    return node.alpha is not None and node.alpha < settings.epsilon


def _split(node: Node, frame: Frame, settings: TreeSettings) -> tuple[float, tuple[Node, ...]]:
    """The border score and the two halves of the node's best split."""
    cells = pack(frame, node.pixels)
    constraint = em.UNCONSTRAINED
    if settings.spatial and settings.smoothing_window > 1:
        constraint = em.constraint_of(cells)
    colors, member, while_fitting = cells.colors, cells.member, constraint
    if settings.sample_size:
        colors, member = sample(colors, member, settings.sample_size)
        while_fitting = em.UNCONSTRAINED
    whitening = whitening_matrix(node.gaussian.covariance)
    first = initial_membership(colors, member, node.gaussian.mean, whitening)
    components = em.fit(
        colors, member, first, settings.iterations, settings.balanced, while_fitting
    )
    first = em.expect(cells.colors, cells.member, components, constraint)

    border, *halves = divide(first, cells.member, cells.edges, cells.positions, *cells.vertical[:2])
    components = em.maximize(cells.colors, cells.member, first)
    return border, (
        Node(em.as_gaussian(components[0]), halves[0], node.depth + 1),
        Node(em.as_gaussian(components[1]), halves[1], node.depth + 1),
    )


@kernel
def divide(
    first: Floats, member: Floats, edges: Floats, positions: Indices, up: Indices, down: Indices
) -> tuple[float, Indices, Indices]:
    """Harden the responsibilities in `first`; return the border score (Eq. 5) and both halves."""
    count = len(member)
    sides = np.empty(count, np.uint8)  # One bit for each half, and none for padding.
    for j in range(count):
        first[j] = first[j] > 0.5
        sides[j] = np.int32(member[j] + first[j])

    halves = np.empty((2, count), np.uint32)
    firsts = seconds = np.uint32(0)
    on_border = np.empty(count - 2, np.uint8)
    for j in range(count - 2):
        side = sides[j + 1]
        halves[0, firsts] = halves[1, seconds] = positions[j + 1]
        firsts, seconds = np.uint32(firsts + (side >> 1)), np.uint32(seconds + (side & 1))
        near = sides[j] | sides[j + 2] | sides[up[j + 1]] | sides[down[j + 1]]
        on_border[j] = (side != 0) & (side | near == 3)

    strength = length = np.float32(0)
    for j in range(count - 2):
        strength += edges[j + 1] * np.float32(on_border[j])
        length += np.float32(on_border[j])
    border = float(strength / max(length, np.float32(1)))
    return border, halves[0, :firsts].copy(), halves[1, :seconds].copy()  # Views would pin it all.
