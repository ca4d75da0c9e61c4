"""Lines that show what cannot be seen: rising air, the gates of a time trial, and the trails of flyers.

Positions are in metres, and colours are RGB or RGBA. A stroke is an array of polylines with their colours.

A thermal is a column of rising air, whose row begins with its foot's X, Y and Z. With a radius it is an even
column (Gedeon's model), and with a radius of 0 it widens with height (Allen's).
"""

import numpy as np

from ...geometry.polylines import LineSegments, line_segments
from ...geometry.vectors import add_scaled, length, lerp, load_row, load_vector, store_row, subtract
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import kernel
from .air import RADIUS, RIDGE_HEIGHTS, STRENGTH, TOP, Air, thermal_core
from .state import Body, Status
from .thermals import allen_radius

# Thermals
_THERMAL_COLOR = (1.0, 0.55, 0.0)
_SPIRAL_POINTS = 200
_SPIRAL_ANGLE = 12 * np.pi  # rad, from the foot to the top
_SPIRAL_PITCH_EXPONENT = 1.4  # which winds it tighter near the ground
_GEDEON_DRAWN_HEIGHT, _ALLEN_DRAWN_HEIGHT = 0.95, 0.7  # fractions of the thermal's top
_DRAWN_RADIUS = 0.7  # a fraction of the thermal's radius
_BASE_OPACITY = 0.6
_OPACITY_PER_STRENGTH = 0.1  # s/m
_FOOT_OPACITY, _TOP_OPACITY = 0.7, 0.05  # factors, so that it is faint against the sky

# Ridge lift
_RISING_COLOR, _SINKING_COLOR = (0.25, 1.0, 0.45), (0.3, 0.55, 1.0)
_ARROW_COUNT = 26  # along the ground's longer side
_ARROW_LEVEL = 1  # an index of RIDGE_HEIGHTS
_MIN_UPDRAFT, _OPAQUE_UPDRAFT, _MAX_UPDRAFT = 0.4, 1.5, 2.5  # m/s
_ARROW_TILT = 0.7  # its slope for each m/s of updraft
_ARROW_HALF_LENGTH = 0.16  # of the spacing between arrows
_BARB_LENGTH, _BARB_WIDTH = 0.6, 0.3  # of that half length
_MIN_ARROW_OPACITY, _MAX_ARROW_OPACITY = 0.3, 0.9
_SINKING_OPACITY = 0.7  # a factor

# Gates
_RING_POINTS = 41
_NEXT_GATE_COLOR = (0.2, 1.0, 0.5, 1.0)
_LATER_GATE_COLOR = (1.0, 1.0, 1.0, 0.7)
_PASSED_GATE_COLOR = (1.0, 1.0, 1.0, 0.25)
_OUTER_RING_SCALE = 1.08
_NEARLY_VERTICAL = 0.9  # a normal's Z

# Trails
TRAIL_POINTS = 32
_TRAIL_INTERVAL = 8  # steps between points
_TAIL_LENGTH = 0.5  # m
_TELEPORT_DISTANCE = 40  # m


def air_lines(air: Air) -> LineSegments:
    """Return spirals round the thermals, and arrows where the ground lifts or lowers the wind."""
    spirals = [_thermal_spirals(air, i) for i in range(len(air.thermals))]
    return line_segments([*spirals, _ridge_arrows(air)])


def _thermal_spirals(air: Air, i: int) -> tuple[Floats, Floats]:
    """Return a stroke of two helices round the part of thermal `i` that rises faster than a hawk sinks."""
    foot_height = air.thermals[i, 2]
    strength, top, radius = air.thermals[i, [STRENGTH, TOP, RADIUS]]
    drawn_height = _GEDEON_DRAWN_HEIGHT if radius else _ALLEN_DRAWN_HEIGHT
    heights = np.linspace(0, 1, _SPIRAL_POINTS) ** _SPIRAL_PITCH_EXPONENT * top * drawn_height
    radii = np.array([_DRAWN_RADIUS * (radius or allen_radius(top, height)) for height in heights])
    axis = np.array([thermal_core(air, i, foot_height + height) for height in heights])
    angles = np.linspace(0, _SPIRAL_ANGLE, len(heights)) + np.array([[0], [np.pi]])
    positions = axis + radii[:, None] * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=-1)
    fading = np.linspace(_FOOT_OPACITY, _TOP_OPACITY, len(heights))
    opacities = min(_BASE_OPACITY + _OPACITY_PER_STRENGTH * strength, 1) * fading
    return positions, np.column_stack([np.tile(_THERMAL_COLOR, (len(opacities), 1)), opacities])


