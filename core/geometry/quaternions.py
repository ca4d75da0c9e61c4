"""Unit quaternions (w, x, y, z) as tuples, for kernels. A heading is anticlockwise from +Y."""

from math import atan2, cos, hypot, pi, sin, sqrt

from ..runtime.arrays import Floats
from ..runtime.kernels import inline
from .vectors import FORWARD, RIGHT, UP, Vector, add_scaled, cross, dot, length, normalized, scaled

Quaternion = tuple[float, float, float, float]
IDENTITY = (1.0, 0.0, 0.0, 0.0)
_MIN_NORM = 1e-9  # A quaternion that is shorter has never been set.
_TINY = 1e-30  # added to a divisor, so that the identity needs no branch


@inline
def load_quaternion(values: Floats) -> Quaternion:
    """Return the first four values of an array, normalised."""
    return _normalised((1.0 * values[0], 1.0 * values[1], 1.0 * values[2], 1.0 * values[3]))


@inline
def store_quaternion(values: Floats, rotation: Quaternion) -> None:
    """Write a quaternion into the first four values of an array."""
    values[0], values[1], values[2], values[3] = rotation


@inline
def _normalised(q: Quaternion) -> Quaternion:
    norm = sqrt(q[0] ** 2 + q[1] ** 2 + q[2] ** 2 + q[3] ** 2)
    return (q[0] / norm, q[1] / norm, q[2] / norm, q[3] / norm) if norm > _MIN_NORM else IDENTITY


@inline
def from_axis_angle(axis: Vector, angle: float) -> Quaternion:
    """Return the rotation by `angle` radians about a unit axis."""
    x, y, z = scaled(axis, sin(angle / 2))
    return cos(angle / 2), x, y, z


@inline
def inverse(q: Quaternion) -> Quaternion:
    """Return the opposite rotation."""
    return q[0], -q[1], -q[2], -q[3]


@inline
def multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    """Return the rotation that is first `b` and then `a`."""
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@inline
def rotate(q: Quaternion, a: Vector) -> Vector:
    """Return the vector `a`, rotated by `q`."""
    twice = scaled(cross(q[1:], a), 2.0)
    return add_scaled(add_scaled(a, twice, q[0]), cross(q[1:], twice), 1.0)


@inline
def nlerp(a: Quaternion, b: Quaternion, fraction: float) -> Quaternion:
    """Return the normalised linear interpolation from `a` to `b`, by the short way round."""
    alignment = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
    weight_a = 1 - fraction if alignment >= 0 else fraction - 1
    x, y, z = add_scaled(scaled(a[1:], weight_a), b[1:], fraction)
    return _normalised((weight_a * a[0] + fraction * b[0], x, y, z))


@inline
def to_rotation_vector(q: Quaternion) -> Vector:
    """Return the rotation's axis times its angle, which is at most pi."""
    sine = length(q[1:])
    return scaled(q[1:], (2.0 if q[0] >= 0 else -2.0) * atan2(sine, abs(q[0])) / (sine + _TINY))


@inline
def from_rotation_vector(a: Vector) -> Quaternion:
    """Return the rotation about this vector, by its length in radians."""
    return from_axis_angle(normalized(a), length(a))


@inline
def rotation_between(a: Vector, b: Vector) -> Quaternion:
    """Return the smallest rotation that takes direction `a` to direction `b`."""
    return from_axis_angle(normalized(cross(a, b)), atan2(length(cross(a, b)), dot(a, b)))


@inline
def look_rotation(forward: Vector, up: Vector) -> Quaternion:
    """Return the rotation that takes +Y to `forward`, and +Z as near as it can to `up`."""
    pitch = atan2(forward[2], hypot(forward[0], forward[1]))
    aimed = multiply(from_axis_angle(UP, heading_of(forward)), from_axis_angle(RIGHT, pitch))
    local_up = rotate(inverse(aimed), up)
    return multiply(aimed, from_axis_angle(FORWARD, atan2(local_up[0], local_up[2])))


@inline
def heading_of(direction: Vector) -> float:
    """Return the heading of a direction, in radians."""
    return atan2(-direction[0], direction[1])


@inline
def direction_of(heading: float) -> Vector:
    """Return the horizontal unit vector with this heading."""
    return -sin(heading), cos(heading), 0.0


@inline
def wrap_angle(angle: float) -> float:
    """Return the same angle, between -pi and pi."""
    return (angle + pi) % (2 * pi) - pi
