"""The marker poles along a ski run, in the colour of its difficulty, and its safety nets.

They are boxes, cylinders and balls, as arrays with a row for each, from `hill.pieces`: `upright(feet, height,
width)`, `beams(starts, ends, width, depth)` and `make_pieces(centres, sizes)`. The numbers in those calls are
the model's dimensions in metres. *Works* are what the ground is cut and filled to meet, such as other runs.
"""

from collections.abc import Sequence

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction, Works, graded_ground
from ..hill import pieces
from ..hill.pieces import BALL, CYLINDER, merge_parts
from .areas import Area
from .regions import BLACK, BLUE, GREEN, ORANGE, RED, REGIONS
from .routes import gaussian_smoothed
from .settings import PisteSettings
from .strips import Strip

# The steepest gradient of each Alpine grade (ÖNORM S 4611). The first is the French grade for beginners.
_GRADES = {"NOVICE": 0.15, "EASY": 0.25, "INTERMEDIATE": 0.4, "ADVANCED": np.inf}
_POLE_COLORS = {GREEN: "Green", BLUE: "Blue", RED: "Red", BLACK: "Black", ORANGE: "Black"}

# Lengths are in metres. A run's edge has a point every four of them.
_INSET = 0.9  # from its edge to its poles and nets
_JUNCTION_CLEARANCE = 4  # from a pole or a net to another piste, a ski hill or a mesh that is set in
_POINTS_PER_POLE = 6
_DROP_DISTANCE = 12  # beyond the edge, where the fall of the ground is measured
_DROP_SMOOTHING = 3  # points
_MIN_NETTED_DROP = 5
_NET_CORD_HEIGHTS = np.linspace(0.2, 1.6, 7)
_NET_UPRIGHTS = 6  # from one point to the next. The first is a post, and the others are cords.


def markers_of(
    run: Strip | Area, settings: PisteSettings, natural: GroundFunction, works: Sequence[Works]
) -> dict[str, Floats]:
    """Return a run's poles and nets, under the name of each part.

    They stand on the ground as the `works` grade it, but on none of those besides the run itself.
    """
    ground = graded_ground(works, natural)
    parts = []
    for xy, beyond in zip(run.sides(-_INSET), run.sides(_DROP_DISTANCE), strict=True):
        edge = np.column_stack([xy, ground(*xy.T)])
        is_clear = np.isfinite(edge[:, 2])
        for other in works:
            if other.digest != run.digest:
                is_clear[other.locate(edge, _JUNCTION_CLEARANCE).indices] = False
        feet = edge[::_POINTS_PER_POLE][is_clear[::_POINTS_PER_POLE]]
        if len(feet):
            parts.append(_poles(feet, run.across_and_gradients(feet)[1], settings))
        drops = gaussian_smoothed(np.nan_to_num(edge[:, 2] - natural(*beyond.T)), _DROP_SMOOTHING)
        needs_net = (is_clear & (drops > _MIN_NETTED_DROP))[:-1] & is_clear[1:]
        if settings.nets and run.cuts and needs_net.any():
            parts.append({"Nets": _nets(edge[:-1][needs_net], edge[1:][needs_net])})
    return merge_parts(parts)


def difficulty_of(gradient: float) -> str:
    """Return the difficulty of a slope with this gradient."""
    return next((name for name, steepest in _GRADES.items() if gradient <= steepest), "ADVANCED")


def _poles(feet: Floats, gradients: Floats, settings: PisteSettings) -> dict[str, Floats]:
    """Return poles at these points, grouped by the colour of the run's difficulty or of each gradient."""
    is_automatic, signs = settings.difficulty == "AUTO", REGIONS[settings.region].signs
    difficulties = map(difficulty_of, gradients) if is_automatic else [settings.difficulty] * len(feet)
    colors = np.array([_POLE_COLORS[signs[each].color] for each in difficulties])
    parts = {}
    for color in dict.fromkeys(_POLE_COLORS.values()):
        if len(marked := feet[colors == color]):
            poles = pieces.upright(marked, 2.2, 0.09, shape=CYLINDER)
            balls = pieces.make_pieces(marked + (0, 0, 2.3), (0.55, 0.55, 0.55), shape=BALL)
            parts[f"{color} Markers"] = np.vstack([poles, balls])
    return parts


def _nets(starts: Floats, ends: Floats) -> Floats:
    """Return the pieces of a panel of netting from each start to its end."""
    cords = [pieces.beams(starts + (0, 0, z), ends + (0, 0, z), 0.02, 0.07) for z in _NET_CORD_HEIGHTS]
    uprights = [
        pieces.upright(starts + fraction * (ends - starts), 1.65, 0.05 if fraction else 0.1)
        for fraction in np.arange(_NET_UPRIGHTS) / _NET_UPRIGHTS
    ]
    return np.vstack(cords + uprights)
