"""From nodes to the vertices that are shown. It is what an armature does, with a bone at each node."""

from collections.abc import Sequence

import numpy as np

from ...geometry.quaternions import load_quaternion, multiply, rotate, store_quaternion
from ...geometry.rotation_arrays import to_quaternions
from ...geometry.vectors import (
    ZERO,
    add,
    add_scaled,
    cross,
    dot,
    load_row,
    normalized,
    store_row,
    subtract,
    transform_by,
)
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from .discretization import Discretization
from .shape_matching import best_fit


def body_turns(cast: Discretization, places: Floats) -> tuple[Floats, Floats]:
    """By frame: the quaternion and shift of the cage as a whole."""
    count = len(cast.mould.cage.nodes)
    turns, shifts = best_fit(cast.rest[:count], places[:, :count], cast.masses[:count])
    return to_quaternions(turns), shifts


def node_turns(cast: Discretization, places: Floats, whole: Floats) -> Floats:
    """By frame and node. A cage's turn with the whole, which its weights cancel, and a tentacle's with it."""
    turns = np.repeat(whole[:, None], places.shape[1], axis=1)
    _carry_along(cast.rest, places, cast.mould.pieces[-1 - len(cast.mould.tentacles) :], turns)
    return turns


def vertices(cast: Discretization, places: Floats, some: Integers | slice = slice(None)) -> Floats:
    """(frames, vertices, 3) in the world, from the nodes' places."""
    turns = np.empty((len(places), 0, 4))
    if cast.mould.tentacles:
        turns = node_turns(cast, places, body_turns(cast, places)[0])
    shown, nodes, weights = (
        np.ascontiguousarray(each[some]) for each in (cast.jelly.shown, *cast.mould.skin)
    )
    moved = np.empty((len(places), *shown.shape))
    _skin(shown, nodes, weights, cast.rest, places, turns, moved)
    return moved


def pinned_vertices(cast: Discretization, places: Floats, some: Integers) -> Floats:
    """Return what `vertices` does, with the pinned ones where their animation has them from frame 0."""
    moved = vertices(cast, places, some)
    if correction := cast.pin_correction:
        affected = np.flatnonzero(correction.fractions[some])
        sources, fractions = correction.sources[some[affected]], correction.fractions[some[affected]]
        errors = cast.jelly.animated(len(places), sources) - vertices(cast, places, sources)
        moved[:, affected] += errors * fractions[:, None]
    return moved


class Skins:
    """All the bodies of a live simulation in one call, each in its mesh's own axes."""

    def __init__(self, casts: Sequence[Discretization], spans: Integers) -> None:
        self._casts, self._spans, counts = casts, spans, [len(each.jelly.shown) for each in casts]
        self._rest, self._shown = (
            np.vstack([each.rest for each in casts]),
            np.vstack([each.jelly.shown for each in casts]),
        )
        self._nodes = np.vstack(
            [each.mould.skin.nodes + first for each, (first, _) in zip(casts, spans, strict=True)]
        )
        self._weights = np.vstack([each.mould.skin.weights for each in casts])
        self._inward = np.linalg.inv([each.jelly.mesh.matrices[0] for each in casts]).repeat(counts, axis=0)
        has_tentacles = any(each.mould.tentacles for each in casts)
        self._turns = np.tile((1.0, 0, 0, 0), (1, len(self._rest) * has_tentacles, 1))
        self._own = np.empty(self._shown.shape, np.float32)
        self._each = np.split(self._own, np.cumsum(counts)[:-1])
        self._pinned = [
            (slice(last - count, last), cast.pin_correction)
            for cast, count, last in zip(casts, counts, np.cumsum(counts), strict=True)
            if cast.pin_correction
        ]

    def at(self, places: Floats) -> list[Floats]:
        """They are written over by the next call."""
        for cast, (first, last) in zip(self._casts, self._spans, strict=True) if self._turns.size else ():
            if cast.mould.tentacles:
                own = places[None, first:last]
                self._turns[:, first:last] = node_turns(cast, own, body_turns(cast, own)[0])
        moved = np.empty((1, *self._shown.shape))
        _skin(self._shown, self._nodes, self._weights, self._rest, places[None], self._turns, moved)
        for span, correction in self._pinned:
            errors = self._shown[span] - moved[0, span]
            moved[0, span] += errors[correction.sources] * correction.fractions[:, None]
        _transform(self._inward, moved[0], self._own)
        return self._each


@kernel
def _transform(matrices: Floats, places: Floats, moved: Floats) -> None:
    for index in range(len(places)):
        store_row(moved, index, transform_by(matrices, index, load_row(places, index), 1.0))


@kernel
def _carry_along(rest: Floats, places: Floats, ends: Integers, turns: Floats) -> None:
    """Each node turns as the one before, and then by the least that lines it up."""
    for frame in range(len(places)):
        now = places[frame]
        for chain in range(len(ends) - 1):
            turn = load_quaternion(turns[frame, 0])
            for node in range(ends[chain], ends[chain + 1]):
                back, on = max(node - 1, ends[chain]), min(node + 1, ends[chain + 1] - 1)
                was = rotate(turn, normalized(subtract(load_row(rest, on), load_row(rest, back))))
                aim = normalized(subtract(load_row(now, on), load_row(now, back)))
                x, y, z = cross(was, aim)
                store_quaternion(turns[frame, node], multiply((1 + dot(was, aim), x, y, z), turn))
                turn = load_quaternion(turns[frame, node])
                store_quaternion(turns[frame, node], turn)


@kernel
def _skin(
    shown: Floats,
    nodes: Integers,
    weights: Floats,
    rest: Floats,
    places: Floats,
    turns: Floats,
    moved: Floats,
) -> None:
    for frame in range(len(places)):
        for vertex in range(len(shown)):
            total = ZERO
            for slot in range(4):
                node = nodes[vertex, slot]
                arm = subtract(load_row(shown, vertex), load_row(rest, node))
                arm = rotate(load_quaternion(turns[frame, node]), arm) if turns.shape[1] else arm
                total = add_scaled(total, add(load_row(places[frame], node), arm), weights[vertex, slot])
            store_row(moved[frame], vertex, total)
