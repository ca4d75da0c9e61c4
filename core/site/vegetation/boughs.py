"""Growing boughs and limbs, with the snow that lies on them. Each grows along +X from the origin."""

from typing import NamedTuple

import numpy as np

from ...geometry.quad_mesh import QuadMesh, grid_mesh
from ...geometry.transforms import Z
from ...runtime.arrays import Floats
from .parts import SNOW, Part, along, heading, joined, kites, part_of, path, slivers, tube, unit, wood
from .pictures import Random, Tile, rgb
from .species import DEAD, HABITS, Bough, Habit

LIMB_LENGTH = 6.0  # metres, at which limbs are grown

_AXIS_SEGMENTS = 6
_AXIS_WANDER = 7.0  # degrees
_BOUGH_RADIUS, _TIP_RADIUS = 0.0055, 0.004  # metres, at the root of a bough a metre long, and at any tip
_LATERAL_YAWS = 38.0, 68.0  # degrees from the axis
_LATERAL_OUTLINE = 0.55, 1.0, 0.9, 0.62, 0.22  # their relative lengths, at even steps towards the tip
_LATERAL_RADII = 0.009, 0.003  # metres, at the root and the tip
_LATERAL_SAG = 12.0  # degrees, by which the second half of a lateral hangs more than the first
_SPRAY_YAWS = 15.0, 50.0  # degrees from the lateral
_SPRAY_SIZES = 0.75, 1.15
_SMALL_BOUGH = 1.6  # sprays. On a bough that is shorter than so many, they are smaller and closer.
_INNER_SHADE = 0.84  # the tint of the old foliage by the trunk
_TWIG_TINT = rgb("C8C6C6")
_TWIG_WIDTH, _FAR_TWIG_WIDTH = 0.008, 0.034  # metres
_TWIGS_PER_SPRAY, _TWIG_CARDS = 3, 0.07  # in place of a bare spray; and the fraction that keep their card
_FAR_TWIGS = 12

# The snow on a bough a metre long has these cells and this depth, in metres. They grow as the length's root.
_SNOW_CELL, _SNOW_DEPTH = 0.042, 0.1
_SNOW_SPREAD, _SNOW_CLUMPING = 1.05, 0.8  # round each point of the foliage, in cells; and a log's deviation
_SNOW_ROUNDING = 0.7
_SNOW_COVER = 0.62  # the fraction of the foliage that holds enough
_LEVEL_SPRAY, _LADEN_SPRAYS = 0.8, 0.6  # Of the sprays whose normals have this Z, so many carry snow.

_LIMB_RADIUS = 0.1  # metres, at the root
_LIMB_SEGMENTS = 8
_LIMB_BOW, _LIMB_WANDER = 16.0, 11.0  # degrees
_FORKS = (0.3, 0.5), (0.45, 0.42), (0.62, 0.3)  # where each leaves the limb, and its length, as fractions


class Limb(NamedTuple):
    """A limb, with the places where boughs can grow from it, the outermost first."""

    full: Part
    reduced: Part
    anchors: Floats  # (boughs, 3)
    directions: Floats  # of the wood at each


class _Sprays(NamedTuple):
    """Where a bough's sprays are."""

    roots: Floats
    spans: Floats
    normals: Floats


class Skeleton(NamedTuple):
    """The centre lines of a bough, and its sprays. They are the same in every season."""

    length: float
    axis: Floats
    laterals: list[Floats]
    sprays: _Sprays


