"""Recording the motion of soft bodies and wobblers over a range of frames, and returning it as clips.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. A wobbler only trails its own
animation on springs. A clip is the shape keys or bones that play a result. A family is several meshes that
move as one body. For a loop, some extra frames (the overrun) are simulated after the end, and the clip's
start fades in from them.

A `model` is one body's cage, with its material and its nodes' `rest` positions in the world.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...geometry.keyframes import without_flips
from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..collision.collider import MovingCollider
from ..skeleton.shapes import CUBE_CORNERS
from . import families, loops, resuming, storing, wobble
from .body import Cloth, Deformable, Rope, SoftBody, Wobbler
from .clips import Clip
from .discretization import Discretization
from .packing import Model
from .settings import JellySettings, SoftBakeSettings
from .shape_matching import fit_rigid_motion
from .simulation import SoftSimulation

_MAX_POSITIONS = 300_000_000  # nodes times frames
_MAX_SKIN_POSITIONS = 40_000_000  # vertices times frames, of one cloth or rope
_PULSE_RATE_LIMITS = 0.01, 10  # Hz, as in the setting
_FAR_DRIFT = 2  # body lengths between the start and the end of a loop

Follower = Callable[[Any], Any]  # from a body to one of the same kind


class SoftBake:
    """The soft side of a bake. Simulate the bodies in `simulated`, record them, and ask for `clips`."""

    def __init__(
        self, bodies: Sequence[Deformable | Wobbler], frames: int, fps: float, settings: SoftBakeSettings
    ) -> None:
        """`frames` are those that are kept, which for a loop are fewer than those that are simulated."""
        self._frames, self._fps, self._settings = frames, fps, settings
        # Each group holds one family's members, by their indices in `bodies`.
        groups: list[dict[int, Any]] = [
            {index: bodies[index] for index in indices} for indices in families.group_indices(bodies)
        ]
        self._groups = [group for group in groups if isinstance(bodies[min(group)], Deformable)]
        self._wobbler_groups = [group for group in groups if isinstance(bodies[min(group)], Wobbler)]
        for body in bodies:
            if isinstance(body, Cloth | Rope) and frames * len(body.skin_positions) > _MAX_SKIN_POSITIONS:
                vertices = len(body.skin_positions)
                most = _MAX_SKIN_POSITIONS // vertices
                raise RidgeliftError(
                    f"{body.name}: its {vertices:,} vertices can be baked for {most:,} frames"
                )
        self.simulated = [families.merge(list(group.values())) for group in self._groups]
        if settings.loop:
            self.simulated = [_with_whole_pulses(body, frames / fps) for body in self.simulated]

    def recorder(self, simulation: SoftSimulation, frames: int) -> Callable[[int], None]:
        """Return a function that records the simulation's present state as one of this many frames."""
        positions = simulation.arrays.positions[: simulation.node_count]
        if frames * len(positions) > _MAX_POSITIONS:
            raise RidgeliftError(
                f"{len(positions):,} cage nodes for {frames:,} frames is too much:"
                " bake fewer frames or bodies at once"
            )
        rest = np.vstack([model.rest for model in simulation.discretizations])
        self._simulation = simulation
        # Unlike positions, displacements fit float32 far from the origin.
        self._displacements = np.zeros((frames, *positions.shape), np.float32)

        def record(frame: int) -> None:
            self._displacements[frame] = positions - rest

        record(0)
        return record

    def clips(self, as_simulated: Follower, as_baked: Follower) -> tuple[list[Clip], list[str]]:
        """Return a clip for each body, in their order, and notes for the user.

        The two functions return a body that follows the props and bones that it rides on: as those were
        simulated, and as they are baked, which differs in a loop.
        """
        clips: dict[int, Clip] = {}
        notes: list[str] = []
        frames, settings = self._frames, self._settings
        for index, group in enumerate(self._groups):
            model = self._simulation.discretizations[index]
            body = model.jelly
            model.jelly = as_baked(body)
            nodes = slice(*self._simulation.arrays.bodies["nodes"][index])
            positions = self._displacements[:, nodes] + model.rest
            notes += _notes_on(model, positions[frames:])
            if settings.loop:
                # The pins' own motion is left out of the fade, so that they stay on what holds them.
                free_motion = positions - _pin_motion(model, as_simulated(body), len(positions))
                positions = _looped(model, free_motion, frames) + _pin_motion(model, model.jelly, frames)
            if model.jelly.start:
                positions = np.vstack([resuming.past_nodes(model, slice(model.jelly.start)), positions])
            first_vertex = 0
            for key, member in group.items():
                clips[key] = storing.clip_of(
                    model, positions, as_baked(member), first_vertex, settings.storage
                )
                first_vertex += len(member.skin_positions)
        overrun = loops.overrun(frames, settings.loop)
        for group in self._wobbler_groups:
            members = families.with_family_bounds(list(group.values()))
            for key, wobbler in zip(group, members, strict=True):
                clips[key] = wobble.bake(wobbler, wobbler.start + frames, overrun, self._fps)
                if len(wobbler.mesh.matrices) == 1:
                    notes.append(f"{wobbler.name} is not animated, so it has nothing to wobble to")
        return [clips[key] for key in range(len(clips))], notes


