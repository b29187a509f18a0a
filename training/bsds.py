"""Reads the Berkeley segmentation data set."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat


def read_segmentations(path: Path) -> list[np.ndarray]:
    """The label image that each person drew."""
    return [person["Segmentation"][0, 0] for person in loadmat(path)["groundTruth"][0]]


def image_paths(data: Path, part: str) -> list[tuple[Path, Path]]:
    """Each image of `train` or `val`, with its file of segmentations."""
    images = sorted((data / "bsds500/images" / part).iterdir())
    return [(path, data / "bsds500/groundTruth" / part / f"{path.stem}.mat") for path in images]
