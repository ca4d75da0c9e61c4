"""The platform that a station stands on: a level pad of snow or gravel, with banks down to the ground.

It is a mesh of the lift's own and not an earthwork, so that moving a lift leaves the terrain alone. Positions
are in metres in the station's frame: the origin is on its floor, and the line leaves along +X.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...geometry.quad_mesh import grid_mesh
from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from ..modelling.model import Model, model_of
from ..modelling.pieces import rotate, xyz
from .layout import Station

_RAMP_GRADIENT = 0.1  # at which skiers climb to the gates, or glide away from them
_BANK_RUN = 3.0  # for each metre by which the pad's edge is above the ground
_BANK_WIDTHS = 2.5, 14.0  # the least and the greatest
_BANK_LINES = np.array([0.5, 1.2, 2.2, 3.5, 5.0, 7.0, 9.0, 11.5, 14.0])  # of the mesh, from the pad's edge
_PAD_SPACING = 2.0  # of its lines on the pad
_TOE_DEPTH = 0.3  # of a bank's foot, under the ground


@dataclass(frozen=True)
class Platform:
    """A rectangle that is level from `ramp_start` to `front`, and slopes gently down from there to `back`."""

    station: Station
    finished: GroundFunction  # in the site's frame
    back: float
    ramp_start: float
    front: float
    half_width: float

    def ground(self, x: Any, y: Any) -> Floats:
        """Return the ground's Z. Beyond the terrain's edge, it is that of the station's footing."""
        points = rotate(xyz(x, y, 0), xyz(0, 0, self.station.yaw)) + self.station.position
        heights = self.finished(points[..., 0], points[..., 1])
        return np.nan_to_num(heights, nan=self.station.footing) - self.station.position[2]

    def _level(self, x: Any) -> Floats:
        return _RAMP_GRADIENT * (np.clip(x, self.back, self.ramp_start) - self.ramp_start)

    def on_top(self, x: Any, y: Any) -> Floats:
        """Return (..., 3) points on the pad, or on the ground where that is higher."""
        return xyz(x, y, np.maximum(self._level(x), self.ground(x, y)))

    def model(self) -> Model:
        """Return the pad and its banks, without the faces that are under the ground."""
        along = np.r_[_lines(self.back, self.ramp_start)[:-1], _lines(self.ramp_start, self.front)]
        across = _lines(-self.half_width, self.half_width)
        lines = (np.r_[each[0] - _BANK_LINES[::-1], each, each[-1] + _BANK_LINES] for each in (along, across))
        x, y = np.meshgrid(*lines, indexing="ij")
        edge = x.clip(self.back, self.front), y.clip(-self.half_width, self.half_width)
        ground, level = self.ground(x, y), self._level(x)
        widths = np.clip(_BANK_RUN * (level - self.ground(*edge)), *_BANK_WIDTHS)
        fractions = np.minimum(np.hypot(x - edge[0], y - edge[1]) / widths, 1)
        z = level + fractions**2 * (3 - 2 * fractions) * (ground - _TOE_DEPTH - level)
        mesh = grid_mesh(xyz(x, y, z))
        is_bare = (z > ground - _TOE_DEPTH / 2).ravel()
        return model_of(mesh, is_smooth=True).where(is_bare[mesh.quads].any(axis=1))


def _lines(first: float, last: float) -> Floats:
    return np.linspace(first, last, int((last - first) / _PAD_SPACING) + 2)
