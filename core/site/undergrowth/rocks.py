"""Models of boulders and stones, with linear RGB albedos.

A rock is a block from which fracture planes have cut pieces. A boulder is about a metre wide, and half of it
lies below its origin, so that it is sunk into any slope. `fullness` is the fraction of its detail.
"""

from functools import cache

import numpy as np

from ...runtime.arrays import Floats, Integers
from . import shapes
from .dead_wood import MOSS
from .herbs import Palette
from .shapes import UP, Random, Shape, in_disc, painted_over, ripples, unit, varied

_GREY, _RUSTY, _SOIL = (0.25, 0.24, 0.22), (0.25, 0.185, 0.125), (0.07, 0.06, 0.04)
SNOW = (0.84, 0.86, 0.9)
_BLOCK = 0.62, 0.5, 0.58  # half sizes
_FRACTURES, _CHIPS = 9, 16
_FRACTURE_DEPTHS, _CHIP_DEPTHS = (0.62, 0.85), (0.86, 0.96)  # of the rock's extent, at which a plane cuts it
_BED_THICKNESS, _LEDGE = 0.2, 0.045
_FACE_SHADE = 0.13  # the standard deviation of a fracture face's brightness
_CAP_THICKNESS = 0.13
_RUBBLE_SHAPES = 5


@cache
def _cube(segments: int) -> tuple[Floats, Integers]:
    """Return the vertices and the triangles of a cube from -1 to 1, with some segments along each edge."""
    steps = np.linspace(-1, 1, segments + 1)
    top = np.dstack([*np.meshgrid(steps, steps, indexing="ij"), np.ones((segments + 1,) * 2)])
    sides = [np.roll(side, turn, axis=2) for side in (top, -top.swapaxes(0, 1)) for turn in range(3)]
    vertices, indices = np.unique(np.reshape(sides, (-1, 3)).round(6) + 0, axis=0, return_inverse=True)
    grid = indices.reshape(6, segments + 1, segments + 1)
    a, b, c, d = grid[:, :-1, :-1], grid[:, 1:, :-1], grid[:, 1:, 1:], grid[:, :-1, 1:]
    return vertices, np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def _fractured(random: Random, segments: int) -> Shape:
    """Return a bedded block that is cut by planes, with a shade for each fracture face."""
    corners, faces = _cube(segments)
    tilt = np.linalg.qr(np.eye(3) + random.normal(0, 0.22, (3, 3)))[0]
    tilt *= np.sign(np.diag(tilt))
    to_block = tilt * _BLOCK
    vertices, hull = corners @ to_block.T, _cube(3)[0] @ to_block.T  # The hull is the same at every detail.
    shades = np.ones(len(vertices))
    for depths in [_FRACTURE_DEPTHS] * _FRACTURES + [_CHIP_DEPTHS] * _CHIPS:
        normal = unit(random.normal(size=3))
        normal[2] = abs(normal[2])
        distance = random.uniform(*depths) * (hull @ normal).max()
        for points in (hull, vertices):
            beyond = np.maximum(points @ normal - distance, 0)
            points -= beyond[:, None] * normal
        shades[beyond > 0] = random.normal(1, _FACE_SHADE)
    beds = np.floor(vertices @ tilt[:, 2] / _BED_THICKNESS + 0.15 * ripples(random, vertices, 1.2)).astype(
        int
    )
    vertices += random.normal(0, _LEDGE, (16, 3))[beds] * (1, 1, 0)
    vertices *= 1 + 0.014 * ripples(random, vertices, 0.3)[:, None]
    colors = painted_over(np.array(_GREY), _RUSTY, 0.2 + 0.35 * ripples(random, vertices, 0.9))
    return Shape(vertices, faces, colors * (shades * random.normal(1, 0.06, 16)[beds])[:, None])


def _levelness(rock: Shape) -> Floats:
    """Return the Z of each vertex's normal."""
    a, b, c = rock.vertices[rock.faces.T]
    normals = np.zeros_like(rock.vertices)
    np.add.at(normals, rock.faces, np.cross(b - a, c - a)[:, None])
    return unit(normals)[:, 2]


def boulder(random: Random, _palette: Palette, fullness: float, coat: str = "", segments: int = 10) -> Shape:
    """Return a boulder, which is stained by soil at its foot. `coat` is "moss", "snow" or none."""
    rock = _fractured(random, max(round(segments * fullness), 1))
    vertices, faces, colors = rock
    heights = vertices[:, 2]
    colors = painted_over(colors, _SOIL, 0.6 - 4 * heights)
    if coat == "moss":
        amounts = 1.5 * _levelness(rock) + 0.7 * ripples(random, vertices, 0.6)
        colors = painted_over(0.65 * colors, np.outer(random.uniform(0.7, 1.3, len(colors)), MOSS), amounts)
    elif coat == "snow":  # A pillow lies on top, and a drift round the foot.
        cap = (3 * _levelness(rock) - 0.7).clip(0, 1)
        drift = (1 - 7 * heights).clip(0, 1)
        vertices = vertices + _CAP_THICKNESS * np.sqrt(cap)[:, None] * (UP + 0.5 * vertices * (1, 1, 0))
        vertices[:, :2] *= 1 + drift[:, None] * (0.1 - heights[:, None]).clip(0) * 2
        colors = painted_over(0.7 * colors, SNOW, 4 * np.maximum(cap, drift))
    return Shape(vertices, faces, colors)


def rubble(random: Random, _palette: Palette, fullness: float) -> Shape:
    """Return a square metre of angular stones, from gravel to the size of a head."""
    count = round(44 * fullness**1.5)
    stones = [_fractured(random, 3 if fullness == 1 else 1) for _ in range(_RUBBLE_SHAPES)]
    corners, faces = np.array([stone.vertices for stone in stones]) / _BLOCK, stones[0].faces
    blocks = corners[np.arange(count) % len(stones)] * random.uniform(0.6, 1.3, (count, 1, 3))
    turns = np.linalg.qr(random.normal(size=(count, 3, 3)) * (1, 1, 0.4) + np.diag((0, 0, 1)))[0]
    turns *= np.sign(np.linalg.det(turns))[:, None, None]
    sizes = np.minimum(0.035 / np.sqrt(fullness) * random.uniform(0.02, 1, (count, 1, 1)) ** -0.45, 0.15)
    centres = in_disc(random, count, 0.6)[:, None] + 0.25 * sizes * UP
    vertices = centres + sizes * (blocks * (1, 1, 0.6)) @ turns.swapaxes(1, 2)
    return shapes.repeated(vertices, faces, varied(random, count, _GREY, _RUSTY, 0.14))
