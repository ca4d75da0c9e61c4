"""Procedural models of trees, boulders and grass, each with a low-polygon proxy for the viewport.

A model is about a metre tall, and its instances are scaled to size. Colours are sRGB in hexadecimal.
`ModelBuilder.grid` adds a sheet of faces from (rows, columns, 3) vertices, which `closed` joins into a tube.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from ...geometry.rigged_models import ModelBuilder, RiggedMesh
from ...runtime.arrays import Floats

Random: TypeAlias = "np.random.Generator"  # Quoted, since numpy.random is slow to import.

_ANY_ANGLE = 0, 7  # radians: a range that covers the circle
_ZIGZAG, _JITTER = 0.6, 0.5  # the regular and the random part of a ragged outline

_TRUNK_TOP_RADIUS, _TRUNK_FOOT_RADIUS, _TRUNK_FOOT_HEIGHT = 0.008, 0.017, -0.06

_CONIFER_TRUNK_HEIGHT = 0.7
_CONIFER_BARK = "4A3828"
_CONIFER_TAPER = 0.75  # the exponent of the crown's outline; 1 would be a straight cone
_TIER_HEIGHT = 2.1  # in spacings between tiers, so that they overlap
_TIER_TOP_RADIUS = 0.1  # of the radius at its foot

_BROADLEAF_TRUNK_HEIGHT, _CROWN_TOP = 0.8, 0.9
_CLUSTERS, _LEAVES_PER_CLUSTER = 16, 26
_CLUSTER_RADII = 0.36, 0.52  # the least and the most, of the crown's radius
_CLUSTER_REACH = 0.68  # of the crown's radius, from the trunk to the outermost cluster's centre
_CROWN_ARC_START, _CROWN_ARC = 0.18, 0.8  # The crown's outline is this part of half a sine wave.
_GOLDEN_ANGLE = 2.4  # radians from one cluster to the next
_CLUSTER_PROFILE = (0, 0.6), (0.75, 0), (0, -0.55)  # radii and heights of its dark core, in cluster radii
_CLUSTER_SHAPE = 1, 1, 0.8  # its scale along X, Y and Z
_LEAF_SIZE = 0.022
_UNDERSIDE = -0.4  # Leaves whose direction from the cluster's centre has a lower Z are dark.

_BOULDER_PROFILE = [(0, 0.55), (0.35, 0.48), (0.55, 0.15), (0.5, -0.35)]  # radii and heights
_BOULDER_COLORS = ["918B82", "88827A", "7A746C", "5F5A54"]

_BLADE_LEVELS = 0, 0.55, 1  # the fractions of a blade's height at which it has vertices
_BLADE_SPREAD, _BLADE_BEND = (0, 0.25), (0.1, 0.45)  # from the clump's centre to the root, and on to the tip
_BLADE_HALF_WIDTH = 0.016
_BLADE_TAPER = 1.1  # the fraction of its height at which it would come to a point
_BLADE_HEIGHTS = 0.55, 1  # of the clump's
_BLADE_ROOT_DEPTH = 0.03

_PROXY_BLADE_VERTICES, _PROXY_BLADE_FACES = 12, 8  # two blades
_TRUNK_PART = 8  # The first eighth of the vertices, which holds the trunk, is left out of the mean colour.
_WIDEST_PART = 0.85  # of the model's largest radius. The vertices beyond it give the height of its waist.
_PROXY_RADIUS = 0.9  # of that radius too
_CONE_WAIST = 0.3  # A model that is widest below this height gets a pyramid, and any other an octahedron.
_CONE_FOOT_HEIGHT, _PROXY_FOOT_HEIGHT = 0.03, -0.05


def _lathe(
    builder: ModelBuilder,
    random: Random,
    profile: list[tuple[float, float]],
    colors: list[str],
    sides: int,
    raggedness: float,
    centre: Floats | None = None,
) -> None:
    """Add a ragged surface of revolution. `profile` has the radius and height of each ring, from the top."""
    radii, heights = np.transpose(profile)[..., None]
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False) + random.uniform(*_ANY_ANGLE)
    zigzag = (-1) ** np.arange(sides) * _ZIGZAG
    stretch = 1 + raggedness * (zigzag + random.normal(0, _JITTER, (len(profile), sides)))
    drooped = heights - 0.5 * radii * (stretch - 1)  # What sticks out hangs down.
    grid = np.dstack([radii * stretch * np.cos(angles), radii * stretch * np.sin(angles), drooped])
    builder.grid(grid + (0 if centre is None else centre), np.array(colors)[:, None], closed=True)


def _trunk(builder: ModelBuilder, random: Random, height: float, color: str) -> None:
    profile = [(_TRUNK_TOP_RADIUS, height), (_TRUNK_FOOT_RADIUS, _TRUNK_FOOT_HEIGHT)]
    _lathe(builder, random, profile, [color] * 2, sides=5, raggedness=0)


def _conifer(
    random: Random, radius: float, crown_base: float, tiers: int, dark: str, light: str
) -> ModelBuilder:
    """Return a trunk with a stack of ragged cones."""
    builder = ModelBuilder()
    _trunk(builder, random, _CONIFER_TRUNK_HEIGHT, _CONIFER_BARK)
    for depth in np.linspace(0, 1, tiers + 1)[1:]:
        foot = 1 - depth * (1 - crown_base)
        foot_radius = radius * depth**_CONIFER_TAPER
        top = min(foot + _TIER_HEIGHT * (1 - crown_base) / tiers, 1)
        top_radius = _TIER_TOP_RADIUS * foot_radius if top < 1 else 0.0
        profile = [(top_radius, top), (foot_radius, foot)]
        _lathe(builder, random, profile, [dark, light], sides=14, raggedness=0.32)
    return builder


def _broadleaf(
    random: Random, radius: float, crown_base: float, bark: str, dark: str, light: str
) -> ModelBuilder:
    """Return a trunk with a spiral of leaf clusters."""
    builder = ModelBuilder()
    _trunk(builder, random, _BROADLEAF_TRUNK_HEIGHT, bark)
    for index in range(_CLUSTERS):
        fraction = (index + 0.5) / _CLUSTERS
        cluster_radius = radius * random.uniform(*_CLUSTER_RADII)
        reach = _CLUSTER_REACH * radius * np.sin(np.pi * (_CROWN_ARC_START + _CROWN_ARC * fraction))
        xy = reach * np.exp(1j * _GOLDEN_ANGLE * index)
        centre = np.array([xy.real, xy.imag, crown_base + (_CROWN_TOP - crown_base) * fraction])
        _leaf_cluster(builder, random, centre, cluster_radius, dark, light)
    return builder


def _leaf_cluster(
    builder: ModelBuilder, random: Random, centre: Floats, radius: float, dark: str, light: str
) -> None:
    """Add a dark core, with small quads scattered around it."""
    profile = [(across * radius, up * radius) for across, up in _CLUSTER_PROFILE]
    _lathe(builder, random, profile, [dark] * 3, sides=5, raggedness=0.2, centre=centre)
    for direction in random.normal(size=(_LEAVES_PER_CLUSTER, 3)):
        first, second = random.normal(0, _LEAF_SIZE, (2, 3))
        position = centre + radius * direction / np.linalg.norm(direction) * _CLUSTER_SHAPE
        corners = position + np.array([[first, second], [-second, -first]])
        builder.grid(corners, light if direction[2] > _UNDERSIDE else dark)


def _boulder(random: Random) -> ModelBuilder:
    builder = ModelBuilder()
    _lathe(builder, random, _BOULDER_PROFILE, _BOULDER_COLORS, sides=7, raggedness=0.25)
    return builder


def _grass(random: Random, blades: int, height: float, root: str, tip: str) -> ModelBuilder:
    """Return a clump of blades that bend outwards. Horizontal vectors are complex numbers."""
    builder = ModelBuilder()
    levels = np.array(_BLADE_LEVELS)[:, None]
    for _ in range(blades):
        outwards, across = np.exp(1j * random.uniform(*_ANY_ANGLE, 2))
        midrib = outwards * (random.uniform(*_BLADE_SPREAD) + random.uniform(*_BLADE_BEND) * levels**2)
        xy = midrib + _BLADE_HALF_WIDTH * (_BLADE_TAPER - levels) * across * np.array([-1, 1])
        z = height * random.uniform(*_BLADE_HEIGHTS) * levels - _BLADE_ROOT_DEPTH
        builder.grid(np.dstack([xy.real, xy.imag, np.broadcast_to(z, xy.shape)]), [[root], [tip], [tip]])
    return builder


def _grass_proxy(model: RiggedMesh) -> RiggedMesh:
    """Return the first two blades, twice as wide."""
    return RiggedMesh(
        model.vertices[:_PROXY_BLADE_VERTICES] * np.array([2, 2, 1], np.float32),
        model.faces[:_PROXY_BLADE_FACES],
        model.colors[:_PROXY_BLADE_VERTICES],
        model.bones[:_PROXY_BLADE_VERTICES],
    )


def _solid_proxy(model: RiggedMesh) -> RiggedMesh:
    """Return a pyramid or an octahedron of the model's width and mean colour."""
    color = model.colors[len(model.colors) // _TRUNK_PART :].mean(axis=0)
    radii = np.linalg.norm(model.vertices[:, :2], axis=1)
    waist = float(model.vertices[radii > _WIDEST_PART * radii.max(), 2].mean())
    radius = _PROXY_RADIUS * radii.max()
    is_cone = waist < _CONE_WAIST
    ring_height = min(waist, _CONE_FOOT_HEIGHT) if is_cone else waist
    corners = [(x * radius, y * radius, ring_height) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]
    corners.append((0, 0, model.vertices[:, 2].max()))
    faces = [(side, (side + 1) % 4, 4) for side in range(4)]
    if not is_cone:
        corners.append((0, 0, _PROXY_FOOT_HEIGHT))
        faces += [((side + 1) % 4, side, 5) for side in range(4)]
    return RiggedMesh(
        np.array(corners, np.float32),
        np.array(faces, np.int32),
        np.tile(color, (len(corners), 1)),
        np.zeros(len(corners), np.int32),
    )


_GENERATORS: dict[str, dict[str, Callable[[Random], ModelBuilder]]] = {
    "Trees": {
        "Spruce": partial(_conifer, radius=0.17, crown_base=0.1, tiers=11, dark="223A22", light="3E5E32"),
        "Pine": partial(_conifer, radius=0.2, crown_base=0.42, tiers=6, dark="2C4226", light="526E38"),
        "Larch": partial(_conifer, radius=0.18, crown_base=0.17, tiers=9, dark="354A20", light="637F36"),
        "Beech": partial(
            _broadleaf, radius=0.33, crown_base=0.32, bark="5E564C", dark="28401B", light="4E7029"
        ),
        "Birch": partial(
            _broadleaf, radius=0.22, crown_base=0.38, bark="D8D4C8", dark="3D5520", light="71903A"
        ),
    },
    "Boulders": dict.fromkeys(("Boulder A", "Boulder B", "Boulder C"), _boulder),
    "Grass": {
        "Meadow Grass": partial(_grass, blades=16, height=0.55, root="33491F", tip="67853A"),
        "Hair Grass": partial(_grass, blades=12, height=0.8, root="55602C", tip="A9A35C"),
    },
}


def models_of(group: str, is_proxy: bool) -> dict[str, RiggedMesh]:
    """Return the models of "Trees", "Boulders" or "Grass" by name, in the order of their kind numbers."""
    models = {
        name: generate(np.random.default_rng(seed)).model()
        for seed, (name, generate) in enumerate(_GENERATORS[group].items())
    }
    proxy_of = _grass_proxy if group == "Grass" else _solid_proxy
    return {name: proxy_of(model) for name, model in models.items()} if is_proxy else models
