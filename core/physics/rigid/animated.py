"""A simulation of animated actors, from their first frame to their last."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...geometry.transforms import decompose, norm, transform_points
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..collision.broadphase import SceneColliders
from .absences import Absence, RootState
from .actor import Actor, Environment
from .depenetration import free_buried
from .model import RigidModel
from .projectiles import Battery
from .simulation import Diverged, RigidSimulation

_CUT = 150.0  # m/s for a person. A faster move between two frames is a cut, and gives no velocity.


class AnimatedSimulation:
    def __init__(
        self,
        actors: Sequence[Actor],
        stage: Environment,
        around: SceneColliders | None = None,
        can_pin_all: bool = False,
    ) -> None:
        self.environment, self.rigid_model, self.notes = stage, RigidModel(actors), list[str]()
        bodies = self.rigid_model.bodies
        self._parents = bodies["parent"].copy()
        self._strengths = np.hstack([actor.strengths for actor in actors])
        self._pinned = np.hstack([actor.pinned for actor in actors])
        self._stays = np.column_stack([actor.stay for actor in actors])[:, bodies["actor"]]
        self._carriers = {
            first + body: series
            for actor, first in zip(actors, self.rigid_model.firsts, strict=False)
            for body, series in actor.carriers.items()
        }
        can_pin = self._pinned.any(axis=0) | (can_pin_all & ~self.rigid_model.is_prop[bodies["actor"]])
        bodies["pin_number"][can_pin] = range(can_pin.sum())
        self.hits: list[list[float]] = [[] for _ in actors]
        for actor, first in zip(actors, self.rigid_model.firsts, strict=False):
            for body, (other, its_body) in actor.grips.items():
                if (gripped := self.rigid_model.firsts[other] + its_body) != first + body:
                    bodies["grip"][first + body] = gripped
        self._places, _, self._offsets, self._turns = self._read([actor.animation for actor in actors])
        places, turns, offsets, _ = self._read([actor.lead for actor in actors])
        bodies["offset"] = offsets[1]
        self.simulation = RigidSimulation(
            self.rigid_model,
            around or SceneColliders.of(stage.static_colliders, stage.moving_colliders),
            stage.gravity,
        )
        self._start(places, turns)
        self.batteries = [Battery(self.simulation, each) for each in stage.cannons]
        shots = {actor for each in stage.cannons for actor in each.shots}
        self._absences = [
            Absence(self.simulation, self.rigid_model.firsts[actor], hidden)
            for actor, hidden in stage.hidden.items()
            if actor not in shots
        ]
        self._can_hide = np.isin(np.arange(len(bodies)), [each.body for each in self._absences])

    def _read(self, series: list[Floats]) -> tuple[Floats, Floats, Floats, Floats]:
        """The bodies' places and rotations in the world, and then in their parents."""
        world = np.concatenate(
            [
                each[:, actor.ragdoll.body_links]
                for each, actor in zip(series, self.rigid_model.actors, strict=True)
            ],
            axis=1,
        )
        places = world[..., :3, 3]
        turns = decompose(world)[0] @ np.vstack([actor.joint_frames for actor in self.rigid_model.actors])
        inward = np.where((self._parents < 0)[:, None, None], np.eye(3), turns[:, self._parents]).swapaxes(
            2, 3
        )
        offsets = np.einsum("fbij,fbj->fbi", inward, places - places[:, self._parents])
        return places, turns, offsets, to_quaternions(inward @ turns)

    def _start(self, places: Floats, turns: Floats) -> None:
        """With the velocity of the frame before; or of the frame after, if the animation begins here."""
        bodies, fps = self.rigid_model.bodies, self.environment.fps
        velocities = np.diff(places, axis=0) * fps
        spins = Rotation.from_matrix((turns[1:] @ turns[:-1].swapaxes(2, 3)).reshape(-1, 3, 3)).as_rotvec()
        spins = spins.reshape(2, -1, 3) * fps
        speeds = np.linalg.norm(velocities, axis=2) / np.sqrt(
            np.maximum(bodies["scale"], 1)
        ) + 0.1 * np.linalg.norm(spins, axis=2)
        fastest = np.maximum.reduceat(speeds, self.rigid_model.firsts[:-1], axis=1)[:, bodies["actor"]]
        usable = (fastest > 1e-3) & (fastest < _CUT)
        weights = np.stack([usable[0], usable[1] & ~usable[0]])[..., None]
        self.simulation.place(
            places[1], turns[1], (weights * velocities).sum(axis=0), (weights * spins).sum(axis=0)
        )
        # A step takes the velocity from half a step before it.
        lead_in = (
            -0.5
            * self.simulation.step_for(1 / fps)
            * np.outer(self._strengths[0] == 0, self.environment.gravity)
        )
        self.simulation.nudge(lead_in, 0 * lead_in)
        bodies["haven"] = self.simulation.centres()
        self._rates: tuple[Floats, Floats] | None = self._rates_at(0)

    def _rates_at(self, frame: int) -> tuple[Floats, Floats]:
        start, end = (Rotation.from_quat(self._turns[each], scalar_first=True) for each in (frame, frame + 1))
        return (self._places[frame + 1] - self._places[frame]) * self.environment.fps, (
            start.inv() * end
        ).as_rotvec() * self.environment.fps

    def _animated(self, frame: int, root: int) -> RootState:
        """Return what its animation does with a root from this frame to the next."""
        start, end = Rotation.from_quat(self._turns[frame : frame + 2, root], scalar_first=True)
        velocity = (self._places[frame + 1, root] - self._places[frame, root]) * self.environment.fps
        spin = (start.inv() * end).as_rotvec() * self.environment.fps
        is_cut = norm(velocity) > _CUT
        return RootState(self._places[frame, root], self._turns[frame, root], velocity * (not is_cut), spin)

    def frames(self) -> Iterator[int]:
        """Yield each frame's number, from 0, with the bodies at that frame."""
        simulation, bodies = self.simulation, self.rigid_model.bodies
        was_scripted = np.ones(len(bodies), bool)
        for frame in range(len(self._places) - 1):
            simulation.colliders.set_frame(frame)
            self._direct(frame)
            for absence in self._absences:
                absence.serve(frame, self._animated(frame, absence.body))
            is_scripted = (bodies["strength"] > 1) & (simulation.actors["vigour"][bodies["actor"]] == 1)
            released = np.flatnonzero(
                was_scripted & ~is_scripted & (bodies["parent"] < 0) & (bodies["is_stowed"] == 0)
            )
            self.notes += (
                free_buried(simulation, released, self.simulation.centres()) if len(released) else []
            )
            was_scripted = is_scripted | (bodies["is_stowed"] > 0) & self._can_hide
            yield frame
            number = self.environment.first_frame + frame + 1
            try:
                broken = simulation.advance(1 / self.environment.fps)
            except Diverged as error:
                raise RidgeliftError(
                    f"the simulation diverged at frame {number}, at {self.rigid_model.name_of(error.body)}:"
                    " look there for a push, a pin or a collider that is far too strong or fast"
                ) from error
            self.notes += [f"{self.rigid_model.name_of(body)} broke off at frame {number}" for body in broken]
            ago = (simulation.clock["time"] - simulation.actors["hit_at"]) * self.environment.fps
            for actor in np.flatnonzero(ago < 1 + 1e-6):
                self.hits[actor].append(float(number - ago[actor]))
        yield len(self._places) - 1

    def _direct(self, frame: int) -> None:
        """What is asked of each body until the next frame."""
        bodies, stage = self.rigid_model.bodies, self.environment
        bodies["strength"] = self._strengths[frame] * (1 - bodies["is_severed"])
        bodies["stay"] = self._stays[frame]
        for number, actor in enumerate(self.rigid_model.actors):
            if (holder := actor.held_by) is not None:
                is_alert = (
                    bodies["strength"][self.rigid_model.firsts[holder]]
                    * self.simulation.actors["vigour"][holder]
                    > 0
                )
                if not is_alert:
                    self._strengths[frame:, self.rigid_model.firsts[number]] = bodies["strength"][
                        self.rigid_model.firsts[number]
                    ] = 0
        self.simulation.clock["wind"] = stage.winds[min(frame, len(stage.winds) - 1)]
        if bodies["strength"].any():
            self._aim(frame)
        else:
            bodies["support"], self._rates = 0, None
        if stage.pushes or self._pinned.any():
            centres = self.simulation.centres()
            self._push(frame, centres)
            self._pin(frame, centres)
        for battery in self.batteries:
            battery.serve_at(frame, 1 / stage.fps)

    def _aim(self, frame: int) -> None:
        bodies = self.rigid_model.bodies
        bodies["aim"], bodies["aim_turn"] = (
            each[frame : frame + 2].swapaxes(0, 1) for each in (self._places, self._turns)
        )
        strengths = np.minimum(bodies["strength"], 1)
        vigours = self.simulation.actors["vigour"][bodies["actor"]]
        on_path = (strengths * np.where(bodies["strength"] > 1, 1, bodies["stay"]))[
            self.rigid_model.firsts[bodies["actor"]]
        ]
        bodies["support"] = 1 - (1 - np.minimum(on_path, strengths)) ** 2
        bodies["offset"] += activity(strengths * vigours)[:, None] * (
            self._offsets[frame + 1] - bodies["offset"]
        )
        # A spring alone would lag behind every change of the animation's speed.
        rates = self._rates_at(frame)
        gains = (np.where(self._parents < 0, on_path, strengths) * vigours)[:, None] ** 2
        if self._rates:
            self.simulation.nudge(
                *(gains * (now - before) for now, before in zip(rates, self._rates, strict=True))
            )
        self._rates = rates

    def _push(self, frame: int, centres: Floats) -> None:
        bodies = self.rigid_model.bodies
        bodies["push"] = 0
        for push in self.environment.pushes:
            masses = bodies["mass"] * (
                np.linalg.norm(centres - push.positions[frame], axis=1) < push.reach + bodies["radius"]
            )
            bodies["push"] += np.outer(masses / (masses.sum() or 1), push.forces[frame])

    def _pin(self, frame: int, centres: Floats) -> None:
        bodies = self.rigid_model.bodies
        held = np.where(bodies["pinned"][:, None], bodies["pin"][:, 1], centres)
        for body in np.flatnonzero((bodies["grip"] >= 0) & (bodies["pinned"] == 0)):
            other = bodies[bodies["grip"][body]]
            bodies["grip_at"][body] = (centres[body] - other["place"]) @ to_matrices(other["turn"])
        hidden = [each.body for each in self._absences if each.hidden[frame]]
        bodies["pinned"] = self._pinned[frame] & ~np.isin(bodies["grip"], hidden)
        bodies["pin"] = held[:, None]
        for body, series in self._carriers.items():
            bodies["pin"][body, 1] = transform_points(
                series[frame + 1] @ np.linalg.pinv(series[frame]), held[body]
            )


def activity(strengths: Floats) -> Floats:
    """How far the bones between two bodies go towards their animation in a frame. Limp ones hold."""
    return np.minimum(2 * strengths, 1)
