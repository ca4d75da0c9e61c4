"""Soft bodies in a scene, advanced a frame at a time. A bake and a live session step the same way.

A frame is cut into intervals. Each interval has one collision search, and then several XPBD substeps.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. Probes are the points of its
surface that are tested for collisions, and each remembers a safe position outside all colliders. A pin holds
a probe to a moving target. A pool is a box of water at one frame, and `spheres` are the hands.
"""

from collections.abc import Sequence
from math import ceil
from typing import NoReturn

import numpy as np

from ...geometry.transforms import Z, norm, normalized
from ...runtime import progress
from ...runtime.arrays import Floats, Records
from ...runtime.errors import RidgeliftError, about
from ..collision.broadphase import MAX_NEARBY, SceneColliders
from ..collision.collider import MovingCollider, StaticCollider
from ..rigid.actor import Environment
from . import collide_bodies, collide_scene, locating, sleeping, stepping, water
from .body import SoftBody, Water
from .discretization import Discretization
from .hands import Hand, HandTracker, find_hand_contacts
from .packing import pack
from .rest_shape import RestShapeCache
from .shape_matching import shape_matching
from .state import Contact, Pin

_MIN_SEARCH_RATE = 90  # Hz
_MAX_TRAVEL = 0.8  # cells that a node may move between two collision searches
_CRUSHED_VOLUME_RATIO = 0.55  # of a cell's rest volume
_UNFOLDING_CYCLES = 0.15  # of the spring that unfolds a crushed body, between two searches
_HAND_WAKE_RADIUS = 0.2  # m
_INITIAL_CONTACT_CAPACITY = 1024
_ROUNDING = 1e-6  # It keeps `ceil` from rounding a whole number up.


