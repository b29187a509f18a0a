"""The paper's equations in plain NumPy, slow and obvious. The kernels must agree with them."""

import colorsys

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import multivariate_normal


def windows(plane, size, mode="constant"):
    return sliding_window_view(np.pad(plane, size // 2, mode), (size, size))


def edge_distance(rgb, k):
    """Eq. 1"""
    gray = rgb @ [0.299, 0.587, 0.114]
    laplacian = (windows(gray, 3, "reflect") * [[2, 0, 2], [0, -8, 0], [2, 0, 2]]).sum(axis=(2, 3))
    distances = np.hypot(*(np.mgrid[:k, :k] - k // 2))
    spread = (windows(laplacian.clip(0, 255), k) / (distances + 1)).max(axis=(2, 3))
    return spread / max(spread.max(), 1)


def constrain(likelihood, member, edges, size):
    """Eq. 2"""
    neighbors = np.maximum(windows(member, size).sum(axis=(2, 3)), 1)
    mean = windows(likelihood * member, size).sum(axis=(2, 3)) / neighbors
    return likelihood * edges + (1 - edges) * mean


def whiten(color, colors):
    """Eq. 3"""
    u, s, _ = np.linalg.svd(np.cov(colors.T, bias=True) + np.eye(3))
    return (color - colors.mean(axis=0)) @ (u @ np.diag(s**-0.5) @ u.T)


def alpha(mean, direction):
    """Eq. 4"""
    norm = np.linalg.norm
    return direction @ mean / (norm(direction) * norm(mean) * norm(direction - mean))


def border_score(first, second, edges):
    """Eq. 5"""

    def beside(mask):
        return (windows(mask, 3) * [[0, 1, 0], [1, 0, 1], [0, 1, 0]]).any(axis=(2, 3))

    border = (first & beside(second)) | (second & beside(first))
    return edges[border].mean() if border.any() else 0


def gaussian(colors, weights):
    mean = np.average(colors, axis=0, weights=weights)
    return mean, np.cov(colors.T, aweights=weights, bias=True) + np.eye(3)


def em_step(rgb, member, first, edges, size):
    """An M-step and an E-step: from each member's share in the first cluster to the next."""
    densities = []
    for weights in (first, 1 - first):
        density = weights.sum() * multivariate_normal(*gaussian(rgb[member], weights)).pdf(rgb)
        densities.append(constrain(density.reshape(member.shape), member, edges, size)[member])
    return densities[0] / sum(densities)


def hues(colors):
    balanced = whiten(colors, colors) * [1.01, 1, 1] + 100
    return np.array([int(360 * colorsys.rgb_to_hsv(*color)[0]) for color in balanced])


def fuzzy_two_means(values, iterations=12):
    centers = np.array([90.0, 270.0])
    for _ in range(iterations):
        closeness = 1 / ((values[:, None] - centers) ** 2 + 1e-6)
        shares = closeness / closeness.sum(axis=1, keepdims=True)
        centers = values @ shares**2 / (shares**2).sum(axis=0)
    return shares[:, 0]
