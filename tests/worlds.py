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
from ridgelift.core.physics.soft.body import SoftBody
from ridgelift.core.physics.soft.settings import PRESETS
from ridgelift.core.physics.world.world import World
from tests.fabrics import cloth, grid, net, rope
from tests.jellies import ball, box, centre, floor, is_inside, jelly, placed, shown, still

FPS = 24
_MAX_FRAMES = 200
_KINDS, _ODDS = ("JELLY", "PROP", "PERSON", "CLOTH", "ROPE", "NET"), (0.15, 0.3, 0.15, 0.2, 0.1, 0.1)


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


def random_scene(seed):
    """Return actors, soft bodies and colliders that are about to fall into one heap, none inside another."""
    random = np.random.default_rng(seed)
    actors, soft_bodies, height = [], [], 0.05
    for kind in random.permutation(["JELLY", "PROP", *random.choice(_KINDS, 3, p=_ODDS)]):
        half = random.uniform(0.06, 0.3, 3) * (1.6 if kind == "JELLY" else 1)
        reach = 1.1 if kind == "PERSON" else np.linalg.norm(half)
        position = (*random.uniform(-0.2, 0.2, 2), height + reach)
        height += 2 * reach
        rotation = random.normal(0, 1, 3)
        velocity = random.normal(0, 0.3, 3) - (0, 0, random.uniform(0, 3))
        if kind == "PERSON":
            actors.append(person(position, rotation, velocity))
        elif kind == "CLOTH":
            soft_bodies.append(cloth(grid(14, 6 * half[:2]), position, cloth_resolution=14))
        elif kind == "ROPE":
            soft_bodies.append(rope(np.outer((-1, 1), (*4 * half[:2], 0)), position=position))
        elif kind == "NET":
            soft_bodies.append(net(17, 2.0, position))
        elif kind == "PROP":
            shape = random.choice(["SPHERE", "BOX", "CAPSULE", "HULL"])
            mass = 8 * half.prod() * 10 ** random.uniform(1.5, 3.5)
            actors.append(prop(shape, half, position, mass, velocity, rotation))
        else:
            values = PRESETS[random.choice(list(PRESETS))]._asdict()
            del values["label"]
            mesh = box(2 * half, 4) if random.random() < 0.6 else ball(half.max(), 5)
            soft_bodies.append(jelly(mesh, position, rotation, velocity, **values))
    obstacle = still(box((3, 0.03, 0.03), 1), (0, 0, 0.015), (0, 0, random.uniform(0, 3)))
    return actors, soft_bodies, [floor(), obstacle][: random.integers(1, 3)]


def faults_in(seed, frames=48):
    """Return what goes wrong in a random scene: launches, tunnelling and numbers that are not finite."""
    actors, soft_bodies, colliders = random_scene(seed)
    faults = set()
    for frame, world in enumerate(frames_of(actors, soft_bodies, *colliders, frames=frames)):
        speeds = np.linalg.norm(rigid_velocities(world), axis=1)
        centres = world.rigid.centres()
        if not frame:
            start_energy = energy(world)
            top = max(centres[:, 2].max(), world.soft.arrays.positions[:, 2].max())
            fall_speed = np.sqrt(2 * 9.81 * top + 4**2)
        if not np.isfinite(energy(world)):
            return {"not finite"}
        if energy(world) > 1.05 * start_energy:
            faults.add("energy")
        # A light thing that a heavy one hits elastically, head on, can leave at three times the speed.
        if speeds[world.rigid.models["parent"] < 0].max() > 3 * fall_speed:
            faults.add("launched")
        if (
            centres[:, 2].min() < 0
            or min(centre(world.soft, body)[2] for body in range(len(soft_bodies))) < 0
        ):
            faults.add("under the floor")
    for body, soft_body in enumerate(soft_bodies):
        if (
            isinstance(soft_body, SoftBody)
            and is_inside(centres, shown(world.soft, body), soft_body.mesh.faces).any()
        ):
            faults.add("inside a jelly")
    return faults


if __name__ == "__main__":
    failed = {seed: faults for seed in range(200) if (faults := faults_in(seed))}
    print(f"{len(failed)} of 200 random scenes have faults", *failed.items(), sep="\n")
