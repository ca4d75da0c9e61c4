"""Soft bodies in a scene, advanced a frame at a time. A bake and a live session step the same way.

A frame is cut into intervals. Each interval has one collision search, and then several XPBD substeps.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. Probes are the points of its
surface that are tested for collisions, and each remembers a safe position outside all colliders. A pin holds
a probe to a moving target. A pool is a box of water at one frame, and `spheres` are the hands.
"""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple, NoReturn, cast

import numpy as np

from ...geometry.transforms import Z, norm, normalized
from ...runtime import progress
from ...runtime.arrays import Floats, Records
from ...runtime.errors import RidgeliftError, about
from ..air import Air
from ..collision.broadphase import MAX_NEARBY, SceneColliders
from ..collision.collider import MovingCollider, StaticCollider
from ..rigid.actor import Environment
from . import (
    collide_bodies,
    collide_rigid,
    collide_scene,
    locating,
    resuming,
    sleeping,
    stepping,
    water,
    wind,
)
from .body import Cloth, Deformable, Rope, SoftBody, Water
from .cloth.model import ClothModel
from .cloth.solver import ClothSolver
from .discretization import Discretization
from .hands import Hand, HandTracker, find_hand_contacts
from .packing import Model, pack
from .proxies import PROXY_NODES, ProxyArrays
from .rest_shape import RestShapeCache
from .settings import WATER_DENSITY
from .shape_matching import shape_matching
from .state import Contact, Pin

MIN_SEARCH_RATE = 90  # Hz
_STEPS_PER_SEARCH = 12
_MAX_TRAVEL = 0.8  # cells that a node may move between two collision searches
_CRUSHED_VOLUME_RATIO = 0.55  # of a cell's rest volume
_UNFOLDING_CYCLES = 0.15  # of the spring that unfolds a crushed body, between two searches
_DENT_RECOVERY_TIME = 0.3  # s
_HAND_WAKE_RADIUS = 0.2  # m
_INITIAL_CONTACT_CAPACITY = 1024
_ROUNDING = 1e-6  # It keeps `ceil` from rounding a whole number up.


class RigidContext(NamedTuple):
    """What a soft simulation is told of the rigid one in its world."""

    body_count: int
    heaviest: float  # kg, of any ragdoll or prop
    colliders: SceneColliders  # whose frame the rigid one sets