def _ridge_arrows(air: Air) -> tuple[Floats, Floats]:
    """Return a stroke of arrows above the ground, which point along the wind and are tilted by the lift."""
    ground = air.ground
    stride = max(ground.heights.shape) // _ARROW_COUNT + 1
    # `lift` has two grids for each height: the updraft from 1 m/s of wind to the east, and north.
    updraft_grid = np.tensordot(air.wind, ground.lift[_ARROW_LEVEL], 1)
    is_sampled = np.zeros(updraft_grid.shape, bool)
    is_sampled[stride // 2 :: stride, stride // 2 :: stride] = True
    rows, columns = np.nonzero(is_sampled & (np.abs(updraft_grid) > _MIN_UPDRAFT))
    updrafts = updraft_grid[rows, columns, None]

    x = ground.corner[0] + ground.cell_size * columns
    y = ground.corner[1] + ground.cell_size * rows
    centres = np.column_stack([x, y, ground.heights[rows, columns] + RIDGE_HEIGHTS[_ARROW_LEVEL]])
    downwind = np.array([*air.wind, 0]) / max(np.hypot(*air.wind), 1e-9)
    tilts = np.clip(updrafts, -_MAX_UPDRAFT, _MAX_UPDRAFT) * (0, 0, _ARROW_TILT)
    to_tips = _ARROW_HALF_LENGTH * stride * ground.cell_size * (downwind + tilts)
    barbs = np.cross(to_tips, np.cross(downwind, (0, 0, 1))) * _BARB_WIDTH
    tips = centres + to_tips
    necks = tips - _BARB_LENGTH * to_tips
    positions = np.stack([centres - to_tips, tips, necks + barbs, tips, necks - barbs], axis=1)

    opacities = np.clip(np.abs(updrafts) / _OPAQUE_UPDRAFT, _MIN_ARROW_OPACITY, _MAX_ARROW_OPACITY)
    opacities = opacities * np.where(updrafts > 0, 1, _SINKING_OPACITY)
    colors = np.hstack([np.where(updrafts > 0, _RISING_COLOR, _SINKING_COLOR), opacities])
    return positions, colors[:, None]


def gate_lines(gates: Floats, next_gate: int) -> LineSegments:
    """Return a ring for each gate, and two for the next. A gate is a centre, a unit normal and a radius."""
    angles = np.linspace(0, 2 * np.pi, _RING_POINTS)[:, None]
    strokes = []
    for index, gate in enumerate(gates):
        centre, normal, radius = gate[:3], gate[3:6], gate[6]
        across = np.cross(normal, (0, 0, 1) if abs(normal[2]) < _NEARLY_VERTICAL else (1, 0, 0))
        across *= radius / np.linalg.norm(across)
        ring = np.cos(angles) * across + np.sin(angles) * np.cross(normal, across)
        if index == next_gate:
            strokes.append((centre + np.array([ring, _OUTER_RING_SCALE * ring]), _NEXT_GATE_COLOR))
        else:
            strokes.append((centre + ring, _LATER_GATE_COLOR if index > next_gate else _PASSED_GATE_COLOR))
    return line_segments(strokes)


class Trails:
    """The recent paths of flyers. `positions` has `TRAIL_POINTS` rows for each `Body`, the newest first."""

    def __init__(self, bodies: Records) -> None:
        self.positions = np.repeat(bodies["place"], TRAIL_POINTS, axis=0).astype(np.float32)
        self._points_added = 0

    def update(self, bodies: Records, fraction: float, steps: int) -> None:
        """Extend each trail to its body, `fraction` of the way through the last of `steps` steps."""
        adds_point = steps // _TRAIL_INTERVAL != self._points_added
        _update_trails(bodies, fraction, adds_point, self.positions)
        self._points_added = steps // _TRAIL_INTERVAL


@kernel
def _update_trails(bodies: Records, fraction: float, adds_point: bool, positions: Floats) -> None:
    """Move the newest point of each trail to its body's tail. A body that has respawned starts a new one.

    With `adds_point`, the older points first move back by one row, and the oldest is dropped.
    """
    for i in range(len(bodies)):
        body: Body = bodies[i]
        newest = i * TRAIL_POINTS
        tail = lerp(load_vector(body.last_place), load_vector(body.place), fraction)
        if body.status == Status.FLYING.value:
            tail = add_scaled(tail, load_vector(body.forward), -_TAIL_LENGTH)
        has_respawned = length(subtract(tail, load_row(positions, newest))) > _TELEPORT_DISTANCE
        if adds_point or has_respawned:
            for k in range(newest + TRAIL_POINTS - 1, newest, -1):
                store_row(positions, k, tail if has_respawned else load_row(positions, k - 1))
        store_row(positions, newest, tail)