def grow_bough(habit: Habit, length: float, random: Random) -> Skeleton:
    """Return a bough with laterals on alternate sides, and sprays along those."""
    age = length / habit.bough.lengths[0]
    shape = habit.bough._replace(hanging=habit.bough.hanging * age**2)  # Only old boughs have curtains.
    scale = min(length / (_SMALL_BOUGH * habit.spray.length), 1)
    spray_length = habit.spray.length * scale
    pitches = np.interp(np.linspace(0, 1, _AXIS_SEGMENTS), (0, 0.5, 1), shape.pitches)
    yaws, wobble = random.normal(0, _AXIS_WANDER, (2, _AXIS_SEGMENTS))
    axis = path(np.zeros(3), length - spray_length / 2, yaws, pitches + wobble / 2)
    count = max(round(length * (1 - shape.bare) / (shape.lateral_spacing * scale)), 3)
    laterals = []
    for number, fraction in enumerate((np.arange(count) + random.random(count)) / count):
        station = shape.bare + (1 - shape.bare) * fraction
        outline = np.interp(fraction, np.linspace(0, 1, len(_LATERAL_OUTLINE)), _LATERAL_OUTLINE)
        reach = length * shape.lateral_length * float(outline) * random.uniform(0.6, 1.2)
        yaw = (-1) ** number * random.uniform(*_LATERAL_YAWS)
        pitch = shape.lateral_pitch + random.normal(0, shape.disorder / 3) + np.array([1, -1]) * _LATERAL_SAG
        laterals.append(path(along(axis, station), reach, (yaw, 0.75 * yaw), pitch))
    leafy_axis = along(axis, np.linspace(max(shape.bare, 0.35), 1, 3))
    groups = [_sprays_along(line, shape, spray_length, random) for line in (*laterals, leafy_axis)]
    tip = _Sprays(axis[-1:] - (axis[-1] - axis[-2]) / 4, spray_length * heading([0], pitches[-1]), Z[None])
    return Skeleton(length, axis, laterals, _Sprays(*map(np.vstack, zip(*groups, tip, strict=True))))


def _sprays_along(line: Floats, shape: Bough, spray_length: float, random: Random) -> _Sprays:
    """Return sprays that fan out from a lateral, and those that hang under it."""
    chord = line[-1] - line[0]
    reach = float(np.linalg.norm(chord))
    count = max(round(reach / shape.spray_spacing), 1)
    last = max(1 - 0.4 * spray_length / reach, 0)
    roots = along(line, np.linspace(last, 0, count, endpoint=False))
    fan = (-1) ** np.arange(count) * random.uniform(*_SPRAY_YAWS, count) * (np.arange(count) > 0)
    yaws = np.degrees(np.arctan2(chord[1], chord[0])) + fan
    directions = heading(yaws, shape.spray_pitch + random.normal(0, shape.disorder / 2, count))
    rolls = np.radians(random.normal(0, shape.disorder, (count, 1)))
    normals = np.cos(rolls) * Z + np.sin(rolls) * heading(yaws + 90, 0)
    hanging = roots[random.random(count) < shape.hanging]
    hanging = hanging + random.uniform(0, 0.3, (len(hanging), 1)) * spray_length * unit(chord)
    downwards = heading(random.normal(yaws[0], 40, len(hanging)), random.uniform(-88, -58, len(hanging)))
    sizes = spray_length * random.uniform(*_SPRAY_SIZES, (count + len(hanging), 1))
    return _Sprays(
        np.vstack([roots, hanging]),
        sizes * np.vstack([directions, downwards]),
        np.vstack([normals, heading(random.uniform(0, 360, len(hanging)), 0)]),
    )


def leafy_bough(habit: Habit, skeleton: Skeleton, spray: Tile, laden: Tile | None, random: Random) -> Part:
    """Return a bough's wood with a card for each spray, and snow if there is a `laden` spray to show."""
    roots, spans, normals = skeleton.sprays
    outness = np.linalg.norm(roots + spans, axis=1) / skeleton.length
    shades = np.interp(outness, (0.3, 0.9), (_INNER_SHADE, 1)) * random.uniform(0.88, 1, len(roots))
    foliage = kites(*skeleton.sprays, spray, shades[:, None] * (0.9, 1, 1, 1))
    snow = []
    if laden:
        is_laden = (normals[:, 2] > _LEVEL_SPRAY) & (random.random(len(roots)) < _LADEN_SPRAYS)
        foliage = foliage._replace(
            uvs=foliage.uvs + is_laden[:, None, None] * (laden.corner - spray.corner),
            tints=np.where(is_laden.repeat(4)[:, None], 1, foliage.tints),
        )
        snow = [_snow_blanket(skeleton, random)]
    return joined([*_bough_wood(habit, skeleton, (0, 0.8) if habit.bough.is_open else ()), foliage, *snow])


