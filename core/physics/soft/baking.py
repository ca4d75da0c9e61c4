"""Soft bodies as clips."""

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
from ..skeleton.shapes import SIGNS
from . import attachments, loops, storing, wobble
from .body import SoftBody, Water, Wobbler
from .clips import Clip
from .discretization import Discretization
from .settings import JellySettings, SoftBakeSettings
from .shape_matching import best_fit
from .simulation import SoftSimulation

_MOST_PLACES = 300_000_000  # of nodes, over all frames


def bake_soft_bodies(
    bodies: Sequence[SoftBody | Wobbler],
    stage: Environment,
    waters: Sequence[Water],
    frames: int,
    settings: SoftBakeSettings,
) -> tuple[list[Clip], list[str]]:
    clips, notes, overrun = dict[int, Clip](), list[str](), loops.overrun(frames, settings.loop)
    groups: list[dict[int, Any]] = [{at: bodies[at] for at in each} for each in attachments.of(bodies)]
    if jellies := [each for each in groups if isinstance(bodies[min(each)], SoftBody)]:
        wholes = [attachments.united(list(each.values())) for each in jellies]
        wholes = [_in_rhythm(each, frames / stage.fps) for each in wholes] if settings.loop else wholes
        with progress.stage("Building cages", 0, 0.1):
            simulation = SoftSimulation(wholes, stage, waters)
        with progress.stage("Simulating", 0.1, 0.9):
            history = _played(simulation, frames + overrun)
        for members, cast, span in zip(
            jellies, simulation.discretizations, simulation.jellies.bodies["nodes"], strict=True
        ):
            places, first = history[:, slice(*span)] + cast.rest, 0
            notes += _notes_on(cast, places[frames:])
            if settings.loop:
                carried = _carried(cast, len(places))
                places = _looped(cast, places - carried, frames) + carried[:frames]
            for at, jelly in members.items():
                clips[at] = storing.clip_of(cast, places, jelly, first, settings.storage)
                first += len(jelly.shown)
    for members in (each for each in groups if isinstance(bodies[min(each)], Wobbler)):
        for at, each in zip(members, attachments.in_step(list(members.values())), strict=True):
            with progress.stage("Wobbling", 0.9, 1):
                clips[at] = wobble.bake(each, frames, overrun, stage.fps)
            if len(each.mesh.matrices) == 1:
                notes.append(f"{each.name} is not animated, so it has nothing to wobble to")
    return [clips[at] for at in range(len(bodies))], notes


def _notes_on(cast: Discretization, overrun: Floats) -> Iterator[str]:
    name, length = cast.jelly.name, cast.jelly.lattice.length
    if cast.matter.is_capped:
        yield f"{name} was simulated at {cast.matter.young / 1000:,.0f} kPa, the most that its cells allow"
    if len(overrun) and np.linalg.norm((overrun[0] - cast.rest).mean(axis=0)) > 2 * length:
        yield f"{name} ends far from its start, so its loop glides back in place of its first frames"


def _in_rhythm(jelly: SoftBody, seconds: float) -> SoftBody:
    """A whole number of beats to the loop."""
    rate = max(round(jelly.swim.rate * seconds), 1) / seconds
    return replace(jelly, swim=replace(jelly.swim, rate=float(np.clip(rate, 0.01, 10))))


def _played(simulation: SoftSimulation, count: int) -> Floats:
    """How far each node has moved, which keeps its precision far from the origin."""
    rest = simulation.jellies.positions.copy()
    if count * len(rest) > _MOST_PLACES:
        raise RidgeliftError(
            f"{len(rest):,} cage nodes for {count:,} frames is too much: bake fewer frames or bodies at once"
        )
    history = np.zeros((count, *rest.shape), np.float32)
    for frame in range(1, count):
        simulation.step()
        history[frame] = simulation.jellies.positions - rest
        progress.advance(frame / count)
    return history


def _carried(cast: Discretization, frames: int) -> Floats:
    """Return by frame how far the animation moves the pinned vertex nearest to each node. Loops keep that."""
    if not cast.pin_correction or not len(pinned := np.flatnonzero(cast.pin_correction.is_full)):
        return np.zeros((frames, 1, 3))
    nearest = pinned[KDTree(cast.jelly.shown[pinned]).query(cast.rest)[1]]
    return cast.jelly.animated(frames, nearest) - cast.jelly.shown[nearest]


def _looped(cast: Discretization, places: Floats, frames: int) -> Floats:
    """Turns are faded apart from shapes, or a body that has turned would shrink on the way back."""
    rest, cage = cast.rest - cast.rest.mean(axis=0), slice(len(cast.mould.cage.nodes))
    turns, shifts = best_fit(rest[cage], places[:, cage], cast.masses[cage])
    own, series = (places - shifts[:, None]) @ turns, without_flips(to_quaternions(turns))
    middle = (len(places) - frames) // 2
    series[frames:] *= np.copysign(1, series[middle] @ series[frames + middle])
    own, series, shifts = (loops.crossfaded(each, frames) for each in (own, series, shifts))
    return own @ to_matrices(series).swapaxes(1, 2) + shifts[:, None]


def sample() -> SoftBody:
    mesh = MovingCollider(
        SIGNS[None], np.array([(0, 1, 2), (0, 4, 1), (0, 2, 4), (1, 4, 2)]), np.eye(4)[None]
    )
    return SoftBody(mesh, settings=JellySettings(cells=2))


def warm_up_soft_bodies() -> None:
    """Load the libraries, and the kernels that every jelly needs."""
    bake_soft_bodies([sample()], Environment(1, 240), [], 2, SoftBakeSettings())
