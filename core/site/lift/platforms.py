"""The platform that a station stands on: a pad of snow or gravel, with walls and banks below it.

It is a mesh of the lift's own and not an earthwork, so that moving a lift leaves the terrain alone. Positions
are in metres in the station's frame: the origin is on its floor, and the line leaves along +X.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...geometry.quad_mesh import grid_mesh
from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from ..modelling.model import Model, model_of
from ..modelling.pieces import BOTH_SIDES, panels, rotate, xyz
from .layout import Station

MAX_WALL_HEIGHT = 3.2  # of the retaining wall along each side
_MAX_BANK_HEIGHT = 0.7  # A side that is higher above the ground has a wall.
_RAMP_GRADIENTS = 0.1, 0.16  # at which skiers climb to the gates, on level ground and on a steep slope
_BANK_RUN = 2.2  # for each metre by which its top is above the ground
_BANK_WIDTHS = 2.0, 12.0  # the least and the greatest
_BANK_LINES = np.r_[0.08, 0.5, np.arange(1.2, 12.5, 0.9)]  # of the mesh, from the pad's edge
_PAD_SPACING = 1.1  # of its lines on the pad
_TOE_DEPTH = 0.3  # of a bank's foot, under the ground
_LUMP_WAVES = np.array([(0.5, 0.9), (1.3, -0.6), (-0.9, 1.7), (2.1, 1.2), (0.3, -2.4)])  # radians per metre
_LUMP_HEIGHT = 0.09  # of each wave, where snow has been pushed over the edge


@dataclass(frozen=True)
class Platform:
    """A rectangle that is level under the carriers, and slopes away from there to its back and its sides."""

    station: Station
    finished: GroundFunction  # in the site's frame
    back: float
    ramp_start: float
    front: float
    half_width: float
    level_half_width: float

    def ground(self, x: Any, y: Any) -> Floats:
        """Return the ground's Z. Beyond the terrain's edge, it is that of the station's footing."""
        points = rotate(xyz(x, y, 0), xyz(0, 0, self.station.yaw)) + self.station.position
        heights = self.finished(points[..., 0], points[..., 1])
        return np.nan_to_num(heights, nan=self.station.footing) - self.station.position[2]

    @cached_property
    def _gradient(self) -> float:
        """The gradient of the ramp, which follows the ground as far as skiers can stand on it."""
        return float(np.clip(self.ground(self.back, 0.0) / (self.back - self.ramp_start), *_RAMP_GRADIENTS))

    def _level(self, x: Any, y: Any) -> Floats:
        behind = self.ramp_start - np.clip(x, self.back, self.ramp_start)
        beside = np.clip(np.abs(y), self.level_half_width, self.half_width) - self.level_half_width
        return -self._gradient * np.hypot(behind, beside)

    def on_top(self, x: Any, y: Any) -> Floats:
        """Return (..., 3) points on the pad, or on the ground where that is higher."""
        return xyz(x, y, np.maximum(self._level(x, y), self.ground(x, y)))

    def stretches(self, length: float) -> Floats:
        """Return the X of points that divide the pad's sides into stretches of about this length."""
        return np.linspace(self.back, self.front, round((self.front - self.back) / length) + 1)

    def _wall_heights(self, x: Any, y: Any) -> Floats:
        return np.clip(self._level(x, y) - self.ground(x, y) - _MAX_BANK_HEIGHT, 0, MAX_WALL_HEIGHT)

    def walls(self, length: float) -> Floats:
        """Return a piece for each bay of this length where a side needs a wall. It is at the wall's top."""
        x, y = self.stretches(length), self.half_width * BOTH_SIDES
        tops, is_high = xyz(x, y, self._level(x, y)), self._wall_heights(x, y) > 0
        return panels(tops[:, :-1], tops[:, 1:], length)[(is_high[:, :-1] | is_high[:, 1:]).ravel()]

    def model(self) -> Model:
        """Return the pad and its banks, without the faces that are under the ground."""
        along = np.r_[_lines(self.back, self.ramp_start)[:-1], _lines(self.ramp_start, self.front)]
        across = _lines(-self.half_width, self.half_width)
        lines = (np.r_[each[0] - _BANK_LINES[::-1], each, each[-1] + _BANK_LINES] for each in (along, across))
        x, y = np.meshgrid(*lines, indexing="ij")
        edge = x.clip(self.back, self.front), y.clip(-self.half_width, self.half_width)
        distances = np.hypot(x - edge[0], y - edge[1])
        sideways = ((y - edge[1]) / np.maximum(distances, _BANK_LINES[0])) ** 2
        ground, tops = self.ground(x, y), self._level(x, y) - sideways * self._wall_heights(*edge)
        widths = np.clip(_BANK_RUN * (tops - self.ground(*edge)), *_BANK_WIDTHS)
        fractions = np.minimum(distances / widths, 1)
        lumps = _LUMP_HEIGHT * np.sin(np.stack([x, y], axis=-1) @ _LUMP_WAVES.T).sum(axis=-1)
        z = tops + fractions * (ground - _TOE_DEPTH - tops) + lumps * np.sqrt(4 * fractions * (1 - fractions))
        mesh = grid_mesh(xyz(x, y, z))
        is_bare = (z > ground - _TOE_DEPTH / 2).ravel()
        return model_of(mesh, is_smooth=True).where(is_bare[mesh.quads].any(axis=1))


def _lines(first: float, last: float) -> Floats:
    return np.linspace(first, last, int((last - first) / _PAD_SPACING) + 2)
