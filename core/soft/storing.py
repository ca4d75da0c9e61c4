"""The motion of a cage's nodes as the smallest clip that plays it."""

import numpy as np

from ..arrays import Floats, Integers
from ..bodies.turns import matrices, quaternions
from ..keys import needed
from . import skin
from .body import Jelly
from .casting import Cast
from .clips import Bones, Clip, Modes, Poses

_DENSE = 5  # vertices a node, from which bones are the smaller
_MOST_POSES = 1000  # glTF stores every key's weight at every frame.
_TOLERANCE, _MOST_STRAY = 1e-3, 1e-3  # of its size, and in metres


def clip_of(cast: Cast, places: Floats, jelly: Jelly, first: int, storage: str) -> Clip:
    """For one of the meshes on the cage, whose vertices start at `first`."""
    frames, vertices = len(places), first + np.arange(len(jelly.shown))
    is_dense = len(jelly.shown) > max(_DENSE * len(cast.rest), 2000)
    if jelly.is_still and (storage == "BONES" or (storage == "AUTO" and is_dense)):
        return _as_bones(cast, places, vertices)
    inward = np.linalg.pinv(jelly.mesh.matrices[:frames])

    def own(some: slice) -> Floats:
        return (
            skin.vertices(cast, places, vertices[some]) @ inward[:, :3, :3].swapaxes(1, 2)
            + inward[:, None, :3, 3]
        )

    rest = np.vstack([jelly.mesh.vertices[0], jelly.added])
    tolerance = _tolerance(cast) * float(np.linalg.norm(inward[0, :3, :3], -2))
    if not is_dense and len((poses := Poses.of(own(slice(None)), tolerance)).rows) <= _MOST_POSES:
        return poses
    return Modes.of(lambda some: own(some) - rest[some], frames, len(rest), tolerance)


def _tolerance(cast: Cast) -> float:
    return min(_TOLERANCE * cast.jelly.lattice.length, _MOST_STRAY)


def _as_bones(cast: Cast, places: Floats, vertices: Integers) -> Bones:
    (nodes, weights), (whole, shifts) = (
        (cast.mould.skin.nodes[vertices], cast.mould.skin.weights[vertices]),
        skin.body_turns(cast, places),
    )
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
