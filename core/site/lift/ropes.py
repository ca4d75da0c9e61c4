"""The paths of a lift's ropes, as polylines.

A row of a *path* is X, Y, Z and the distance in plan from the top station. Left and right are as seen from
there. Carriers go down on the right and up on the left, so they circulate anticlockwise. Lengths are metres.
"""

from itertools import pairwise

import numpy as np

from ...runtime.arrays import Floats
from ..modelling.pieces import rail
from .layout import Lift
from .supports import sag_of
from .tower_models import LIFTING_FRAME_HEIGHT

RIGHT, LEFT = -1, 1
POSITION, DISTANCE = slice(0, 3), 3  # a path's columns

_MAX_CHORD_ERROR = 0.02  # between a straight piece of rope and its parabola
_BULLWHEEL_SEGMENTS = 16  # in half a turn
_THICKNESS, _SURFACE_THICKNESS = 0.052, 0.025
_SIGNAL_CABLE_THICKNESS = 0.02
_TRACK_ROPE_OFFSETS = -0.22, 0.22  # of a cable car's pair, from the middle of its carriage


def path_at(lift: Lift, side: float, distances: Floats) -> Floats:
    """Return the path of the rope on one side through these distances. It is straight between supports."""
    ends = lift.profile.distances[lift.supports]
    plan = (lift.ground[:, :2] + side * lift.to_left)[lift.supports]
    x, y = (np.interp(distances, ends, column) for column in plan.T)
    return np.column_stack([x, y, lift.rope_at(distances), distances])


def run(lift: Lift, side: float) -> Floats:
    """Return the path of the rope on one side from top to bottom, with as few points as follow its sag."""
    ends = lift.profile.distances[lift.supports]
    counts = np.ceil(np.sqrt(sag_of(np.diff(ends), lift.design) / _MAX_CHORD_ERROR)).astype(int)
    counts[[0, -1]] = 1
    spans = [
        np.linspace(start, end, count, endpoint=False)
        for (start, end), count in zip(pairwise(ends), counts, strict=True)
    ]
    return path_at(lift, side, np.concatenate([*spans, ends[-1:]]))


def loop(lift: Lift) -> Floats:
    """Return the closed path of a circulating rope: down, round a bullwheel, up, and round the other."""
    down, up = run(lift, RIGHT), run(lift, LEFT)[::-1]
    return np.vstack([down, _half_turn(down[-1], up[0]), up, _half_turn(up[-1], down[0]), down[:1]])


def _half_turn(start: Floats, end: Floats) -> Floats:
    """Return the rows of a path that lie on the anticlockwise half circle between two others."""
    centre = (start + end) / 2
    x, y = (start - centre)[:2]
    angles = np.linspace(0, np.pi, _BULLWHEEL_SEGMENTS + 1)[1:-1, None]
    return centre + np.cos(angles) * (x, y, 0, 0) + np.sin(angles) * (-y, x, 0, 0)


def rope_pieces(lift: Lift) -> Floats:
    """Return a beam for each straight piece of the lift's ropes, and of any signal cable."""
    design = lift.design
    if design.family == "reversible":
        sides = [
            side + offset / (design.gauge / 2) for side in (RIGHT, LEFT) for offset in _TRACK_ROPE_OFFSETS
        ]
        return rail(np.array([run(lift, side)[:, POSITION] for side in sides]), _THICKNESS)
    if not design.is_aerial:
        return rail(loop(lift)[:, POSITION], _SURFACE_THICKNESS)
    signal_cable = run(lift, 0)[1:-1, POSITION] + (0, 0, LIFTING_FRAME_HEIGHT)
    return np.vstack([rail(loop(lift)[:, POSITION], _THICKNESS), rail(signal_cable, _SIGNAL_CABLE_THICKNESS)])
