"""The stations at the ends of a lift, with their platforms, huts, gates, fences, signs and queues.

Each is laid out with its origin on its floor under the end of the line, which leaves along +X. Carriers
arrive on the +Y side and leave on the -Y side. The unnamed numbers are positions and sizes in metres.
"""

from collections.abc import Iterator

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from ..modelling import fittings
from ..modelling.lettering import BOLD_ITALIC, signboard
from ..modelling.model import Finish, Instances, painted
from ..modelling.pieces import BOTH_SIDES, CENTRE, SIZE, YAW, beams, in_frame, panels, standing, upright, xyz
from ..modelling.solids import BOX
from . import models, station_models, yard_models
from .designs import Design
from .layout import Lift, Station
from .platforms import Platform

_CONCRETE_BOX = painted(Finish.CONCRETE, BOX)
_FOUNDATION_DEPTH = 1.5
_PAD_MARGIN, _LEVEL_MARGIN = 5.6, 2.3  # beyond the ropes, of the whole pad and of its level part
_HUT_SETBACK = 3.9  # from the rope to its middle
_WRONG_SIDE_COST = 0.8  # A hut changes sides only for ground that is this much nearer to the floor.
_TURNSTILE_SETBACK = 4.4  # from the gates
_QUEUE_LENGTH, _EXIT_LENGTH = 9.5, 4.0  # of the pad behind the gates, at the bottom and at the top
_QUEUE_ROWS = np.array([0.75, 2.0, 3.2, 5.5, 6.7, 7.9])  # behind the gates
_QUEUE_FULLNESS = 0.58
_READERS = np.array([(-2.6, -3.6, 0.55), (-1.7, -4.5, 1.1)])  # X from the gates, Y from the side, and heading
_MIN_LANES = 3
_HEAPS_PER_STRETCH = 4


def station_instances(lift: Lift, ground: GroundFunction, name: str, is_winter: bool) -> Iterator[Instances]:
    """Yield both stations. `ground` gives the finished height at X and Y, or NaN, and `name` is legible."""
    for station, is_bottom in zip(lift.stations, (False, True), strict=True):
        platform = _platform(lift.design, station, ground, is_bottom)
        for model, pieces in _station(lift.design, platform, name, is_bottom, is_winter):
            yield Instances(model, in_frame(pieces, station.position, station.yaw))


def queue_of(lift: Lift, ground: GroundFunction) -> Floats:
    """Return a piece for each skier who waits at the bottom station, or reads its information board."""
    design, station = lift.design, lift.stations[1]
    if design.family != "circulating":
        return standing(np.empty((0, 3)))
    platform = _platform(design, station, ground, is_bottom=True)
    lanes = _lanes(design)
    random = np.random.default_rng(3).random((4, len(_QUEUE_ROWS), lanes))
    widths = np.where(_QUEUE_ROWS < _TURNSTILE_SETBACK, yard_models.GATE_LANE, yard_models.TURNSTILE_LANE)
    looseness = (_QUEUE_ROWS[0] < _QUEUE_ROWS)[:, None]
    x = platform.ramp_start - _QUEUE_ROWS[:, None] + 0.5 * looseness * (random[0] - 0.5)
    y = (
        _entry_y(design)
        + (np.arange(lanes) - (lanes - 1) / 2) * widths[:, None]
        + 0.15 * looseness * (random[1] - 0.5)
    )
    skiers = standing(platform.on_top(x, y), 0.45 * looseness * (random[2] - 0.5))
    x, y, headings = _READERS.T
    readers = standing(platform.on_top(platform.ramp_start + x, platform.half_width + y), headings)
    skiers = np.vstack([skiers[(random[3] < _QUEUE_FULLNESS).ravel()], readers])
    return in_frame(skiers, station.position, station.yaw)


def _lanes(design: Design) -> int:
    """Return the number of skiers who queue abreast."""
    return _MIN_LANES if design.carrier == "cabin" else design.seats


def _entry_y(design: Design) -> float:
    """Return the Y of the queue, which is in line with the departing chairs."""
    return -design.gauge / 2


def _platform(design: Design, station: Station, ground: GroundFunction, is_bottom: bool) -> Platform:
    """Return a station's platform, whose ramp starts just beyond the swing of the carriers."""
    half = design.gauge / 2
    gates = -half - min(design.seats, 8) * models.SEAT_WIDTH / 2 - 0.4
    back = gates - (_QUEUE_LENGTH if is_bottom else _EXIT_LENGTH)
    return Platform(
        station, ground, back, gates, station.length + 1.5, half + _PAD_MARGIN, half + _LEVEL_MARGIN
    )


