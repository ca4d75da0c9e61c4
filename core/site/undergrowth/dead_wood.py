"""Models of what falls from trees, at their real sizes in metres, with linear RGB albedos.

`fullness` is the fraction of its detail that a model has.
"""

import numpy as np

from ...runtime.arrays import Floats
from . import shapes
from .herbs import Palette
from .shapes import UP, Random, Shape, along, arcs, headings, in_disc, painted_over, ripples, unit, varied

MOSS = (0.06, 0.095, 0.018)
_BARK, _WEATHERED, _ROTTEN = (0.07, 0.05, 0.035), (0.2, 0.175, 0.145), (0.15, 0.075, 0.03)
_CONE = (0.16, 0.085, 0.04), (0.08, 0.05, 0.03)
_CONE_RADII = 0.003, 0.016, 0.018, 0.012, 0.002
_LOG_LENGTH, _LOG_RADII = 5.5, (0.2, 0.13)
_STUMP_RADIUS, _STUMP_HEIGHT = 0.22, 0.4
# In those, each ring's height, the reach of its buttresses, and its radius
_STUMP = (
    (-0.3, 1.6, 1.5),
    (0.05, 0.9, 1.25),
    (0.25, 0.3, 1.05),
    (0.6, 0.08, 1),
    (1, 0.05, 0.92),
    (0.9, 0, 0.6),
    (0.8, 0, 0),
)


def _decayed(random: Random, wood: Shape, moss_amounts: Floats) -> Shape:
    """Return the wood with patches of bark, bare wood and moss, which goes by these amounts."""
    colors = painted_over(np.array(_BARK), _WEATHERED, ripples(random, wood.vertices, 1.3) - 0.3)
    colors = painted_over(colors, MOSS, moss_amounts + 0.7 * ripples(random, wood.vertices, 0.9))
    return wood._replace(colors=colors * random.uniform(0.7, 1.3, (len(colors), 1)))


def log(random: Random, _palette: Palette, fullness: float) -> Shape:
    """Return a mossy trunk that lies along X, partly sunk, with splintered ends and the stubs of branches."""
    points, sides = (22, 12) if fullness == 1 else (5, 5)
    x = np.linspace(-0.5, 0.5, points - 2)[[0, *range(points - 2), -1]]
    path = np.column_stack([_LOG_LENGTH * x, 0.4 * x**2, 0.1 - 0.08 * x])[None]
    radii = np.interp(x, (-0.5, 0.5), _LOG_RADII)[:, None] * (
        1 + random.normal(0, 0.05, sides) + random.normal(0, 0.04, (points, sides))
    )
    radii[[0, -1]] = 0
    trunk = shapes.tubes(path, radii, sides, _BARK)
    for ring in (trunk.vertices[sides : 2 * sides], trunk.vertices[-2 * sides : -sides]):
        ring[:, 0] += np.sign(ring[:, 0]) * random.uniform(0, 0.35, sides)
    trunk = _decayed(random, trunk, 5.0 * (trunk.vertices[:, 2] - 0.14))
    trunk.colors[:sides] = trunk.colors[-sides:] = _ROTTEN
    count = round(16 * fullness)
    forks, _ = along(path, np.zeros(count, int), random.uniform(0.25, 0.95, count))
    towards = np.column_stack([np.full(count, 0.3), random.choice((-1, 1), count), np.zeros(count)])
    lengths = random.uniform(0.25, 0.9, count)
    leans, bends = random.uniform(0, (1.4, 0.5), (count, 2)).T
    stubs = arcs(forks, towards, lengths, leans, bends, 3)
    colors = varied(random, count, _BARK, _WEATHERED)
    return shapes.joined(trunk, shapes.tubes(stubs, [[0.022], [0.014], [0.005]], 3, colors))


