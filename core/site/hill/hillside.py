"""The generated ground round a ski hill that stands on no terrain.

Coordinates are in metres, in the hill's frame: the origin is the edge of the take-off table, +X is downhill.
The in-run is the ramp above that edge, and the landing slope is all that is below it, to the outrun's end.

A `Profile` is the hill's centre line: `x`, `height` and `half_width` describe the landing slope, `U` is the X
and Z at which it levels out, and `inrun` has rows of X and Z from the edge upwards. Its certificate holds the
hill's dimensions.
"""

from typing import Any

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from .profile import Profile
from .surface import landing_rows

# Lengths are metres.
_MEANDER_AMPLITUDE = 35  # how far its contours wander along X
_MEANDER_SCALE = 170
_MEANDER_FADE = 120  # the distance from the slope's edge over which the wandering sets in
_CONTOUR_SWEEP = 0.12  # metres that the contours bend back for each metre to the side
_BLUR_OFFSETS = (-18, 0, 18)  # Away from the hill, its profile is averaged over these shifts along X.
_BLUR_FADE = 30
_BACK_SLOPE_LENGTH = 1.3  # in in-run lengths
_BACK_SLOPE_GRADIENT = 0.24
_UNDULATION_SCALES = (23, 61, 170, 410)
_UNDULATION_STRETCH = 1.3  # along Y
_UNDULATION_SCALE_PER_HEIGHT = 11
_UNDULATION_FADE = 250
_BOWL_RADIUS = 1100
# Its mesh has cells that grow with their distance from the hill.
_FIRST_CELL_SIZE = 2
_CELL_GROWTH = 1.085
_CELL_COUNT = 56
_END_COLUMNS = 9


def hillside(profile: Profile) -> GroundFunction:
    """Return generated ground for a hill that has no terrain: a slope like its own, in a wide bowl."""
    inrun_length = profile.certificate.e1
    total_drop = -profile.U[1]  # to the outrun
    back_length = _BACK_SLOPE_LENGTH * inrun_length

    def natural(x: Any, y: Any) -> Any:
        """Return the sum of the hill's own slope, a rise behind the table, rolling ground and the bowl."""
        sideways = np.maximum(np.abs(y) - profile.half_width(x), 0)
        meander = np.tanh(sideways / _MEANDER_FADE) * (
            _MEANDER_AMPLITUDE * np.sin(y / _MEANDER_SCALE + 1) + _CONTOUR_SWEEP * sideways
        )
        blur = np.tanh(sideways / _BLUR_FADE)
        shifted = [profile.height(x + meander + offset * blur) for offset in _BLUR_OFFSETS]
        slope = sum(shifted) / len(shifted)
        back_slope = back_length * _BACK_SLOPE_GRADIENT * np.tanh(np.maximum(-x - meander, 0) / back_length)
        distance = np.hypot(sideways, x - np.clip(x, -inrun_length, profile.x[-1]))
        undulation = sum(_undulation(x, y, scale) for scale in _UNDULATION_SCALES)
        bowl = 0.5 * total_drop * (1 - np.exp(-((distance / _BOWL_RADIUS) ** 2)))
        return slope + back_slope + undulation * np.tanh(distance / _UNDULATION_FADE) + bowl

    return natural


def _undulation(x: Any, y: Any, scale: int) -> Any:
    """Return one octave of rolling ground. The scale also serves as its phase."""
    wave = np.sin(x / scale + scale) * np.sin(y / (_UNDULATION_STRETCH * scale) + 2 * scale)
    return wave * scale / _UNDULATION_SCALE_PER_HEIGHT


def hillside_grids(profile: Profile, ground: GroundFunction) -> list[Floats]:
    """Return four (rows, columns, 3) grids round the landing slope: left, right, behind and beyond."""
    offsets = np.append(0, np.cumsum(_FIRST_CELL_SIZE * _CELL_GROWTH ** np.arange(_CELL_COUNT)))
    # These are the X of the landing slope's own rows, so that the meshes share their border's vertices.
    rows = landing_rows(profile)
    behind = -offsets[::-1]
    beyond = rows[-1] + offsets

    def grid(x: Floats, half_widths: Floats, metres: Floats) -> Floats:
        """Return a grid whose columns are so many half widths, plus so many metres, from the centre line."""
        y = profile.half_width(x)[:, None] * half_widths + metres
        return np.stack(np.broadcast_arrays(x[:, None], y, ground(x[:, None], y)), axis=-1)

    all_rows = np.r_[behind[:-1], rows, beyond[1:]]
    across = np.linspace(-1, 1, _END_COLUMNS)
    edge = np.ones(len(offsets))
    return [
        grid(all_rows, edge, offsets),
        grid(all_rows, -edge, -offsets[::-1]),
        *(grid(end_rows, across, 0 * across) for end_rows in (behind, beyond)),
    ]
