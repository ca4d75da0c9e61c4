"""Cloths, ropes and nets to simulate, and measuring what becomes of them. No Blender is needed."""

import numpy as np
from scipy.spatial import KDTree

from ridgelift.core.physics.collision.collider import MovingCollider
from ridgelift.core.physics.rigid.actor import Environment
from ridgelift.core.physics.soft.body import Cloth, Rope
from ridgelift.core.physics.soft.cloth.remeshing import edges_of, lengths_of
from ridgelift.core.physics.soft.settings import ClothSettings, RopeSettings
from ridgelift.core.physics.soft.simulation import SoftSimulation
from tests.jellies import placed

UPRIGHT = np.pi / 2, 0, 0  # It turns a grid's Y to Z.


def grid(count, size=2.0):
    """Return the vertices and triangles of a level rectangle. Both arguments may be one for each side."""
    columns, rows = np.broadcast_to(count, 2)
    x, y = np.meshgrid(np.linspace(-0.5, 0.5, columns), np.linspace(-0.5, 0.5, rows))
    points = np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]) * (*np.broadcast_to(size, 2), 1)
    first = np.arange(columns * rows).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return points, (first + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)


def _pinned(points, pins):
    return {} if pins is None else {"Pin": 1.0 * pins(*points.T)}


def cloth(mesh, position=(0, 0, 0), rotation=(0, 0, 0), pins=None, friction=0.6, **settings):
    """Return a cloth. `pins` takes the vertices' own x, y and z, and returns their weights."""
    moving = MovingCollider(mesh[0][None], mesh[1], placed(position, rotation)[None], "Cloth", friction)
    return Cloth(moving, _pinned(mesh[0], pins), settings=ClothSettings(**settings))


def rope(points, edges=None, position=(0, 0, 0), rotation=(0, 0, 0), pins=None, ties=(), **settings):
    """Return a rope through the points in turn, or a net with these edges."""
    points = np.array(points, float)
    edges = np.arange(len(points) - 1)[:, None] + (0, 1) if edges is None else np.array(edges)
    moving = MovingCollider(points[None], np.empty((0, 3), int), placed(position, rotation)[None], "Rope")
    return Rope(moving, _pinned(points, pins), settings=RopeSettings(**settings), edges=edges, ties=ties)


def rim(x, y, _):
    return (np.abs(x) > x.max() - 1e-6) | (np.abs(y) > y.max() - 1e-6)


def net(count, size, position=(0, 0, 0), rotation=(0, 0, 0), **settings):
    """Return a square net that is pinned all round."""
    points, faces = grid(count, size)
    edges = edges_of(faces)[0]
    return rope(points, edges[np.diff(edges)[:, 0] <= count], position, rotation, rim, **settings)


def in_wind(bodies, wind, *colliders, fps=24):
    """Return a simulation in a steady wind."""
    return SoftSimulation(bodies, Environment(1, fps, colliders, [], winds=np.array([wind], float)))


def strains(body, positions):
    """Return the strain of each edge of a cloth's or a rope's own mesh, with its vertices at `positions`."""
    edges = body.edges if isinstance(body, Rope) else edges_of(body.mesh.faces)[0]
    return lengths_of(positions, edges) / lengths_of(body.positions, edges) - 1


def crossings(points, faces):
    """Return how many times an edge of a mesh passes through one of its faces."""
    edges = edges_of(faces)[0]
    reach = 1.2 * lengths_of(points, edges).max()
    near = KDTree(points[edges].mean(axis=1)).sparse_distance_matrix(
        KDTree(points[faces].mean(axis=1)), reach, output_type="ndarray"
    )
    edges, faces = edges[near["i"]], faces[near["j"]]
    is_apart = ~(edges[:, :, None] == faces[:, None]).any(axis=(1, 2))
    (start, end), (a, b, c) = points[edges[is_apart].T], points[faces[is_apart].T]
    normals = np.cross(b - a, c - a)
    is_across = ((start - a) * normals).sum(axis=1) * ((end - a) * normals).sum(axis=1) < -1e-20
    sides = np.array(
        [(np.cross(p - start, q - start) * (end - start)).sum(axis=1) for p, q in ((a, b), (b, c), (c, a))]
    )
    return int((is_across & ((sides > 0).all(axis=0) | (sides < 0).all(axis=0))).sum())
