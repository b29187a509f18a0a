"""EM for two Gaussians, with the spatial constraint (section 3.1, Eq. 2).

A component is a row of 13 numbers: its weight in pixels, its mean and its covariance.
"""

import numpy as np

from chromaseg.arrays import Doubles, Floats
from chromaseg.kernels.jit import kernel
from chromaseg.tree.packing import Neighbors, Packed
from chromaseg.tree.whitening import Gaussian

RIDGE = 1.0  # In squared levels. It keeps a flat color's covariance invertible.
_TOLERANCE = 0.1  # EM stops once no mean moves by more levels than this.
_BLOCK = 1024  # Blocked summation: float32 stays accurate over this many squares.

# The weights of a cell's own likelihood and of its neighbors', and where those neighbors are.
Constraint = tuple[Floats, Floats, Neighbors]
UNCONSTRAINED: Constraint = (
    np.empty(0, np.float32),
    np.empty(0, np.float32),
    (np.empty(0, np.uint32),) * 2,
)


def as_gaussian(component: Doubles) -> Gaussian:
    return Gaussian(component[1:4], component[4:].reshape(3, 3))


def constraint_of(cells: Packed) -> Constraint:
    """The parts of Eq. 2 that stay the same in every iteration."""
    return cells.edges, _shared_weight(cells.member, cells.edges, cells.vertical), cells.vertical


@kernel
def fit(
    colors: Floats, member: Floats, first: Floats, iterations: int,
    balanced: bool, constraint: Constraint,
) -> Doubles:  # fmt: skip
    """Two components, from each cell's initial responsibility of the `first`."""
    components = np.zeros((2, 13))
    for iteration in range(iterations):
        if iteration:
            first = expect(colors, member, components, constraint)
        previous, components = components, maximize(colors, member, first)
        moved = 0.0
        for k in range(2):
            for i in range(3):
                moved = max(moved, abs(components[k, 1 + i] - previous[k, 1 + i]))
            if balanced:
                components[k, 0] = 1
        if moved < _TOLERANCE:
            break
    return components


@kernel
def expect(colors: Floats, member: Floats, components: Doubles, constraint: Constraint) -> Floats:
    """The E-step: the first component's responsibility for each cell."""
    densities = likelihoods(colors, member, components)
    if len(constraint[0]):
        constrain(densities, constraint)
    shares = np.empty(len(member), np.float32)
    for j in range(len(member)):
        total = densities[0, j] + densities[1, j] + np.float32(1e-36)
        shares[j] = member[j] * min(densities[0, j] / total, np.float32(1))
    return shares


@kernel
def maximize(colors: Floats, member: Floats, first: Floats) -> Doubles:
    """The M-step: the two components that fit these responsibilities."""
    components = np.zeros((2, 13))
    for k in range(2):
        sums = components[k]
        for start in range(0, len(member), _BLOCK):
            reds, greens, blues = colors[0, start:], colors[1, start:], colors[2, start:]
            shares, whole = first[start:], member[start:]
            n = r = g = b = rr = rg = rb = gg = gb = bb = np.float32(0)
            for j in range(min(_BLOCK, len(member) - start)):
                weight = whole[j] - shares[j] if k else shares[j]
                red, green, blue = weight * reds[j], weight * greens[j], weight * blues[j]
                n, r, g, b = n + weight, r + red, g + green, b + blue
                rr, rg, rb = rr + red * reds[j], rg + red * greens[j], rb + red * blues[j]
                gg, gb, bb = gg + green * greens[j], gb + green * blues[j], bb + blue * blues[j]
            for i, value in enumerate((n, r, g, b, rr, rg, rb, rg, gg, gb, rb, gb, bb)):
                sums[i] += value
        for i in range(1, 13):
            sums[i] /= max(sums[0], 1e-9)
        for i in range(3):
            for j in range(3):
                sums[4 + 3 * i + j] += (RIDGE if i == j else 0) - sums[1 + i] * sums[1 + j]
    return components


@kernel
def likelihoods(colors: Floats, member: Floats, components: Doubles) -> Floats:
    """p(x|θ) times each component's weight, up to one common factor. Padding gets zero."""
    result = np.empty((2, len(member)), np.float32)
    for k in range(2):
        theta = components[k]
        # LDLᵀ decomposition: v is the variance of each channel, given those before it.
        v0 = theta[4]
        l10, l20 = theta[5] / v0, theta[6] / v0
        v1 = max(theta[8] - l10 * theta[5], RIDGE / 2)
        l21 = (theta[9] - l20 * theta[5]) / v1
        v2 = max(theta[12] - l20 * theta[6] - l21 * l21 * v1, RIDGE / 2)
        # The offset of 30 delays underflow, by using the upper half of float32's range too.
        peak = np.float32(30 + np.log(theta[0] + 1e-9) - np.log(v0 * v1 * v2) / 2)
        m0, m1, m2 = np.float32(theta[1]), np.float32(theta[2]), np.float32(theta[3])
        h0, h1, h2 = np.float32(0.5 / v0), np.float32(0.5 / v1), np.float32(0.5 / v2)
        s10, s20, s21 = np.float32(l10), np.float32(l20), np.float32(l21)
        for j in range(len(member)):
            z0 = colors[0, j] - m0
            z1 = colors[1, j] - m1 - s10 * z0
            z2 = colors[2, j] - m2 - s20 * z0 - s21 * z1
            result[k, j] = member[j] * _exp(peak - h0 * z0 * z0 - h1 * z1 * z1 - h2 * z2 * z2)
    return result


@kernel
def constrain(densities: Floats, constraint: Constraint) -> None:
    """Eq. 2, in place: away from edges, a pixel takes the mean likelihood of its neighborhood."""
    own, shared, vertical = constraint
    for k in range(2):
        density = densities[k]
        sums = _window_sums(density, vertical)
        for j in range(len(own)):
            density[j] = own[j] * density[j] + shared[j] * sums[j]


@kernel
def _shared_weight(member: Floats, edges: Floats, vertical: Neighbors) -> Floats:
    """1 − D, over the number of the cluster's pixels in the neighborhood."""
    weights = _window_sums(member, vertical)
    for j in range(len(weights)):
        weights[j] = (np.float32(1) - edges[j]) / max(weights[j], np.float32(1))
    return weights


@kernel
def _window_sums(values: Floats, vertical: Neighbors) -> Floats:
    """The sum over each cell's l×l neighborhood. A tuple's length is known to the compiler."""
    count, radius = len(values), len(vertical) // 2
    rows = np.empty(count, np.float32)
    for j in range(radius):
        rows[j] = rows[count - 1 - j] = 0
    for j in range(count - 2 * radius):
        total = values[j]
        for shift in range(2 * radius):
            total += values[j + shift + 1]
        rows[j + radius] = total
    sums = np.empty(count, np.float32)
    for j in range(count):
        total = rows[j]
        for k in range(len(vertical)):
            total += rows[vertical[k][j]]
        sums[j] = total
    return sums


@kernel
def _exp(x: np.float32) -> np.float32:
    """A polynomial exponential, good to four digits. Unlike the library's, it vectorizes."""
    power = max(x, np.float32(-70)) * np.float32(1.442695)
    whole = np.floor(power)
    f = power - whole
    tail = np.float32(0.24142749) + f * (np.float32(0.05201146) + f * np.float32(0.01353417))
    scale = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return (np.float32(1) + f * (np.float32(0.69300383) + f * tail)) * scale
