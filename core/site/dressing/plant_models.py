"""Generated trees, boulders and grass, a metre tall. Each has a light stand-in for the viewport."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from ...geometry.rigged_models import Model, ModelBuilder
from ...runtime.arrays import Floats

Random: TypeAlias = "np.random.Generator"  # Quoted, since numpy.random is slow to import.


def _lathe(
    builder: ModelBuilder,
    rings: list[tuple[float, float]],
    colours: list[str],
    sides: int,
    random: Random,
    ragged: float,
    centre: Floats | None = None,
) -> None:
    """`rings` are radii and heights, from the top."""
    radii, heights = np.transpose(rings)[..., None]
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False) + random.uniform(0, 7)
    tufts = 1 + ragged * ((-1) ** np.arange(sides) * 0.6 + random.normal(0, 0.5, (len(rings), sides)))
    grid = np.dstack(
        [radii * tufts * np.cos(angles), radii * tufts * np.sin(angles), heights - 0.5 * radii * (tufts - 1)]
    )
    builder.grid(grid + (0 if centre is None else centre), np.array(colours)[:, None], closed=True)


def _trunk(builder: ModelBuilder, random: Random, height: float, colour: str) -> None:
    _lathe(builder, [(0.008, height), (0.017, -0.06)], [colour] * 2, 5, random, 0)


def _conifer(random: Random, width: float, bare: float, tiers: int, dark: str, light: str) -> ModelBuilder:
    builder = ModelBuilder()
    _trunk(builder, random, 0.7, "4A3828")
    for share in np.linspace(0, 1, tiers + 1)[1:]:
        foot, radius = 1 - share * (1 - bare), width * share**0.75
        top = min(foot + 2.1 * (1 - bare) / tiers, 1)
        _lathe(builder, [(0.1 * radius * (top < 1), top), (radius, foot)], [dark, light], 14, random, 0.32)
    return builder


def _broadleaf(random: Random, width: float, bare: float, bark: str, dark: str, light: str) -> ModelBuilder:
    builder = ModelBuilder()
    _trunk(builder, random, 0.8, bark)
    for number in range(16):
        up, size = (number + 0.5) / 16, width * random.uniform(0.36, 0.52)
        out = 0.68 * width * np.sin(np.pi * (0.18 + 0.8 * up)) * np.exp(2.4j * number)
        centre = np.array([out.real, out.imag, bare + (0.9 - bare) * up])
        _lathe(
            builder,
            [(0, 0.6 * size), (0.75 * size, 0), (0, -0.55 * size)],
            [dark] * 3,
            5,
            random,
            0.2,
            centre,
        )
        for way in random.normal(size=(26, 3)):
            spray = random.normal(0, 0.022, (2, 3))
            leaves = (
                centre
                + size * way / np.linalg.norm(way) * (1, 1, 0.8)
                + np.array([[spray[0], spray[1]], [-spray[1], -spray[0]]])
            )
            builder.grid(leaves, light if way[2] > -0.4 else dark)
    return builder


def _boulder(random: Random) -> ModelBuilder:
    builder = ModelBuilder()
    rings = [(0, 0.55), (0.35, 0.48), (0.55, 0.15), (0.5, -0.35)]
    _lathe(builder, rings, ["918B82", "88827A", "7A746C", "5F5A54"], 7, random, 0.25)
    return builder


def _grass(random: Random, blades: int, tall: float, root: str, tip: str) -> ModelBuilder:
    builder, up = ModelBuilder(), np.array([0, 0.55, 1])[:, None]
    for _ in range(blades):
        lean, across = np.exp(1j * random.uniform(0, 7, 2))
        level = lean * (random.uniform(0, 0.25) + random.uniform(0.1, 0.45) * up**2) + 0.016 * (
            1.1 - up
        ) * across * np.array([-1, 1])
        builder.grid(
            np.dstack([level.real, level.imag, tall * random.uniform(0.55, 1) * up - 0.03 + 0 * level.real]),
            [[root], [tip], [tip]],
        )
    return builder


def _stand_in(model: Model, is_blades: bool) -> Model:
    """Four or eight faces, as wide and of the same colour."""
    vertices, colour = model.vertices, model.colours[len(model.colours) // 8 :].mean(axis=0)
    if is_blades:
        return Model(
            vertices[:12] * np.array([2, 2, 1], np.float32),
            model.faces[:8],
            model.colours[:12],
            model.bones[:12],
        )
    radii = np.linalg.norm(vertices[:, :2], axis=1)
    waist, width = float(vertices[radii > 0.85 * radii.max(), 2].mean()), 0.9 * radii.max()
    is_cone = waist < 0.3
    ring = [
        (x * width, y * width, min(waist, 0.03) if is_cone else waist)
        for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))
    ]
    faces = [(each, (each + 1) % 4, 4) for each in range(4)] + [
        ((each + 1) % 4, each, 5) for each in range(0 if is_cone else 4)
    ]
    places = np.array([*ring, (0, 0, vertices[:, 2].max()), (0, 0, -0.05)][: 5 if is_cone else 6], np.float32)
    return Model(
        places, np.array(faces, np.int32), np.tile(colour, (len(places), 1)), np.zeros(len(places), np.int32)
    )


_MAKERS: dict[str, dict[str, Callable[[Random], ModelBuilder]]] = {
    "Trees": {
        "Spruce": partial(_conifer, width=0.17, bare=0.1, tiers=11, dark="223A22", light="3E5E32"),
        "Pine": partial(_conifer, width=0.2, bare=0.42, tiers=6, dark="2C4226", light="526E38"),
        "Larch": partial(_conifer, width=0.18, bare=0.17, tiers=9, dark="354A20", light="637F36"),
        "Beech": partial(_broadleaf, width=0.33, bare=0.32, bark="5E564C", dark="28401B", light="4E7029"),
        "Birch": partial(_broadleaf, width=0.22, bare=0.38, bark="D8D4C8", dark="3D5520", light="71903A"),
    },
    "Boulders": dict.fromkeys(("Boulder A", "Boulder B", "Boulder C"), _boulder),
    "Grass": {
        "Meadow Grass": partial(_grass, blades=16, tall=0.55, root="33491F", tip="67853A"),
        "Hair Grass": partial(_grass, blades=12, tall=0.8, root="55602C", tip="A9A35C"),
    },
}


def models_of(group: str, is_light: bool) -> dict[str, Model]:
    """In the order of their kinds."""
    made = {
        name: make(np.random.default_rng(seed)).model()
        for seed, (name, make) in enumerate(_MAKERS[group].items())
    }
    return {name: _stand_in(each, group == "Grass") for name, each in made.items()} if is_light else made