def _notes_on(model: Model, overrun_positions: Floats) -> Iterator[str]:
    """Yield warnings about a body whose stiffness was lowered, or whose loop ends far from its start."""
    name = model.jelly.name
    if isinstance(model, Discretization) and model.material.is_capped:
        kilopascals = model.material.youngs_modulus / 1000
        yield f"{name} was simulated at {kilopascals:,.0f} kPa, the most that its cells allow"
    if len(overrun_positions):
        drift = np.linalg.norm((overrun_positions[0] - model.rest).mean(axis=0))
        if drift > _FAR_DRIFT * model.length:
            yield f"{name} ends far from its start, so its loop glides back in place of its first frames"


def _with_whole_pulses(body: SoftBody, duration: float) -> SoftBody:
    """Return the body with a pulse rate that fits a whole number of pulses into `duration` seconds."""
    rate = max(round(body.swim.rate * duration), 1) / duration
    return replace(body, swim=replace(body.swim, rate=float(np.clip(rate, *_PULSE_RATE_LIMITS))))


def _pin_motion(model: Model, body: Deformable, frames: int) -> Floats:
    """Return by frame how far the animation has moved the fully pinned vertex nearest to each node.

    The result is (frames, nodes, 3) in metres, or zeros that broadcast to that if nothing is fully pinned.
    """
    if not len(pinned := np.flatnonzero(model.fully_pinned)):
        return np.zeros((frames, 1, 3))
    nearest = pinned[KDTree(body.skin_positions[pinned]).query(model.rest)[1]]
    return body.animated_positions(frames, nearest) - body.skin_positions[nearest]


def _looped(model: Model, positions: Floats, frames: int) -> Floats:
    """Return `frames` frames of node positions whose start fades in from the frames after them.

    Rotation is faded apart from deformation, or a body that has rotated would shrink on the way back.
    """
    if not isinstance(model, Discretization):  # Cloth and ropes have no rotation as a whole.
        return loops.crossfaded(positions, frames)
    rest = model.rest - model.rest.mean(axis=0)
    cage = slice(len(model.rest_shape.cage.nodes))
    rotations, translations = fit_rigid_motion(rest[cage], positions[:, cage], model.masses[cage])
    local = (positions - translations[:, None]) @ rotations
    quaternions = without_flips(to_quaternions(rotations))
    halfway = (len(positions) - frames) // 2  # through the fade, which has to go the short way round
    quaternions[frames:] *= np.copysign(1, quaternions[halfway] @ quaternions[frames + halfway])
    local, quaternions, translations = (
        loops.crossfaded(series, frames) for series in (local, quaternions, translations)
    )
    return local @ to_matrices(quaternions).swapaxes(1, 2) + translations[:, None]


def warm_up_body() -> SoftBody:
    """Return a tetrahedron with a tiny cage, whose simulation compiles or loads the kernels."""
    faces = np.array([(0, 1, 2), (0, 4, 1), (0, 2, 4), (1, 4, 2)])
    return SoftBody(
        MovingCollider(CUBE_CORNERS[None], faces, np.eye(4)[None]), settings=JellySettings(cells=2)
    )
