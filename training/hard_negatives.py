"""Synthetic hard negatives: things that have the color of skin, and are not skin."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from chromaseg.arrays import Doubles, Floats
from training.kernels import affinity, recolor
from training.scenes import Scene, backdrop, log_uniform, paste, pick, saturate, smooth_noise

WOOD_SAND_RED = [
    *((150, 100, 60), (190, 140, 90), (110, 65, 40), (165, 100, 45)),
    *((215, 185, 140), (185, 30, 30)),
]
HAIR_AND_CLOTH = [(205, 165, 105), (165, 95, 50), (120, 80, 50), (235, 140, 70), (230, 140, 150)]


def material(rng: Generator, size: int, grain: float | None = None) -> Scene:
    color = pick(rng, WOOD_SAND_RED) * np.exp(rng.normal(0, 0.06, 3) + rng.uniform(-0.3, 0.15))
    shades = _texture(rng, size, rng.uniform(0.03, 0.18) if grain is None else grain)
    return backdrop(_shaded(rng, color, shades))


def add_furniture(rng: Generator, scene: Scene) -> None:
    """Add boards, rods and pots. Only their plain form tells them from a limb."""
    size = len(scene.cover)
    for _ in range(rng.integers(1, 4)):
        is_rod = rng.random() < 0.4
        extent = int(size * (rng.uniform(0.25, 0.8) if is_rod else log_uniform(rng, 0.08, 0.45)))
        slim = log_uniform(rng, 0.04, 0.16) if is_rod else log_uniform(rng, 0.15, 1)
        along, across = _axes(extent, np.pi / 2 * rng.integers(2) + rng.normal(0, 0.25))
        across, power = across / slim, 8 if is_rod else pick(rng, [2, 4, 8])
        radius = (abs(1.1 * along) ** power + abs(1.1 * across) ** power) ** (1 / power)
        alpha = np.clip((1 - radius) * slim * extent / rng.uniform(1.5, 3), 0, 1)
        x, y = rng.integers(size - extent, size=2)
        alpha *= 1 - scene.cover[y : y + extent, x : x + extent]
        thing = material(rng, extent, grain=rng.uniform(0, 0.08))
        if is_rod:  # Round, and perhaps polished: its shading changes across it, and never along.
            profile = rng.normal(0, rng.uniform(0.1, 0.4), 5).astype(np.float32)
            shades = profile.take((2.5 * across + 2.5).astype(np.int32), mode="clip")
            dulled = saturate(thing.rgb, rng.uniform(0.5, 1))
            thing = backdrop(dulled * np.exp(shades)[..., None])
        paste(scene, thing, alpha, x, y)


def add_floor(rng: Generator, scene: Scene) -> None:
    """Turn the ground into wood or sand, around whatever stands on it in another color."""
    size = len(scene.cover)
    _, down = _axes(size, rng.normal(0, 0.15))
    alpha = np.clip((down - rng.uniform(-0.8, 0.5)) * size / 2, 0, 1) * scene.known
    if scene.cover.any() or rng.random() < 0.5:
        x, y = pick(rng, [1, size - 2]), rng.integers(size // 2, size)
        alpha *= affinity(scene.rgb, x, y, spread=rng.uniform(40, 90), reach=3.0 * size)
    paste(scene, material(rng, size), alpha * (1 - scene.cover))


def recolor_like_skin(
    rng: Generator, scene: Scene, rest: Floats, skin_color: Callable[[], Doubles]
) -> None:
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
    where = rest * affinity(scene.rgb, x, y, spread, reach)
    recolor(scene.rgb, np.full((3, 1), 1 / 3) * shades, where, 25 * shades)


def _texture(rng: Generator, size: int, grain: float) -> Floats:
    """Streaks or planks under uneven light, as logarithms of brightness."""
    light = rng.uniform(0, 0.14) * smooth_noise(rng, size, across=4, down=4)
    if rng.random() < 0.5:
        streaks = [size // int(rng.integers(1, 6)), pick(rng, [2, 5, 12, size // 2])]
        return light + grain * smooth_noise(rng, size, *rng.permutation(streaks))
    width = int(log_uniform(rng, 3, 40))
    planks = rng.standard_normal(40, np.float32).repeat(width)
    planks[::width] += rng.uniform(-2.5, 1)  # The joints.
    planks += rng.uniform(0, 0.6) * rng.standard_normal(len(planks), np.float32)
    depth = 1 + rng.uniform(0, 0.6) * _axes(size, 0)[1]
    across = _axes(size, rng.uniform(0, np.pi))[0] / depth * (size / 2)
    return light + grain * planks.take(across.astype(np.int32), mode="wrap")


def _shaded(rng: Generator, color: Doubles, shades: Floats) -> Floats:
    """As in wood, and in skin, the darker parts are the redder."""
    powers = np.array([0.85, 1, 1.3]) ** rng.uniform(0, 1.5)
    return np.dstack(
        [float(c) * np.exp(float(p) * shades) for c, p in zip(color, powers, strict=True)]
    )


def _axes(size: int, angle: float) -> tuple[Floats, Floats]:
    """Each pixel's x and y, from -1 to 1, turned by that angle."""
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return cos * axis + sin * axis[:, None], cos * axis[:, None] - sin * axis
