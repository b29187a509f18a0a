"""Things that have the color of skin, and are not skin."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from chromaseg.arrays import Doubles, Floats
from training.pixels import likeness, recolor
from training.scenes import Scene, backdrop, log_uniform, paste, pick, smooth_noise

WOOD_SAND_RED = [(150, 100, 60), (190, 140, 90), (110, 65, 40), (215, 185, 140), (185, 30, 30)]
HAIR_AND_CLOTH = [(205, 165, 105), (165, 95, 50), (120, 80, 50), (235, 140, 70), (230, 140, 150)]


def material(rng: Generator, size: int, grain: float | None = None) -> Scene:
    color = pick(rng, WOOD_SAND_RED) * np.exp(rng.normal(0, 0.06, 3) + rng.uniform(-0.3, 0.1))
    streaks = [size // int(rng.integers(1, 6)), pick(rng, [2, 5, 12, size // 2])]
    grain = rng.uniform(0.03, 0.18) if grain is None else grain
    shades = grain * smooth_noise(rng, size, *rng.permutation(streaks))
    shades += rng.uniform(0, 0.12) * smooth_noise(rng, size, 4, 4)
    return backdrop(np.exp(shades)[..., None] * color.astype(np.float32))


def furnish(rng: Generator, scene: Scene) -> None:
    """Add boards, bars and pots. Only their plain form tells them from a limb."""
    size = len(scene.cover)
    for _ in range(rng.integers(1, 4)):
        extent = int(size * log_uniform(rng, 0.08, 0.45))
        axis = np.linspace(-1.1, 1.1, extent, dtype=np.float32)
        turn = complex(np.exp(1j * (np.pi / 2 * rng.integers(2) + rng.normal(0, 0.25))))
        place, power = (axis + 1j * axis[:, None]) * turn, pick(rng, [2, 4, 8])
        slim = log_uniform(rng, 0.15, 1)
        radius = (abs(place.real) ** power + abs(place.imag / slim) ** power) ** (1 / power)
        alpha = np.clip((1 - radius) * slim * extent / 3, 0, 1)
        x, y = rng.integers(size - extent, size=2)
        alpha *= 1 - scene.cover[y : y + extent, x : x + extent]
        paste(scene, material(rng, extent, grain=rng.uniform(0, 0.08)), alpha, x, y)


def dye(rng: Generator, scene: Scene, rest: Floats, skin_color: Callable[[], Doubles]) -> None:
    """Give one thing that is not skin, often hair or a sleeve, a color that resembles it."""
    size = len(rest)
    y, x = rng.integers(size, size=2)
    if rng.random() < 0.6 and len(skin := np.flatnonzero(scene.cover[::2, ::2] > 0.5)):
        y, x = 2 * np.array(divmod(pick(rng, skin), (size + 1) // 2))
        way = -1 if rng.random() < 0.7 else 1  # Up or down, to just past the skin's edge.
        steps = np.argmax(rest[y::way, x] > 0.5) + rng.integers(1, 3 + size // 25)
        y = min(max(y + way * steps, 0), size - 1)
    level = scene.rgb[y, x].mean()
    spread, reach = rng.uniform(0.2, 0.5) * (level + 35), log_uniform(rng, 0.08, 1.5) * size
    color = skin_color() if rng.random() < 0.3 else pick(rng, WOOD_SAND_RED + HAIR_AND_CLOTH)
    shades = color * np.exp(rng.normal(0, 0.07, 3) + rng.uniform(-0.3, 0.1)) / (level + 25)
    where = rest * likeness(scene.rgb, x, y, spread, reach)
    recolor(scene.rgb, np.full((3, 1), 1 / 3) * shades, where, 25 * shades)
