"""Lines that show what cannot be seen: rising air, gates and trails."""

import numpy as np

from ...geometry.polylines import LineSegments, line_segments
from ...geometry.vectors import add_scaled, length, lerp, load_row, load_vector, store_row, subtract
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import kernel
from .air import RADIUS, RIDGE_HEIGHTS, STRENGTH, TOP, Air, thermal_core
from .state import Status
from .thermals import allen_radius

_RISING, _SINKING, _THERMAL = (0.25, 1.0, 0.45), (0.3, 0.55, 1.0), (1.0, 0.55, 0.0)
_ARROWS = 26  # along the ground's longer side
_WEAKEST = 0.4  # m/s
TRAIL_POINTS, _TRAIL_EVERY = 32, 8  # The second is in steps.


def air_lines(air: Air) -> LineSegments:
    return line_segments([*(_spirals(air, i) for i in range(len(air.thermals))), _ridge_arrows(air)])


def _spirals(air: Air, i: int) -> tuple[Floats, Floats]:
    """Round the part that lifts more than a hawk sinks."""
    foot, (strength, top, radius) = air.thermals[i, 2], air.thermals[i, [STRENGTH, TOP, RADIUS]]
    heights = np.linspace(0, 1, 200) ** 1.4 * top * (0.95 if radius else 0.7)
    radii = np.array([0.7 * (radius or allen_radius(top, height)) for height in heights])
    cores = np.array([thermal_core(air, i, foot + height) for height in heights])
    turn = np.linspace(0, 12 * np.pi, len(heights)) + np.array([[0], [np.pi]])
    places = cores + radii[:, None] * np.stack([np.cos(turn), np.sin(turn), 0 * turn], axis=-1)
    alpha = min(0.6 + 0.1 * strength, 1) * np.linspace(0.7, 0.05, len(heights))  # Faint against the sky.
    return places, np.column_stack([np.tile(_THERMAL, (len(alpha), 1)), alpha])


def _ridge_arrows(air: Air) -> tuple[Floats, Floats]:
    """Along the wind at the second of `RIDGE_HEIGHTS`, tilted by the lift there."""
    ground, every = air.ground, max(air.ground.heights.shape) // _ARROWS + 1
    rising = np.tensordot(air.wind, ground.lift[1], 1)
    chosen = np.zeros(rising.shape, bool)
    chosen[every // 2 :: every, every // 2 :: every] = True
    rows, columns = np.nonzero(chosen & (np.abs(rising) > _WEAKEST))
    rising, (x, y) = rising[rows, columns, None], ground.corner
    middle = np.column_stack(
        [x + ground.cell * columns, y + ground.cell * rows, ground.heights[rows, columns] + RIDGE_HEIGHTS[1]]
    )
    wind = np.array([*air.wind, 0]) / max(np.hypot(*air.wind), 1e-9)
    way = 0.16 * every * ground.cell * (wind + np.clip(rising, -2.5, 2.5) * (0, 0, 0.7))
    barb = np.cross(way, np.cross(wind, (0, 0, 1))) * 0.3
    tip = middle + way
    places = np.stack([middle - way, tip, tip - 0.6 * way + barb, tip, tip - 0.6 * way - barb], axis=1)
    alpha = np.clip(np.abs(rising) / 1.5, 0.3, 0.9) * np.where(rising > 0, 1, 0.7)
    return places, np.hstack([np.where(rising > 0, _RISING, _SINKING), alpha])[:, None]


def gate_lines(gates: Floats, next_gate: int) -> LineSegments:
    turn, strokes = np.linspace(0, 2 * np.pi, 41)[:, None], []
    for number, gate in enumerate(gates):
        across = np.cross(gate[3:6], (0, 0, 1) if abs(gate[5]) < 0.9 else (1, 0, 0))
        across *= gate[6] / np.linalg.norm(across)
        ring = np.cos(turn) * across + np.sin(turn) * np.cross(gate[3:6], across)
        if number == next_gate:
            strokes.append((gate[:3] + np.array([ring, 1.08 * ring]), (0.2, 1.0, 0.5, 1.0)))
        else:
            strokes.append((gate[:3] + ring, (1.0, 1.0, 1.0, 0.7 if number > next_gate else 0.25)))
    return line_segments(strokes)


class Trails:
    """Where each body has just been, newest first."""

    def __init__(self, bodies: Records) -> None:
        self.places = np.repeat(bodies["place"], TRAIL_POINTS, axis=0).astype(np.float32)
        self._laid = 0

    def follow(self, bodies: Records, share: float, steps: int) -> None:
        _follow(bodies, share, steps // _TRAIL_EVERY != self._laid, self.places)
        self._laid = steps // _TRAIL_EVERY


@kernel
def _follow(bodies: Records, share: float, lay: bool, places: Floats) -> None:
    for i in range(len(bodies)):
        body, first = bodies[i], i * TRAIL_POINTS
        here = lerp(load_vector(body.last_place), load_vector(body.place), share)
        here = (
            add_scaled(here, load_vector(body.forward), -0.5) if body.status == Status.FLYING.value else here
        )
        elsewhere = length(subtract(here, load_row(places, first))) > 40
        for k in range(first + TRAIL_POINTS - 1, first if lay or elsewhere else first + TRAIL_POINTS, -1):
            store_row(places, k, here if elsewhere else load_row(places, k - 1))
        store_row(places, first, here)
