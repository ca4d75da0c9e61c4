"""Projectiles that are rigid bodies like any other, after Guggiari 2017, and the cannons that fire them.

A projectile is a prop, which is an actor with one free body. One that is not in use is stowed far below the
scene, and is shown at its `stowed_at`. A body's `qvel` is its velocity and then its angular velocity. `SCENE`
stands for the static and animated colliders, in place of a body's index.
"""

from collections.abc import Sequence

import numpy as np

from ...geometry.rotation_arrays import to_quaternions
from ...geometry.transforms import Y, Z, axes_along, norm, normalized
from ...runtime.arrays import Floats, Records
from .actor import Cannon
from .simulation import RigidSimulation
from .state import SCENE

IDENTITY = np.array([1.0, 0, 0, 0])  # as a quaternion
_STOWED_DEPTH = 2000.0  # m below the scene, where unused props wait
_LIFETIME = 5.0  # s
_TIME_TOLERANCE = 1e-9  # s
_HIT_VELOCITY_CHANGE = 0.1  # the fraction of its speed by which a projectile's velocity changes in a hit
_SPENT_RESTITUTION = 0.25


def within_cone(direction: Floats, angle: float, random: np.random.Generator) -> Floats:
    """Return a vector as long as `direction`, drawn uniformly from those within `angle` radians of it."""
    cosine, azimuth = random.uniform((np.cos(angle), 0), (1, 2 * np.pi))
    sine = np.sqrt(1 - cosine**2)
    local = sine * np.cos(azimuth), cosine, sine * np.sin(azimuth)
    return norm(direction) * axes_along(direction, Z) @ local


def stow(simulation: RigidSimulation, body: int, rotation: Floats = IDENTITY) -> None:
    """Put a prop far below the scene, weightless and at rest. MuJoCo cannot remove a body."""
    state = simulation.states[body]
    state["is_stowed"] = 1
    simulation.controls["gravity_compensation"][body] = 1
    aside = 4 * simulation.models["bounding_radius"][body] * body  # clear of the others
    position = state["stowed_at"] + (aside, 0, -_STOWED_DEPTH)
    simulation.teleport(body, position, rotation, velocity=0 * Z, angular_velocity=0 * Z)


class Projectiles:
    """A pool of projectiles, of which the oldest is used again.

    Each flies straight and at a constant speed until it hits, which it does elastically. Then it falls.
    """

    def __init__(self, simulation: RigidSimulation, actors: Sequence[int], spread: float) -> None:
        """Stow the props with these actor indices, and have the simulation report each step's contacts."""
        self._simulation = simulation
        self.spread = spread  # rad: the most by which the impulse of a hit is deflected
        self.bodies: list[int] = simulation.rigid_model.firsts[list(actors)].tolist()
        self._fired = 0
        self._random = np.random.default_rng(self.bodies)
        # By body:
        self.flying: dict[int, Floats] = {}  # the velocities of those that have hit nothing yet
        self._ages: dict[int, float] = {}  # seconds since they were fired
        self._struck: dict[int, int] = {}  # the body, or SCENE, that they came nearest in this frame
        for body in self.bodies:
            self._stow(body)
        simulation.step_callbacks.append(self._note_contacts)

    def fire(self, muzzle: Floats, velocity: Floats) -> None:
        """Launch the next projectile from the position `muzzle`."""
        simulation = self._simulation
        body = self.bodies[self._fired % len(self.bodies)]
        self._fired += 1
        self._ages[body] = 0.0
        self.flying[body] = velocity
        simulation.states["is_stowed"][body] = simulation.states["touches_soft_body"][body] = 0
        simulation.models["restitution"][body] = 1
        simulation.teleport(
            body, muzzle, to_quaternions(axes_along(velocity, Z)), velocity, angular_velocity=0 * Z
        )

    def update(self, dt: float) -> None:
        """Keep projectiles on course, finish their hits and stow old ones. Call this before each frame."""
        simulation = self._simulation
        for body, velocity in list(self.flying.items()):
            qvel = simulation.qvel_of(body)
            if simulation.states["touches_soft_body"][body]:  # It slows over many frames.
                self._end_flight(body)
            elif body in self._struck and norm(qvel[:3] - velocity) > _HIT_VELOCITY_CHANGE * norm(velocity):
                self._deflect(self._struck[body], -simulation.models["mass"][body] * (qvel[:3] - velocity))
                self._end_flight(body)
            else:
                qvel[:] = *velocity, 0, 0, 0
        self._struck.clear()
        for body in list(self._ages):
            self._ages[body] += dt
            if self._ages[body] > _LIFETIME:
                self._stow(body)
        is_weightless = [body in self.flying or body not in self._ages for body in self.bodies]
        simulation.controls["gravity_compensation"][self.bodies] = is_weightless

    def _end_flight(self, body: int) -> None:
        """Let a projectile that has hit something fall like any other prop."""
        self._simulation.models["restitution"][body] = _SPENT_RESTITUTION
        del self.flying[body]

    def _deflect(self, body: int, impulse: Floats) -> None:
        """Give a body the difference between the impulse that it got and a randomly deflected one."""
        if body != SCENE:
            deflected = within_cone(impulse, self.spread, self._random)
            self._simulation.controls["impulse"][body] += deflected - impulse

    def _stow(self, body: int) -> None:
        """Take a projectile out of play, until it is fired again."""
        self._ages.pop(body, None)
        self.flying.pop(body, None)
        stow(self._simulation, body)

    def _note_contacts(self, contacts: Records) -> None:
        """Remember what each flying projectile is nearest at its first contact in this frame."""
        for body in self.flying:
            touching = contacts[(contacts["first"] == body) | (contacts["second"] == body)]
            if len(touching):
                nearest = touching[touching["gap"].argsort()[0]]
                other = nearest["second"] if nearest["first"] == body else nearest["first"]
                self._struck.setdefault(body, int(other))


class Launcher(Projectiles):
    """The projectiles of one cannon, which it fires at its interval."""

    def __init__(self, simulation: RigidSimulation, cannon: Cannon) -> None:
        self.cannon = cannon
        self._since_shot = 0.0  # s
        bodies = simulation.rigid_model.firsts[list(cannon.shots)]
        simulation.states["stowed_at"][bodies] = cannon.muzzles[0, :3, 3]
        super().__init__(simulation, cannon.shots, cannon.spread)

    def update_at(self, frame: int, dt: float) -> None:
        """Update with the cannon's own muzzle and interval at this frame."""
        muzzles, intervals = self.cannon.muzzles, self.cannon.intervals
        self.update_from(muzzles[min(frame, len(muzzles) - 1)], intervals[min(frame, len(intervals) - 1)], dt)

    def update_from(self, muzzle: Floats, interval: float, dt: float) -> None:
        """Fire from the matrix `muzzle` if a shot is due, and update the projectiles.

        `interval` is the seconds between shots, and 0 holds its fire. `dt` is the length of a frame.
        """
        self._simulation.states["stowed_at"][self.bodies] = muzzle[:3, 3]
        if interval and self._since_shot >= interval - _TIME_TOLERANCE:
            self.fire_from(muzzle)
        self._since_shot += dt
        self.update(dt)

    def fire_from(self, muzzle: Floats) -> None:
        """Fire now, along the Y axis of the matrix `muzzle`."""
        self._since_shot = 0.0
        self.fire(muzzle[:3, 3], self.cannon.power * normalized(muzzle[:3, :3] @ Y))