class SoftSimulation:
    """Soft bodies among colliders and water. `arrays` holds their current state."""

    def __init__(
        self,
        bodies: Sequence[Deformable],
        environment: Environment,
        waters: Sequence[Water] = (),
        substep_rate: float = 0,
        context: RigidContext | None = None,
    ) -> None:
        """Build the cages. A `substep_rate` in Hz overrides the one that the stiffest body needs."""
        self.frame = 0
        self._start_time = bodies[0].start / environment.fps  # Pulses and eddies carry on from any past.
        self.discretizations = _discretize(bodies, context.heaviest if context else 0)
        gravity = np.array(environment.gravity, float)
        spare_nodes = PROXY_NODES * context.body_count if context else 0
        self.arrays, self.pins = pack(self.discretizations, environment.fps, gravity, spare_nodes)
        to_rest = resuming.resume(self.arrays, self.discretizations, environment.fps)
        self.node_count = len(self.arrays.nodes)  # of the soft bodies
        self.rigid = ProxyArrays.none()
        models = self.discretizations
        fabrics = {index: model for index, model in enumerate(models) if isinstance(model, ClothModel)}
        self.cloth = ClothSolver(self.arrays, fabrics, environment.fps, gravity) if fabrics else None
        rates = [1 / model.material.max_dt for model in models if isinstance(model, Discretization)]
        # Cloth and ropes choose their own substeps. With no jelly, these only divide a frame into intervals.
        division = _STEPS_PER_SEARCH * ceil(MIN_SEARCH_RATE / environment.fps - _ROUNDING) * environment.fps
        substep_rate = substep_rate or max(rates, default=division)
        self._substeps_per_frame = ceil(substep_rate / environment.fps - _ROUNDING)
        self.min_cell_size = self.arrays.bodies["cell_size"].min()
        self._gravity_magnitude = norm(gravity)
        self._shape_matching_frequencies = np.array(
            [body.settings.memory if isinstance(body, SoftBody) else 0 for body in bodies]
        )

        self._environment = environment
        self.air = Air.of(environment)
        self._waters = waters
        has_walls = any(box.settings[0].walls != "NONE" for box in waters)
        self._shares_colliders = bool(context) and not has_walls
        self.colliders = (
            context.colliders if context and not has_walls else _scene_colliders(environment, waters)
        )
        self._wake_sources = [
            water.wake_sources(collider.positions_at(0))
            for collider in environment.moving_colliders
            if waters
        ]
        self._wakes = water.Wakes()
        self._hands = HandTracker()

        # Scratch space, since kernels allocate nothing.
        self._contacts = np.zeros(_INITIAL_CONTACT_CAPACITY, Contact.dtype)
        self._candidate_cells = np.empty(len(self.arrays.cells), np.int64)
        self._triangles = np.empty((MAX_NEARBY, 8, 3))
        self._closest_points = np.empty((MAX_NEARBY, 4))
        self._safe_positions = self.arrays.probes["safe_position"].copy()
        self._node_scratch = np.empty((2, *self.arrays.positions.shape))

        # With a duration of 0, these only fill in the bodies' centres, cell frames, probes and bounding
        # boxes.
        stepping.damp_and_pulse(self.arrays, 0.0, 0.0)
        locating.update_geometry(self.arrays, 0.0)
        up = normalized(1e-9 * Z - gravity)  # Z, if there is no gravity
        viewpoints, to_lattice = np.zeros((len(self.arrays.pieces), 3)), np.zeros((len(bodies), 3, 4))
        for index, model in enumerate(models):
            if isinstance(model, Discretization):
                pieces = slice(*self.arrays.bodies["pieces"][index])
                viewpoints[pieces] = model.viewpoints(self.node_positions(index), up)
                to_lattice[index] = (np.linalg.inv(model.jelly.lattice.matrix) @ to_rest[index])[:3]
        if rates:
            static, moving = self.colliders.static, self.colliders.moving
            collide_scene.set_initial_safe_positions(
                self.arrays, static, moving, viewpoints, to_lattice, self._triangles
            )

    def node_positions(self, body_index: int) -> Floats:
        """Return a view of the current positions of one body's nodes."""
        return self.arrays.positions[slice(*self.arrays.bodies["nodes"][body_index])]

    def step(self, hands: Sequence[Hand | None] = ()) -> None:
        """Advance to the next frame, at which the hands are as given. None is a hand that is not tracked."""
        self.begin_frame(hands)
        self.advance(0, 1)
        self.end_frame()

    def begin_frame(self, hands: Sequence[Hand | None]) -> None:
        """Read the colliders, hands, pins and water for the next frame, which `advance` then crosses."""
        if not self._shares_colliders:
            self.colliders.set_frame(self.frame)
        self._spheres, grips = self._hands.update(self.arrays, hands, 1 / self._environment.fps)
        self._frame_pins = np.concatenate([self._animated_pins(), grips], dtype=Pin.dtype)
        if self.cloth:
            self.cloth.begin_frame(self.frame)
        self._pools = water.pools_at(self._waters, self.frame)
        if len(self._pools):
            self._emit_wakes(self._spheres)

    def advance(self, start: float, end: float, rigid_speed: float = 0) -> None:
        """Simulate between two fractions of the frame. `rigid_speed` is that of the fastest proxy nearby."""
        substeps = ceil((end - start) * self._substeps_per_frame - _ROUNDING)
        fraction = (end - start) / substeps  # of the frame, in a substep
        dt = fraction / self._environment.fps
        velocities = self.arrays.velocities[: self.node_count]
        done = 0
        while done < substeps:
            # Faster bodies need more searches, so the rest of the time is divided anew each time.
            speed = max(velocities.max(), -velocities.min(), rigid_speed)
            search_rate = max(MIN_SEARCH_RATE, speed / (_MAX_TRAVEL * self.min_cell_size))
            count = ceil((substeps - done) / ceil(search_rate * dt * (substeps - done) - _ROUNDING))
            now = start + done * fraction
            self._run_interval(now, count, dt, _pins_between(self._frame_pins, now, now + count * fraction))
            self._spheres["position"] += self._spheres["velocity"] * dt * count
            done += count

    def end_frame(self) -> None:
        """Finish a frame that `advance` has crossed."""
        if not len(self._pools):
            sleeping.put_calm_to_sleep(self.arrays, self._gravity_magnitude, 1 / self._environment.fps)
        self.frame += 1

    def _run_interval(self, frame_fraction: float, substeps: int, dt: float, pins: Records) -> None:
        """Search for contacts once, `frame_fraction` into the frame, and run some substeps with them."""
        arrays, pools, spheres = self.arrays, self._pools, self._spheres
        duration = substeps * dt
        time = (self.frame + frame_fraction) / self._environment.fps
        if len(pools):
            x, y, z = map(float, self._environment.gravity)
            water.apply_forces(arrays, pools, self._wakes.puffs, (x, y, z), duration, self._start_time + time)
        if not self.air.is_still:
            wind.apply_wind(
                arrays, self.air.velocities(arrays.positions, self.frame + frame_fraction), duration
            )
        if self.cloth:
            self.cloth.update_flows(self.air, time, len(pools) > 0, duration)
        self._match_shapes(duration)
        # This refreshes the probes and bounding boxes. It and `damp_and_pulse` return a failed body, or -1.
        if (torn := locating.update_geometry(arrays, duration)) >= 0:
            self._raise_torn(torn)
        sleeping.wake_disturbed(arrays, self.colliders.moving, spheres, self.rigid.spheres, duration)
        contacts = self._search(frame_fraction, duration)
        if self.cloth and self.cloth.resolve_start():
            locating.update_geometry(arrays, duration)
            contacts = self._search(frame_fraction, duration)
        arrays.probes["safe_position"] = self._safe_positions
        scratch = self._node_scratch
        if self.cloth:
            self.cloth.run_substeps(self.rigid, contacts, pins, scratch, duration, substeps)
        else:
            states = arrays.bodies["state"]
            states["substeps"] = np.where(states["is_asleep"], 0, substeps)
            stepping.run_substeps(
                arrays, self.rigid, contacts[:0], contacts, pins, scratch, dt, 0, substeps, substeps
            )
        if (diverged := stepping.damp_and_pulse(arrays, duration, self._start_time + time + duration)) >= 0:
            self._raise_torn(diverged)

    def _search(self, frame_fraction: float, duration: float) -> Records:
        """Return the contacts that may close in an interval."""
        while (count := self._find_contacts(frame_fraction, duration, self._spheres)) >= len(self._contacts):
            self._contacts = np.zeros(2 * count, Contact.dtype)
        return self._contacts[:count]

    def _find_contacts(self, frame_fraction: float, duration: float, spheres: Records) -> int:
        """Write the contacts to `self._contacts`, and return their number, which may exceed its length.

        Those with the scene come last, so that they prevail in the solver. Each probe's next safe position is
        written to `self._safe_positions`.
        """
        count = collide_bodies.find_contacts(self.arrays, duration, self._candidate_cells, self._contacts)
        if len(spheres):
            count = find_hand_contacts(self.arrays, spheres, duration, self._contacts, count)
        if len(self.rigid.proxies):
            count = collide_rigid.find_contacts(self.arrays, self.rigid, duration, self._contacts, count)
        if self.cloth:
            count = self.cloth.find_contacts(
                self.colliders,
                self.rigid,
                spheres,
                frame_fraction,
                duration,
                self._triangles,
                self._contacts,
                count,
            )
        return collide_scene.find_contacts(
            self.arrays,
            self.colliders.static,
            self.colliders.moving,
            self.colliders.surfaces,
            frame_fraction,
            1 / self._environment.fps,
            duration,
            self._triangles,
            self._closest_points,
            self._safe_positions,
            self._contacts,
            count,
        )

    def _animated_pins(self) -> Records:
        """Return the painted pins, with targets that move from this frame of the animation to the next."""
        if not len(self.pins):
            return self.pins
        first = 0
        for model in self.discretizations:
            if count := len(model.pinned_probes):
                for frame, field in enumerate(("start", "end"), model.jelly.start + self.frame):
                    self.pins[field][first : first + count] = model.pin_targets(frame)
                first += count
        return self.pins

    def _emit_wakes(self, spheres: Records) -> None:
        """Add the trails of moving water that the colliders and the hands leave in this frame."""
        fps = self._environment.fps
        time = self._start_time + self.frame / fps
        for index, collider in enumerate(self._environment.moving_colliders):
            vertices, radius = self._wake_sources[index]
            start = collider.positions_at(self.frame)[vertices]
            end = collider.positions_at(self.frame + 1)[vertices]
            self._wakes.emit(index, start, (end - start) * fps, radius, time)
        source = "hands", len(spheres)
        self._wakes.emit(source, spheres["position"], spheres["velocity"], _HAND_WAKE_RADIUS, time)

    def _match_shapes(self, duration: float) -> None:
        """Change the velocities of bodies with a Memory setting, to pull them towards their rest shape.

        A compact elastic body that has been crushed is pulled too, or it could stay folded. That waits until
        nothing dents it, since the pull would throw it off a rail, or shoot a ball out of it.
        """
        bodies = self.arrays.bodies
        needs_unfolding = (
            (bodies["state"]["min_volume_ratio"] < _CRUSHED_VOLUME_RATIO)
            & (bodies["state"]["time_since_dent"] > _DENT_RECOVERY_TIME)
            & (bodies["keeps_volume"] == 1)
            & (bodies["collides_with_self"] == 0)
            & (bodies["yield_strain"] == 0)
        )
        frequencies = self._shape_matching_frequencies
        is_awake = bodies["state"]["is_asleep"] == 0
        for index in np.flatnonzero(is_awake & (needs_unfolding | (frequencies != 0))):
            model = cast(Discretization, self.discretizations[index])
            first = bodies["nodes"][index, 0]
            count = len(model.rest_shape.cage.nodes)
            cage = slice(first, first + count)
            positions = self.arrays.positions[cage]
            weights = self.arrays.nodes["fit_weight"][cage]
            frequency = frequencies[index]
            if needs_unfolding[index]:
                # The body's own speed sets this. Its nodes' would feed back, and shake it ever harder.
                speed = norm(self.arrays.velocities[cage].mean(axis=0))
                search_rate = max(MIN_SEARCH_RATE, speed / (_MAX_TRAVEL * bodies["cell_size"][index]))
                frequency = _UNFOLDING_CYCLES * search_rate
            corrections = shape_matching(model.rest[:count], positions, weights, frequency, duration)
            self.arrays.velocities[cage] += corrections / duration

    def _raise_torn(self, body_index: int) -> NoReturn:
        name = self.discretizations[body_index].jelly.name
        frame = self._environment.first_frame + self.frame
        raise RidgeliftError(
            f"{name}: it was torn apart at frame {frame}."
            " Raise its stiffness, or ease the pins or colliders that pull on it"
        )


