"""What the playground's walkers do, and how a fallen one is lifted back to its feet.

A walker is a biped that balances and walks by itself. `index` counts the walkers, and is the row of `records`
that holds one's state. Lengths, times and speeds are a person's, and are scaled by the walker's size. A
heading is an angle about Z, anticlockwise from +Y.

A walker's pose is its part of MuJoCo's qpos: the position of its pelvis, and then a quaternion for each body.
An actor is any character or prop in the simulation. The base class provides `records`, and for each walker
its constants in `models`, its `goals`, and the `steerings` that take a heading and a speed. A walker's states
are ordered, so that those before FALLING are on their feet.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import atan2, sqrt

import numpy as np

from ...geometry.keyframes import hemisphere_signs
from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...geometry.transforms import Y, Z, compose, matrices_from_rotation_vectors, norm
from ...physics.locomotion import initial_pose
from ...physics.locomotion.crowd import Crowd
from ...physics.locomotion.goals import Goal
from ...physics.locomotion.state import FALLEN, FALLING
from ...physics.rigid.simulation import RigidSimulation
from ...physics.rigid.state import NEVER_HIT
from ...runtime.arrays import Floats
from .toys import MAX_SLOPE, Toy

_MAX_SEARCH_CELLS = 120  # in a search for a route. More would drop a frame.
_STEPS_PER_DECISION = 6  # The walkers take turns to decide.
_FOLLOWING_DISTANCE = 0.6  # m from the player
_FALLEN_PENALTY = 100  # m added to the distance of a rival who is down

# Riding the platform
_RIDING_SPEED = 0.9  # m/s downhill
_RIDING_GAIN = 1.5  # the fraction of that speed, over the fraction of the greatest slope
_MIN_RIDING_SPEED = 0.1  # m/s, under which it stands still

# Strolling to random points on a circle round its home
_STROLL_RADIUS = 2.5  # m
_STROLL_TIME = 7.0  # s before it picks the next point,
_STROLL_TIME_FACTORS = 0.7, 1.2  # times a random factor in this range
_STROLL_TURNS = 1.5, 4.8  # rad from its heading to the next point
_STRAIGHT_TIME = 1  # s from the start of the play, in which it picks the point ahead

# Being lifted to its feet
_LYING_TIME = 2.5  # s for which it lies first
_STILL_SPEED = 0.2  # m/s, under which it counts as lying still
_LIFT_TIME = 1.0  # s
_ARC_HEIGHT = 0.15  # m by which its path arches,
_ARC_PER_DISTANCE = 0.2  # plus this fraction of the distance that it is carried


@dataclass
class _Lift:
    """A walker's move from one pose to another, which no physics drives."""

    start: Floats
    end: Floats
    fraction: float = 0.0  # of its time that has passed


