"""The shapes that undergrowth is built of: blades, leaves and tubes, many at a time, with vertex colours.

Lengths are in metres, and colours are linear RGB albedos.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats, Integers

Random: TypeAlias = "np.random.Generator"  # Quoted, since numpy.random is slow to import.

UP = np.array([0.0, 0.0, 1.0])
_LEAF_WAIST = 0.45  # the fraction of its length at which a leaf is widest
_LEAF_FOLD = 0.35  # the rise of its edges, in half widths
_SLANTED = np.array([0.31, 0.53, 0.79])  # a direction that no tube follows for long


class Shape(NamedTuple):
    """Triangles with a colour at each vertex."""

    vertices: Floats
    faces: Integers
    colors: Floats  # (vertices, 3)


def joined(*shapes: Shape) -> Shape:
    """Return one shape with the triangles of all these."""
    starts = np.cumsum([0, *(len(shape.vertices) for shape in shapes)])
    return Shape(
        np.vstack([shape.vertices for shape in shapes]),
        np.vstack([shape.faces + start for shape, start in zip(shapes, starts, strict=False)]),
        np.vstack([shape.colors for shape in shapes]),
    )


def repeated(vertices: Floats, faces: ArrayLike, colors: ArrayLike) -> Shape:
    """Return (parts, corners, 3) vertices as parts with the same faces. `colors` broadcast to them."""
    parts, corners, _ = vertices.shape
    all_faces = np.reshape(faces, (-1, 3)) + corners * np.arange(parts)[:, None, None]
    all_colors = np.broadcast_to(colors, vertices.shape)
    return Shape(vertices.reshape(-1, 3), all_faces.reshape(-1, 3), all_colors.reshape(-1, 3))


def unit(vectors: Floats) -> Floats:
    """Return (..., 3) vectors at a length of 1."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def headings(random: Random, count: int) -> Floats:
    """Return level unit vectors that point every way."""
    return unit(random.normal(size=(count, 3)) * (1, 1, 0))


def in_disc(random: Random, count: int, radius: float) -> Floats:
    """Return points on the ground within a radius, which thin out towards its edge."""
    return headings(random, count) * radius * random.random((count, 1)) ** 0.6


def varied(random: Random, count: int, first: ArrayLike, second: ArrayLike, spread: float = 0.15) -> Floats:
    """Return (count, 1, 3) colours between two, mostly near the first, each a little lighter or darker."""
    mixed = first + np.subtract(second, first) * random.random((count, 1, 1)) ** 2
    return mixed * np.exp(random.normal(0, spread, (count, 1, 1)))


def arcs(
    roots: Floats, towards: Floats, lengths: Floats, leans: Floats, bends: Floats, points: int
) -> Floats:
    """Return (arcs, points, 3) paths that rise from their roots and curve over towards level directions.

    `leans` are their radians from upright at the root, and `bends` are added on the way to the tip.
    """
    angles = (leans[:, None] + bends[:, None] * (np.arange(points - 1) + 0.5) / (points - 1))[..., None]
    steps = (np.sin(angles) * towards[:, None] + np.cos(angles) * UP) * lengths[:, None, None] / (points - 1)
    return roots[:, None] + np.pad(np.cumsum(steps, axis=1), ((0, 0), (1, 0), (0, 0)))


def along(paths: Floats, indices: Integers, fractions: Floats) -> tuple[Floats, Floats]:
    """Return the points at some fractions of the way along the paths of these indices, and the tangents."""
    within, segments = np.modf(np.minimum(fractions, 0.999) * (paths.shape[1] - 1))
    starts, ends = (paths[indices, segments.astype(int) + step] for step in (0, 1))
    return starts + within[:, None] * (ends - starts), unit(ends - starts)


def blades(paths: Floats, sides: Floats, colors: Floats) -> Shape:
    """Return pointed ribbons along paths. `sides` are half widths, and `colors` broadcast to `paths`."""
    rungs = paths.shape[1] - 1
    order = np.arange(2 * rungs + 1) // 2
    signs = np.append(np.tile((-1, 1), rungs), 0)[:, None]
    first = np.arange(2 * rungs - 1)
    faces = np.column_stack([first + first % 2, first + 1 - first % 2, first + 2])
    return repeated(
        paths[:, order] + signs * sides[:, None], faces, np.broadcast_to(colors, paths.shape)[:, order]
    )


def leaves(bases: Floats, midribs: Floats, normals: Floats, aspect: float, colors: ArrayLike) -> Shape:
    """Return folded, kite-shaped leaves that face near their normals. `aspect` is width over length."""
    sides = unit(np.cross(midribs, normals)) * np.linalg.norm(midribs, axis=1, keepdims=True) * aspect / 2
    waists = bases + _LEAF_WAIST * midribs + _LEAF_FOLD * np.cross(sides, unit(midribs))
    corners = np.stack([bases, waists + sides, bases + midribs, waists - sides], axis=1)
    return repeated(corners, [(0, 1, 2), (0, 2, 3)], colors)


def tubes(paths: Floats, radii: ArrayLike, sides: int, colors: ArrayLike) -> Shape:
    """Return open tubes along (tubes, points, 3) paths.

    `radii` broadcast to (tubes, points, sides), and `colors` to (tubes, points * sides, 3).
    """
    count, points, _ = paths.shape
    tangents = unit(paths[:, -1:] - paths[:, :1])
    across = unit(np.cross(tangents, _SLANTED))[:, :, None]
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    circles = np.cos(angles) * across + np.sin(angles) * np.cross(tangents[:, :, None], across)
    rings = paths[:, :, None] + circles * np.asarray(radii)[..., None]
    here = np.arange((points - 1) * sides).reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    faces = np.stack([here, beside, beside + sides, here, beside + sides, here + sides], axis=-1)
    return repeated(rings.reshape(count, points * sides, 3), faces, colors)


def ripples(random: Random, points: Floats, wavelength: float) -> Floats:
    """Return smooth noise with a standard deviation of 1 at (..., 3) points, as a sum of plane waves."""
    waves = 8
    wave_vectors = random.normal(0, 2 * np.pi / wavelength / np.sqrt(3), (3, waves))
    return np.sin(points @ wave_vectors + random.uniform(0, 2 * np.pi, waves)).sum(axis=-1) / np.sqrt(
        waves / 2
    )


def painted_over(colors: ArrayLike, paint: ArrayLike, amounts: Floats) -> Floats:
    """Return colours mixed with a paint, by an amount for each that is clamped from 0 to 1."""
    return colors + np.subtract(paint, colors) * amounts.clip(0, 1)[..., None]
