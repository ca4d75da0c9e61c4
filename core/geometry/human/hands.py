"""The figure's hand, whose fingers and thumb branch from its palm.

It is modelled as a right hand with its wrist at the origin, its fingers along Z, its thumb towards +X and its
palm facing -Y.
"""

from functools import cache

import numpy as np

from ...runtime.arrays import Floats, Integers
from .. import lofting
from ..easing import smoothstep
from ..lofting import STATION, Surface, profile, rings, rows_at, superellipse
from ..rigged_models import RiggedMesh
from ..transforms import X, compose, normalized, perpendicular, transform_points
from .detail import Detail
from .outfits import WINTER_CLOTHES, Paint

_PALM = (
    (-0.05, 0.03, -0.023, 0.023, 0),
    (-0.012, 0.028, -0.019, 0.019, 0),
    (0.012, 0.034, -0.021, 0.017, 0.001),  # The thumb grows between this row and the next.
    (0.056, 0.043, -0.016, 0.015, 0.001),
    (0.088, 0.043, -0.011, 0.012, 0),
)
_THUMB_ROWS = 2, 3
_MITTEN = (*_PALM[1:], (0.13, 0.038, -0.022, 0.004, 0), (0.16, 0.022, -0.03, -0.016, 0))
_KNUCKLE_ARCH, _HIGHEST_KNUCKLE_X = 6.0, 0.012  # The knuckles fall away on a parabola.
_WEB_RISE = 0.008
# From the little finger: the length beyond the palm, the radius, and the splay of the open hand in radians
_FINGERS = (0.066, 0.0086, -0.16), (0.082, 0.0094, -0.06), (0.088, 0.0098, 0.01), (0.08, 0.0098, 0.09)
_PHALANGES = np.array([0.43, 0.31, 0.26])  # fractions of a finger
_OPEN_BENDS, _CLOSED_BENDS = np.radians([6, 12, 8]), np.radians([62, 78, 48])
_OPEN_THUMB = (0.034, -0.008, 0.032), (0.058, -0.02, 0.058), (0.073, -0.027, 0.085), (0.085, -0.03, 0.11)
_CLOSED_THUMB = (0.034, -0.008, 0.032), (0.052, -0.032, 0.053), (0.052, -0.056, 0.073), (0.038, -0.068, 0.094)
_THUMB_RADIUS, _THUMB_SWELL = 0.0112, 0.7  # Its base is thicker by this fraction.
# The rings of a digit: how far along it each is, and a factor on its radius
_DIGIT = np.array([(0.22, 1), (0.36, 1), (0.5, 0.97), (0.68, 0.9), (0.8, 0.88), (0.92, 0.8), (0.985, 0.5)])
_GLOVE_THICKNESS = 0.0016
# OpenXR's grip pose has its origin in the fist, -Z towards the thumb and +X into the right palm.
_FIST_CENTRE = np.array([0, -0.03, 0.078])
_GRIP_AXES = np.array([(0, 1, 0), (0, 0, -1), (-1, 0, 0)], float)