def stump(random: Random, _palette: Palette, fullness: float) -> Shape:
    """Return a broken stump with buttress roots and a rotten core."""
    sides = 34 if fullness == 1 else 6
    levels = np.linspace(0, 6, 19 if fullness == 1 else 7)  # up its side, and then in across its top
    heights, spreads, radii = (
        np.interp(levels, range(7), column)[:, None] for column in np.transpose(_STUMP)
    )
    radii = _STUMP_RADIUS * (radii * random.uniform(0.93, 1.07, sides) + spreads * random.random(sides) ** 2)
    wood = shapes.tubes((_STUMP_HEIGHT * heights * UP)[None], radii, sides, _BARK)
    is_top = (levels >= 4).repeat(sides)
    breaks = 0.05 * ripples(random, wood.vertices * (1, 1, 0), 0.4) + random.exponential(0.018, len(is_top))
    wood.vertices[:, 2] += is_top * breaks
    wood = _decayed(random, wood, 0.9 - 2.2 * wood.vertices[:, 2])
    rot = np.outer(random.uniform(0.3, 1.2, len(is_top)), _ROTTEN)
    return wood._replace(
        colors=painted_over(wood.colors, rot, is_top * (0.5 + ripples(random, wood.vertices, 0.3)))
    )


def _sticks(random: Random, starts: Floats, directions: Floats, points: int) -> Floats:
    """Return (sticks, points, 3) crooked paths that go from their starts about as far as their directions."""
    kinks = random.normal(0, 0.17, (len(starts), points - 1, 3)) * (1, 1, 0.4)
    steps = (directions[:, None] + kinks * np.linalg.norm(directions, axis=1)[:, None, None]) / (points - 1)
    return starts[:, None] + np.pad(np.cumsum(steps, axis=1), ((0, 0), (1, 0), (0, 0)))


def branch(random: Random, _palette: Palette, fullness: float) -> Shape:
    """Return a fallen branch with its bare side twigs."""
    limb = _sticks(random, np.array([(-0.9, 0, 0.02)]), np.array([(1.9, 0, 0.14)]), 7 if fullness == 1 else 3)
    count = round(18 * fullness)
    forks, tangents = along(limb, np.zeros(count, int), random.uniform(0.2, 1, count))
    directions = unit(tangents + random.normal(0, 1, (count, 3)) * (0.2, 1, 0.35)) * random.uniform(
        0.2, 0.6, (count, 1)
    )
    twigs = _sticks(random, forks, directions, 3)
    return shapes.joined(
        shapes.tubes(
            limb, np.linspace(0.022, 0.006, limb.shape[1])[:, None], 4, np.add(_BARK, _WEATHERED) / 2
        ),
        shapes.tubes(twigs, [[0.007], [0.005], [0.002]], 3, varied(random, count, _BARK, _WEATHERED)),
    )


def litter(random: Random, _palette: Palette, fullness: float) -> Shape:
    """Return a square metre of twigs and spruce cones."""
    count, cone_count = round(20 * fullness), round(5 * fullness)
    starts = in_disc(random, count, 0.55) + UP * random.uniform(0.005, 0.03, (count, 1))
    paths = _sticks(random, starts, headings(random, count) * random.uniform(0.12, 0.5, (count, 1)), 3)
    radii = random.uniform(0.002, 0.007, (count, 1, 1)) * [[1], [0.8], [0.5]]
    twigs = shapes.tubes(paths, radii, 3, varied(random, count, _BARK, _WEATHERED, 0.3))
    steps = np.linspace(0, 0.12, len(_CONE_RADII))[:, None]
    axes = (in_disc(random, cone_count, 0.5) + 0.015 * UP)[:, None] + steps * headings(random, cone_count)[
        :, None
    ]
    colors = varied(random, cone_count, *_CONE) * random.uniform(0.6, 1.3, (cone_count, 5 * len(steps), 1))
    return shapes.joined(twigs, shapes.tubes(axes, np.array(_CONE_RADII)[:, None], 5, colors))


def roots(random: Random, _palette: Palette, fullness: float) -> Shape:
    """Return roots that fan out along the ground, and dive into it at both ends."""
    count, points = (4, 12) if fullness == 1 else (2, 4)
    directions = unit((1, 0, 0) + 0.6 * headings(random, count)) * random.uniform(1.3, 2.4, (count, 1))
    paths = _sticks(random, in_disc(random, count, 0.25) - (1, 0, 0), directions, points)
    paths[..., 1] += 0.07 * ripples(random, paths, 0.9)
    paths[..., 2] = (
        0.1 * np.sin(np.linspace(0, np.pi, points)) ** 0.4 - 0.09 + 0.015 * ripples(random, paths, 0.7)
    )
    wood = shapes.tubes(paths, np.linspace(0.06, 0.018, points)[:, None], 6, _BARK)
    return _decayed(random, wood, np.full(len(wood.vertices), -0.3))
