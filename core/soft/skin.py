"""From nodes to the vertices that are shown. It is what an armature does, with a bone at each node."""

import numpy as np

from ..arrays import Floats, Integers
from ..bodies.turns import quaternions
from ..kernels import kernel
from ..rotations import product, put_turn, turn_of, turned
from ..vectors import ZERO, along, cross, dot, minus, plus, row, store, unit
from .casting import Cast
from .rigid import best_fit


def body_turns(cast: Cast, places: Floats) -> tuple[Floats, Floats]:
    """By frame: the quaternion and shift of the cage as a whole."""
    count = len(cast.mould.cage.nodes)
    turns, shifts = best_fit(cast.rest[:count], places[:, :count], cast.masses[:count])
    return quaternions(turns), shifts


def node_turns(cast: Cast, places: Floats, whole: Floats) -> Floats:
    """By frame and node. A cage's turn with the whole, which its weights cancel, and a tentacle's with it."""
    turns = np.repeat(whole[:, None], places.shape[1], axis=1)
    _carry_along(cast.rest, places, cast.mould.pieces[-1 - len(cast.mould.tentacles) :], turns)
    return turns


def vertices(cast: Cast, places: Floats, some: slice = slice(None)) -> Floats:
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


@kernel
def _carry_along(rest: Floats, places: Floats, ends: Integers, turns: Floats) -> None:
    """Each node turns as the one before, and then by the least that lines it up."""
    for frame in range(len(places)):
        now = places[frame]
        for chain in range(len(ends) - 1):
            turn = turn_of(turns[frame, 0])
            for node in range(ends[chain], ends[chain + 1]):
                back, on = max(node - 1, ends[chain]), min(node + 1, ends[chain + 1] - 1)
                was = turned(turn, unit(minus(row(rest, on), row(rest, back))))
                aim = unit(minus(row(now, on), row(now, back)))
                x, y, z = cross(was, aim)
                put_turn(turns[frame, node], product((1 + dot(was, aim), x, y, z), turn))
                turn = turn_of(turns[frame, node])
                put_turn(turns[frame, node], turn)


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
                arm = minus(row(shown, vertex), row(rest, node))
                arm = turned(turn_of(turns[frame, node]), arm) if turns.shape[1] else arm
                total = along(total, plus(row(places[frame], node), arm), weights[vertex, slot])
            store(moved[frame], vertex, total)
