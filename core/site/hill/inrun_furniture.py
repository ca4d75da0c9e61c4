"""The structures on and beside the in-run, the ramp that a ski jumper comes down.

The origin is the edge of the take-off table, +X is downhill and +Y is left. `profile.on_inrun(to_go, y,
above)` is the point `to_go` metres up the in-run from that edge, and `profile.to_go[-1]` is the in-run's
whole length. The certificate's t is the table's length. `profile.inrun` has rows of X and Z, upwards.

Each function yields the name of a part, a model, and the *pieces* that say where its copies stand. The
unnamed numbers are dimensions in metres. Multiplying a Y by `BOTH_SIDES` adds a first axis, for the right
side and the left.
"""

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from ..modelling import fittings
from ..modelling.lettering import BOLD_ITALIC, BOLD_WIDE, LIGHT, REGULAR, legible, signboard
from ..modelling.model import Finish, NamedInstances, fine, painted
from ..modelling.pieces import BOTH_SIDES, SIZE, beams, make_pieces, panels, rail, standing, upright, xyz
from ..modelling.solids import BOX, POST, ROD
from . import inrun_models as models
from .inrun_models import LAMP_HEIGHT, STAIR_WIDTH, TREAD_GOING
from .profile import Profile

STAIR_GAP = 0.2  # between the in-run and the stairs
_STAIR_RISE = 0.17
_LAMP_COUNT = 10
_GATES_PER_NUMBER = 2
_BANNERS = (
    ("SKI JUMPING", Finish.WHITE_PAINT, REGULAR),
    ("WINTER CUP", Finish.BLUE_PAINT, BOLD_ITALIC),
    ("RAIL", Finish.YELLOW_PAINT, BOLD_WIDE),
    ("COFFEE HOUSE", Finish.DARK_PAINT, LIGHT),
    ("NORDIC", Finish.WHITE_PAINT, BOLD_ITALIC),
    ("TIMBER", Finish.GREEN_PAINT, BOLD_WIDE),
)
_BARE_BOARDS = 4  # One in this many has no banner.
_DRIFT_SPACING = 0.8  # along the side boards
_SNOWY_TREADS = 0.8  # the fraction that have snow left at their outer ends


def distances_along(profile: Profile, spacing: float) -> Floats:
    """Return distances from the table's edge to the top of the in-run, at most `spacing` apart."""
    return np.linspace(0, profile.to_go[-1], int(profile.to_go[-1] / spacing) + 2)


def half_width_of(profile: Profile) -> float:
    """Return half of the in-run's width, between its side boards."""
    inrun_width, *_ = profile.certificate.widths
    return inrun_width / 2


def banners(profile: Profile, pieces: Floats, length: float, height: float) -> NamedInstances:
    """Yield an advertisement of this size at each piece, with several words and colours in turn."""
    words = *_BANNERS, (legible(f"HS {profile.certificate.HS:.0f}"), Finish.PAINT, BOLD_ITALIC)
    for number, (text, ground, font) in enumerate(words):
        yield "Banners", models.banner(text, length, height, ground, font), pieces[number :: len(words)]


def tracks(profile: Profile, _ground: GroundFunction) -> NamedInstances:
    """Yield the two tracks."""
    line = profile.on_inrun(distances_along(profile, models.TRACK_LENGTH))
    yield "Tracks", models.track(half_width_of(profile)), panels(line[1:], line[:-1], models.TRACK_LENGTH)


def snow_by_tracks(profile: Profile, _ground: GroundFunction) -> NamedInstances:
    """Yield the snow that has been swept off the tracks, against the side boards."""
    edges = profile.on_inrun(distances_along(profile, _DRIFT_SPACING), BOTH_SIDES * half_width_of(profile))
    drifts = panels(edges[:, 3:-2], edges[:, 2:-3], 1.0)
    widths, depths = np.random.default_rng(1).random((2, len(drifts)))
    drifts[:, SIZE] = xyz(1.6 + 1.5 * widths, 0.22 + 0.45 * widths**2, 0.08 + 0.14 * depths)
    drifts[:, 1] -= np.sign(drifts[:, 1]) * 0.36 * drifts[:, 7]
    yield "Tracks", fittings.heap(), drifts


def start_gates(profile: Profile, _ground: GroundFunction) -> NamedInstances:
    """Yield the numbered rests of each gate, the jumper's bar above the top one, and the start signal."""
    c = profile.certificate
    edge = half_width_of(profile) + 0.12
    gates = c.t + np.array([c.gate_length(gate + 1) for gate in range(c.gates)])
    rests = profile.on_inrun(gates, BOTH_SIDES * edge)
    yield "Gates", models.gate_bracket(), standing(rests)
    for gate in range(0, c.gates, _GATES_PER_NUMBER):
        plate = fine(signboard(str(gate + 1), 0.2, 0.16, Finish.WHITE_PAINT, Finish.RUBBER))
        yield "Gates", plate, standing(rests[:, gate] + xyz(0, 0.045 * BOTH_SIDES[:, 0], 0.4), np.pi / 2)
    bar = profile.on_inrun(gates[-1] + 0.6, BOTH_SIDES[:, 0] * (edge + 0.13), 0.4)
    yield "Gates", painted(Finish.TIMBER, BOX), beams(bar[0], bar[1], 0.3, 0.06)
    yield "Gates", models.start_light(), standing(profile.on_inrun(max(gates[0] - 5, 0), edge))