def bare_bough(habit: Habit, skeleton: Skeleton, twigs: Tile, has_snow: bool, random: Random) -> Part:
    """Return a bough with twigs in place of its sprays, and a ridge of snow if it has any."""
    roots, spans, normals = (np.repeat(each, _TWIGS_PER_SPRAY, axis=0) for each in skeleton.sprays)
    is_side_twig = (np.arange(len(roots)) % _TWIGS_PER_SPRAY > 0)[:, None]
    roots = roots + is_side_twig * random.uniform(0.1, 0.5, (len(roots), 1)) * spans
    spans = np.where(is_side_twig, 0.5 * spans + random.normal(0, 0.18 * spans.std(), spans.shape) * 2, spans)
    normals = random.normal(size=normals.shape)
    pieces = [
        *_bough_wood(habit, skeleton, (0, 0.5, 1)),
        slivers(roots, spans, normals, _TWIG_WIDTH, _twig_bark(habit), _TWIG_TINT),
    ]
    if (has_card := random.random(len(skeleton.sprays.roots)) < _TWIG_CARDS).any():
        cards = _Sprays(*(each[has_card] for each in skeleton.sprays))
        pieces.append(kites(*cards, twigs, np.ones((has_card.sum(), 4))))
    if has_snow:
        pieces.append(_snow_ridge(skeleton.axis, _bough_radii(skeleton), random))
    return joined(pieces)


def reduced_bare_bough(habit: Habit, skeleton: Skeleton, random: Random) -> Part:
    """Return a few wide slivers, which cover about as much as all of a bare bough's twigs."""
    root, middle, tip = along(skeleton.axis, (0, 0.5, 1))
    chosen = random.permutation(len(skeleton.sprays.roots))[:_FAR_TWIGS]
    tips = (skeleton.sprays.roots + skeleton.sprays.spans)[chosen]
    forks = along(skeleton.axis, 0.6 * tips[:, 0] / skeleton.length)
    roots, tips = np.vstack([root, root, forks]), np.vstack([(middle + tip) / 2, tip, tips])
    width = _FAR_TWIG_WIDTH * np.sqrt(skeleton.length / 2)
    return slivers(roots, tips - roots, random.normal(size=tips.shape), width, _twig_bark(habit), _TWIG_TINT)


def _twig_bark(habit: Habit) -> str:
    """Return the pattern of a species' thin wood, which is brown on all that are alive."""
    return habit.bark if habit is HABITS[DEAD] else "scales"


def _bough_radii(skeleton: Skeleton) -> Floats:
    return np.linspace(_BOUGH_RADIUS * skeleton.length**1.5 + _TIP_RADIUS, _TIP_RADIUS, len(skeleton.axis))


def _bough_wood(habit: Habit, skeleton: Skeleton, stations: tuple[float, ...]) -> list[Part]:
    """Return the tube of a bough's axis, and those of its laterals with rings at any `stations`."""
    pattern = _twig_bark(habit)
    laterals = [
        wood(along(line, stations), np.interp(stations, (0, 1), _LATERAL_RADII), 3, pattern, _TWIG_TINT)
        for line in (skeleton.laterals if stations else ())
    ]
    return [wood(skeleton.axis, _bough_radii(skeleton), 4, pattern, _TWIG_TINT), *laterals]


