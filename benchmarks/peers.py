"""What people use today."""

import json
from pathlib import Path

import cv2
import numpy as np
from skimage.filters import threshold_otsu

from benchmarks.protocol import Method
from chromaseg.imaging.geometry import parse_box

cv2.setNumThreads(1)


def ycrcb_box(rgb: np.ndarray) -> np.ndarray:
    return _within(rgb, cv2.COLOR_RGB2YCrCb, low=(0, 133, 77), high=(255, 173, 127))


def hsv_and_ycrcb_box(rgb: np.ndarray) -> np.ndarray:
    hsv = _within(rgb, cv2.COLOR_RGB2HSV, low=(0, 15, 0), high=(17, 170, 255))
    return hsv & _within(rgb, cv2.COLOR_RGB2YCrCb, low=(0, 135, 85), high=(255, 180, 135))


def jones_rehg(path: Path) -> Method:
    """The published mixtures, marking skin where its likelihood is the larger."""
    skin, other = json.loads(path.read_text()).values()

    def likelihood(colors: np.ndarray, mixture: dict) -> np.ndarray:
        means, variances, weights = (
            np.array(mixture[k]) for k in ("means", "variances", "weights")
        )
        squares = colors**2 @ (1 / variances).T - 2 * colors @ (means / variances).T
        squares += (means**2 / variances).sum(axis=1)
        return np.exp(-squares / 2) @ (weights / np.sqrt(variances.prod(axis=1)))

    def method(rgb: np.ndarray) -> np.ndarray:
        colors = rgb.reshape(-1, 3).astype(float)
        return (likelihood(colors, skin) > likelihood(colors, other)).reshape(rgb.shape[:2])

    return method


def canopeo(rgb: np.ndarray) -> np.ndarray:
    red, green, blue = rgb.transpose(2, 0, 1).astype(float)
    return (red < 0.95 * green) & (blue < 0.95 * green) & (2 * green - red - blue > 20)


def grabcut(rgb: np.ndarray, box: tuple[float, ...]) -> np.ndarray:
    labels = np.where(parse_box(box, rgb.shape).mask(rgb.shape), cv2.GC_PR_FGD, cv2.GC_BGD)
    labels = labels.astype(np.uint8)
    labels[0] = cv2.GC_BGD  # It needs some background, even if the box fills the image.
    cv2.setRNGSeed(0)
    cv2.grabCut(rgb, labels, None, None, None, iterCount=3, mode=cv2.GC_INIT_WITH_MASK)
    return labels == cv2.GC_PR_FGD


def _within(rgb: np.ndarray, conversion: int, low: tuple, high: tuple) -> np.ndarray:
    return cv2.inRange(cv2.cvtColor(rgb, conversion), low, high) > 0


# OpenCV's hue runs to 180. Red wraps around, and so has two ranges.
HSV_RANGES = {
    "black": [((0, 0, 0), (180, 255, 60))],
    "white": [((0, 0, 180), (180, 50, 255))],
    "red": [((0, 100, 70), (8, 255, 255)), ((170, 100, 70), (180, 255, 255))],
    "orange": [((9, 100, 120), (22, 255, 255))],
    "yellow": [((23, 70, 120), (35, 255, 255))],
    "green": [((35, 40, 30), (85, 255, 255))],
    "blue": [((90, 50, 30), (130, 255, 255))],
}


def hsv_range(name: str) -> Method:
    """The two-line threshold. Vegetation is its green."""
    ranges = HSV_RANGES["green" if name == "vegetation" else name]
    return lambda rgb: np.any([_within(rgb, cv2.COLOR_RGB2HSV, *one) for one in ranges], axis=0)


def excess_green_otsu(rgb: np.ndarray) -> np.ndarray:
    excess = rgb @ np.float32([-1, 2, -1])
    return excess > threshold_otsu(excess)


def excess_green_minus_red(rgb: np.ndarray) -> np.ndarray:
    """Meyer and Neto's ExGR: 2G − R − B against 1.4R − G."""
    return rgb @ np.float32([-2.4, 3, -1]) > 0


def lab_a_otsu(rgb: np.ndarray) -> np.ndarray:
    red_green = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)[..., 1]
    return red_green <= threshold_otsu(red_green)