def _discretize(bodies: Sequence[Deformable], heaviest: float) -> list[Model]:
    """Return each body as nodes and constraints. Copies of a mesh share one rest shape.

    `heaviest` is the mass in kg of the heaviest ragdoll or prop that they may have to bear.
    """
    cache = RestShapeCache()
    models: list[Model] = []
    for index, body in enumerate(bodies):
        with about(body.name):
            if isinstance(body, SoftBody):
                models.append(Discretization(body, cache.get(body), largest_length=0))
            else:
                models.append(ClothModel(cast(Cloth | Rope, body)))
        progress.advance(index / len(bodies))
    jellies = [model for model in models if isinstance(model, Discretization)]
    largest_length = max([np.cbrt(heaviest / WATER_DENSITY), *(model.length for model in jellies)])
    for model in jellies:
        model.largest_length = largest_length
    return models


def _scene_colliders(environment: Environment, waters: Sequence[Water]) -> SceneColliders:
    """Return the environment's colliders together with the walls of the waters."""
    walls = [water.walls_of(box) for box in waters if box.settings[0].walls != "NONE"]
    static = [*environment.static_colliders, *(wall for wall in walls if isinstance(wall, StaticCollider))]
    moving = [*environment.moving_colliders, *(wall for wall in walls if isinstance(wall, MovingCollider))]
    return SceneColliders.of(static, moving)


def _pins_between(pins: Records, start_fraction: float, end_fraction: float) -> Records:
    """Return pins whose targets cover only a part of their paths through the frame."""
    paths = pins["end"] - pins["start"]
    part = pins.copy()
    part["start"] = pins["start"] + start_fraction * paths
    part["end"] = pins["start"] + end_fraction * paths
    return part
