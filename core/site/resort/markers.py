"""The marker poles along a ski run, in the colour of its difficulty, its sign, and its safety nets.

The unnamed numbers are the dimensions of their models, in metres. *Pieces* say where a model's copies stand.
*Works* are what the ground is cut and filled to meet, such as other runs.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...runtime.arrays import Floats, Mask
from ..earthworks.grading import GroundFunction, Works, graded_ground
from ..modelling import fittings
from ..modelling.lettering import on_both_faces, signboard
from ..modelling.model import Finish, Model, NamedInstances, fine, join, moved, painted
from ..modelling.pieces import BOTH_SIDES, make_pieces, panels, standing, xyz
from ..modelling.solids import ALONG_X, cylinders, rods, turned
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
_POLES_PER_DISC = 3
_MAX_LEAN = 0.05  # radians
_LEAN_HASH = np.array([(1.7, 3.1), (2.3, -1.3)])  # radians per metre, so that a pole's lean follows its place


def markers_of(
    run: Strip | Area, settings: PisteSettings, natural: GroundFunction, works: Sequence[Works], title: str
) -> NamedInstances:
    """Yield a run's poles and nets, and a sign by its first pole if it has a title.

    They stand on the ground as the `works` grade it, but on none of those besides the run itself.
    """
    ground = graded_ground(works, natural)
    for side, (xy, beyond) in enumerate(zip(run.sides(-_INSET), run.sides(_DROP_DISTANCE), strict=True)):
        edge = np.column_stack([xy, ground(*xy.T)])
        yaws = np.arctan2(*np.gradient(xy, axis=0).T[::-1])
        is_clear = np.isfinite(edge[:, 2])
        for other in works:
            if other.digest != run.digest:
                is_clear[other.locate(edge, _JUNCTION_CLEARANCE).indices] = False
        marked = _POINTS_PER_POLE * np.flatnonzero(is_clear[::_POINTS_PER_POLE])
        if len(marked):
            colors = _colors(run.across_and_gradients(edge[marked])[1], settings)
            yield from _poles(edge[marked], yaws[marked], colors, "" if side else title)
        drops = gaussian_smoothed(np.nan_to_num(edge[:, 2] - natural(*beyond.T)), _DROP_SMOOTHING)
        needs_net = (is_clear & (drops > _MIN_NETTED_DROP))[:-1] & is_clear[1:]
        if settings.nets and run.cuts and needs_net.any():
            yield from _nets(edge, needs_net)


def difficulty_of(gradient: float) -> str:
    """Return the difficulty of a slope with this gradient."""
    return next((name for name, steepest in _GRADES.items() if gradient <= steepest), "ADVANCED")


def _colors(gradients: Floats, settings: PisteSettings) -> list[str]:
    """Return the name of each pole's colour: that of the run's difficulty, or else that of its gradient."""
    is_automatic, signs = settings.difficulty == "AUTO", REGIONS[settings.region].signs
    difficulties = map(difficulty_of, gradients) if is_automatic else [settings.difficulty] * len(gradients)
    return [_POLE_COLORS[signs[each].color] for each in difficulties]


def _poles(feet: Floats, yaws: Floats, colors: list[str], title: str) -> NamedInstances:
    """Yield poles that lean a little, by their colours. With a title, the first gives way to a sign."""
    leans = _MAX_LEAN * np.sin(feet[:, :2] @ _LEAN_HASH)
    pieces = make_pieces(feet, 1.0, np.column_stack([leans, yaws]))
    numbers = np.arange(len(feet))
    if title:
        yield f"{colors[0]} Markers", _sign(title), standing(feet[0], yaws[0])
    for color in dict.fromkeys(_POLE_COLORS.values()):
        is_pole = (np.array(colors) == color) & (numbers >= bool(title))
        for has_disc in (True, False):
            is_chosen = is_pole & ((numbers % _POLES_PER_DISC == 0) == has_disc)
            yield f"{color} Markers", _pole(has_disc), pieces[is_chosen]


@cache
def _pole(has_disc: bool) -> Model:
    """Return a plastic pole with a fluorescent tip, or with a white-rimmed disc across X."""
    pole = rods((0, 0, -0.4), (0, 0, 1.85), 0.05)
    if not has_disc:
        return join(pole, painted(Finish.PADDING, rods((0, 0, 1.85), (0, 0, 2.2), 0.054)))
    ring = moved(turned([(0.21, 0), (0.24, 0)], 24, has_caps=False), (0, 0, 0), ALONG_X)
    rims = painted(Finish.WHITE_PAINT, fine(on_both_faces(ring, 0.02)))
    return join(pole, moved(join(cylinders((0, 0, 0), 0.52, 0.02, ALONG_X), rims), (0, 0, 2.08)))


def _sign(title: str) -> Model:
    """Return a board across X with a run's name, on two posts."""
    posts = rods(xyz(0, 0.93 * BOTH_SIDES, -0.8), xyz(0, 0.93 * BOTH_SIDES, 2.5), 0.06)
    return join(painted(Finish.STEEL, posts), moved(signboard(title, 1.8, 0.45, Finish.OWN), (0, 0, 2.2)))


def _nets(edge: Floats, needs_net: Mask) -> NamedInstances:
    """Yield a panel of netting on these segments of an edge, and a pole at each of their ends."""
    yield "Nets", fittings.net(), panels(edge[:-1][needs_net], edge[1:][needs_net], fittings.NET_LENGTH)
    yield "Nets", fittings.net_pole(), standing(edge[np.r_[needs_net, False] | np.r_[False, needs_net]])
