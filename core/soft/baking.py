"""Soft bodies as clips."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import progress
from ..arrays import Floats
from ..bodies.actor import Stage
from ..bodies.solids import SIGNS
from ..bodies.turns import matrices, quaternions
from ..collide.shape import Mover
from ..errors import RidgeliftError, about
from ..keys import needed, without_flips
from . import loops, skin, wobble
from .body import Jelly, Water, Wobbler
from .casting import Cast
from .clips import Bones, Clip, Modes, Poses
from .rigid import best_fit
from .settings import JellySettings, SoftBakeSettings
from .simulation import Simulation

_DENSE = 5  # vertices a node, from which bones are the smaller
_MOST_POSES = 1000  # glTF stores every key's weight at every frame.
_MOST_PLACES = 300_000_000  # of nodes, over all frames
_TOLERANCE, _MOST_STRAY = 1e-3, 1e-3  # of its size, and in metres


def bake(
    bodies: Sequence[Jelly | Wobbler],
    stage: Stage,
    waters: Sequence[Water],
    frames: int,
    settings: SoftBakeSettings,
) -> tuple[list[Clip], list[str]]:
    clips: dict[int, Clip] = {}
    jellies, notes = {at: each for at, each in enumerate(bodies) if isinstance(each, Jelly)}, list[str]()
    if settings.loop:
        jellies = {at: _in_rhythm(each, frames / stage.fps) for at, each in jellies.items()}
    count = frames + loops.overrun(frames, settings.loop)
    if jellies:
        with progress.stage("Building cages", 0, 0.1):
            simulation = Simulation(list(jellies.values()), stage, waters)
        with progress.stage("Simulating", 0.1, 0.9):
            history = _played(simulation, count)
        for at, cast, (first, last) in zip(
            jellies, simulation.casts, simulation.jellies.bodies["nodes"], strict=True
        ):
            places = history[:, first:last] + cast.rest
            clips[at] = _stored(
                cast, _looped(cast, places, frames) if settings.loop else places, settings.storage
            )
            if cast.matter.is_capped:
                stiffness = f"{cast.matter.young / 1000:,.0f} kPa"
                notes.append(f"{cast.jelly.name} was simulated at {stiffness}, the most that its cells allow")
    for at, each in enumerate(bodies):
        if isinstance(each, Wobbler):
            with progress.stage("Wobbling", 0.9, 1), about(each.name):
                clips[at] = wobble.bake(each, frames, count - frames, stage.fps)
    return [clips[at] for at in range(len(bodies))], notes


def _in_rhythm(jelly: Jelly, seconds: float) -> Jelly:
    """A whole number of beats to the loop."""
    rate = max(round(jelly.swim.rate * seconds), 1) / seconds
    return replace(jelly, swim=replace(jelly.swim, rate=float(np.clip(rate, 0.01, 10))))


def _played(simulation: Simulation, count: int) -> Floats:
    """How far each node has moved, which keeps its precision far from the origin."""
    rest = simulation.jellies.places.copy()
    if count * len(rest) > _MOST_PLACES:
        raise RidgeliftError(
            f"{len(rest):,} cage nodes for {count:,} frames is too much: bake fewer frames or bodies at once"
        )
    history = np.zeros((count, *rest.shape), np.float32)
    for frame in range(1, count):
        simulation.step()
        history[frame] = simulation.jellies.places - rest
        progress.advance(frame / count)
    return history


def _looped(cast: Cast, places: Floats, frames: int) -> Floats:
    """Turns are faded apart from shapes, or a body that has turned would shrink on the way back."""
    rest, cage = cast.rest - cast.rest.mean(axis=0), slice(len(cast.mould.cage.nodes))
    turns, shifts = best_fit(rest[cage], places[:, cage], cast.masses[cage])
    own, series = (places - shifts[:, None]) @ turns, without_flips(quaternions(turns))
    middle = (len(places) - frames) // 2
    series[frames:] *= np.copysign(1, series[middle] @ series[frames + middle])
    own, series, shifts = (loops.crossfaded(each, frames) for each in (own, series, shifts))
    return own @ matrices(series).swapaxes(1, 2) + shifts[:, None]


def _stored(cast: Cast, places: Floats, storage: str) -> Clip:
    jelly, frames = cast.jelly, len(places)
    is_dense = len(jelly.shown) > max(_DENSE * len(cast.rest), 2000)
    if jelly.is_still and (storage == "BONES" or (storage == "AUTO" and is_dense)):
        return _as_bones(cast, places)
    inward = np.linalg.pinv(jelly.mesh.matrices[:frames])

    def own(some: slice) -> Floats:
        return skin.vertices(cast, places, some) @ inward[:, :3, :3].swapaxes(1, 2) + inward[:, None, :3, 3]

    rest = np.vstack([jelly.mesh.vertices[0], jelly.added])
    tolerance = _tolerance(cast) * float(np.linalg.norm(inward[0, :3, :3], -2))
    if not is_dense and len((poses := Poses.of(own(slice(None)), tolerance)).rows) <= _MOST_POSES:
        return poses
    return Modes.of(lambda some: own(some) - rest[some], frames, len(rest), tolerance)


def _tolerance(cast: Cast) -> float:
    return min(_TOLERANCE * cast.jelly.lattice.length, _MOST_STRAY)


def _as_bones(cast: Cast, places: Floats) -> Bones:
    (nodes, weights), (whole, shifts) = cast.mould.skin, skin.body_turns(cast, places)
    used, bones = np.unique(nodes, return_inverse=True)
    turns, centre = matrices(whole), cast.rest.mean(axis=0)
    own = ((places - shifts[:, None]) @ turns - cast.rest)[:, used]
    moves = np.concatenate([(turns @ centre + shifts - centre)[:, None], own], axis=1, dtype=np.float32)
    is_keyed = np.zeros(moves.shape[1::-1], bool)
    is_keyed.flat[needed(moves.swapaxes(0, 1).reshape(-1, 3), _tolerance(cast), len(is_keyed))] = True
    node_turns = skin.node_turns(cast, places, whole)
    return Bones(
        np.vstack([centre, cast.rest[used]]),
        cast.jelly.lattice.cell / 2,
        1 + bones.reshape(nodes.shape),
        weights,
        moves,
        is_keyed.T,
        {0: whole}
        | {
            bone: quaternions(turns.swapaxes(1, 2) @ matrices(node_turns[:, node]))
            for bone, node in enumerate(used, 1)
            if node >= len(cast.mould.cage.nodes)
        },
    )


def warm_up() -> None:
    """Load the libraries, and the kernels that every jelly needs."""
    mesh = Mover(SIGNS[None], np.array([(0, 1, 2), (0, 4, 1), (0, 2, 4), (1, 4, 2)]), np.eye(4)[None])
    jelly = Jelly(mesh, settings=JellySettings(cells=2))
    bake([jelly], Stage(1, 240), [], 2, SoftBakeSettings())
