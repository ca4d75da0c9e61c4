"""Building MuJoCo's model of some actors, and the body records that the kernels keep beside it.

An actor is a ragdoll or a prop. A body's core is the convex hull that gives its shape when it is grown by a
radius. Bodies are named by their indices, so no text of the user's reaches MuJoCo. A body's `model` record
describes its build, and `models` is an array of those. `spec` is MuJoCo's MjSpec, and `mj_body` a body in it.
A pin holds a body's centre to the world or to another body. `carried` shapes are the things that a body holds
or wears.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import mujoco
import numpy as np

from ...geometry.rotation_arrays import to_quaternions
from ...geometry.transforms import X, decompose, matrices_from_rotation_vectors, norm
from ...runtime.arrays import Floats, Integers, Mask, Records
from ..skeleton.shapes import CUBE_CORNERS, BodyShape
from .actor import Actor
from .convex_hulls import Core, bounding_radius, compound_core, hull_of, volume_of
from .state import PERSON_SIZE, Body

_SOLVER_TOLERANCE = 1e-4
_SOLVER_ITERATIONS = 30
_MEBIBYTE = 1 << 20
_BASE_MEMORY = 16  # MiB for MuJoCo's arena, which gets half a MiB more for each body
_ARMATURE = 1.5e-4  # m², times the actor's mass, for a person
_MIN_ROUNDING = 0.05  # of a box's greatest half size. MuJoCo is not told of less.
# Factors on xy + yz + zx of a shape's half sizes. A ragdoll's gives a skydiver's terminal velocity.
_RAGDOLL_DRAG, _BOX_DRAG, _ROUND_DRAG = 1.05, 1.5, 0.5
# Two bodies that are nearer than this at rest never collide. Both are fractions of the actor's size.
_MIN_REST_GAP, _MIN_GRANDPARENT_GAP = 0.002, 0.03

_GEOM = mujoco.mjtGeom
# MuJoCo's contact filter has a bit for all bodies, and then bits that the actors take in turn.
_BODY_BIT, _ACTOR_BITS = 1, 30
_ALL_BITS = (2 << _ACTOR_BITS) - 1


class RigidModel:
    """The bodies of all actors in one list, actor by actor, with each parent before its children."""

    def __init__(self, actors: Sequence[Actor]) -> None:
        self.actors = actors
        # The index of each actor's first body, which is its root, and lastly the number of bodies
        self.firsts = np.cumsum([0, *(len(actor.ragdoll.bodies) for actor in actors)])
        self.is_prop: Mask = np.diff(self.firsts) == 1  # by actor
        self.shapes = [shape for actor in actors for shape in actor.shapes]
        self.carried = [shapes for actor in actors for shapes in actor.carried]
        self.cores = list(map(compound_core, self.shapes, self.carried))
        self.bodies: Records = np.zeros(self.firsts[-1], Body.dtype)
        self.bodies["control"]["pin_body"] = -1
        models = self.bodies["model"]
        for index, actor in enumerate(actors):
            _describe_bodies(models[self.span_of(index)], actor, index, self.firsts[index])
        for column, name in enumerate(("corner", "edge", "face")):
            ends = np.cumsum([0, *(len(core[column]) for core in self.cores)])
            models[f"first_{name}"] = ends[:-1]
            models[f"end_{name}"] = ends[1:]
        for body, core in zip(models, self.cores, strict=True):
            body["bounding_radius"] = bounding_radius(core.corners, body["centre"])

    def span_of(self, actor: int) -> slice:
        """Return the slice of `bodies` that belongs to an actor."""
        return slice(*self.firsts[actor : actor + 2])

    def name_of(self, body: int) -> str:
        """Return how a message to the user refers to a body."""
        index = self.bodies["model"]["actor"][body]
        actor = self.actors[index]
        bone = actor.ragdoll.name_of(body - self.firsts[index])
        return actor.name if bone == actor.name else f"{actor.name}'s bone {bone!r}"

    def joined_cores(self) -> Core:
        """Return the corners, edges and faces of all bodies, each in one table."""
        corners, edges, faces = zip(*self.cores, strict=True)
        first_corners = self.bodies["model"]["first_corner"]
        shifted = [pairs + first for pairs, first in zip(edges, first_corners, strict=True)]
        return Core(np.vstack(corners), np.vstack(shifted).astype(np.int32), np.vstack(faces))

    def compile(self, gravity: Sequence[float]) -> tuple[Any, Integers]:
        """Return the MjModel, and each body's geom followed by one that stands for the scene.

        The bodies' records are given their ids and addresses in that model.
        """
        models = self.bodies["model"]
        spec = _empty_spec(gravity, len(models))
        # MuJoCo reads the contacts' surface velocities only if some geom has one.
        scene = spec.worldbody.add_geom(size=(1, 0, 0), contype=0, conaffinity=0, surfacevel=np.ones(6))
        mj_bodies: list[Any] = []
        geoms = []
        for index, body in enumerate(models):
            is_root = body["parent"] < 0
            mj_parent = spec.worldbody if is_root else mj_bodies[body["parent"]]
            mj_body = mj_parent.add_body(name=str(index), pos=np.zeros(3) if is_root else body["offset"])
            mj_body.simple = False  # Or a centred box would ignore the armature that we add.
            mj_body.add_joint(type=mujoco.mjtJoint.mjJNT_FREE if is_root else mujoco.mjtJoint.mjJNT_BALL)
            mj_bodies.append(mj_body)
            geoms.append(_add_shape(spec, mj_body, body, self.shapes[index]))
            for shape in self.carried[index]:
                _add_carried(spec, mj_body, body, shape)
            if body["pin_id"] >= 0:
                _add_pin(spec, index, body["centre"], self.bodies["control"]["pin_body"][index])
        for actor, first in zip(self.actors, self.firsts, strict=False):
            for one, other in first + _touching_at_rest(actor):
                spec.add_exclude(bodyname1=str(one), bodyname2=str(other))
        mj_model = spec.compile()
        ids = [mj_body.id for mj_body in mj_bodies]
        models["mujoco_id"] = ids
        models["dof_address"] = mj_model.body_dofadr[ids]
        models["qpos_address"] = mj_model.jnt_qposadr[mj_model.body_jntadr[ids]]
        return mj_model, np.array([*(geom.id for geom in geoms), scene.id], np.int32)


def _describe_bodies(models: Records, actor: Actor, index: int, first: int) -> None:
    """Fill in the `BodyModel` records of actor number `index`, whose root is body number `first`."""
    bodies = actor.ragdoll.bodies
    volume = actor.ragdoll.volume * abs(actor.scales[0]) ** 3 or volume_of(actor.shapes[0])
    total_mass = actor.bulk.mass or actor.bulk.density * volume
    models["mass"] = [body.mass or body.mass_fraction * total_mass for body in bodies]
    models["parent"] = [first + body.parent if body.parent >= 0 else -1 for body in bodies]
    models["actor"] = index
    models["scale"] = actor.size / PERSON_SIZE
    models["pin_id"] = -1
    models["friction"] = actor.surface.friction
    models["restitution"] = actor.surface.bounce
    models["stiffness"] = actor.bulk.stiffness
    _describe_joints(models, actor)
    for body, shape in zip(models, actor.shapes, strict=True):
        is_box = shape.kind == "BOX"
        body["centre"] = shape.centre
        body["radius"] = shape.radius
        body["margin"] = shape.radius if is_box and shape.radius > _MIN_ROUNDING * shape.extent.max() else 0
        x, y, z = shape.extent
        drag = _RAGDOLL_DRAG if len(models) > 1 else _BOX_DRAG if is_box else _ROUND_DRAG
        body["drag_area"] = (x * y + y * z + z * x) * drag
    update_inertias(models, actor)


def _describe_joints(models: Records, actor: Actor) -> None:
    """Set sockets and limits. Bend is measured from mid-range, to keep the swing far from its singularity.

    A socket is a body's rotation in its parent when its three angles (bend, side bend and twist) are zero.
    """
    joints = [body.joint for body in actor.ragdoll.bodies]
    mid_bends = np.radians([np.mean(joint.bend) for joint in joints])
    parent_frames = actor.joint_frames[[body.parent for body in actor.ragdoll.bodies]]
    sockets = parent_frames.swapaxes(1, 2) @ [joint.socket for joint in joints]
    models["socket"] = to_quaternions(sockets @ matrices_from_rotation_vectors(mid_bends[:, None] * X))
    limits = np.radians([(joint.bend, joint.side, joint.twist) for joint in joints])
    limits[:, 0] -= mid_bends[:, None]
    models["limits"] = limits


def update_inertias(models: Records, actor: Actor) -> None:
    """Set the mass and inertia that hang on each of an actor's joints at rest, from its bodies' masses."""
    rotations, positions = _rest_pose(actor)
    models["armature"] = _ARMATURE * models["mass"].sum() * models["scale"] ** 2
    centres = positions + np.einsum("bij,bj->bi", rotations, models["centre"])
    in_subtree = np.eye(len(models))  # by joint and body, as are `distances` and `masses`
    for index in range(len(models) - 1, 0, -1):
        in_subtree[actor.ragdoll.bodies[index].parent] += in_subtree[index]
    distances = np.linalg.norm(centres - positions[:, None], axis=2)
    masses = in_subtree * models["mass"]
    models["subtree_mass"] = masses.sum(axis=1)
    models["mass_moment"] = (masses * distances).sum(axis=1)
    gyration_squared = np.array([norm(shape.extent) ** 2 / 6 for shape in actor.shapes])
    has_joints = len(models) > 1  # A prop rotates about its centre, wherever its origin is.
    models["inertia"] = (masses * (distances**2 * has_joints + gyration_squared)).sum(axis=1)


def _rest_pose(actor: Actor) -> tuple[Floats, Floats]:
    """Return the bodies' rotation matrices and positions, in metres, as the actor was modelled."""
    rest = actor.ragdoll.rest[actor.ragdoll.body_links]
    return decompose(rest)[0] @ actor.joint_frames, rest[:, :3, 3] * actor.scales[0]