def _station(
    design: Design, platform: Platform, name: str, is_bottom: bool, is_winter: bool
) -> Iterator[Instances]:
    """Yield one station, in its own frame."""
    length, origin = round(platform.station.length, 2), standing((0, 0, 0))
    if design.family == "reversible":
        middle, extent, width, height = station_models.hall_plan(design, length)
        depth = (
            _FOUNDATION_DEPTH - platform.ground([middle - extent / 2, length], width / 2 * BOTH_SIDES).min()
        )
        depth = max(depth, _FOUNDATION_DEPTH)
        yield Instances(station_models.hall(design, length), origin)
        yield Instances(_CONCRETE_BOX, upright(xyz(middle, 0, -depth), depth, extent, width))
        ends = xyz(middle + (extent / 2 + 0.34) * BOTH_SIDES, 0, height + 0.35)
        yield Instances(signboard(name, 7.0, 0.66, Finish.PAINT), standing(ends))
        if is_winter:
            yield Instances(station_models.hall_snow(design, length), origin)
        return
    if design.family == "circulating":
        yield from _terminal(design, platform, name, is_winter)
        yield from _entrance(design, platform, name, is_winter) if is_bottom else _exit(design, platform)
        if is_bottom:
            yield from _forecourt(platform, is_winter)
    elif design.family == "drag":
        yield Instances(station_models.surface_drive(design), origin)
    else:
        yield Instances(station_models.end_box(design), origin)
    if is_bottom or design.family == "circulating":
        yield from _hut(design, platform, name, -1 if is_bottom else 1, is_winter)


def _terminal(design: Design, platform: Platform, name: str, is_winter: bool) -> Iterator[Instances]:
    """Yield a chairlift's or a gondola's terminal with its name, on its platform, and nets beside that."""
    length, origin = round(platform.station.length, 2), standing((0, 0, 0))
    yield Instances(station_models.terminal(design, length), origin)
    yield Instances(painted(Finish.PACKED_SNOW if is_winter else Finish.GRAVEL, platform.model()), origin)
    middle, extent, width = station_models.hood_plan(design, length)
    boards = xyz(
        middle, (width / 2 + 0.03) * BOTH_SIDES, design.station_height + station_models.HOOD_CLEARANCE + 0.56
    )
    yield Instances(signboard(name, 3.8, 0.36, Finish.PAINT, font=BOLD_ITALIC), standing(boards, np.pi / 2))
    ends = xyz(middle + (extent / 2 + 0.01) * BOTH_SIDES, 0, boards[..., 2])
    yield Instances(signboard(name, 2.2, 0.36, Finish.PAINT, font=BOLD_ITALIC), standing(ends))
    yield Instances(yard_models.crib_wall(), platform.walls(yard_models.CRIB_LENGTH))
    if is_winter:
        yield Instances(station_models.terminal_snow(design, length), origin)
    along = platform.stretches(fittings.NET_LENGTH)
    posts = platform.on_top(along, (platform.half_width - 0.2) * BOTH_SIDES)
    yield Instances(
        painted(Finish.NETS, fittings.net()), panels(posts[:, :-1], posts[:, 1:], fittings.NET_LENGTH)
    )
    yield Instances(painted(Finish.PADDING, fittings.net_pole()), standing(posts))
    if is_winter:
        yield _windrows(posts, width=1.5, depth=0.4)
        yield _windrows(platform.on_top([[-0.5, design.gauge / 2 + 2.8]], 0), width=1.5, depth=0.22)


def _windrows(lines: Floats, width: float, depth: float) -> Instances:
    """Return heaps along (lines, points, 3) polylines, where no groomer or ski reaches the snow."""
    steps = np.diff(lines, axis=1)
    fractions = np.linspace(0, 1, _HEAPS_PER_STRETCH, endpoint=False)[:, None, None, None]
    centres = lines[:, :-1] + fractions * steps
    widths, depths, turns = np.random.default_rng(0).uniform(0.5, 1.3, (3, *centres.shape[:-1]))
    lengths = 2.6 * np.linalg.norm(steps, axis=-1) / _HEAPS_PER_STRETCH
    pieces = beams(centres, centres + steps, 1.0)
    pieces[:, CENTRE], pieces[:, YAW] = (
        centres.reshape(-1, 3) - (0, 0, 0.02),
        pieces[:, YAW] + 0.4 * turns.ravel() - 0.36,
    )
    pieces[:, SIZE] = xyz(lengths, width * widths, depth * depths).reshape(-1, 3)
    return Instances(fittings.heap(), pieces)