def _snow_blanket(skeleton: Skeleton, random: Random) -> Part:
    """Return the snow that a bough holds: a sheet with fingers and holes, deepest on dense foliage."""
    cell, depth = np.multiply((_SNOW_CELL, _SNOW_DEPTH), np.sqrt(skeleton.length))
    roots, spans, normals = skeleton.sprays
    on_sprays = (roots + np.linspace(0.1, 0.8, 4)[:, None, None] * spans)[:, normals[:, 2] > 0.5]
    points = np.vstack([*on_sprays, along(skeleton.axis, np.linspace(0.3, 1, 24))])
    loads = random.lognormal(0, _SNOW_CLUMPING, len(points))

    def settled(xy: Floats) -> tuple[Floats, Floats]:
        """Return the amount of snow at some places, and the mean position of the foliage that holds it."""
        squares = ((xy[:, None] - points[:, :2]) ** 2).sum(axis=-1) / (_SNOW_SPREAD * cell) ** 2
        weights = loads / (1 + squares / 4) ** 4
        return weights.sum(axis=1), weights @ points / weights.sum(axis=1, keepdims=True)

    low, high = points.min(axis=0) - 2 * cell, points.max(axis=0) + 2 * cell
    x, y = np.meshgrid(*(np.arange(low[axis], high[axis], cell) for axis in (0, 1)), indexing="ij")
    vertices, quads = grid_mesh(np.dstack([x, y, 0 * x]))
    xy = vertices[:, :2] + random.uniform(-0.25, 0.25, (len(vertices), 2)) * cell
    amounts, holders = settled(xy)
    excess = amounts / np.quantile(settled(points[:, :2])[0], 1 - _SNOW_COVER) * 1.5 - 1
    used, quads = np.unique(quads[(excess[quads] > 0).any(axis=1)], return_inverse=True)
    # The rim is drawn in towards its foliage and hangs over that, which hides the grid.
    xy += 0.3 * (excess < 0)[:, None] * (holders[:, :2] - xy).clip(-cell, cell)
    z = holders[:, 2] + depth * np.where(excess > 0, 0.6 + 0.6 * np.tanh(excess / 1.5), 0.8 * excess)
    vertices, quads = np.column_stack([xy, z])[used], quads.reshape(-1, 4)
    # Each vertex moves most of the way to the middles of its faces, which rounds the corners.
    sums = np.zeros_like(vertices)
    np.add.at(sums, quads, vertices[quads].mean(axis=1, keepdims=True))
    vertices += _SNOW_ROUNDING * (sums / np.bincount(quads.ravel())[:, None] - vertices)
    return part_of(QuadMesh(vertices, quads), 0.0, SNOW)


def _snow_ridge(line: Floats, radii: Floats, random: Random) -> Part:
    """Return the uneven strip of snow that lies on a bare branch."""
    depths = radii * random.uniform(0.3, 1.15, len(line))
    depths[[0, -1]] /= 8
    return part_of(tube(line + np.outer(0.55 * radii + 0.45 * depths, Z), depths[:, None], 4), 0.0, SNOW)


def grow_limb(habit: Habit, has_snow: bool, random: Random) -> Limb:
    """Return a crooked limb that bows upwards, with forks to alternate sides."""
    yaws, wobble = random.normal(0, _LIMB_WANDER, (2, _LIMB_SEGMENTS))
    pitches = np.linspace(-_LIMB_BOW, _LIMB_BOW, _LIMB_SEGMENTS) + wobble - wobble.mean()
    stem = path(np.zeros(3), LIMB_LENGTH, yaws - yaws.mean(), pitches)
    stem_radii = _LIMB_RADIUS * np.linspace(1, 0.15, len(stem))
    branches = [(stem, stem_radii, 6)]
    for number, (station, fraction) in enumerate(_FORKS):
        yaws, pitches = random.normal(0, _LIMB_WANDER, (2, 4))
        yaws += (-1) ** number * np.linspace(42, 24, 4)
        line = path(along(stem, station), fraction * LIMB_LENGTH, yaws, pitches + random.uniform(-22, 22))
        branches.append((line, _LIMB_RADIUS * np.linspace(0.62 * (1.1 - station), 0.14, len(line)), 4))
    tint = rgb(habit.bark_tints[-1])
    full, reduced = [], []
    for line, radii, sides in branches:
        tints = tint * np.linspace(1, 0.62, len(line))[:, None]
        full.append(wood(line, radii, sides, habit.bark, tints))
        reduced.append(wood(line[::4], radii[::4], 3, habit.bark, tints[::4]))
    if has_snow:
        full += [_snow_ridge(line, 0.8 * radii, random) for line, radii, _ in branches]
    places = [(line, station) for station in (1.0, 0.8, 0.55) for line, _, _ in branches]
    anchors = np.array([along(line, station) for line, station in places])
    behind = np.array([along(line, station - 0.1) for line, station in places])
    return Limb(joined(full), joined(reduced), anchors, unit(anchors - behind))
