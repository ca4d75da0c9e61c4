"""Meshes to make soft, and measuring what becomes of them. No Blender is needed."""

from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull

from ridgelift.core.geometry.transforms import compose, matrices_from_rotation_vectors
from ridgelift.core.physics.collision.collider import MovingCollider, StaticCollider
from ridgelift.core.physics.rigid.actor import Environment
from ridgelift.core.physics.skeleton.settings import BulkSettings
from ridgelift.core.physics.soft import skin
from ridgelift.core.physics.soft.body import SoftBody, Water
from ridgelift.core.physics.soft.settings import JellySettings, SwimSettings, WaterSettings
from ridgelift.core.physics.soft.simulation import SoftSimulation
from ridgelift.core.physics.world.baking import bake_world
from ridgelift.core.physics.world.settings import WorldBakeSettings
from ridgelift.core.physics.world.setup import WorldSetup

WEIGHTLESS = (0, 0, 0)


def box(size=0.3, cuts=3):
    """Return the vertices and triangles of a box. With 3 cuts it has 56 vertices."""
    steps = np.linspace(-0.5, 0.5, cuts + 1)
    quads = []
    for axis in range(3):
        for side in (-0.5, 0.5):
            grid = np.roll(np.stack(np.broadcast_arrays(side, steps[:, None], steps), axis=2), axis, axis=2)
            quad = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)
            quads.append(quad.reshape(-1, 4, 3)[:, :: 1 if side > 0 else -1])
    vertices, numbers = np.unique(np.concatenate(quads).reshape(-1, 3), axis=0, return_inverse=True)
    return vertices * size, numbers.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def ball(radius=0.2, cuts=8):
    """Return the vertices and triangles of a sphere."""
    vertices, faces = box(1, cuts)
    return radius * vertices / np.linalg.norm(vertices, axis=1, keepdims=True), faces


def joined_meshes(first, second):
    return np.vstack([first[0], second[0]]), np.vstack([first[1], second[1] + len(first[0])])


def placed(position=(0, 0, 0), rotation=(0, 0, 0)):
    """Return the matrix of a position and a rotation vector."""
    return compose(matrices_from_rotation_vectors(rotation), position)


def jelly(
    mesh, position=(0, 0, 0), rotation=(0, 0, 0), velocity=None, paint=None, name="Jelly", fps=24, **values
):
    """Return a soft body. `values` are its settings, and any that are left over are its surface's."""

    def taken(group):
        return group(**{key: values.pop(key) for key in group.declared() if key in values})

    groups = {"settings": taken(JellySettings), "swim": taken(SwimSettings), "bulk": taken(BulkSettings)}
    body = SoftBody(
        MovingCollider(mesh[0][None], mesh[1], placed(position, rotation)[None], name, **values),
        paint or {},
        None,
        **groups,
    )
    return body if velocity is None else replace(body, earlier=body.positions - np.divide(velocity, fps))


def still(mesh, position=(0, 0, 0), rotation=(0, 0, 0), **surface):
    """Return a mesh as a collider that does not move."""
    return StaticCollider(*mesh, placed(position, rotation)[None], **surface)


def floor(rotation=(0, 0, 0), **surface):
    corners = 50.0 * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    return still((corners, np.array([(0, 1, 2), (0, 2, 3)])), rotation=rotation, **surface)


def tank(half=50.0, position=(0, 0, 0), **values):
    """Return a cube of water, with no eddies or form drag unless `values` set them."""
    calm = {"swirl": 0, "form_drag": 0} | values
    return Water([compose(np.eye(3) * half, position)], [WaterSettings(**calm)])


def pile(count=70, seed=0, **values):
    """Return three layers of 30 cm cubes, a little askew."""
    random = np.random.default_rng(seed)
    side = int(np.ceil(np.sqrt(count / 3)))
    slots = np.array(np.unravel_index(np.arange(count), (3, side, side))).T[:, ::-1]
    positions = slots * (0.4, 0.4, 0.45) + (0, 0, 0.35) + random.uniform(-0.03, 0.03, slots.shape)
    return [jelly(box(), position, random.normal(0, 0.06, 3), **values) for position in positions]


def start(jellies, *colliders, fps=24, gravity=(0, 0, -9.81), waters=(), rate=0):
    """Return a simulation among still and moving colliders. A `rate` in Hz fixes the substeps."""
    shapes, movers = (
        [each for each in colliders if isinstance(each, kind)] for kind in (StaticCollider, MovingCollider)
    )
    jellies = [replace(each, body_count=len(jellies)) for each in jellies]
    return SoftSimulation(jellies, Environment(1, fps, shapes, movers, gravity=gravity), waters, rate)


def shown(simulation, body=0):
    """Return the world positions of a body's vertices."""
    return skin.deform(simulation.discretizations[body], simulation.node_positions(body)[None])[0]


def centre(simulation, body=0):
    """Return a body's centre of mass."""
    return np.average(
        simulation.node_positions(body), axis=0, weights=simulation.discretizations[body].masses
    )


def played(simulation, frames, read=shown):
    """Step a simulation, and return what `read` gives before the first frame and after each."""
    rows = [read(simulation)]
    for _ in range(frames):
        simulation.step()
        rows.append(read(simulation))
    return np.array(rows)


def everyone(simulation):
    """Return the vertices of every body."""
    return [shown(simulation, body) for body in range(len(simulation.discretizations))]


def volume(vertices, faces):
    return np.linalg.det((vertices - vertices.mean(axis=-2, keepdims=True))[..., faces, :]).sum(axis=-1) / 6


def least_corner(simulation):
    """Return the least ratio of volume to rest volume, over every corner of every cell."""
    cells = simulation.arrays.cells
    positions = simulation.arrays.positions
    least = []
    for corner in range(8):
        edges = (
            positions[cells["corners"][:, corner ^ np.array([1, 2, 4])]]
            - positions[cells["corners"][:, [corner]]]
        )
        least.append(np.linalg.det(edges) * 64 * cells["inverse_rest_volume"] * (-1) ** corner.bit_count())
    return np.min(least)


def depth_in(points, vertices):
    """Return the depth of the deepest point in the convex hull of the vertices."""
    planes = ConvexHull(vertices).equations
    return -(points @ planes[:, :3].T + planes[:, 3]).max(axis=1).min()


def is_inside(points, vertices, faces):
    """Return which points a closed mesh encloses, by their winding numbers."""
    a, b, c = corners = np.moveaxis(vertices[faces][None] - np.asarray(points)[:, None, None], 2, 0)
    lengths = np.linalg.norm(corners, axis=3)
    dots = np.array([(b * c).sum(axis=2), (c * a).sum(axis=2), (a * b).sum(axis=2)])
    triple = (a * np.cross(b, c)).sum(axis=2)
    return np.arctan2(triple, lengths.prod(axis=0) + (dots * lengths).sum(axis=0)).sum(axis=1) > np.pi


def baked(bodies, environment, frames, **settings):
    """Return the clips and the notes of a world that has only these soft bodies."""
    bake = bake_world(WorldSetup(environment, frames, soft_bodies=bodies), WorldBakeSettings(**settings))
    return bake.clips, bake.notes
