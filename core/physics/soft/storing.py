"""The motion of a cage's nodes as the smallest clip that plays it."""

import numpy as np

from ...geometry.keyframes import douglas_peucker
from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...runtime.arrays import Floats, Integers
from . import skin
from .body import SoftBody
from .clips import Bones, Clip, Modes, Poses
from .discretization import Discretization

_DENSE = 5  # vertices a node, from which bones are the smaller
_MOST_POSES = 1000  # glTF stores every key's weight at every frame.
_TOLERANCE, _MOST_STRAY = 1e-3, 1e-3  # of its size, and in metres


def clip_of(cast: Discretization, places: Floats, jelly: SoftBody, first: int, storage: str) -> Clip:
    """For one of the meshes on the cage, whose vertices start at `first`."""
    frames, vertices = len(places), first + np.arange(len(jelly.shown))
    is_dense = len(jelly.shown) > max(_DENSE * len(cast.rest), 2000)
    outward = jelly.mesh.matrices[:frames]
    if (
        not len(cast.pinned)
        and (moves := np.diff([outward[-1], *jelly.later], axis=0).any(axis=(1, 2))).any()
    ):
        # A free jelly stays where it ended for as long as its object goes on moving.
        held = np.flatnonzero(moves)[-1] + 1
        outward, frames = np.vstack([outward, jelly.later[:held]]), frames + held
        places = np.pad(places, ((0, held), (0, 0), (0, 0)), "edge")
    has_animated_pins = cast.pin_correction and not _is_constant(cast.jelly.mesh.vertices)
    can_use_bones = _is_constant(outward) and not has_animated_pins
    if can_use_bones and (storage == "BONES" or (storage == "AUTO" and is_dense)):
        return _as_bones(cast, places, vertices)
    inward = np.linalg.pinv(outward)

    def own(some: slice) -> Floats:
        return (
            skin.pinned_vertices(cast, places, vertices[some]) @ inward[:, :3, :3].swapaxes(1, 2)
            + inward[:, None, :3, 3]
        )

    rest = np.vstack([jelly.mesh.vertices[0], jelly.added])
    tolerance = _tolerance(cast) * float(np.linalg.norm(inward[0, :3, :3], -2))
    if not is_dense and len((poses := Poses.of(own(slice(None)), tolerance)).rows) <= _MOST_POSES:
        return poses
    return Modes.of(lambda some: own(some) - rest[some], frames, len(rest), tolerance)


def _is_constant(series: Floats) -> bool:
    return bool((series == series[0]).all())


def _tolerance(cast: Discretization) -> float:
    return min(_TOLERANCE * cast.jelly.lattice.length, _MOST_STRAY)


def _as_bones(cast: Discretization, places: Floats, vertices: Integers) -> Bones:
    nodes, weights = cast.mould.skin.nodes[vertices], cast.mould.skin.weights[vertices]
    used, numbers = np.unique(nodes, return_inverse=True)
    bones = 1 + numbers.reshape(nodes.shape)
    whole, shifts = skin.body_turns(cast, places)
    node_turns = skin.node_turns(cast, places, whole)
    if cast.pin_correction:  # The root stands still, and holds the pinned vertices.
        whole, shifts = np.tile((1.0, 0, 0, 0), (len(places), 1)), np.zeros_like(shifts)
        is_full = cast.pin_correction.is_full[vertices]
        bones[is_full], weights[is_full] = 0, (1, 0, 0, 0)
    turns, centre = to_matrices(whole), cast.rest.mean(axis=0)
    own = ((places - shifts[:, None]) @ turns - cast.rest)[:, used]
    moves = np.concatenate([(turns @ centre + shifts - centre)[:, None], own], axis=1, dtype=np.float32)
    is_keyed = np.zeros(moves.shape[1::-1], bool)
    is_keyed.flat[douglas_peucker(moves.swapaxes(0, 1).reshape(-1, 3), _tolerance(cast), len(is_keyed))] = (
        True
    )
    return Bones(
        np.vstack([centre, cast.rest[used]]),
        cast.jelly.lattice.cell / 2,
        bones,
        weights,
        moves,
        is_keyed.T,
        {0: whole}
        | {
            bone: to_quaternions(turns.swapaxes(1, 2) @ to_matrices(node_turns[:, node]))
            for bone, node in enumerate(used, 1)
            if node >= len(cast.mould.cage.nodes)
        },
    )
