"""Stepping rigid bodies with MuJoCo's solver and our own contacts with the scene. It is deterministic.

An actor is a ragdoll or a prop. A root is a body with no parent, which has a free joint: seven numbers of
qpos (position and quaternion) and six of qvel. Every other body has a ball joint, with four and three. A
frame is simulated in several steps.

Each body has three records: its `models` (its build), `controls` (what is asked of it in a frame) and
`states` (how it moves). `model` and `data` are MuJoCo's own. A body's `scale` is its actor's size over a
person's. Its strength is how firmly it follows its animation, and its actor's vigour is the fraction of that
which a knockdown has left. A pin holds a body's centre to the world or to another body.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import attrgetter

import mujoco
import numpy as np

from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...runtime.arrays import Floats, Integers, Mask, Records
from ..collision.broadphase import MAX_NEARBY, SceneColliders
from . import stepping
from .collide_scene import MAX_CONTACTS
from .contact_candidates import Hulls
from .contacts import IMPEDANCE, write_mujoco_contacts
from .model import RigidModel
from .state import NEVER_HIT, ActorState, BodySnapshot, Clock, Contact

_USUAL_DT = 1 / 144  # s for a person. It grows with the square root of the smallest actor's scale,
_MIN_SCALE, _MAX_DT_FACTOR = 0.05, 1.5  # within these bounds.
_MAX_TRAVEL = 0.12  # m that a person's fastest point may go in a step
_MAX_SUBDIVISION = 6  # times more steps than usual, to keep to that
# MuJoCo looks for contacts as far ahead as these fractions of an actor's top speed carry a body in a step.
_LOOKAHEAD, _LOOKAHEAD_PER_RESTITUTION = 0.5, 0.6
_MAX_LIMIT_CONTACTS = 6  # both ends of a joint's three angles
_FORCE_FILTER_TIME = 0.01  # s, over which the force on a joint that can break is averaged
_BODIES_PER_THREAD = 50
_DIVERGED_SPEED = 5000.0  # m/s or rad/s

_CONTACT_FIELDS = attrgetter(
    *("geom", "dist", "pos", "frame", "dim", "exclude", "includemargin", "friction", "solref", "solimp"),
    *("surfacevel", "solreffriction", "adhesion", "flex"),
)
# What mj_forward does between collision detection and the constraint solver, less the sensors and actuators
_SMOOTH_STAGES = (
    mujoco.mj_makeM,
    mujoco.mj_factorM,
    mujoco.mj_makeConstraint,
    mujoco.mj_island,
    mujoco.mj_fwdVelocity,
    mujoco.mj_fwdAcceleration,
)

# By default MuJoCo writes its warnings to a file in the current folder.
mujoco.set_mju_user_warning(partial(print, file=sys.stderr))


class Diverged(Exception):
    """The simulation has blown up. `body` is the one that moves fastest."""

    def __init__(self, body: int) -> None:
        self.body = body


class RigidSimulation:
    """Rigid bodies among a scene's colliders. Set `controls`, call `advance`, and read `states`."""

    def __init__(self, rigid_model: RigidModel, colliders: SceneColliders, gravity: Sequence[float]) -> None:
        self.rigid_model = rigid_model
        self.colliders = colliders
        self.bodies = rigid_model.bodies
        # Views of the three parts of each `Body`
        self.models: Records = self.bodies["model"]
        self.controls: Records = self.bodies["control"]
        self.states: Records = self.bodies["state"]
        self.actors = _initial_actor_states(rigid_model)
        self.clock: Records = np.zeros(1, Clock.dtype)
        self.clock["gravity"] = gravity
        corners, edges, faces = rigid_model.joined_cores()
        # Scratch space for the triangles near a body, 8 rows each, and its possible contacts, 4 rows each
        near = np.empty((MAX_NEARBY, 8, 3))  # Only what is used takes memory.
        candidates = np.empty((MAX_NEARBY, 4, 3))
        self.hulls = Hulls(
            corners, edges, faces, colliders.surfaces, np.zeros_like(corners), near, candidates
        )
        self._body_contacts = np.zeros((len(self.bodies), MAX_CONTACTS + _MAX_LIMIT_CONTACTS), Contact.dtype)
        self._contacts: Records = np.zeros(0, Contact.dtype)
        self._blank_contact = mujoco.MjContact()
        # Each is called with a step's contacts before they are solved, and may change them and the forces.
        self.step_callbacks: list[Callable[[Records], None]] = []
        # Given the same contacts, this returns what soft bodies add to MuJoCo's xfrc_applied, if anything.
        self.external_wrenches: Callable[[Records], Floats | None] | None = None
        # N, at which each body's joint breaks; 0 if it never does
        self.breaking_forces = np.array(
            [body.breaks_at for actor in rigid_model.actors for body in actor.ragdoll.bodies]
        )
        self.breaking_forces[self.models["parent"] < 0] = 0
        self._compile()

    def _compile(self) -> None:
        """Make MuJoCo's `model` and `data`, and the kernels' views of them."""
        model, geom_of_body = self.rigid_model.compile(self.clock["gravity"][0])
        data = mujoco.MjData(model)
        self.model, self.data = model, data
        threads = min(os.cpu_count() or 1, len(self.bodies) // _BODIES_PER_THREAD)
        if threads > 1:
            mujoco.mju_threadpool(data, threads - 1)
        self.arrays = stepping.MujocoArrays(
            qpos=data.qpos,
            qvel=data.qvel,
            xpos=data.xpos,
            xquat=data.xquat,
            cvel=data.cvel,
            subtree_com=data.subtree_com,
            body_rootid=model.body_rootid,
            dof_armature=model.dof_armature,
            qfrc_applied=data.qfrc_applied,
            xfrc_applied=data.xfrc_applied,
            eq_data=model.eq_data,
            body_of_geom=np.argsort(self.models["mujoco_id"]).astype(np.int32)[model.geom_bodyid - 1],
            geom_of_body=geom_of_body,
        )

    def set_state(
        self, positions: Floats, rotations: Floats, velocities: Floats, angular_velocities: Floats
    ) -> None:
        """Set every body's pose and velocity, in world axes. Rotations are matrices.

        Only the roots' positions and linear velocities are used: joints decide the others'.
        """
        parents = self.models["parent"]
        is_root = parents < 0
        qpos_at, dof_at = self.models["qpos_address"], self.models["dof_address"]
        parent_rotations = np.where(is_root[:, None, None], np.eye(3), rotations[parents])
        local_rotations = to_quaternions(parent_rotations.swapaxes(1, 2) @ rotations)
        relative = angular_velocities - ~is_root[:, None] * angular_velocities[parents]
        local_velocities = np.einsum("bji,bj->bi", rotations, relative)
        self.data.qpos[(qpos_at + 3 * is_root)[:, None] + np.arange(4)] = local_rotations
        self.data.qvel[(dof_at + 3 * is_root)[:, None] + np.arange(3)] = local_velocities
        self.data.qpos[qpos_at[is_root, None] + np.arange(3)] = positions[is_root]
        self.data.qvel[dof_at[is_root, None] + np.arange(3)] = velocities[is_root]
        self.update_states()

    def add_velocities(self, velocities: Floats, angular_velocities: Floats) -> None:
        """Add to the roots' world velocities, and to every joint's angular velocity in its body's axes."""
        is_root = self.models["parent"] < 0
        dofs = self.models["dof_address"][:, None] + np.arange(3)
        self.data.qvel[dofs[is_root]] += velocities[is_root]
        self.data.qvel[dofs + 3 * is_root[:, None]] += angular_velocities

    def teleport(
        self, root: int, position: Floats, rotation: Floats, velocity: Floats, angular_velocity: Floats
    ) -> None:
        """Move a root at once. The rotation is a quaternion, and the angular velocity is in its own axes."""
        self.data.qpos[self.models["qpos_address"][root] :][:7] = *position, *rotation
        self.qvel_of(root)[:] = *velocity, *angular_velocity
        state = self.states[root]
        state["position"] = position
        state["rotation"] = rotation
        state["velocity"] = velocity
        # Tunnelling is detected from the free point, so the jump itself must not count as passing through a
        # wall.
        state["is_behind"] = 0
        state["free_point"] = self.centre_of(root)

    def qvel_of(self, root: int) -> Floats:
        """Return a writable view of a root's world velocity, and then angular velocity in its own axes."""
        return self.data.qvel[self.models["dof_address"][root] :][:6]

    def centre_of(self, body: int) -> Floats:
        """Return the world position of a body's centre of mass."""
        state = self.states[body]
        offset = np.empty(3)
        mujoco.mju_rotVecQuat(offset, self.models["centre"][body], state["rotation"])
        return offset + state["position"]

    def centres(self) -> Floats:
        """Return the world positions of all centres of mass, (bodies, 3)."""
        rotations = to_matrices(self.states["rotation"])
        return self.states["position"] + np.einsum("bij,bj->bi", rotations, self.models["centre"])

    def shown(self) -> Records:
        """Return a `BodySnapshot` of each body: its position, rotation, parent and strength, for display.

        A stowed body, which waits far below the scene, is given the position at which it is to be shown.
        """
        states = self.states
        snapshots = np.empty(len(states), BodySnapshot.dtype)
        snapshots["position"] = np.where(
            states["is_stowed"][:, None], states["stowed_at"], states["position"]
        )
        snapshots["rotation"] = states["rotation"]
        snapshots["parent"] = self.models["parent"]
        snapshots["strength"] = self.controls["strength"] * self.actors["vigour"][self.models["actor"]]
        return snapshots

    def update_states(self) -> None:
        """Bring the bodies' poses and velocities up to date with MuJoCo's qpos and qvel."""
        self._forward_kinematics()
        stepping.read_states(self.bodies, self.actors, self.arrays)

    def _forward_kinematics(self) -> None:
        """Have MuJoCo work out the bodies' world poses and velocities from qpos and qvel."""
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_comVel(self.model, self.data)

    def timestep_for(self, frame_dt: float) -> float:
        """Return the length of a step, in seconds, of which a whole number fill a frame of this length."""
        models = self.models
        # A small prop needs no shorter step than a ragdoll does: it has no joints to turn.
        is_leaf = models["subtree_mass"] == models["mass"]
        scales = np.where(is_leaf, np.maximum(models["scale"], 1), np.maximum(models["scale"], _MIN_SCALE))
        usual_steps = frame_dt / (_USUAL_DT * min(np.sqrt(scales.min()), _MAX_DT_FACTOR))
        # A collider that rotates fast moves in several straight steps in each frame.
        usual_steps = max(usual_steps, self.colliders.moving.steps[0])
        steps_for_speed = frame_dt * (self.actors["top_speed"][models["actor"]] / scales).max() / _MAX_TRAVEL
        return frame_dt / np.ceil(
            np.clip(steps_for_speed, usual_steps, _MAX_SUBDIVISION * usual_steps) - 1e-9
        )

    def advance(self, frame_dt: float) -> Integers:
        """Simulate one frame of this many seconds. Return the bodies whose joints broke.

        This raises `Diverged` if the simulation blows up. The impulses in `controls` are used up.
        """
        clock = self.clock[0]
        top_speeds = self.actors["top_speed"][self.models["actor"]]
        clock["frame_dt"] = frame_dt
        clock["dt"] = self.timestep_for(frame_dt)
        steps = round(frame_dt / clock["dt"])
        self._configure_frame(top_speeds)
        has_broken = np.zeros(len(self.bodies), bool)
        for step in range(steps):
            clock["frame_fraction"] = step / steps
            self._step()
            if self.breaking_forces.any() and (is_breaking := self._find_overloaded()).any():
                has_broken |= is_breaking
                self._sever(is_breaking)
                self._configure_frame(top_speeds)
            clock["time"] += clock["dt"]
        self.controls["impulse"] = 0
        self.update_states()
        return np.flatnonzero(has_broken)

    def _configure_frame(self, top_speeds: Floats) -> None:
        """Give MuJoCo this frame's timestep, joint offsets, contact distances and pins.

        `top_speeds` has for each body the speed of its actor's fastest point, in m/s.
        """
        model, models, controls = self.model, self.models, self.controls
        dt = self.clock["dt"][0]
        model.opt.timestep = dt
        has_parent = models["parent"] >= 0
        model.body_pos[models["mujoco_id"][has_parent]] = models["offset"][has_parent]
        lookahead = _LOOKAHEAD + _LOOKAHEAD_PER_RESTITUTION * models["restitution"]
        gaps = dt * (lookahead * top_speeds + np.sqrt(models["scale"]))
        model.geom_gap[:] = gaps[self.arrays.body_of_geom]
        has_pin = models["pin_id"] >= 0
        self.data.eq_active[:] = controls["is_pinned"][has_pin]
        model.eq_solimp[:, :2] = IMPEDANCE - controls["pin_compliance"][has_pin, None]
        model.eq_solref[:] = -IMPEDANCE / np.array([dt**2, dt])

    def _step(self) -> None:
        """Do what mj_step does, with our contacts added to MuJoCo's."""
        model, data = self.model, self.data
        self._forward_kinematics()
        count = self._find_contacts()
        for callback in self.step_callbacks:
            callback(self._contacts[:count])
        if count > data.ncon:
            data.ncon = count - 1  # One call makes room for them all.
            if mujoco.mj_addContact(model, data, self._blank_contact):
                raise MemoryError
        fields = _CONTACT_FIELDS(data.contact)
        write_mujoco_contacts(
            self._contacts, self.bodies, self.arrays.geom_of_body, model.opt.timestep, *fields
        )
        for stage in _SMOOTH_STAGES:
            stage(model, data)
        wrenches = self.external_wrenches(self._contacts[:count]) if self.external_wrenches else None
        if wrenches is not None:
            data.xfrc_applied += wrenches
            mujoco.mj_fwdAcceleration(model, data)
        mujoco.mj_fwdConstraint(model, data)
        if self.breaking_forces.any():
            mujoco.mj_rnePostConstraint(model, data)
        if wrenches is not None:
            data.xfrc_applied -= wrenches
        mujoco.mj_Euler(model, data)
        # This is checked at every step, since MuJoCo's collision code crashes on NaN.
        qvel = self.arrays.qvel
        if not qvel.dot(qvel) < _DIVERGED_SPEED**2:
            fastest_dof = np.nan_to_num(np.abs(qvel), nan=np.inf).argmax()
            raise Diverged(int(np.flatnonzero(self.models["mujoco_id"] == model.dof_bodyid[fastest_dof])[0]))

    def _find_contacts(self) -> int:
        """Fill `_contacts`, MuJoCo's first, and set the step's forces. Return the number of contacts."""
        shared = self.bodies, self.actors, self.clock, self.arrays
        colliders = self.colliders
        # This lists each body's contacts with the scene and with its joint's limits, in `_body_contacts`.
        stepping.begin_step(*shared, self.hulls, colliders.static, colliders.moving, self._body_contacts)
        mujoco.mj_collision(self.model, self.data)
        count = self.data.ncon
        if len(self._contacts) < count + self._body_contacts.size:
            self._contacts = np.zeros(2 * count + self._body_contacts.size, Contact.dtype)
        between_bodies = self.data.contact
        fields = between_bodies.geom, between_bodies.dist, between_bodies.pos, between_bodies.frame
        return stepping.prepare_solve(*shared, self._body_contacts, self._contacts, *fields)

    def _find_overloaded(self) -> Mask:
        """Return which joints break. Their forces are filtered, so that the step's length hardly matters.

        This advances the filter, which is each body's `joint_force`, by one step.
        """
        filtered = self.states["joint_force"]
        forces = self.data.cfrc_int[self.models["mujoco_id"], 3:]
        filtered += (forces - filtered) * min(self.clock["dt"][0] / _FORCE_FILTER_TIME, 1)
        return (np.linalg.norm(filtered, axis=1) > self.breaking_forces) & (self.breaking_forces > 0)

    def _sever(self, is_breaking: Mask) -> None:
        """Free these limbs, which go limp. MuJoCo's joints cannot break, so its model is compiled again."""
        is_severed = self.states["is_severed"]
        with self.rebuilding():
            self.models["parent"][is_breaking] = -1
            self.breaking_forces[is_breaking] = 0
            for index, parent in enumerate(self.models["parent"]):
                if is_breaking[index] or (parent >= 0 and is_severed[parent]):
                    is_severed[index] = 1
                    self.controls["strength"][index] = 0
                    self.controls["gravity_compensation"][index] = 0

    @contextmanager
    def rebuilding(self) -> Iterator[None]:
        """Let the block change the bodies' parents or masses, then recompile with their motion kept."""
        self.update_states()
        positions, rotations, velocities, angular_velocities = (
            self.states[name].copy() for name in ("position", "rotation", "velocity", "angular_velocity")
        )
        yield
        self._compile()
        self.set_state(positions, to_matrices(rotations), velocities, angular_velocities)


def _initial_actor_states(rigid_model: RigidModel) -> Records:
    """Return an `ActorState` for each actor. One that an earlier bake knocked down starts limp."""
    actors, firsts = rigid_model.actors, rigid_model.firsts
    states = np.zeros(len(actors), ActorState.dtype)
    states["first_body"] = firsts[:-1]
    states["end_body"] = firsts[1:]
    is_down = [actor.time_since_knockdown is not None and actor.motion.limp_on_impact > 0 for actor in actors]
    states["hit_time"] = np.where(
        is_down, [-(actor.time_since_knockdown or 0) for actor in actors], NEVER_HIT
    )
    states["vigour"] = np.logical_not(is_down)
    states["froude_scale"] = np.sqrt(rigid_model.bodies["model"]["scale"][firsts[:-1]])
    states["knockdown_speed"] = [actor.motion.limp_on_impact for actor in actors]
    states["recovery_time"] = [actor.motion.recover_after for actor in actors]
    return states