def _entrance(design: Design, platform: Platform, name: str, is_winter: bool) -> Iterator[Instances]:
    """Yield the turnstiles under the lift's name, the barriers beside the queue, and any gates for chairs."""
    lanes, x, y = _lanes(design), platform.ramp_start, _entry_y(design)
    gantry = platform.on_top(x - _TURNSTILE_SETBACK, y)
    width = lanes * yard_models.TURNSTILE_LANE
    yield Instances(yard_models.turnstiles(lanes), standing(gantry))
    yield Instances(signboard(name, max(width, 1.6), 0.42, Finish.DARK_PAINT), standing(gantry + (0, 0, 2.8)))
    along = x - np.array([0, 0.5, 1, 1.53, 2.06]) * _TURNSTILE_SETBACK
    half_widths = (
        np.array([lanes * yard_models.GATE_LANE + 0.2, width + 0.3, width + 0.7, width + 1.0, width + 2.4])
        / 2
    )
    posts = platform.on_top(along, y + half_widths * BOTH_SIDES)
    yield Instances(yard_models.barrier(), panels(posts[:, :-1], posts[:, 1:], yard_models.BARRIER_LENGTH))
    if is_winter:
        yield _windrows(posts + xyz(0, 0.12 * BOTH_SIDES, 0), width=0.55, depth=0.13)
    yield Instances(
        yard_models.notice("ENTRY", Finish.BLUE_PAINT),
        standing(platform.on_top(along[-1], y + half_widths[-1] + 0.8), 0.2),
    )
    if design.carrier != "cabin":
        yield Instances(yard_models.gates(lanes), standing(platform.on_top(x, y)))
        yield Instances(yard_models.loading_carpet(lanes, round(2.3 - x, 2)), standing((x, y, 0)))
        notice = standing(platform.on_top(platform.front - 1, y - lanes * models.SEAT_WIDTH / 2 - 1.2))
        yield Instances(yard_models.notice("LOWER BAR", Finish.YELLOW_PAINT), notice)


def _forecourt(platform: Platform, is_winter: bool) -> Iterator[Instances]:
    """Yield the information board and the ski rack, on the side away from the queue."""
    x, y = platform.ramp_start, platform.half_width
    board = standing(platform.on_top(x - 0.5, y - 2.2), 0.5)
    yield Instances(yard_models.information_board(), board)
    yield Instances(yard_models.ski_rack(), standing(platform.on_top(x + 5.5, y - 1.9)))
    if is_winter:
        yield Instances(yard_models.information_snow(), board)
        across = np.array([-0.95, -0.6, 0.05, 0.4, 0.85])
        skis = standing(platform.on_top(x + 5.5, y - 1.9 + across), 0.2 * np.sin(7 * across))
        yield Instances(yard_models.leaning_skis(), skis)


def _exit(design: Design, platform: Platform) -> Iterator[Instances]:
    """Yield the sign at which riders get off, and the barriers that keep them from the bullwheel."""
    y = design.gauge / 2 + min(design.seats, 8) * models.SEAT_WIDTH / 2 + 1.0
    yield Instances(
        yard_models.notice("EXIT", Finish.YELLOW_PAINT), standing(platform.on_top(platform.ramp_start, y))
    )
    posts = platform.on_top(platform.ramp_start - 0.2, -yard_models.BARRIER_LENGTH * np.arange(3))
    yield Instances(yard_models.barrier(), panels(posts[:-1], posts[1:], yard_models.BARRIER_LENGTH))


def _hut(
    design: Design, platform: Platform, name: str, usual_side: int, is_winter: bool
) -> Iterator[Instances]:
    """Yield the operator's hut on its base, on the riders' side unless the ground there is less level."""
    length, width, height = yard_models.HUT_SIZE
    x, sides = 1.5, np.array([usual_side, -usual_side])
    y = sides * (design.gauge / 2 + _HUT_SETBACK)
    corners = x + length / 2 * np.array([1, 1, -1, -1]), y[:, None] + width / 2 * np.array([1, -1, 1, -1])
    heights = platform.on_top(*corners)[..., 2] if design.is_aerial else platform.ground(*corners)
    best = (np.abs(heights.max(axis=1)) + (0, _WRONG_SIDE_COST)).argmin()
    floor = xyz(x, y[best], heights[best].max() + 0.15)
    depth = np.ptp(heights[best]) + _FOUNDATION_DEPTH
    piece = standing(floor, np.pi * (sides[best] > 0))
    yield Instances(yard_models.hut(), piece)
    yield Instances(_CONCRETE_BOX, upright(floor - (0, 0, depth), depth, length - 0.06, width - 0.06))
    if not design.is_aerial:
        yield Instances(
            signboard(name, 2.2, 0.28, Finish.BLUE_PAINT),
            standing(floor + (-length / 2 - 0.1, 0, height - 0.16)),
        )
    if is_winter:
        yield Instances(yard_models.hut_snow(), piece)
