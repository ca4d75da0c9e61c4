"""A ragdoll's shapes and joint limits as polylines, in the axes of the bones that they go with.

A shape is a core (a point, a segment or a box), grown all round by a radius. At a joint, Y runs along the
limb, a bend is about X, a side bend about Z, and a twist about Y. A polyline is (points, 3). A joint's
`socket` is its axes on the parent, its `child_frame` is its axes on the child, and its ranges are in degrees.
"""

from collections.abc import Iterator

import numpy as np

from ...geometry.transforms import X, Y, Z, matrices_from_rotation_vectors
from ...runtime.arrays import Floats
from .limbs import LOCKED, Joint
from .shapes import BodyShape

_QUARTER_POINTS = 7  # on each rounded corner
_CORNER_INSET = 1e-6  # of a quarter circle, so that each of its points is strictly inside one quadrant
_HULL_POINTS = 25
_ARC_POINTS = 17
_HINGE_SPOKE_SPACING, _BALL_SPOKE_SPACING = 4, 8  # points of an arc
_TWIST_POSITION, _TWIST_RADIUS = 0.6, 0.45  # of the limb's drawn length


def outline(shape: BodyShape) -> Iterator[Floats]:
    """Yield a closed line round the shape in the plane of each face of its core."""
    within_quarter = np.linspace(_CORNER_INSET, 1 - _CORNER_INSET, _QUARTER_POINTS)
    angles = (np.arange(4)[:, None] + within_quarter).ravel() * np.pi / 2
    circle = _circle(np.append(angles, angles[0]))
    for axis in range(3):
        outward = np.roll(circle, axis + 1, axis=1)  # The circle is now perpendicular to this axis.
        faces = (-1, 1) if shape.half[axis] > 0 else (0,)
        for face in faces:
            corner_signs = np.sign(outward) + face * np.eye(3)[axis]
            radius = np.interp(corner_signs[:, 1], (-1, 1), shape.radii)[:, None]
            yield shape.centre + (corner_signs * shape.half + radius * outward) @ shape.axes.T


def hull_outline(shape: BodyShape) -> Iterator[Floats]:
    """Yield a closed line through a hull's outermost vertices in each of its three planes."""
    circle = _circle(np.linspace(0, 2 * np.pi, _HULL_POINTS))
    for axis in range(3):
        directions = np.roll(circle, axis, axis=1)
        outermost = (shape.points / shape.extent @ directions.T).argmax(axis=0)
        yield shape.vertices[outermost]


def _circle(angles: Floats) -> Floats:
    """Return the points of the unit circle in the XY plane at these angles."""
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])


def limits(joint: Joint, length: float) -> Iterator[Floats]:
    """Yield the rim of where a limb of this length can point, and then spokes from the joint to that rim.

    They start at the joint, and are in the parent's axes.
    """
    mid_bend = np.radians(np.mean(joint.bend))
    min_bend, max_bend = np.radians(joint.bend) - mid_bend
    min_side, max_side = np.radians(joint.side)
    # The limits are a rectangle of rotation vectors, measured from the middle of the bend.
    corners = np.array(
        [(min_bend, 0, min_side), (max_bend, 0, min_side), (max_bend, 0, max_side), (min_bend, 0, max_side)]
    )
    swings = np.linspace(corners, np.roll(corners, -1, axis=0), _ARC_POINTS, axis=1)
    to_parent = joint.socket @ matrices_from_rotation_vectors(X * mid_bend)
    arcs = length * matrices_from_rotation_vectors(swings) @ Y @ to_parent.T  # (4, points, 3)
    yield arcs.reshape(-1, 3)
    if joint.side == LOCKED:
        spoke_ends = arcs[0, ::_HINGE_SPOKE_SPACING]
    else:
        spoke_ends = arcs[:, ::_BALL_SPOKE_SPACING].reshape(-1, 3)
    for end in spoke_ends:
        yield np.array([np.zeros(3), end])


def twists(joint: Joint, length: float) -> Iterator[Floats]:
    """Yield a sector round the limb, in its bone's axes, that is as wide as its twist, if it has any."""
    if joint.twist == LOCKED:
        return
    angles = np.radians(np.linspace(*joint.twist, _ARC_POINTS))
    arc = matrices_from_rotation_vectors(angles[:, None] * Y) @ Z
    sector = np.vstack([np.zeros(3), arc, np.zeros(3)])
    yield length * (_TWIST_POSITION * Y + _TWIST_RADIUS * sector) @ joint.child_frame.T