def _touching_at_rest(actor: Actor) -> Integers:
    """Return the pairs of bodies that overlap as modelled, or nearly do across one small body."""
    bodies = actor.ragdoll.bodies
    posed = list(zip(actor.shapes, *_rest_pose(actor), strict=True))
    # A box's corners, the midpoints of its edges and its centre
    masks = (1, 1, 1), (1, 0, 1), (0, 1, 1), (1, 1, 0), (0, 0, 0)
    grid = np.unique(np.vstack([CUBE_CORNERS * mask for mask in masks]), axis=0)
    points = np.vstack(
        [
            (shape.centre + grid * shape.half @ shape.axes.T) @ rotation.T + position
            for shape, rotation, position in posed
        ]
    )
    radii = np.array([shape.radius for shape in actor.shapes])
    gaps = np.array(
        [
            shape.distances((points - position) @ rotation).reshape(len(bodies), -1).min(axis=1) - radii
            for shape, rotation, position in posed
        ]
    )
    gaps = np.minimum(gaps, gaps.T) / actor.size
    pairs = []
    for one, other in combinations(range(len(bodies)), 2):
        is_grandparent = bodies[bodies[other].parent].parent == one
        if gaps[one, other] < (_MIN_GRANDPARENT_GAP if is_grandparent else _MIN_REST_GAP):
            pairs.append((one, other))
    return np.array(pairs, int).reshape(-1, 2)