class PlaygroundCrowd(Crowd):
    """The playground's walkers, whose goals follow the Walkers switch."""

    def __init__(self, simulation: RigidSimulation, goals: Mapping[int, Goal]) -> None:
        """`goals` are those that the scene gives them, by actor."""
        super().__init__(simulation, goals, _MAX_SEARCH_CELLS)
        self.riders: dict[int, Toy] = {}  # the platform of each walker that is on one
        self.homes = simulation.states["position"][self.models["pelvis"]]  # where they started
        self._scene_goals = list(goals.values())
        self._standing_poses = [
            simulation.data.qpos[self._qpos_span(index)].copy() for index in range(len(goals))
        ]
        self._random = np.random.default_rng(0)
        # The time until which each strolls, and the point to which it does
        self._strolls = {index: (0.0, home) for index, home in enumerate(self.homes)}
        self._lifts: dict[int, _Lift] = {}

    def _body_span(self, index: int) -> slice:
        """Return the slice of the simulation's bodies that are a walker's."""
        return self.simulation.rigid_model.span_of(self.models["actor"][index])

    def _qpos_span(self, index: int) -> slice:
        """Return the slice of MuJoCo's qpos that is a walker's pose."""
        addresses = self.simulation.models["qpos_address"][self._body_span(index)]
        return slice(addresses[0], addresses[0] + 3 + 4 * len(addresses))

    def update(self, step: int, dt: float, mode: str, head: Floats) -> None:
        """Steer the walkers whose turn it is, and lift the fallen. Call this before each step.

        `mode` is the value of the Walkers switch, such as "ROAM", and `head` is the position of the player's
        head.
        """
        for index in range(step % _STEPS_PER_DECISION, len(self.records), _STEPS_PER_DECISION):
            if self.records["state"][index] < FALLING:
                self._decide(index, step * dt, _STEPS_PER_DECISION * dt, mode, head)
            elif self._is_ready_for_lift(index):
                self.begin_lift(index)
        for index, lift in list(self._lifts.items()):
            self._advance_lift(index, lift, dt)

    def _decide(self, index: int, time: float, dt: float, mode: str, head: Floats) -> None:
        """Set where a walker that is on its feet goes for the next `dt` seconds."""
        if platform := self.riders.get(index):
            self._walk_downhill(index, platform)
        elif mode == "STAND":
            self.records["guard"][index] = 0  # It lowers its fists.
            self.steerings[index].stop()
        else:
            self.goals[index] = self._goal_for(index, time, mode, head)
            self.steer_one(index, frame=0, dt=dt)  # A live goal has only one frame.

    def _walk_downhill(self, index: int, platform: Toy) -> None:
        """Send a walker down its platform's slope, faster where that is steeper."""
        x, y = -platform.slope
        fraction = min(norm(platform.slope) / MAX_SLOPE * _RIDING_GAIN, 1)
        speed = _RIDING_SPEED * sqrt(self.models["size"][index]) * fraction
        if speed > _MIN_RIDING_SPEED:
            self.steerings[index].go(atan2(-x, y), speed)
        else:
            self.steerings[index].stop()

    def _goal_for(self, index: int, time: float, mode: str, head: Floats) -> Goal:
        """Return the goal that the mode gives a walker, or else its goal in the scene, or else a stroll."""
        scene_goal = self._scene_goals[index]
        gait = scene_goal.gait
        if mode == "FOLLOW":
            return Goal(gait, target=head[None], target_radius=_FOLLOWING_DISTANCE)
        if mode == "BOX":
            return Goal(gait, target=head[None], punches=True)
        if mode == "FIGHT" and len(self.records) > 1:
            return Goal(gait, rival=self._nearest_rival(index), punches=True)
        if scene_goal.line is not None or scene_goal.target is not None or scene_goal.rival is not None:
            return scene_goal
        return Goal(gait, target=self._stroll_target(index, time)[None])

    def _nearest_rival(self, index: int) -> int:
        """Return the actor of the nearest other walker, preferring those that are on their feet."""
        others = self.records[np.arange(len(self.records)) != index]
        distances = np.linalg.norm(others["centre"] - self.records["centre"][index], axis=1)
        nearest = (distances + _FALLEN_PENALTY * (others["state"] >= FALLING)).argmin()
        return int(others["model"]["actor"][nearest])

    def _stroll_target(self, index: int, time: float) -> Floats:
        """Return the point to which a walker strolls, picking a new one if its time is up."""
        until, target = self._strolls[index]
        if time < until:
            return target
        size = self.models["size"][index]
        turn = self._random.uniform(*_STROLL_TURNS)
        heading = self.records["heading"][index] + (turn if time > _STRAIGHT_TIME else 0.0)
        target = self.homes[index] + _STROLL_RADIUS * size * (matrices_from_rotation_vectors(heading * Z) @ Y)
        until = time + _STROLL_TIME * sqrt(size) * self._random.uniform(*_STROLL_TIME_FACTORS)
        self._strolls[index] = until, target
        return target

    def _has_lost_limb(self, index: int) -> bool:
        return bool(self.simulation.states["is_severed"][self._body_span(index)].any())

    def _is_pinned(self, index: int) -> bool:
        """Return whether any of a walker's bodies is held, by a hand or by the Pinned Leg switch."""
        return bool(self.simulation.controls["is_pinned"][self._body_span(index)].any())

    def _is_ready_for_lift(self, index: int) -> bool:
        """Return whether a walker has lain long enough, and is still, whole and free."""
        walker = self.records[index]
        is_free = not (self._is_pinned(index) or self._has_lost_limb(index) or index in self._lifts)
        is_still = norm(walker["velocity"]) < _STILL_SPEED * sqrt(walker["model"]["size"])
        # `since` is the time in seconds for which it has been in this state.
        return is_free and is_still and walker["state"] == FALLEN and walker["since"] > _LYING_TIME

    def begin_lift(self, index: int, destination: Floats | None = None) -> None:
        """Start to lift a walker to its feet, where it is or at `destination`, unless it has lost a limb."""
        if index in self._lifts or self._has_lost_limb(index):
            return
        walker = self.records[index]
        end = self._standing_pose_at(index, walker["centre"] if destination is None else destination)
        start = self.simulation.data.qpos[self._qpos_span(index)].copy()
        rotations = start[3:].reshape(-1, 4)
        rotations *= hemisphere_signs(rotations, end[3:].reshape(-1, 4))  # Each goes the short way round.
        self._lifts[index] = _Lift(start, end)
        walker["state"] = FALLEN

    def _standing_pose_at(self, index: int, position: Floats) -> Floats:
        """Return a walker's pose when it stands on the ground at a position, with its present heading.

        With no ground there, it is the pose in which it started.
        """
        actor = self.simulation.rigid_model.actors[self.models["actor"][index]]
        bones = actor.lead[1]  # their world matrices at the start, with the pelvis first
        rotation = matrices_from_rotation_vectors(
            (self.records["heading"][index] - self._start_headings[index]) * Z
        )
        # The pelvis goes above the position, and the pose then moves up or down until it is on the ground.
        move = compose(rotation, position + 0.5 * actor.size * Z - rotation @ bones[0, :3, 3])
        rise = initial_pose.rise_onto(self.ground, actor, move @ bones)
        move = np.eye(4) if rise is None else compose(np.eye(3), rise * Z) @ move
        pose = self._standing_poses[index].copy()
        pose[:3] = (move @ (*pose[:3], 1))[:3]
        pose[3:7] = to_quaternions(move[:3, :3] @ to_matrices(pose[3:7]))
        return pose

    def _advance_lift(self, index: int, lift: _Lift, dt: float) -> None:
        """Carry a walker further along an arch, and let it stand at the end. A grab or a break drops it."""
        if self._is_pinned(index) or self._has_lost_limb(index):
            del self._lifts[index]
            return
        lift.fraction = fraction = min(lift.fraction + dt / _LIFT_TIME, 1)
        smoothstep = fraction**2 * (3 - 2 * fraction)
        pose = lift.start + smoothstep * (lift.end - lift.start)
        scale = self.simulation.models["scale"][self._body_span(index).start]
        arc_height = _ARC_HEIGHT * scale + _ARC_PER_DISTANCE * norm(lift.end[:3] - lift.start[:3])
        pose[2] += arc_height * np.sin(np.pi * fraction)
        pose[3:] /= np.linalg.norm(pose[3:].reshape(-1, 4), axis=1).repeat(4)
        self._set_pose(index, pose)
        if fraction == 1:
            self.simulation.actors["hit_time"][self.models["actor"][index]] = NEVER_HIT
            self.stand_up([index])  # This restarts its controller.
            del self._lifts[index]

    def _set_pose(self, index: int, pose: Floats) -> None:
        """Put a walker in a pose, at rest. Any surfaces or limits that it passed on the way are forgotten."""
        simulation = self.simulation
        bodies = self._body_span(index)
        dof_addresses = simulation.models["dof_address"][bodies]
        simulation.data.qpos[self._qpos_span(index)] = pose
        simulation.data.qvel[dof_addresses[0] :][: 3 + 3 * len(dof_addresses)] = 0
        simulation.update_states()
        states = simulation.states[bodies]
        # Tunnelling is detected from the free point, and the flags are for freeing a body that is stuck.
        states["free_point"] = simulation.centres()[bodies]
        states["is_behind"] = states["is_returning"] = states["was_jammed"] = 0
