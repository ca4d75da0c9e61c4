"""Baking: simulating soft bodies and wobblers over a range of frames, and returning their motion as clips.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. A wobbler only trails its own
animation on springs. A clip is the shape keys or bones that play a result. A family is several meshes that
move as one body. For a loop, some extra frames (the overrun) are simulated after the end, and the clip's
start fades in from them.

A `model` is one body's cage, with its material and its nodes' `rest` positions in the world.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...geometry.keyframes import without_flips
from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...runtime import progress
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..collision.collider import MovingCollider
from ..rigid.actor import Environment
from ..skeleton.shapes import CUBE_CORNERS
from . import families, loops, storing, wobble
from .body import SoftBody, Water, Wobbler
from .clips import Clip
from .discretization import Discretization
from .settings import JellySettings, SoftBakeSettings
from .shape_matching import fit_rigid_motion
from .simulation import SoftSimulation

_MAX_POSITIONS = 300_000_000  # nodes times frames
_PULSE_RATE_LIMITS = 0.01, 10  # Hz, as in the setting
_FAR_DRIFT = 2  # body lengths between the start and the end of a loop
# The progress bar's fractions at which the cages are built, and at which the simulation is done.
_CAGES_DONE = 0.1
_SIMULATION_DONE = 0.9
_WARM_UP_FPS = 240  # A short frame needs few substeps.


def bake_soft_bodies(
    bodies: Sequence[SoftBody | Wobbler],
    environment: Environment,
    waters: Sequence[Water],
    frames: int,
    settings: SoftBakeSettings,
) -> tuple[list[Clip], list[str]]:
    """Return a clip of `frames` frames for each body, in the same order, and notes for the user.

    `environment` has the colliders, gravity and frame rate.
    """
    # Each group holds one family's members, by their indices in `bodies`.
    groups: list[dict[int, Any]] = [
        {index: bodies[index] for index in indices} for indices in families.group_indices(bodies)
    ]
    clips: dict[int, Clip] = {}
    notes: list[str] = []
    soft_groups = [group for group in groups if isinstance(bodies[min(group)], SoftBody)]
    wobbler_groups = [group for group in groups if isinstance(bodies[min(group)], Wobbler)]
    if soft_groups:
        clips, notes = _bake_simulated(soft_groups, environment, waters, frames, settings)
    overrun = loops.overrun(frames, settings.loop)
    for group in wobbler_groups:
        for index, wobbler in zip(group, families.with_family_bounds(list(group.values())), strict=True):
            with progress.stage("Wobbling", _SIMULATION_DONE, 1):
                clips[index] = wobble.bake(wobbler, frames, overrun, environment.fps)
            if len(wobbler.mesh.matrices) == 1:
                notes.append(f"{wobbler.name} is not animated, so it has nothing to wobble to")
    return [clips[index] for index in range(len(bodies))], notes


def _bake_simulated(
    groups: Sequence[dict[int, SoftBody]],
    environment: Environment,
    waters: Sequence[Water],
    frames: int,
    settings: SoftBakeSettings,
) -> tuple[dict[int, Clip], list[str]]:
    """Simulate each group as one body, and return its members' clips under their own keys, and notes."""
    merged = [families.merge(list(group.values())) for group in groups]
    if settings.loop:
        merged = [_with_whole_pulses(body, frames / environment.fps) for body in merged]
    with progress.stage("Building cages", 0, _CAGES_DONE):
        simulation = SoftSimulation(merged, environment, waters)
    with progress.stage("Simulating", _CAGES_DONE, _SIMULATION_DONE):
        displacements = _simulate(simulation, frames + loops.overrun(frames, settings.loop))

    clips: dict[int, Clip] = {}
    notes: list[str] = []
    node_ranges = simulation.arrays.bodies["nodes"]
    for group, model, node_range in zip(groups, simulation.discretizations, node_ranges, strict=True):
        positions = displacements[:, slice(*node_range)] + model.rest
        notes += _notes_on(model, positions[frames:])
        if settings.loop:
            pin_motion = _pin_motion(model, len(positions))  # A loop leaves this as it is.
            positions = _looped(model, positions - pin_motion, frames) + pin_motion[:frames]
        first_vertex = 0
        for index, member in group.items():
            clips[index] = storing.clip_of(model, positions, member, first_vertex, settings.storage)
            first_vertex += len(member.skin_positions)
    return clips, notes


def _notes_on(model: Discretization, overrun_positions: Floats) -> Iterator[str]:
    """Yield warnings about a body whose stiffness was lowered, or whose loop ends far from its start."""
    name = model.jelly.name
    if model.material.is_capped:
        kilopascals = model.material.youngs_modulus / 1000
        yield f"{name} was simulated at {kilopascals:,.0f} kPa, the most that its cells allow"
    if len(overrun_positions):
        drift = np.linalg.norm((overrun_positions[0] - model.rest).mean(axis=0))
        if drift > _FAR_DRIFT * model.jelly.lattice.length:
            yield f"{name} ends far from its start, so its loop glides back in place of its first frames"


def _with_whole_pulses(body: SoftBody, duration: float) -> SoftBody:
    """Return the body with a pulse rate that fits a whole number of pulses into `duration` seconds."""
    rate = max(round(body.swim.rate * duration), 1) / duration
    return replace(body, swim=replace(body.swim, rate=float(np.clip(rate, *_PULSE_RATE_LIMITS))))


def _simulate(simulation: SoftSimulation, frames: int) -> Floats:
    """Return (frames, nodes, 3) displacements, which unlike positions fit float32 far from the origin."""
    rest = simulation.arrays.positions.copy()
    if frames * len(rest) > _MAX_POSITIONS:
        raise RidgeliftError(
            f"{len(rest):,} cage nodes for {frames:,} frames is too much: bake fewer frames or bodies at once"
        )
    displacements = np.zeros((frames, *rest.shape), np.float32)
    for frame in range(1, frames):
        simulation.step()
        displacements[frame] = simulation.arrays.positions - rest
        progress.advance(frame / frames)
    return displacements


def _pin_motion(model: Discretization, frames: int) -> Floats:
    """Return by frame how far the animation has moved the fully pinned vertex nearest to each node.

    The result is (frames, nodes, 3) in metres, or zeros that broadcast to that if nothing is fully pinned.
    """
    if not model.pin_correction or not len(pinned := np.flatnonzero(model.pin_correction.is_full)):
        return np.zeros((frames, 1, 3))
    body = model.jelly
    nearest = pinned[KDTree(body.skin_positions[pinned]).query(model.rest)[1]]
    return body.animated_positions(frames, nearest) - body.skin_positions[nearest]


def _looped(model: Discretization, positions: Floats, frames: int) -> Floats:
    """Return `frames` frames of node positions whose start fades in from the frames after them.

    Rotation is faded apart from deformation, or a body that has rotated would shrink on the way back.
    """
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


def warm_up_soft_bodies() -> None:
    """Load the libraries, and the kernels that every soft body needs."""
    environment = Environment(first_frame=1, fps=_WARM_UP_FPS)
    bake_soft_bodies([warm_up_body()], environment, waters=[], frames=2, settings=SoftBakeSettings())