def _empty_spec(gravity: Sequence[float], body_count: int) -> Any:
    """Return an MjSpec with our solver's options, and no bodies yet."""
    spec = mujoco.MjSpec()
    spec.option.gravity = gravity
    spec.option.cone = mujoco.mjtCone.mjCONE_PYRAMIDAL
    spec.option.tolerance = _SOLVER_TOLERANCE
    spec.option.iterations = _SOLVER_ITERATIONS
    spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_AUTORESET)
    spec.compiler.boundmass = spec.compiler.boundinertia = 0
    spec.memory = (_BASE_MEMORY + body_count // 2) * _MEBIBYTE
    return spec


def _add_shape(spec: Any, mj_body: Any, body: np.void, shape: BodyShape) -> Any:
    """Add a body's shape and mass. Return the geom that collides.

    `body` is its `model` record, and the shape is in its axes.
    """
    pose = {"pos": shape.centre, "quat": to_quaternions(shape.axes)}
    if shape.kind == "HULL":
        spec.add_mesh(name=mj_body.name, uservert=hull_of(shape).points.ravel())
        form = {"type": _GEOM.mjGEOM_MESH, "meshname": mj_body.name}
    elif shape.kind == "BOX":
        form = {"type": _GEOM.mjGEOM_BOX, "size": shape.extent}
    else:
        # MuJoCo's capsules lie along Z, and ours along Y.
        pose["quat"] = to_quaternions(shape.axes @ matrices_from_rotation_vectors(X * np.pi / 2))
        form = {
            "type": _GEOM.mjGEOM_CAPSULE if shape.half[1] else _GEOM.mjGEOM_SPHERE,
            "size": (shape.radius, shape.half[1], 0),
        }
    geom = mj_body.add_geom(**pose, **form, mass=body["mass"])
    if body["margin"]:  # A rounded box has the mass of the whole box, but collides as its core and a margin.
        geom.contype = geom.conaffinity = 0
        geom = mj_body.add_geom(**pose, type=_GEOM.mjGEOM_BOX, size=shape.half, mass=0, margin=body["margin"])
    geom.contype = _BODY_BIT | _actor_bit(body)
    geom.conaffinity = _BODY_BIT
    return geom


def _add_carried(spec: Any, mj_body: Any, body: np.void, shape: BodyShape) -> None:
    """Add a massless hull that meets other actors. It passes through its bearer, whom it often overlaps."""
    mesh = spec.add_mesh(name=f"{mj_body.name}.{len(mj_body.geoms)}", uservert=hull_of(shape).points.ravel())
    mj_body.add_geom(
        type=_GEOM.mjGEOM_MESH,
        meshname=mesh.name,
        pos=shape.centre,
        quat=to_quaternions(shape.axes),
        mass=0,
        contype=0,
        conaffinity=_ALL_BITS ^ _BODY_BIT ^ _actor_bit(body),
    )


def _add_pin(spec: Any, body: int, centre: Floats, other: int) -> None:
    """Add an inactive constraint from a body's centre to another body, or to the world if that is -1."""
    pin = spec.add_equality(type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_BODY, name1=str(body))
    pin.data[:3] = centre
    pin.active = False
    pin.name2 = str(other) if other >= 0 else ""


def _actor_bit(body: np.void) -> int:
    """Return the bit of MuJoCo's contact filter that stands for this body's actor."""
    return 2 << int(body["actor"]) % _ACTOR_BITS