def _treads(profile: Profile) -> Floats:
    """Return a piece for each tread on both sides. Where the in-run is gentle, several make one step."""
    heights = np.arange(0, profile.inrun[-1, 1] + _STAIR_RISE, _STAIR_RISE)
    x = np.interp(heights, profile.inrun[:, 1], profile.inrun[:, 0])
    counts = np.maximum(np.rint(-np.diff(x) / TREAD_GOING), 1).astype(int)
    steps = np.repeat(np.arange(len(counts)), counts)
    goings = (-np.diff(x) / counts)[steps]
    y = BOTH_SIDES * (half_width_of(profile) + STAIR_GAP + STAIR_WIDTH / 2)
    centres = xyz(goings / 2 - goings.cumsum(), y, heights[steps] + _STAIR_RISE / 2)
    return make_pieces(centres, xyz(np.maximum(goings / TREAD_GOING, 0.1), 1, 1))


def stairs(profile: Profile, _ground: GroundFunction) -> NamedInstances:
    """Yield the steps on both sides of the in-run between their stringers, and the railings outside them."""
    inner_edge = half_width_of(profile) + STAIR_GAP
    outer_edge = inner_edge + STAIR_WIDTH
    along = distances_along(profile, spacing=1.6)
    yield "Stairs", models.tread(), _treads(profile)
    for edge in (inner_edge, outer_edge):
        yield "Stairs", BOX, rail(profile.on_inrun(along, BOTH_SIDES * edge, -0.03), 0.02, 0.3)
    feet = profile.on_inrun(along, BOTH_SIDES * (outer_edge + 0.035))
    yield "Railings", POST, upright(feet - (0, 0, 0.2), fittings.RAILING_HEIGHT + 0.2, 0.045)
    for fraction, diameter in ((0.38, 0.028), (0.69, 0.028), (1, 0.048)):
        yield "Railings", ROD, rail(feet + (0, 0, fraction * fittings.RAILING_HEIGHT), diameter)


def snow_on_stairs(profile: Profile, _ground: GroundFunction) -> NamedInstances:
    """Yield the snow that boots have left at the ends of the treads."""
    treads = _treads(profile)
    widths, depths, chances = np.random.default_rng(0).random((3, 2, len(treads)))
    widths = (0.06 + 0.3 * widths**2) * [[0.5], [1]]  # There is less on the in-run's side.
    ends = np.sign(treads[:, 1]) * BOTH_SIDES * (STAIR_WIDTH - widths) / 2
    sizes = xyz(treads[:, 6], widths / 0.25, 0.4 + depths)
    pieces = make_pieces(treads[:, :3] + xyz(0, ends, 0), sizes)
    yield "Stairs", fine(fittings.snow_cap(TREAD_GOING, 0.25, 0.05)), pieces[chances.ravel() < _SNOWY_TREADS]


def fences(profile: Profile, _ground: GroundFunction) -> NamedInstances:
    """Yield the side boards along each edge of the in-run, with an advertisement on some."""
    right, left = profile.on_inrun(
        distances_along(profile, models.BOARD_LENGTH), BOTH_SIDES * half_width_of(profile)
    )
    for starts, ends in (
        (right[:-1], right[1:]),
        (left[1:], left[:-1]),
    ):  # The posts are then on the outside.
        boards = panels(starts, ends, models.BOARD_LENGTH)
        yield "In-run Fence", models.side_board(), boards
        yield from banners(
            profile, boards[np.arange(len(boards)) % _BARE_BOARDS > 0], models.BOARD_LENGTH - 0.02, 0.49
        )


def lamp_positions(profile: Profile) -> Floats:
    """Return a point near the top of each lamp post, along the left railing."""
    to_go = np.linspace(2, profile.to_go[-1] - 2, _LAMP_COUNT)
    return profile.on_inrun(to_go, half_width_of(profile) + STAIR_GAP + STAIR_WIDTH + 0.12, LAMP_HEIGHT)


def lamps(profile: Profile, _ground: GroundFunction) -> NamedInstances:
    """Yield the lamp posts, and the glass of their lamps."""
    tops = lamp_positions(profile)
    yield "Poles", models.lamp_post(), standing(tops - (0, 0, LAMP_HEIGHT))
    yield "Lamps", BOX, make_pieces(tops + (0, -0.94, 0.315), (0.2, 0.4, 0.02))
