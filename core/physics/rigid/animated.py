"""Playing a rigid-body simulation through the frames of an animation, which its actors may follow.

An actor is a ragdoll or a prop, and its root is its first body. A body's strength is from 0 (limp) to 1
(follows its animation by springs), or above 1 if it plays its animation exactly. An actor's vigour is the
fraction of its strength that a knockdown has left.

An actor's links are its keyed bones, of which some have a body. Its `lead` is its pose a frame before the
start, at it and a frame after. A pin holds a body's centre to the world, to a moving object (a carrier) or to
another body (a grip). A stowed prop waits far below the scene. The simulation has three records for each
body: `models` (its build), `controls` (what is asked of it) and `states` (how it moves). `rigid_model.firsts`
has the index of each actor's root.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...geometry.transforms import decompose, norm, transform_points
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..air import Air
from ..collision.broadphase import SceneColliders
from .actor import Actor, Environment
from .depenetration import free_buried
from .hidden_props import HiddenProp, RootState
from .model import RigidModel
from .projectiles import Launcher
from .simulation import Diverged, RigidSimulation

_CUT_SPEED = 150.0  # m/s for a person. A faster move between two frames is a cut, and gives no velocity.
_STILL_SPEED = 1e-3  # m/s, under which an actor counts as not animated
_TYPICAL_RADIUS = 0.1  # m, which makes an angular velocity comparable with a speed
_FRAME_TOLERANCE = 1e-6


class _BodyPoses(NamedTuple):
    """The poses of all bodies. Each array is indexed by frame and body."""

    positions: Floats  # in the world
    rotations: Floats  # matrices, in the world
    offsets: Floats  # in their parents
    local_rotations: Floats  # quaternions, in their parents


class AnimatedSimulation:
    """A simulation whose controls are set at each frame from its actors' keys. Iterate over `frames()`."""

    def __init__(
        self,
        actors: Sequence[Actor],
        environment: Environment,
        colliders: SceneColliders | None = None,
        can_pin_all: bool = False,
    ) -> None:
        """Pass `colliders` if they are already built. `can_pin_all` lets any limb be pinned later on."""
        self.environment = environment
        self.air = Air.of(environment)
        self.rigid_model = RigidModel(actors)
        self.notes: list[str] = []  # for the user
        self.hits: list[list[float]] = [[] for _ in actors]  # by actor, the frames of its knockdowns
        models = self.rigid_model.bodies["model"]
        self._parents = models["parent"].copy()
        self._strengths = np.hstack([actor.strengths for actor in actors])
        self._pinned = np.hstack([actor.pinned for actor in actors])
        # By frame and body, how firmly its actor's root keeps to its animated path
        self._path_weights = np.column_stack([actor.stay for actor in actors])[:, models["actor"]]
        self._carriers = {
            first + body: matrices
            for actor, first in zip(actors, self.rigid_model.firsts, strict=False)
            for body, matrices in actor.carriers.items()
        }
        self._declare_pins(can_pin_all)
        self._positions, _, self._offsets, self._rotations = self._body_poses(
            [actor.animation for actor in actors]
        )
        lead = self._body_poses([actor.lead for actor in actors])
        models["offset"] = lead.offsets[1]
        self.simulation = RigidSimulation(
            self.rigid_model,
            colliders or SceneColliders.of(environment.static_colliders, environment.moving_colliders),
            environment.gravity,
        )
        self._start(lead.positions, lead.rotations)
        self.launchers = [Launcher(self.simulation, cannon) for cannon in environment.cannons]
        shots = {actor for cannon in environment.cannons for actor in cannon.shots}
        self._hidden_props = [
            HiddenProp(self.simulation, self.rigid_model.firsts[actor], hidden)
            for actor, hidden in environment.hidden.items()
            if actor not in shots
        ]
        self._can_hide = np.isin(np.arange(len(models)), [prop.body for prop in self._hidden_props])

    def _declare_pins(self, can_pin_all: bool) -> None:
        """Say which bodies may be pinned, and to what. MuJoCo must know before it compiles its model."""
        bodies = self.rigid_model.bodies
        firsts = self.rigid_model.firsts
        is_limb = ~self.rigid_model.is_prop[bodies["model"]["actor"]]
        can_pin = self._pinned.any(axis=0) | (can_pin_all & is_limb)
        bodies["model"]["pin_id"][can_pin] = range(can_pin.sum())
        for actor, first in zip(self.rigid_model.actors, firsts, strict=False):
            for body, (other, other_body) in actor.grips.items():
                gripped = firsts[other] + other_body
                if gripped != first + body:
                    bodies["control"]["pin_body"][first + body] = gripped

    def _body_poses(self, link_matrices: list[Floats]) -> _BodyPoses:
        """Return the bodies' poses, given each actor's world matrices, (frames, links, 4, 4)."""
        actors = self.rigid_model.actors
        parents = self._parents
        world = np.concatenate(
            [links[:, actor.ragdoll.body_links] for links, actor in zip(link_matrices, actors, strict=True)],
            axis=1,
        )
        positions = world[..., :3, 3]
        rotations = decompose(world)[0] @ np.vstack([actor.joint_frames for actor in actors])
        to_parent = np.where((parents < 0)[:, None, None], np.eye(3), rotations[:, parents]).swapaxes(2, 3)
        offsets = np.einsum("fbij,fbj->fbi", to_parent, positions - positions[:, parents])
        return _BodyPoses(positions, rotations, offsets, to_quaternions(to_parent @ rotations))

    def _start(self, positions: Floats, rotations: Floats) -> None:
        """Put the bodies in the middle one of three poses, a frame apart.

        An actor gets the velocity of the frame before, or of the frame after if its animation begins here.

        `positions` are (3, bodies, 3) and `rotations` (3, bodies, 3, 3), in the world.
        """
        simulation = self.simulation
        models = simulation.models
        fps = self.environment.fps
        velocities = np.diff(positions, axis=0) * fps
        changes = Rotation.from_matrix((rotations[1:] @ rotations[:-1].swapaxes(2, 3)).reshape(-1, 3, 3))
        angular_velocities = changes.as_rotvec().reshape(2, -1, 3) * fps
        speeds = np.linalg.norm(velocities, axis=2) / np.sqrt(np.maximum(models["scale"], 1))
        speeds = speeds + _TYPICAL_RADIUS * np.linalg.norm(angular_velocities, axis=2)
        fastest = np.maximum.reduceat(speeds, self.rigid_model.firsts[:-1], axis=1)[:, models["actor"]]
        is_usable = (fastest > _STILL_SPEED) & (fastest < _CUT_SPEED)
        weights = np.stack([is_usable[0], is_usable[1] & ~is_usable[0]])[..., None]
        simulation.set_state(
            positions[1],
            rotations[1],
            (weights * velocities).sum(axis=0),
            (weights * angular_velocities).sum(axis=0),
        )
        # Semi-implicit Euler takes its velocity from half a step earlier, when a limp body fell more slowly.
        gravities = np.outer(self._strengths[0] == 0, self.environment.gravity)
        half_step = -0.5 * simulation.timestep_for(1 / fps) * gravities
        simulation.add_velocities(half_step, 0 * half_step)
        # A free point is known to be outside the colliders, and tunnelling is detected from it.
        simulation.states["free_point"] = simulation.centres()
        self._velocities: tuple[Floats, Floats] | None = self._animated_velocities(0)

    def _animated_velocities(self, frame: int) -> tuple[Floats, Floats]:
        """Return the animation's world velocities, and its angular velocities in each body's own axes."""
        fps = self.environment.fps
        start = Rotation.from_quat(self._rotations[frame], scalar_first=True)
        end = Rotation.from_quat(self._rotations[frame + 1], scalar_first=True)
        velocities = (self._positions[frame + 1] - self._positions[frame]) * fps
        return velocities, (start.inv() * end).as_rotvec() * fps

    def _animated_root(self, frame: int, root: int) -> RootState:
        """Return what its animation does with a root from this frame to the next."""
        start, end = Rotation.from_quat(self._rotations[frame : frame + 2, root], scalar_first=True)
        velocity = (self._positions[frame + 1, root] - self._positions[frame, root]) * self.environment.fps
        if norm(velocity) > _CUT_SPEED:
            velocity = 0 * velocity
        angular_velocity = (start.inv() * end).as_rotvec() * self.environment.fps
        return RootState(
            self._positions[frame, root], self._rotations[frame, root], velocity, angular_velocity
        )

    def frames(self) -> Iterator[int]:
        """Yield each frame's index, from 0, with the bodies at that frame.

        On resuming, it simulates up to the next frame. A root that stops being animated, or appears, inside a
        collider is first started on its way out.
        """
        simulation = self.simulation
        models, states = simulation.models, simulation.states
        was_animated = np.ones(len(models), bool)
        for frame in range(len(self._positions) - 1):
            simulation.colliders.set_frame(frame)
            self._set_controls(frame)
            for prop in self._hidden_props:
                prop.update(frame, self._animated_root(frame, prop.body))
            has_vigour = simulation.actors["vigour"][models["actor"]] == 1
            is_animated = (simulation.controls["strength"] > 1) & has_vigour
            is_free_root = (models["parent"] < 0) & (states["is_stowed"] == 0)
            released = np.flatnonzero(was_animated & ~is_animated & is_free_root)
            if len(released):
                self.notes += free_buried(simulation, released, simulation.centres())
            was_animated = is_animated | (states["is_stowed"] > 0) & self._can_hide
            yield frame
            self._advance_to(self.environment.first_frame + frame + 1)
        yield len(self._positions) - 1

    def _advance_to(self, number: int) -> None:
        """Simulate one frame, up to the scene's frame `number`, and note breaks and knockdowns."""
        simulation = self.simulation
        try:
            broken = simulation.advance(1 / self.environment.fps)
        except Diverged as error:
            raise RidgeliftError(
                f"the simulation diverged at frame {number}, at {self.rigid_model.name_of(error.body)}:"
                " look there for a push, a pin or a collider that is far too strong or fast"
            ) from error
        self.notes += [f"{self.rigid_model.name_of(body)} broke off at frame {number}" for body in broken]
        frames_ago = (simulation.clock["time"] - simulation.actors["hit_time"]) * self.environment.fps
        for actor in np.flatnonzero(frames_ago < 1 + _FRAME_TOLERANCE):
            self.hits[actor].append(float(number - frames_ago[actor]))

    def _set_controls(self, frame: int) -> None:
        """Set what is asked of each body until the next frame."""
        environment = self.environment
        controls = self.simulation.controls
        controls["strength"] = self._strengths[frame] * (1 - self.simulation.states["is_severed"])
        controls["path_weight"] = self._path_weights[frame]
        self._drop_held_props(frame)
        self.set_wind(frame + 0.5)
        if controls["strength"].any():
            self._follow_animation(frame)
        else:
            controls["gravity_compensation"] = 0
            self._velocities = None
        if environment.pushes or self._pinned.any():
            centres = self.simulation.centres()
            self._apply_pushes(frame, centres)
            self._move_pins(frame, centres)
        for launcher in self.launchers:
            launcher.update_at(frame, 1 / environment.fps)

    def set_wind(self, frame: float) -> None:
        """Give each body the velocity that the air has at its centre, at a frame or between two."""
        if not self.air.is_still:
            self.simulation.controls["wind"] = self.air.velocities(self.simulation.centres(), frame)

    def _drop_held_props(self, frame: int) -> None:
        """Make each prop whose holder has gone limp fall, for good."""
        strengths = self.simulation.controls["strength"]
        firsts = self.rigid_model.firsts
        for actor, root in zip(self.rigid_model.actors, firsts, strict=False):
            holder = actor.held_by
            if holder is None or strengths[firsts[holder]] * self.simulation.actors["vigour"][holder] > 0:
                continue
            self._strengths[frame:, root] = 0
            strengths[root] = 0

    def _follow_animation(self, frame: int) -> None:
        """Set the targets that the joints are driven to, and feed the animation's acceleration forward."""
        models, controls = self.simulation.models, self.simulation.controls
        controls["target_positions"] = self._positions[frame : frame + 2].swapaxes(0, 1)
        controls["target_rotations"] = self._rotations[frame : frame + 2].swapaxes(0, 1)
        strengths = np.minimum(controls["strength"], 1)
        vigours = self.simulation.actors["vigour"][models["actor"]]
        roots = self.rigid_model.firsts[models["actor"]]
        # By body, how firmly its root follows its animated path, from 0 to 1
        on_path = (strengths * np.where(controls["strength"] > 1, 1, controls["path_weight"]))[roots]
        controls["gravity_compensation"] = 1 - (1 - np.minimum(on_path, strengths)) ** 2
        weights = animation_weights(strengths * vigours)[:, None]
        # A joint's position in its parent follows the animation too, as the bones between them move.
        models["offset"] += weights * (self._offsets[frame + 1] - models["offset"])
        # A spring alone would lag behind every change of the animation's speed.
        velocities = self._animated_velocities(frame)
        gains = (np.where(self._parents < 0, on_path, strengths) * vigours)[:, None] ** 2
        if self._velocities:
            self.simulation.add_velocities(
                *(gains * (now - before) for now, before in zip(velocities, self._velocities, strict=True))
            )
        self._velocities = velocities

    def _apply_pushes(self, frame: int, centres: Floats) -> None:
        """Divide each push's force, by mass, among the bodies whose `centres` are within its reach."""
        models, controls = self.simulation.models, self.simulation.controls
        controls["force"] = 0
        for push in self.environment.pushes:
            distances = np.linalg.norm(centres - push.positions[frame], axis=1)
            masses = models["mass"] * (distances < push.reach + models["radius"])
            controls["force"] += np.outer(masses / (masses.sum() or 1), push.forces[frame])

    def _move_pins(self, frame: int, centres: Floats) -> None:
        """Set the pins. A new one holds its body where it now is, and an old one moves with its carrier.

        `centres` are the bodies' centres of mass in the world, (bodies, 3).
        """
        controls = self.simulation.controls
        held = np.where(controls["is_pinned"][:, None], controls["pin_positions"][:, 1], centres)
        for body in np.flatnonzero((controls["pin_body"] >= 0) & (controls["is_pinned"] == 0)):
            other = self.simulation.states[controls["pin_body"][body]]
            anchor = (centres[body] - other["position"]) @ to_matrices(other["rotation"])
            controls["pin_anchor"][body] = anchor
        hidden = [prop.body for prop in self._hidden_props if prop.hidden[frame]]
        controls["is_pinned"] = self._pinned[frame] & ~np.isin(controls["pin_body"], hidden)
        controls["pin_positions"] = held[:, None]
        for body, matrices in self._carriers.items():
            move = matrices[frame + 1] @ np.linalg.pinv(matrices[frame])
            controls["pin_positions"][body, 1] = transform_points(move, held[body])


def animation_weights(strengths: Floats) -> Floats:
    """Return the fraction of the way to their animation that the bones between two bodies go in a frame.

    It is 0 for limp bodies, whose bones hold their pose, and 1 from half strength up.
    """
    return np.minimum(2 * strengths, 1)
