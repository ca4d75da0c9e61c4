"""A generated patch of sea floor, in metres about the origin: sand, boulders, weed and specks."""

from typing import NamedTuple

import numpy as np

from ...geometry.rigged_models import ModelBuilder
from ...runtime.arrays import Floats, Integers

REACH = 30.0


class Part(NamedTuple):
    vertices: Floats
    quads: Integers
    colours: Floats


def _part(builder: ModelBuilder) -> Part:
    model = builder.model()
    return Part(model.vertices, np.vstack(builder.quads), model.colours)


def _lumps(places: Floats, size: float, seed: int) -> Floats:
    """Smooth noise, from about -1 to 1."""
    random = np.random.default_rng(seed)
    return (
        np.sin(places @ random.normal(size=(places.shape[-1], 9)) / size + random.uniform(0, 7, 9)).sum(-1)
        / 4
    )


def _height(level: Floats, seed: int) -> Floats:
    """Level in the middle, where the jellyfish are, and rolling further out."""
    far = np.clip(np.linalg.norm(level, axis=-1) / 9, 0, 1)
    return 0.06 * _lumps(level, 0.7, seed) + 0.9 * far**2 * _lumps(level, 2.5, seed + 1)


def _spots(random: np.random.Generator, count: int, nearest: float, furthest: float, seed: int) -> Floats:
    """They keep clear of the side that is looked from, -Y."""
    level = random.uniform(nearest, furthest, count) * np.exp(1j * random.uniform(-0.7, np.pi + 0.7, count))
    places = np.column_stack([level.real, level.imag])
    return np.column_stack([places, _height(places, seed)])


def sand(seed: int) -> Part:
    steps, builder = REACH * np.sinh(np.linspace(-2.5, 2.5, 97)) / np.sinh(2.5), ModelBuilder()
    level = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=2)
    builder.grid(np.dstack([level, _height(level, seed)]), "D9C9A0")
    return _part(builder)


def boulders(seed: int) -> Part:
    random, builder = np.random.default_rng([seed, 1]), ModelBuilder()
    down, turn = np.meshgrid(
        np.linspace(0.01, 2.4, 12), np.linspace(0, 2 * np.pi, 20, endpoint=False), indexing="ij"
    )
    ball = np.dstack([np.sin(down) * np.cos(turn), np.sin(down) * np.sin(turn), np.cos(down)])
    for spot in _spots(random, 60, 2.2, 11, seed):
        size, own = (
            random.uniform(0.2, 1) ** 2 * (0.15 + 0.14 * np.linalg.norm(spot)),
            int(random.integers(10**9)),
        )
        radii = 1 + 0.3 * _lumps(ball, 0.8, own) + 0.12 * np.abs(_lumps(ball, 0.25, own))
        shape = ball * radii[..., None] * size * random.uniform(0.7, 1.2, 3) * (1, 1, 0.75)
        builder.grid(spot + shape, random.choice(["A8A08E", "B8A690", "939C8C"]), closed=True)
    return _part(builder)


def weed(seed: int) -> Part:
    random, builder, up = np.random.default_rng([seed, 2]), ModelBuilder(), np.linspace(0, 1, 14)[:, None]
    for spot in _spots(random, 46, 2.3, 10, seed):
        tallest = random.uniform(0.2, 1) * (0.2 + 0.33 * np.linalg.norm(spot))
        for _ in range(9):
            tall, lean, phase = tallest * random.uniform(0.4, 1), *np.exp(1j * random.uniform(0, 7, 2))
            spine = 0.08 * lean + tall * up * (0.22 * lean * up + 0.06 * phase * np.exp(7j * up) + 0.12 * up)
            level = spine + (0.012 + 0.02 * tall) * np.sin(0.4 + 2.7 * up) * phase * np.exp(3j * up) * (-1, 1)
            blade = np.dstack([level.real, level.imag, tall * up - 0.1 + 0 * level.real])
            builder.grid(spot + blade, random.choice(["86C252", "B0CC52", "62B878"]))
    return _part(builder)


def specks(seed: int) -> Part:
    random, builder = np.random.default_rng([seed, 3]), ModelBuilder()
    for place in random.uniform((-5, -2, 0.1), (5, 6, 5), (1500, 3)):
        builder.grid(place + random.normal(0, 0.004, (2, 2, 3)), "D8F4FF")
    return _part(builder)
