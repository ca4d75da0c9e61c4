"""The MuJoCo model of some actors, and the tables that the kernels keep beside it. No user's text goes in."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import mujoco
import numpy as np

from ...geometry.rotation_arrays import to_quaternions
from ...geometry.transforms import X, decompose, matrices_from_rotation_vectors, norm
from ...runtime.arrays import Floats, Integers, Mask, Records
from ..skeleton.shapes import SIGNS, BodyShape
from .actor import Actor
from .convex_hulls import bounding_radius, compound_core, hull_of, volume_of
from .state import BODY, PERSON

_KINDS = mujoco.mjtGeom
# MuJoCo's contact filter has a bit for all bodies, and then bits that the actors take in turn.
_BODY_BIT, _ACTOR_BITS = 1, 30
_ALL_BITS = (2 << _ACTOR_BITS) - 1


class RigidModel:
    """All the actors' bodies, in one list."""

    def __init__(self, actors: Sequence[Actor]) -> None:
        self.actors = actors
        self.firsts = np.cumsum([0, *(len(actor.ragdoll.bodies) for actor in actors)])
        self.is_prop: Mask = np.diff(self.firsts) == 1  # by actor
        self.shapes = [solid for actor in actors for solid in actor.shapes]
        self.bodies: Records = np.zeros(self.firsts[-1], BODY)
        self.carried = [things for actor in actors for things in actor.carried]
        self.cores = list(map(compound_core, self.shapes, self.carried))
        for number, actor in enumerate(actors):
            _describe(self.bodies[self.span_of(number)], actor, number, self.firsts[number])
        for column, name in enumerate(("corner", "edge", "face")):
            ends = np.cumsum([0, *(len(core[column]) for core in self.cores)])
            self.bodies[f"first_{name}"], self.bodies[f"last_{name}"] = ends[:-1], ends[1:]
        for body, (corners, _, _) in zip(self.bodies, self.cores, strict=True):
            body["bound"] = bounding_radius(corners, body["centre"])

    def span_of(self, actor: int) -> slice:
        return slice(*self.firsts[actor : actor + 2])

    def name_of(self, body: int) -> str:
        number = self.bodies["actor"][body]
        actor = self.actors[number]
        bone = actor.ragdoll.name_of(body - self.firsts[number])
        return actor.name if bone == actor.name else f"{actor.name}'s bone {bone!r}"

    def tables(self) -> tuple[Floats, Integers, Floats]:
        corners, edges, faces = zip(*self.cores, strict=True)
        shifted = [each + first for each, first in zip(edges, self.bodies["first_corner"], strict=True)]
        return np.vstack(corners), np.vstack(shifted).astype(np.int32), np.vstack(faces)

    def compile(self, gravity: Sequence[float]) -> tuple[Any, Integers]:
        """The model, and each body's geom. The last geom stands for the scene."""
        spec = mujoco.MjSpec()
        spec.option.gravity, spec.option.cone = gravity, mujoco.mjtCone.mjCONE_PYRAMIDAL
        spec.option.tolerance, spec.option.iterations = 1e-4, 30
        spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_AUTORESET)
        spec.compiler.boundmass = spec.compiler.boundinertia = 0
        spec.memory = (16 + len(self.bodies) // 2) << 20
        # MuJoCo reads the contacts' surface velocities only if some geom has one.
        scene = spec.worldbody.add_geom(size=(1, 0, 0), contype=0, conaffinity=0, surfacevel=np.ones(6))
        made: list[Any] = []
        geoms = []
        for index, (body, solid) in enumerate(zip(self.bodies, self.shapes, strict=True)):
            is_root = body["parent"] < 0
            above = spec.worldbody if is_root else made[body["parent"]]
            made.append(above.add_body(name=str(index), pos=np.zeros(3) if is_root else body["offset"]))
            made[-1].simple = False  # Or a centred box would ignore the inertia that we add.
            made[-1].add_joint(type=mujoco.mjtJoint.mjJNT_FREE if is_root else mujoco.mjtJoint.mjJNT_BALL)
            geoms.append(_add_shape(spec, made[-1], body, solid))
            for thing in self.carried[index]:
                _add_carried(spec, made[-1], body, thing)
            if body["pin_number"] >= 0:
                pin = spec.add_equality(
                    type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_BODY, name1=str(index)
                )
                pin.data[:3], pin.active = body["centre"], False
                pin.name2 = str(body["grip"]) if body["grip"] >= 0 else ""
        for number, actor in enumerate(self.actors):
            for one, other in self.firsts[number] + _always_touching(actor):
                spec.add_exclude(bodyname1=str(one), bodyname2=str(other))
        model = spec.compile()
        numbers = self.bodies["number"] = [each.id for each in made]
        self.bodies["dof"] = model.body_dofadr[numbers]
        self.bodies["qpos"] = model.jnt_qposadr[model.body_jntadr[numbers]]
        return model, np.array([*(each.id for each in geoms), scene.id], np.int32)


def _describe(bodies: Records, actor: Actor, number: int, first: int) -> None:
    doll, solids = actor.ragdoll, actor.shapes
    volume = doll.volume * abs(actor.scales[0]) ** 3 or volume_of(solids[0])
    whole = actor.bulk.mass or actor.bulk.density * volume
    bodies["mass"] = [body.mass or body.mass_fraction * whole for body in doll.bodies]
    bodies["parent"] = [first + body.parent if body.parent >= 0 else -1 for body in doll.bodies]
    bodies["actor"], bodies["scale"], bodies["pin_number"] = number, actor.size / PERSON, -1
    bodies["grip"] = -1
    bodies["friction"], bodies["bounce"] = actor.surface.friction, actor.surface.bounce
    bodies["stiffness"] = actor.bulk.stiffness
    middles = np.radians([np.mean(body.joint.bend) for body in doll.bodies])
    sockets = actor.joint_frames[[body.parent for body in doll.bodies]].swapaxes(1, 2) @ [
        body.joint.socket for body in doll.bodies
    ]
    bodies["socket"] = to_quaternions(sockets @ matrices_from_rotation_vectors(middles[:, None] * X))
    limits = np.radians([(body.joint.bend, body.joint.side, body.joint.twist) for body in doll.bodies])
    limits[:, 0] -= middles[:, None]
    bodies["limits"] = limits
    for body, solid in zip(bodies, solids, strict=True):
        body["centre"], body["radius"] = solid.centre, solid.radius
        body["rounding"] = (
            solid.radius if solid.kind == "BOX" and solid.radius > 0.05 * solid.extent.max() else 0
        )
        # Its mean shadow times its drag coefficient. A doll's is what gives a skydiver's speed.
        x, y, z = solid.extent
        body["frontage"] = (x * y + y * z + z * x) * (
            1.05 if len(bodies) > 1 else 1.5 if solid.kind == "BOX" else 0.5
        )
    weigh(bodies, actor)


def weigh(bodies: Records, actor: Actor) -> None:
    """Work out what each of its joints carries, from the bodies' masses."""
    doll, solids, (turns, places) = actor.ragdoll, actor.shapes, _at_rest(actor)
    bodies["rotor"] = 1.5e-4 * bodies["mass"].sum() * bodies["scale"] ** 2
    centres = places + np.einsum("bij,bj->bi", turns, bodies["centre"])
    below = np.eye(len(bodies))
    for index in range(len(bodies) - 1, 0, -1):
        below[doll.bodies[index].parent] += below[index]
    arms = np.linalg.norm(centres - places[:, None], axis=2)
    own = np.array([norm(solid.extent) ** 2 / 6 for solid in solids])
    masses = below * bodies["mass"]
    bodies["load"], bodies["lever"] = masses.sum(axis=1), (masses * arms).sum(axis=1)
    bodies["inertia"] = (masses * (arms**2 * (len(bodies) > 1) + own)).sum(axis=1)


def _at_rest(actor: Actor) -> tuple[Floats, Floats]:
    rest = actor.ragdoll.rest[actor.ragdoll.body_links]
    return decompose(rest)[0] @ actor.joint_frames, rest[:, :3, 3] * actor.scales[0]


def _always_touching(actor: Actor) -> Integers:
    """Pairs that overlap as modelled, or nearly do across one small body. They pass through each other."""
    (turns, places), bodies = _at_rest(actor), actor.ragdoll.bodies
    grid = np.unique(
        np.vstack([SIGNS * share for share in ((1, 1, 1), (1, 0, 1), (0, 1, 1), (1, 1, 0), (0, 0, 0))]),
        axis=0,
    )
    points = np.array(
        [
            (s.centre + grid * s.half @ s.axes.T) @ turn.T + place
            for s, turn, place in zip(actor.shapes, turns, places, strict=True)
        ]
    )
    radii = np.array([solid.radius for solid in actor.shapes])
    gaps = np.array(
        [
            solid.distances((points.reshape(-1, 3) - place) @ turn).reshape(len(bodies), -1).min(axis=1)
            - radii
            for solid, turn, place in zip(actor.shapes, turns, places, strict=True)
        ]
    )
    gaps = np.minimum(gaps, gaps.T) / actor.size
    pairs = [
        (one, other)
        for one, other in combinations(range(len(bodies)), 2)
        if gaps[one, other] < (0.03 if bodies[bodies[other].parent].parent == one else 0.002)
    ]
    return np.array(pairs, int).reshape(-1, 2)


def _add_shape(spec: Any, made: Any, body: Any, solid: BodyShape) -> Any:
    common = {"pos": solid.centre, "quat": to_quaternions(solid.axes)}
    if solid.kind == "HULL":
        spec.add_mesh(name=made.name, uservert=hull_of(solid).points.ravel())
        whole = {"type": _KINDS.mjGEOM_MESH, "meshname": made.name}
    elif solid.kind == "BOX":
        whole = {"type": _KINDS.mjGEOM_BOX, "size": solid.extent}
    else:
        common["quat"] = to_quaternions(solid.axes @ matrices_from_rotation_vectors(X * np.pi / 2))
        whole = {
            "type": _KINDS.mjGEOM_CAPSULE if solid.half[1] else _KINDS.mjGEOM_SPHERE,
            "size": (solid.radius, solid.half[1], 0),
        }
    geom = made.add_geom(**common, **whole, mass=body["mass"])
    if body["rounding"]:
        geom.contype = geom.conaffinity = 0
        geom = made.add_geom(
            **common, type=_KINDS.mjGEOM_BOX, size=solid.half, mass=0, margin=body["rounding"]
        )
    geom.contype, geom.conaffinity = _BODY_BIT | _actor_bit(body), _BODY_BIT
    return geom


def _add_carried(spec: Any, made: Any, body: Any, solid: BodyShape) -> None:
    """Add a massless hull that meets other actors. It passes through its bearer, whom it often overlaps."""
    mesh = spec.add_mesh(name=f"{made.name}.{len(made.geoms)}", uservert=hull_of(solid).points.ravel())
    made.add_geom(
        type=_KINDS.mjGEOM_MESH,
        meshname=mesh.name,
        pos=solid.centre,
        quat=to_quaternions(solid.axes),
        mass=0,
        contype=0,
        conaffinity=_ALL_BITS ^ _BODY_BIT ^ _actor_bit(body),
    )


def _actor_bit(body: Any) -> int:
    """Return the bit of MuJoCo's contact filter that stands for this body's actor."""
    return 2 << int(body["actor"]) % _ACTOR_BITS