def hand(detail: Detail, closure: float, is_gloved: bool = True) -> Surface:
    """Return a hand that is open at a `closure` of 0, and a fist round a handle at 1.

    The closure does not change its faces. Below the reduced detail it is a mitten.
    """
    surface = Surface()
    paint = Paint.GLOVE if is_gloved else Paint.SKIN
    if not detail.is_at_least(Detail.REDUCED):
        points = rings(profile(_MITTEN, detail.spacing, [2]), superellipse(lofting.even_angles(6)))
        surface.cap(surface.loft(points, paint)[-1], paint)
        return surface

    cells = 2 if detail is Detail.FULL else 1  # across each finger
    across = np.linspace(-0.92, 0.92, len(_FINGERS) * cells + 1)
    half_outline = np.vstack([np.column_stack([across, -np.sqrt(1 - np.abs(across) ** 4)]), (1, 0)])
    rows = profile(_PALM, detail.spacing, _THUMB_ROWS)
    points = rings(rows, np.vstack([half_outline, -half_outline]))
    on_knuckles = smoothstep(points[..., 2], _PALM[-3][STATION], _PALM[-1][STATION])
    points[..., 2] -= _KNUCKLE_ARCH * (points[..., 0] - _HIGHEST_KNUCKLE_X) ** 2 * on_knuckles
    side = len(across)  # the column on the thumb's side
    low, high = (np.abs(rows[:, STATION] - _PALM[row][STATION]).argmin() for row in _THUMB_ROWS)
    holes = np.zeros((len(rows) - 1, points.shape[1]), bool)
    holes[low:high, side - 1 - cells : side + 1] = True
    palm = surface.loft(points, paint, holes=holes)
    surface.cap(surface.turn_in(palm[0, ::-1], paint, 0.85), paint)

    thumb_loop = lofting.perimeter(palm[low : high + 1, side - 1 - cells : side + 2])
    thumb = np.add(_OPEN_THUMB, closure * np.subtract(_CLOSED_THUMB, _OPEN_THUMB))
    _add_digit(
        surface, thumb_loop, thumb, _THUMB_RADIUS * (1 + _THUMB_SWELL * (1 - _DIGIT[:, 0]) ** 2), paint
    )
    surface.relax(thumb_loop, iterations=2)
    for loop, (length, radius, splay) in zip(_finger_loops(surface, palm[-1], cells), _FINGERS, strict=True):
        bends = np.cumsum(_OPEN_BENDS + closure * (_CLOSED_BENDS - _OPEN_BENDS))
        directions = np.column_stack([np.full(3, splay * (1 - closure)), -np.sin(bends), np.cos(bends)])
        bones = np.vstack([surface.vertices[loop].mean(axis=0), length * _PHALANGES[:, None] * directions])
        _add_digit(surface, loop, bones.cumsum(axis=0), radius, paint)
    if is_gloved:
        surface.displace(np.arange(len(surface.vertices)), _GLOVE_THICKNESS)
    return surface


def _finger_loops(surface: Surface, knuckles: Integers, cells: int) -> list[Integers]:
    """Divide the palm's last loop with webs, and return the loop of each finger from the little one."""
    side = len(knuckles) // 2 - 1
    front, back = knuckles[:side], knuckles[-2:side:-1]
    between = (surface.vertices[front] + surface.vertices[back])[cells:-1:cells] / 2 + (0, 0, _WEB_RISE)
    webs = [knuckles[-1], *surface.add_vertices(between), knuckles[side]]
    spans = (slice(finger * cells, (finger + 1) * cells + 1) for finger in range(len(_FINGERS)))
    return [np.array([*front[at], webs[i + 1], *back[at][::-1], webs[i]]) for i, at in enumerate(spans)]


def _add_digit(surface: Surface, loop: Integers, joints: Floats, radii: float | Floats, paint: Paint) -> None:
    """Continue a loop as a finger or thumb through these joints, with a rounded tip."""
    lengths = lofting.distances_along(joints)
    centres = rows_at(joints, _DIGIT[:, 0] * lengths[-1], lengths)
    frames = []
    across = X
    for centre, tangent in zip(centres, np.gradient(centres, axis=0), strict=True):
        along = normalized(tangent)
        across = perpendicular(across, along)
        frames.append(compose(np.column_stack([across, np.cross(along, across), along]), centre))
    angles = lofting.matching_angles(transform_points(np.linalg.inv(frames[0]), surface.vertices[loop]))
    circle = np.insert(superellipse(angles), 2, 0, axis=1)
    sized = zip(frames, radii * _DIGIT[:, 1], strict=True)
    points = np.array([transform_points(frame, radius * circle) for frame, radius in sized])
    surface.cap(surface.loft(points, paint, loop)[-1], paint)


@cache
def hand_in_grip(is_right: bool, closure: float, is_gloved: bool = True) -> RiggedMesh:
    """Return a hand in the axes of OpenXR's grip pose, from open at a `closure` of 0 to a fist at 1.

    Every closure has the same faces, so that the vertices of two can be interpolated.
    """
    axes = np.diag([1 if is_right else -1, 1, 1]) @ _GRIP_AXES
    surface = Surface()
    surface.merge(hand(Detail.FULL, closure, is_gloved), compose(axes, -axes @ _FIST_CENTRE))
    return RiggedMesh.of_surface(surface, WINTER_CLOTHES)
