"""A generator of plain scenes: shapes of any size and number, on flat, noisy and graded grounds."""

import numpy as np
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scenes import painted

rngs = st.integers(0, 10**6).map(np.random.default_rng)


def random_shapes(rng, shape, smallest=2):
    """A mask of discs, squares and lines, from `smallest` pixels wide to a fifth of the frame."""
    canvas = Image.new("1", shape[::-1])
    pen, count = ImageDraw.Draw(canvas), rng.choice([1, 2, 5, 60])
    largest = max(min(shape) / (4 + count), smallest)
    for _ in range(count):
        x, y = rng.uniform(0.1, 0.9, 2) * shape[::-1]
        size = int(np.exp(rng.uniform(np.log(smallest), np.log(largest))) + 0.5)
        kind = rng.integers(3)
        if kind == 2:
            pen.line([x, y, *np.add([x, y], rng.normal(0, 40, 2))], 1, max(size // 4, smallest))
        else:
            (pen.ellipse if kind else pen.rectangle)([x, y, x + size, y + size], 1)
    return np.array(canvas).astype(np.uint8) > 0


def plain_scene(rng, color, ground, others=(), smallest=2, shape=None):
    """An image with shapes of that color in front of those of the others, and their mask."""
    shape = shape or [(120, 160), (333, 251), (480, 640)][rng.integers(3)]
    grade = rng.choice([0, 0.12]) * np.linspace(-1, 0, shape[1])[:, None]
    patches = [(random_shapes(rng, shape, smallest), one) for one in (*others, color)]
    rgb = painted(
        np.multiply(ground, 1 + grade), *patches,
        shape=shape, noise=rng.choice([0, 1, 3]), seed=rng.integers(10**6),
    )  # fmt: skip
    return rgb, patches[-1][0]


def color_unlike(rng, color, levels=110):
    """Any color whose hue or paleness is well away from this one's, in every shade of it."""
    shades = np.linspace(0.6, 1.5, 10)[:, None] * color
    while np.linalg.norm(shades - (other := rng.integers(0, 256, 3)), axis=1).min() < levels:
        pass
    return other