class SoftSimulation:
    """Soft bodies among colliders and water. `arrays` holds their current state."""

    def __init__(
        self,
        bodies: Sequence[SoftBody],
        environment: Environment,
        waters: Sequence[Water] = (),
        substep_rate: float = 0,
    ) -> None:
        """Build the cages. A `substep_rate` in Hz overrides the one that the stiffest body needs."""
        self.frame = 0
        self.discretizations = _discretize(bodies)
        gravity = np.array(environment.gravity, float)
        self.arrays, self._pins = pack(self.discretizations, environment.fps, gravity)
        substep_rate = substep_rate or 1 / min(model.material.max_dt for model in self.discretizations)
        self._substeps_per_frame = ceil(substep_rate / environment.fps - _ROUNDING)
        self._min_cell_size = self.arrays.bodies["cell_size"].min()
        self._gravity_magnitude = norm(gravity)
        self._shape_matching_frequencies = np.array([body.settings.memory for body in bodies])

        self._environment = environment
        self._waters = waters
        self._colliders = _scene_colliders(environment, waters)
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
        viewpoints = np.vstack([model.viewpoints(up) for model in self.discretizations])
        to_lattice = np.ascontiguousarray(np.linalg.inv([body.lattice.matrix for body in bodies])[:, :3])
        collide_scene.set_initial_safe_positions(
            self.arrays,
            self._colliders.static,
            self._colliders.moving,
            viewpoints,
            to_lattice,
            self._triangles,
        )

    def node_positions(self, body_index: int) -> Floats:
        """Return a view of the current positions of one body's nodes."""
        return self.arrays.positions[slice(*self.arrays.bodies["nodes"][body_index])]

    def step(self, hands: Sequence[Hand | None] = ()) -> None:
        """Advance to the next frame, at which the hands are as given. None is a hand that is not tracked."""
        frame_time = 1 / self._environment.fps
        self._colliders.set_frame(self.frame)
        spheres, grips = self._hands.update(self.arrays, hands, frame_time)
        pins = np.concatenate([self._animated_pins(), grips], dtype=Pin.dtype)
        pools = water.pools_at(self._waters, self.frame)
        if len(pools):
            self._emit_wakes(spheres)
        substeps = self._substeps_per_frame
        done = 0
        while done < substeps:
            # Faster bodies need more searches, so the rest of the frame is divided anew each time.
            speed = max(self.arrays.velocities.max(), -self.arrays.velocities.min())
            search_rate = max(_MIN_SEARCH_RATE, speed / (_MAX_TRAVEL * self._min_cell_size))
            searches_left = search_rate * frame_time * (1 - done / substeps)
            count = ceil((substeps - done) / ceil(searches_left - _ROUNDING))
            interval_pins = _pins_between(pins, done / substeps, (done + count) / substeps)
            self._run_interval(done / substeps, count, pools, spheres, interval_pins)
            spheres["position"] += spheres["velocity"] * frame_time * count / substeps
            done += count
        if not len(pools):
            sleeping.put_calm_to_sleep(self.arrays, self._gravity_magnitude, frame_time)
        self.frame += 1

    def _run_interval(
        self, frame_fraction: float, substeps: int, pools: Records, spheres: Records, pins: Records
    ) -> None:
        """Search for contacts once, `frame_fraction` into the frame, and run some substeps with them."""
        arrays = self.arrays
        dt = 1 / (self._environment.fps * self._substeps_per_frame)
        duration = substeps * dt
        time = (self.frame + frame_fraction) / self._environment.fps
        if len(pools):
            x, y, z = map(float, self._environment.gravity)
            water.apply_forces(arrays, pools, self._wakes.puffs, (x, y, z), duration, time)
        self._match_shapes(duration)
        # This refreshes the probes and bounding boxes. It and `damp_and_pulse` return a failed body, or -1.
        if (torn := locating.update_geometry(arrays, duration)) >= 0:
            self._raise_torn(torn)
        sleeping.wake_disturbed(arrays, self._colliders.moving, spheres, duration)
        while (count := self._find_contacts(frame_fraction, duration, spheres)) >= len(self._contacts):
            self._contacts = np.zeros(2 * count, Contact.dtype)
        arrays.probes["safe_position"] = self._safe_positions
        stepping.run_substeps(arrays, self._contacts[:count], pins, self._node_scratch, dt, substeps)
        if (diverged := stepping.damp_and_pulse(arrays, duration, time + duration)) >= 0:
            self._raise_torn(diverged)

    def _find_contacts(self, frame_fraction: float, duration: float, spheres: Records) -> int:
        """Write the contacts to `self._contacts`, and return their number, which may exceed its length.

        Those with the scene come last, so that they prevail in the solver. Each probe's next safe position is
        written to `self._safe_positions`.
        """
        count = collide_bodies.find_contacts(self.arrays, duration, self._candidate_cells, self._contacts)
        if len(spheres):
            count = find_hand_contacts(self.arrays, spheres, duration, self._contacts, count)
        return collide_scene.find_contacts(
            self.arrays,
            self._colliders.static,
            self._colliders.moving,
            self._colliders.surfaces,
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
        if not len(self._pins):
            return self._pins
        first = 0
        for model in self.discretizations:
            if count := len(model.pinned_probes):
                for frame, field in enumerate(("start", "end"), self.frame):
                    targets = model.rest_shape.probes.interpolate(model.jelly.mesh.positions_at(frame))
                    self._pins[field][first : first + count] = targets[model.pinned_probes]
                first += count
        return self._pins

    def _emit_wakes(self, spheres: Records) -> None:
        """Add the trails of moving water that the colliders and the hands leave in this frame."""
        fps = self._environment.fps
        time = self.frame / fps
        for index, collider in enumerate(self._environment.moving_colliders):
            vertices, radius = self._wake_sources[index]
            start = collider.positions_at(self.frame)[vertices]
            end = collider.positions_at(self.frame + 1)[vertices]
            self._wakes.emit(index, start, (end - start) * fps, radius, time)
        source = "hands", len(spheres)
        self._wakes.emit(source, spheres["position"], spheres["velocity"], _HAND_WAKE_RADIUS, time)

    def _match_shapes(self, duration: float) -> None:
        """Change the velocities of bodies with a Memory setting, to pull them towards their rest shape.

        A compact elastic body that has been crushed is pulled too, or it could stay folded.
        """
        bodies = self.arrays.bodies
        needs_unfolding = (
            (bodies["state"]["min_volume_ratio"] < _CRUSHED_VOLUME_RATIO)
            & (bodies["keeps_volume"] == 1)
            & (bodies["collides_with_self"] == 0)
            & (bodies["yield_strain"] == 0)
        )
        frequencies = np.where(
            needs_unfolding, _UNFOLDING_CYCLES / duration, self._shape_matching_frequencies
        )
        is_awake = bodies["state"]["is_asleep"] == 0
        for index in np.flatnonzero(is_awake & (frequencies != 0)):
            model = self.discretizations[index]
            first = bodies["nodes"][index, 0]
            count = len(model.rest_shape.cage.nodes)
            cage = slice(first, first + count)
            positions = self.arrays.positions[cage]
            weights = self.arrays.nodes["fit_weight"][cage]
            corrections = shape_matching(model.rest[:count], positions, weights, frequencies[index], duration)
            self.arrays.velocities[cage] += corrections / duration

    def _raise_torn(self, body_index: int) -> NoReturn:
        name = self.discretizations[body_index].jelly.name
        frame = self._environment.first_frame + self.frame
        raise RidgeliftError(
            f"{name}: it was torn apart at frame {frame}."
            " Raise its stiffness, or ease the pins or colliders that pull on it"
        )


def _discretize(bodies: Sequence[SoftBody]) -> list[Discretization]:
    """Return each body as finite elements. Copies of a mesh share one rest shape."""
    cache = RestShapeCache()
    rest_shapes = []
    for index, body in enumerate(bodies):
        with about(body.name):
            rest_shapes.append(cache.get(body))
        progress.advance(index / len(bodies))
    largest_length = max(body.lattice.length for body in bodies)
    return [
        Discretization(body, rest_shape, largest_length)
        for body, rest_shape in zip(bodies, rest_shapes, strict=True)
    ]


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
