"""Parts: the textured meshes of quads that trees are assembled from, and the shapes that they are made of."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.quad_mesh import QuadMesh, grid_mesh, join_meshes
from ...geometry.transforms import X, Z
from ...runtime.arrays import Floats, Integers
from . import bark
from .pictures import Tile
from .sprays import ASPECT, WIDEST

BARK, FOLIAGE, SNOW = range(3)  # the materials
_KITE = np.array([(0.5, 0), (1, WIDEST), (0.5, 1), (0, WIDEST)])  # its corners, across a tile and up it
_KITE_FOLD = 0.4  # of its half width, by which a kite's sides lie below its midrib
_SIDES_PER_REPEAT = 3  # the fewest sides of a tube that one repeat of the bark spans
_SLIVER_WAIST = 0.25  # the fraction of its length at which a sliver is widest


class Part(NamedTuple):
    """A mesh of quads, in metres."""

    vertices: Floats
    quads: Integers
    tints: Floats  # (vertices, 3) sRGB colours that multiply the texture's
    uvs: Floats  # (quads, 4, 2)
    materials: Integers  # of each quad


def part_of(mesh: QuadMesh, uvs: ArrayLike, material: int, tints: ArrayLike = 1.0) -> Part:
    """Return a part of one material. The UVs and the tints are broadcast."""
    vertices, quads = mesh
    return Part(
        vertices,
        quads,
        np.broadcast_to(tints, vertices.shape),
        np.broadcast_to(uvs, (*quads.shape, 2)),
        np.full(len(quads), material),
    )


def joined(parts: Sequence[Part]) -> Part:
    """Return one part with the faces of all these."""
    _, _, *others = zip(*parts, strict=True)
    mesh = join_meshes(*(QuadMesh(part.vertices, part.quads) for part in parts))
    return Part(*mesh, *map(np.concatenate, others))


def heading(yaws: ArrayLike, pitches: ArrayLike) -> Floats:
    """Return (..., 3) unit vectors, for angles in degrees from +X towards +Y, and up from the horizontal."""
    yaw, pitch = np.broadcast_arrays(np.radians(yaws), np.radians(pitches))
    return np.stack([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)], axis=-1)


def path(root: ArrayLike, length: float, yaws: ArrayLike, pitches: ArrayLike) -> Floats:
    """Return a polyline from the root, with a segment of equal length for each of the headings."""
    steps = heading(yaws, pitches)
    return np.asarray(root) + np.vstack([np.zeros(3), steps.cumsum(axis=0)]) * length / len(steps)


def along(line: Floats, fractions: ArrayLike) -> Floats:
    """Return the points at these fractions of the way through a polyline's points."""
    stations = np.linspace(0, 1, len(line))
    return np.stack([np.interp(fractions, stations, axis) for axis in line.T], axis=-1)  # type: ignore[arg-type]


def unit(vectors: Floats) -> Floats:
    """Return (..., 3) vectors with a length of 1."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def tube(line: Floats, radii: Floats, sides: int, flatness: float = 1.0) -> QuadMesh:
    """Return a tube round a polyline, with (points, 1) or (points, sides) radii.

    The height of its section is `flatness` times its width.
    """
    tangents = unit(np.gradient(line, axis=0))
    across = unit(np.cross(X if abs(unit(line[-1] - line[0])[2]) > 0.9 else Z, tangents))[:, None]
    up = np.cross(tangents[:, None], across)
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    rings = line[:, None] + radii[..., None] * (np.cos(angles) * across + flatness * np.sin(angles) * up)
    ring, side = np.divmod(grid_mesh(np.zeros((len(line), sides + 1, 3))).quads[:, ::-1], sides + 1)
    return QuadMesh(rings.reshape(-1, 3), ring * sides + side % sides)


def wood(line: Floats, radii: Floats, sides: int, pattern: str, tints: ArrayLike = 1.0) -> Part:
    """Return a tube with bark of this pattern, at about its true size. `tints` are for each of its rings."""
    mesh = tube(line, radii.reshape(len(line), -1), sides)
    spans = [sides, *(span for span in range(_SIDES_PER_REPEAT, sides) if sides % span == 0)]
    side_width = 2 * np.pi * np.median(radii[: len(line) // 2 + 1]) / sides
    span = min(spans, key=lambda span: abs(span * side_width - bark.WIDTH))
    first_sides = np.arange(len(mesh.quads))[:, None] % sides
    around = (first_sides % span + (mesh.quads % sides != first_sides)) / span
    metres = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    ring_tints = np.repeat(np.broadcast_to(tints, line.shape), sides, axis=0)
    return part_of(mesh, bark.bark_uvs(pattern, around, metres[mesh.quads // sides]), BARK, ring_tints)


def kites(roots: Floats, spans: Floats, normals: Floats, tile: Tile, shades: Floats) -> Part:
    """Return foliage cards that are folded along their midribs, with (cards, 4) shades at their corners."""
    lengths = np.linalg.norm(spans, axis=1, keepdims=True)
    across = unit(np.cross(spans, normals)) * lengths * ASPECT / 2
    waists = roots + WIDEST * spans - _KITE_FOLD * np.cross(across, spans) / lengths
    mesh = _loose_quads([roots, waists + across, roots + spans, waists - across])
    return part_of(mesh, tile.uvs(_KITE), FOLIAGE, shades.reshape(-1, 1))


def slivers(roots: Floats, spans: Floats, normals: Floats, width: float, pattern: str, tint: Floats) -> Part:
    """Return twigs that are each one narrow, crooked quad. Unlike cards, they cost no transparent bounces."""
    across = unit(np.cross(spans, normals))
    waists = roots + _SLIVER_WAIST * spans
    mesh = _loose_quads([roots, waists + across * width / 2, roots + spans, waists - across * width / 2])
    return part_of(mesh, bark.bark_uvs(pattern, *_KITE.T), BARK, tint)


def _loose_quads(corners: Sequence[Floats]) -> QuadMesh:
    """Return quads that share no vertices, from the (quads, 3) positions of each of their four corners."""
    vertices = np.stack(corners, axis=1).reshape(-1, 3)
    return QuadMesh(vertices, np.arange(len(vertices)).reshape(-1, 4))
