"""Stepping a cast through its surroundings. It is deterministic."""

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
from .collide_scene import MOST_CONTACTS
from .contact_candidates import Hulls
from .contacts import HARDNESS, hand_over
from .model import RigidModel
from .state import ACTOR, CLOCK, CONTACT, SHOWN, UNHIT

_LONGEST_STEP = 1 / 144  # for a person. It goes with the root of the size.
_LONGEST_TRAVEL = 0.12  # of a person's fastest point, in a step
_FINEST = 6  # times more steps for speed
_BODIES_A_THREAD = 50
_ABSURD = 5000.0  # m/s or rad/s

# By default it writes them to a file in the current folder.
mujoco.set_mju_user_warning(partial(print, file=sys.stderr))


class Diverged(Exception):
    def __init__(self, body: int) -> None:
        self.body = body


class RigidSimulation:
    """Set what is asked of `bodies`, and then call `advance`."""

    def __init__(self, cast: RigidModel, surroundings: SceneColliders, gravity: Sequence[float]) -> None:
        self.rigid_model, self.bodies, self.colliders = cast, cast.bodies, surroundings
        self.actors: Records = np.zeros(len(cast.actors), ACTOR)
        is_felled = [
            actor.felled_for is not None and actor.motion.limp_on_impact > 0 for actor in cast.actors
        ]
        self.actors["hit_at"] = np.where(
            is_felled, [-(actor.felled_for or 0) for actor in cast.actors], UNHIT
        )
        self.actors["vigour"] = np.logical_not(is_felled)
        self.actors["brisk"] = np.sqrt(self.bodies["scale"][cast.firsts[:-1]])
        self.actors["hardest_hit"] = [actor.motion.limp_on_impact for actor in cast.actors]
        self.actors["recovery"] = [actor.motion.recover_after for actor in cast.actors]
        self.clock: Records = np.zeros(1, CLOCK)
        self.clock["gravity"] = gravity
        corners, edges, faces = cast.tables()
        room = np.empty((MAX_NEARBY, 8, 3)), np.empty((MAX_NEARBY, 4, 3))  # Only what is used takes memory.
        self.hulls = Hulls(corners, edges, faces, surroundings.surfaces, np.zeros_like(corners), *room)
        self.actors["first"], self.actors["last"] = cast.firsts[:-1], cast.firsts[1:]
        self._felt = np.zeros((len(self.bodies), MOST_CONTACTS + 6), CONTACT)
        self.contacts: Records = np.zeros(0, CONTACT)
        self.controls: list[Callable[[Records], None]] = []  # They may change a step's torques and contacts.
        self._blank = mujoco.MjContact()
        self.breaking = np.array([body.breaks_at for actor in cast.actors for body in actor.ragdoll.bodies])
        self.breaking[self.bodies["parent"] < 0] = 0
        self._assemble()

    def _assemble(self) -> None:
        model, geoms = self.rigid_model.compile(self.clock["gravity"][0])
        self.model, self.data = model, (data := mujoco.MjData(model))
        if (threads := min(os.cpu_count() or 1, len(self.bodies) // _BODIES_A_THREAD)) > 1:
            mujoco.mju_threadpool(data, threads - 1)
        body_of_geom = np.argsort(self.bodies["number"]).astype(np.int32)[model.geom_bodyid - 1]
        views = (
            getattr(data if hasattr(data, name) else model, name) for name in stepping.Engine._fields[:-2]
        )
        self.engine = stepping.Engine(*views, body_of_geom, geoms)  # type: ignore[call-arg]

    def place(self, places: Floats, turns: Floats, velocities: Floats, spins: Floats) -> None:
        """Every body's, in the world. Only the roots' places and velocities count."""
        bodies, three, four = self.bodies, np.arange(3), np.arange(4)
        is_root, parents = bodies["parent"] < 0, bodies["parent"]
        above = np.where(is_root[:, None, None], np.eye(3), turns[parents])
        own_spins = np.einsum("bji,bj->bi", turns, spins - ~is_root[:, None] * spins[parents])
        self.data.qpos[(bodies["qpos"] + 3 * is_root)[:, None] + four] = to_quaternions(
            above.swapaxes(1, 2) @ turns
        )
        self.data.qvel[(bodies["dof"] + 3 * is_root)[:, None] + three] = own_spins
        self.data.qpos[bodies["qpos"][is_root, None] + three] = places[is_root]
        self.data.qvel[bodies["dof"][is_root, None] + three] = velocities[is_root]
        self.sense()

    def nudge(self, velocities: Floats, spins: Floats) -> None:
        """Add to the roots' velocities, and to every body's spin on its parent, in its own axes."""
        is_root, dofs = self.bodies["parent"] < 0, self.bodies["dof"][:, None] + np.arange(3)
        self.data.qvel[dofs[is_root]] += velocities[is_root]
        self.data.qvel[dofs + 3 * is_root[:, None]] += spins

    def put(self, body: int, place: Floats, turn: Floats, velocity: Floats, spin: Floats) -> None:
        """A root, at once. Its turn is a quaternion, and its spin is in its own axes."""
        record = self.bodies[body]
        self.data.qpos[record["qpos"] : record["qpos"] + 7] = *place, *turn
        self.data.qvel[record["dof"] : record["dof"] + 6] = *velocity, *spin
        record["place"], record["turn"], record["velocity"], record["is_behind"] = place, turn, velocity, 0
        record["haven"] = self.centre_of(body)

    def velocity_of(self, root: int) -> Floats:
        """A view, which may be written to: its velocity, and then its spin in its own axes."""
        return self.data.qvel[self.bodies["dof"][root] :][:6]

    def centre_of(self, body: int) -> Floats:
        record, centre = self.bodies[body], np.empty(3)
        mujoco.mju_rotVecQuat(centre, record["centre"], record["turn"])
        return centre + record["place"]

    def centres(self) -> Floats:
        bodies = self.bodies
        return bodies["place"] + np.einsum("bij,bj->bi", to_matrices(bodies["turn"]), bodies["centre"])

    def shown(self) -> Records:
        bodies, shown = self.bodies, np.empty(len(self.bodies), SHOWN)
        shown["place"] = np.where(bodies["is_stowed"][:, None], bodies["stowed_at"], bodies["place"])
        shown["turn"], shown["parent"] = bodies["turn"], bodies["parent"]
        shown["strength"] = bodies["strength"] * self.actors["vigour"][bodies["actor"]]
        return shown

    def sense(self) -> None:
        self._follow_joints()
        stepping.sense(self.bodies, self.actors, self.engine)

    def _follow_joints(self) -> None:
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_comVel(self.model, self.data)

    def step_for(self, seconds: float) -> float:
        """A whole number of them fill the time."""
        bodies, scales = self.bodies, self.bodies["scale"]
        # A small prop needs no shorter step than a doll does: it has no joints to turn.
        sizes = np.where(bodies["load"] == bodies["mass"], np.maximum(scales, 1), np.maximum(scales, 0.05))
        usual = seconds / (_LONGEST_STEP * min(np.sqrt(sizes.min()), 1.5))
        usual = max(usual, self.colliders.moving.steps[0])
        hurried = seconds * (self.actors["pace"][bodies["actor"]] / sizes).max() / _LONGEST_TRAVEL
        return seconds / np.ceil(np.clip(hurried, usual, _FINEST * usual) - 1e-9)

    def advance(self, seconds: float) -> Integers:
        """By one frame. Returns the bodies whose joints broke."""
        bodies, clock, paces = self.bodies, self.clock[0], self.actors["pace"][self.bodies["actor"]]
        clock["frame"], clock["step"] = seconds, self.step_for(seconds)
        steps = round(seconds / clock["step"])
        self._tune(paces)
        broken = np.zeros(len(bodies), bool)
        for step in range(steps):
            clock["share"] = step / steps
            self._step()
            if self.breaking.any() and (breaking := self._overloaded()).any():
                broken |= breaking
                self._part(breaking)
                self._tune(paces)
            clock["time"] += clock["step"]
        bodies["kick"] = 0
        self.sense()
        return np.flatnonzero(broken)

    def _tune(self, paces: Floats) -> None:
        model, bodies, step = self.model, self.bodies, self.clock["step"][0]
        model.opt.timestep = step
        is_joined = bodies["parent"] >= 0
        model.body_pos[bodies["number"][is_joined]] = bodies["offset"][is_joined]
        gaps = step * ((0.5 + 0.6 * bodies["bounce"]) * paces + np.sqrt(bodies["scale"]))
        model.geom_gap[:] = gaps[self.engine.body_of_geom]
        self.data.eq_active[:] = bodies["pinned"][bodies["pin_number"] >= 0]
        model.eq_solimp[:, :2] = HARDNESS - bodies["pin_give"][bodies["pin_number"] >= 0, None]
        model.eq_solref[:] = -HARDNESS / np.array([step**2, step])

    def _step(self) -> None:
        """MuJoCo's own stages, with our contacts added to its."""
        model, data, around = self.model, self.data, self.colliders
        self._follow_joints()
        stepping.feel(
            self.bodies,
            self.actors,
            self.clock,
            self.engine,
            self.hulls,
            around.static,
            around.moving,
            self._felt,
        )
        mujoco.mj_collision(model, data)
        own, found = data.ncon, data.contact
        if len(self.contacts) < own + self._felt.size:
            self.contacts = np.zeros(2 * own + self._felt.size, CONTACT)
        between = found.geom, found.dist, found.pos, found.frame
        count = stepping.prepare(
            self.bodies, self.actors, self.clock, self.engine, self._felt, self.contacts, *between
        )
        for control in self.controls:
            control(self.contacts[:count])
        if count > own:
            data.ncon = count - 1  # One call makes room for them all.
            if mujoco.mj_addContact(model, data, self._blank):
                raise MemoryError
        hand_over(
            self.contacts,
            self.bodies,
            self.engine.geom_of_body,
            model.opt.timestep,
            *_CONTACT_FIELDS(data.contact),
        )
        for stage in _STAGES:
            stage(model, data)
        if self.breaking.any():
            mujoco.mj_rnePostConstraint(model, data)
        mujoco.mj_Euler(model, data)
        # Checked at every step: MuJoCo's collision code crashes on what is not a number.
        if not (speeds := self.engine.qvel).dot(speeds) < _ABSURD**2:
            fastest = np.nan_to_num(np.abs(speeds), nan=np.inf).argmax()
            raise Diverged(int(np.flatnonzero(self.bodies["number"] == model.dof_bodyid[fastest])[0]))

    def _overloaded(self) -> Mask:
        """Judged over a hundredth of a second or so, so that the length of the step hardly matters."""
        forces = self.data.cfrc_int[self.bodies["number"], 3:]
        self.bodies["strain"] += (forces - self.bodies["strain"]) * min(self.clock["step"][0] / 0.01, 1)
        return (np.linalg.norm(self.bodies["strain"], axis=1) > self.breaking) & (self.breaking > 0)

    def _part(self, breaking: Mask) -> None:
        """MuJoCo's joints cannot break, so the model is made again with those limbs free."""
        bodies = self.bodies
        with self.rebuilding():
            bodies["parent"][breaking], self.breaking[breaking] = -1, 0
            for index, parent in enumerate(bodies["parent"]):
                if breaking[index] or (parent >= 0 and bodies["is_severed"][parent]):
                    bodies["is_severed"][index], bodies["strength"][index], bodies["support"][index] = 1, 0, 0

    @contextmanager
    def rebuilding(self) -> Iterator[None]:
        """For a change of the bodies' parents or masses. They move on as they were."""
        self.sense()
        place, turn, velocity, spin = (
            self.bodies[name].copy() for name in ("place", "turn", "velocity", "spin")
        )
        yield
        self._assemble()
        self.place(place, to_matrices(turn), velocity, spin)


_PLACING = "geom dist pos frame dim exclude includemargin"
_CONTACT_FIELDS = attrgetter(
    *f"{_PLACING} friction solref solimp surfacevel solreffriction adhesion flex".split()
)
_STAGES = (
    mujoco.mj_makeM,
    mujoco.mj_factorM,
    mujoco.mj_makeConstraint,
    mujoco.mj_island,
    mujoco.mj_fwdVelocity,
    mujoco.mj_fwdAcceleration,
    mujoco.mj_fwdConstraint,
)
