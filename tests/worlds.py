"""Worlds of rigid and soft bodies, and measuring what becomes of them. No Blender is needed."""

from dataclasses import replace

import numpy as np

from ridgelift.core.physics.collision.collider import MovingCollider, StaticCollider
from ridgelift.core.physics.locomotion import mannequin
from ridgelift.core.physics.rigid.actor import Actor, Environment
from ridgelift.core.physics.rigid.animated import AnimatedSimulation
from ridgelift.core.physics.skeleton.ragdoll import of_prop
from ridgelift.core.physics.skeleton.settings import BulkSettings, SurfaceSettings
from ridgelift.core.physics.skeleton.shapes import CUBE_CORNERS
from ridgelift.core.physics.world.world import World
from tests.jellies import placed

FPS = 24
_MAX_FRAMES = 200


def _thrown(name, ragdoll, pose, velocity, **settings):
    lead = np.array([placed(np.multiply(velocity, frame / FPS)) @ pose for frame in (-1, 0, 1)])
    return Actor.limp(name, ragdoll, lead, _MAX_FRAMES, **settings)


def prop(kind, half, position, mass, velocity=(0, 0, 0), rotation=(0, 0, 0), **surface):
    """Return a loose prop. `half` is its radius, or half its size along each axis."""
    points = np.vstack([np.eye(3), -np.eye(3)]) if kind == "SPHERE" else CUBE_CORNERS
    settings = {"bulk": BulkSettings(mass=mass), "surface": SurfaceSettings(**surface)}
    return _thrown(
        "Prop", of_prop("Prop", kind, points * half), placed(position, rotation)[None], velocity, **settings
    )


def person(position, rotation=(0, 0, 0), velocity=(0, 0, 0)):
    """Return a limp mannequin of 70 kg, whose hips are at `position`."""
    standing = mannequin.actor(frames=2)
    pose = placed(position, rotation) @ placed((0, 0, -1)) @ standing.lead[1]
    return _thrown("Person", standing.ragdoll, pose, velocity, bulk=BulkSettings(mass=70))


def frames_of(actors, soft_bodies, *colliders, frames, gravity=(0, 0, -9.81)):
    """Yield a world at its start and after each frame."""
    shapes, movers = (
        [each for each in colliders if isinstance(each, kind)] for kind in (StaticCollider, MovingCollider)
    )
    environment = Environment(1, FPS, shapes, movers, gravity=gravity)
    animated = AnimatedSimulation([actor.held_for(frames + 1) for actor in actors], environment)
    soft_bodies = [replace(body, body_count=len(soft_bodies)) for body in soft_bodies]
    world = World(animated.simulation, soft_bodies, environment)
    for _ in animated.frames():
        yield world


def rigid_velocities(world):
    """Return the velocity of each rigid body's centre of mass."""
    states = world.rigid.states
    return states["velocity"] + np.cross(
        states["angular_velocity"], world.rigid.centres() - states["position"]
    )


def _masses_positions_velocities(world):
    soft = world.soft
    return (
        np.append(world.rigid.models["mass"], soft.arrays.nodes["mass"]),
        np.vstack([world.rigid.centres(), soft.arrays.positions[: soft.node_count]]),
        np.vstack([rigid_velocities(world), soft.arrays.velocities[: soft.node_count]]),
    )


def momentum(world):
    masses, _, velocities = _masses_positions_velocities(world)
    return masses @ velocities


def energy(world, gravity=9.81):
    """Return the potential energy of height, plus the kinetic energy. Elastic energy is left out."""
    masses, positions, velocities = _masses_positions_velocities(world)
    rigid = world.rigid
    ids = rigid.models["mujoco_id"]
    spins = np.einsum("bi,bij->bj", rigid.states["angular_velocity"], rigid.data.ximat[ids].reshape(-1, 3, 3))
    rotational = (rigid.model.body_inertia[ids] * spins**2).sum() / 2
    return masses @ ((velocities**2).sum(axis=1) / 2 + gravity * positions[:, 2]) + rotational
