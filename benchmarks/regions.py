"""Regions on the Berkeley images, beside other partitions."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from skimage.measure import label
from skimage.segmentation import felzenszwalb, slic
from sklearn.mixture import GaussianMixture

import chromaseg
from benchmarks.protocol import speedup, table
from benchmarks.region_metrics import agreement, summarize
from chromaseg.io.images import load_image
from training.bsds import image_paths, read_segmentations


def mean_shift(rgb: np.ndarray) -> np.ndarray:
    cells = cv2.pyrMeanShiftFiltering(rgb, sp=10, sr=30).astype(int) // 48
    return label(cells @ [36, 6, 1] + 1)


def gaussian_mixture(rgb: np.ndarray) -> np.ndarray:
    colors = rgb.reshape(-1, 3).astype(float)
    clusters = GaussianMixture(n_components=4, random_state=0).fit(colors[::20]).predict(colors)
    return label(clusters.reshape(rgb.shape[:2]) + 1)


METHODS = {
    "chromaseg": lambda rgb: chromaseg.regions(rgb).labels,
    "paper": lambda rgb: chromaseg.regions(rgb, method="paper").labels,
    "Felzenszwalb, scikit-image": lambda rgb: felzenszwalb(rgb, scale=600, sigma=0.8, min_size=600),
    "Felzenszwalb, OpenCV": lambda rgb: cv2.ximgproc.segmentation.createGraphSegmentation(
        sigma=0.8, k=600, min_size=600
    ).processImage(rgb),
    "Mean shift, OpenCV, untuned": mean_shift,
    "GaussianMixture, untuned": gaussian_mixture,
}


def run(data: Path) -> None:
    photos = [(load_image(p).rgb, read_segmentations(t)) for p, t in image_paths(data, "val")]

    def row(name: str, method: Callable) -> list:
        measures = summarize(agreement(method(rgb), truths) for rgb, truths in photos)
        speed, _ = speedup(method, slic, [rgb for rgb, _ in photos[:15]])
        return [name, *measures.values(), f"{speed:.1f}"]

    columns = ["", "Covering", "PRI", "VI", "Times as fast as slic"]
    table("Regions on BSDS500 val", columns, (row(*entry) for entry in METHODS.items()))
