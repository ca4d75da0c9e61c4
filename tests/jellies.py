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

WEIGHTLESS = (0, 0, 0)


def box(size=0.3, cuts=3):
    """With 3 it has 56 vertices."""
    steps, quads = np.linspace(-0.5, 0.5, cuts + 1), []
    for axis in range(3):
        for side in (-0.5, 0.5):
            grid = np.roll(np.stack(np.broadcast_arrays(side, steps[:, None], steps), axis=2), axis, axis=2)
            quad = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)
            quads.append(quad.reshape(-1, 4, 3)[:, :: 1 if side > 0 else -1])
    vertices, numbers = np.unique(np.concatenate(quads).reshape(-1, 3), axis=0, return_inverse=True)
    return vertices * size, numbers.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def ball(radius=0.2, cuts=8):
    vertices, faces = box(1, cuts)
    return radius * vertices / np.linalg.norm(vertices, axis=1, keepdims=True), faces


def joined_meshes(first, second):
    return np.vstack([first[0], second[0]]), np.vstack([first[1], second[1] + len(first[0])])


def placed(place=(0, 0, 0), turn=(0, 0, 0)):
    return compose(matrices_from_rotation_vectors(turn), place)


def jelly(mesh, place=(0, 0, 0), turn=(0, 0, 0), velocity=None, paint=None, name="Jelly", fps=24, **values):
    def taken(group):
        return group(**{key: values.pop(key) for key in group.declared() if key in values})

    groups = taken(JellySettings), taken(SwimSettings), taken(BulkSettings)
    made = SoftBody(
        MovingCollider(mesh[0][None], mesh[1], placed(place, turn)[None], name, **values),
        paint or {},
        None,
        *groups,
    )
    return made if velocity is None else replace(made, earlier=made.places - np.divide(velocity, fps))


def still(mesh, place=(0, 0, 0), turn=(0, 0, 0), **surface):
    return StaticCollider(*mesh, placed(place, turn)[None], **surface)


def floor(turn=(0, 0, 0), **surface):
    corners = 50.0 * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    return still((corners, np.array([(0, 1, 2), (0, 2, 3)])), turn=turn, **surface)


def tank(half=50.0, place=(0, 0, 0), **values):
    calm = {"swirl": 0, "form_drag": 0} | values
    return Water([compose(np.eye(3) * half, place)], [WaterSettings(**calm)])


def pile(count=70, seed=0, **values):
    """Three layers of 30 cm cubes, a little askew."""
    random, side = np.random.default_rng(seed), int(np.ceil(np.sqrt(count / 3)))
    slots = np.array(np.unravel_index(np.arange(count), (3, side, side))).T[:, ::-1]
    places = slots * (0.4, 0.4, 0.45) + (0, 0, 0.35) + random.uniform(-0.03, 0.03, slots.shape)
    return [jelly(box(), place, random.normal(0, 0.06, 3), **values) for place in places]


def start(jellies, *colliders, fps=24, gravity=(0, 0, -9.81), waters=(), rate=0):
    shapes, movers = (
        [each for each in colliders if isinstance(each, kind)] for kind in (StaticCollider, MovingCollider)
    )
    jellies = [replace(each, crowd=len(jellies)) for each in jellies]
    return SoftSimulation(jellies, Environment(1, fps, shapes, movers, gravity=gravity), waters, rate)


def shown(simulation, body=0):
    return skin.vertices(simulation.discretizations[body], simulation.places_of(body)[None])[0]


def centre(simulation, body=0):
    return np.average(simulation.places_of(body), axis=0, weights=simulation.discretizations[body].masses)


def played(simulation, frames, read=shown):
    rows = [read(simulation)]
    for _ in range(frames):
        simulation.step()
        rows.append(read(simulation))
    return np.array(rows)


def everyone(simulation):
    return [shown(simulation, body) for body in range(len(simulation.discretizations))]


def volume(vertices, faces):
    return np.linalg.det((vertices - vertices.mean(axis=-2, keepdims=True))[..., faces, :]).sum(axis=-1) / 6


def least_corner(simulation):
    """Of its rest volume, over every corner of every cell."""
    cells, places, least = simulation.jellies.cells, simulation.jellies.positions, []
    for corner in range(8):
        edges = (
            places[cells["corners"][:, corner ^ np.array([1, 2, 4])]] - places[cells["corners"][:, [corner]]]
        )
        least.append(np.linalg.det(edges) * 64 * cells["per_volume"] * (-1) ** corner.bit_count())
    return np.min(least)


def depth_in(points, vertices):
    """Of the deepest point, in the vertices' hull."""
    planes = ConvexHull(vertices).equations
    return -(points @ planes[:, :3].T + planes[:, 3]).max(axis=1).min()
