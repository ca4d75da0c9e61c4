"""Unit quaternions (w, x, y, z) as tuples, for kernels. A heading is anticlockwise from +Y."""

from math import atan2, cos, hypot, pi, sin, sqrt

from ..runtime.arrays import Floats
from ..runtime.kernels import inner
from .vectors import FORWARD, RIGHT, UP, Vector, along, cross, dot, length, scaled, unit

Turn = tuple[float, float, float, float]
UNTURNED = (1.0, 0.0, 0.0, 0.0)


@inner
def turn_of(values: Floats) -> Turn:
    return _normalised((1.0 * values[0], 1.0 * values[1], 1.0 * values[2], 1.0 * values[3]))


@inner
def put_turn(values: Floats, turn: Turn) -> None:
    values[0], values[1], values[2], values[3] = turn


@inner
def _normalised(q: Turn) -> Turn:
    size = sqrt(q[0] ** 2 + q[1] ** 2 + q[2] ** 2 + q[3] ** 2)
    return (q[0] / size, q[1] / size, q[2] / size, q[3] / size) if size > 1e-9 else UNTURNED


@inner
def about(axis: Vector, angle: float) -> Turn:
    x, y, z = scaled(axis, sin(angle / 2))
    return cos(angle / 2), x, y, z


@inner
def inverse(q: Turn) -> Turn:
    return q[0], -q[1], -q[2], -q[3]


@inner
def product(a: Turn, b: Turn) -> Turn:
    """First `b`, then `a`."""
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@inner
def turned(q: Turn, a: Vector) -> Vector:
    twice = scaled(cross(q[1:], a), 2.0)
    return along(along(a, twice, q[0]), cross(q[1:], twice), 1.0)


@inner
def blended(a: Turn, b: Turn, share: float) -> Turn:
    """The short way from one to the other."""
    own = 1 - share if a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] >= 0 else share - 1
    x, y, z = along(scaled(a[1:], own), b[1:], share)
    return _normalised((own * a[0] + share * b[0], x, y, z))


@inner
def axis_times_angle(q: Turn) -> Vector:
    sine = length(q[1:])
    return scaled(q[1:], (2.0 if q[0] >= 0 else -2.0) * atan2(sine, abs(q[0])) / (sine + 1e-30))


@inner
def from_axis_times_angle(a: Vector) -> Turn:
    return about(unit(a), length(a))


@inner
def turn_between(a: Vector, b: Vector) -> Turn:
    """The least turn from one direction to another."""
    return about(unit(cross(a, b)), atan2(length(cross(a, b)), dot(a, b)))


@inner
def facing(forward: Vector, up: Vector) -> Turn:
    """The turn that takes +Y to `forward`, and +Z as near as it can to `up`."""
    pitch = atan2(forward[2], hypot(forward[0], forward[1]))
    aimed = product(about(UP, heading_of(forward)), about(RIGHT, pitch))
    own_up = turned(inverse(aimed), up)
    return product(aimed, about(FORWARD, atan2(own_up[0], own_up[2])))


@inner
def heading_of(direction: Vector) -> float:
    return atan2(-direction[0], direction[1])


@inner
def direction_of(heading: float) -> Vector:
    return -sin(heading), cos(heading), 0.0


@inner
def wrapped(angle: float) -> float:
    """Between -pi and pi."""
    return (angle + pi) % (2 * pi) - pi
