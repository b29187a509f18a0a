"""A made-up clip of two faces with known pulses."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

RATES = (66, 96)
_AMPLITUDES = 0.006 * np.array([0.33, 0.77, 0.53])  # A pulse darkens green most.


def two_faces(astronaut: np.ndarray, seconds: float, fps: float) -> Iterator[np.ndarray]:
    """Two swaying copies of scikit-image's portrait, under sensor noise."""
    rng, head = np.random.default_rng(0), astronaut[10:250, 125:325].astype(np.float32)
    for time in np.arange(seconds * fps) / fps:
        halves = []
        for index, rate in enumerate(RATES):
            moved = ndimage.shift(head, (0, 6 * np.sin(time + index), 0), order=0, mode="nearest")
            halves.append(moved * (1 + _AMPLITUDES * np.sin(2 * np.pi * rate / 60 * time)))
        frame = np.hstack([halves[0], 0.85 * halves[1][:, ::-1]])
        yield (frame + rng.normal(0, 1.5, frame.shape)).round().clip(0, 255).astype(np.uint8)
