"""A ring of projectiles that are bodies like any other, after Guggiari 2017. The oldest is used again."""

from collections.abc import Sequence

import numpy as np

from ...geometry.rotation_arrays import to_quaternions
from ...geometry.transforms import Y, Z, axes_along, norm, normalized
from ...runtime.arrays import Floats, Records
from .actor import Cannon
from .simulation import RigidSimulation
from .state import SCENE

_DEPTH = 2000.0  # metres below the scene, where unused ones wait
_LIFE = 5.0  # seconds
_SPENT_BOUNCE = 0.25
_UNTURNED = np.eye(4)[0]


def within_cone(direction: Floats, angle: float, random: np.random.Generator) -> Floats:
    """A vector as long as `direction`, drawn evenly from those within the angle of it."""
    along, turn = random.uniform((np.cos(angle), 0), (1, 2 * np.pi))
    aside = np.sqrt(1 - along**2)
    return norm(direction) * axes_along(direction, Z) @ (aside * np.cos(turn), along, aside * np.sin(turn))


def stow(simulation: RigidSimulation, body: int, rotation: Floats = _UNTURNED) -> None:
    """Put a prop out of the way, at rest."""
    record = simulation.bodies[body]
    record["is_stowed"], record["support"] = 1, 1
    simulation.put(
        body, record["stowed_at"] + (4 * record["bound"] * body, 0, -_DEPTH), rotation, 0 * Z, 0 * Z
    )


class Projectiles:
    """One flies straight and at one speed until it hits, which it does with no loss. Then it falls."""

    def __init__(self, simulation: RigidSimulation, actors: Sequence[int], spread: float) -> None:
        self._simulation, self.spread = simulation, spread
        self.bodies: list[int] = simulation.rigid_model.firsts[list(actors)].tolist()
        self._fired, self._random = 0, np.random.default_rng(self.bodies)
        self._ages: dict[int, float] = {}
        self.flying: dict[int, Floats] = {}  # their velocities
        self._struck: dict[int, int] = {}
        for body in self.bodies:
            self._stow(body)
        simulation.controls.append(self._watch)

    def fire(self, muzzle: Floats, velocity: Floats) -> None:
        body = self.bodies[self._fired % len(self.bodies)]
        self._fired, self._ages[body], self.flying[body] = self._fired + 1, 0.0, velocity
        record = self._simulation.bodies[body]
        record["is_stowed"], record["bounce"] = 0, 1
        self._simulation.put(body, muzzle, to_quaternions(axes_along(velocity, Z)), velocity, 0 * Z)

    def serve(self, seconds: float) -> None:
        """Before each frame."""
        simulation = self._simulation
        for body, velocity in list(self.flying.items()):
            record, motion = simulation.bodies[body], simulation.velocity_of(body)
            if body in self._struck and norm(change := motion[:3] - velocity) > 0.1 * norm(velocity):
                self._deflect(self._struck[body], -record["mass"] * change)
                record["bounce"] = _SPENT_BOUNCE
                del self.flying[body]
            else:
                motion[:] = *velocity, 0, 0, 0
        self._struck.clear()
        for body in list(self._ages):
            self._ages[body] += seconds
            if self._ages[body] > _LIFE:
                self._stow(body)
        simulation.bodies["support"][self.bodies] = [
            each in self.flying or each not in self._ages for each in self.bodies
        ]

    def _deflect(self, body: int, impulse: Floats) -> None:
        """The blow is turned within a cone, and the difference is added."""
        if body != SCENE:
            self._simulation.bodies["kick"][body] += within_cone(impulse, self.spread, self._random) - impulse

    def _stow(self, body: int) -> None:
        self._ages.pop(body, None)
        self.flying.pop(body, None)
        stow(self._simulation, body)

    def _watch(self, contacts: Records) -> None:
        for body in self.flying:
            own = contacts[(contacts["first"] == body) | (contacts["second"] == body)]
            for nearest in own[own["gap"].argsort()[:1]]:
                self._struck.setdefault(body, int(nearest["first"] + nearest["second"] - body))


class Battery(Projectiles):
    def __init__(self, simulation: RigidSimulation, cannon: Cannon) -> None:
        self.cannon, self._waited = cannon, 0.0
        simulation.bodies["stowed_at"][simulation.rigid_model.firsts[list(cannon.shots)]] = cannon.muzzles[
            0, :3, 3
        ]
        super().__init__(simulation, cannon.shots, cannon.spread)

    def serve_at(self, frame: int, seconds: float) -> None:
        muzzles, intervals = self.cannon.muzzles, self.cannon.intervals
        self.serve_from(
            muzzles[min(frame, len(muzzles) - 1)], intervals[min(frame, len(intervals) - 1)], seconds
        )

    def serve_from(self, muzzle: Floats, interval: float, seconds: float) -> None:
        self._simulation.bodies["stowed_at"][self.bodies] = muzzle[:3, 3]
        if interval and self._waited >= interval - 1e-9:
            self.fire_from(muzzle)
        self._waited += seconds
        self.serve(seconds)

    def fire_from(self, muzzle: Floats) -> None:
        self._waited = 0.0
        self.fire(muzzle[:3, 3], self.cannon.power * normalized(muzzle[:3, :3] @ Y))
