"""Three-vectors as tuples, for kernels, which may not allocate arrays."""

from math import sqrt

from ..runtime.arrays import Floats
from ..runtime.kernels import inline

Vector = tuple[float, float, float]
Triple = tuple[Vector, Vector, Vector]
ZERO = 0.0, 0.0, 0.0
RIGHT = 1.0, 0.0, 0.0
FORWARD = 0.0, 1.0, 0.0
UP = 0.0, 0.0, 1.0
_TINY = 1e-60  # added to a squared length, so that a zero vector needs no branch
_PARALLEL = 1e-16  # the squared length under which a projection has no direction
_STEEP = 0.7  # the Z of an axis that is nearer to vertical than to horizontal


@inline
def clamp(value: float, low: float, high: float) -> float:
    """Return the value, limited to the range from `low` to `high`."""
    return min(max(value, low), high)


@inline
def ramp(value: float, start: float, end: float) -> float:
    """Return 0 up to `start`, 1 from `end` on, and a straight line between."""
    return clamp((value - start) / (end - start), 0.0, 1.0)


@inline
def smoothstep(fraction: float) -> float:
    """Return the Hermite curve from 0 to 1, whose slope is zero at both ends."""
    return fraction * fraction * (3 - 2 * fraction)


@inline
def smooth_ramp(value: float, start: float, end: float) -> float:
    """Return 0 up to `start`, 1 from `end` on, and a smoothstep between."""
    return smoothstep(ramp(value, start, end))


@inline
def load_vector(values: Floats) -> Vector:
    """Return the first three values of an array, in double precision."""
    return 1.0 * values[0], 1.0 * values[1], 1.0 * values[2]


@inline
def store_vector(values: Floats, a: Vector) -> None:
    """Write a vector into the first three values of an array."""
    values[0], values[1], values[2] = a


@inline
def load_row(values: Floats, index: int) -> Vector:
    """Return a row of an (n, 3) array, in double precision."""
    return 1.0 * values[index, 0], 1.0 * values[index, 1], 1.0 * values[index, 2]


@inline
def add(a: Vector, b: Vector) -> Vector:
    """Return a + b."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def subtract(a: Vector, b: Vector) -> Vector:
    """Return a - b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scaled(a: Vector, factor: float) -> Vector:
    """Return factor * a."""
    return factor * a[0], factor * a[1], factor * a[2]


@inline
def add_scaled(start: Vector, direction: Vector, amount: float) -> Vector:
    """Return start + amount * direction."""
    return (
        start[0] + amount * direction[0],
        start[1] + amount * direction[1],
        start[2] + amount * direction[2],
    )


@inline
def lerp(a: Vector, b: Vector, fraction: float) -> Vector:
    """Return the point this fraction of the way from `a` to `b`."""
    return add_scaled(a, subtract(b, a), fraction)


@inline
def weighted_sum(vectors: Triple, weights: Vector) -> Vector:
    """Return the weighted sum. Given a body's axes, that takes a vector from those axes to the world's."""
    return add_scaled(
        add_scaled(scaled(vectors[0], weights[0]), vectors[1], weights[1]), vectors[2], weights[2]
    )


@inline
def dot(a: Vector, b: Vector) -> float:
    """Return the dot product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    """Return the cross product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def length(a: Vector) -> float:
    """Return the Euclidean length."""
    return sqrt(dot(a, a))


@inline
def horizontal_direction(a: Vector) -> Vector:
    """Return the unit vector along the horizontal part of `a`."""
    return normalized((a[0], a[1], 0.0))


@inline
def normalized(a: Vector) -> Vector:
    """Return the unit vector along `a`, or zero if `a` is zero."""
    return scaled(a, 1 / sqrt(dot(a, a) + _TINY))


@inline
def store_row(values: Floats, index: int, a: Vector) -> None:
    """Write a vector into a row of an (n, 3) array."""
    values[index, 0], values[index, 1], values[index, 2] = a


@inline
def transform_by(matrices: Floats, index: int, a: Vector, weight: float) -> Vector:
    """Return `a` transformed by the 3 x 4 `matrices[index]`. `weight` is 1 for a point, 0 for a vector."""
    m = matrices[index]
    return (
        dot(load_row(m, 0), a) + weight * m[0, 3],
        dot(load_row(m, 1), a) + weight * m[1, 3],
        dot(load_row(m, 2), a) + weight * m[2, 3],
    )


@inline
def perpendicular(a: Vector, axis: Vector) -> Vector:
    """Return the direction nearest to `a` that is perpendicular to the unit `axis`, or any if they align."""
    across = add_scaled(a, axis, -dot(a, axis))
    if dot(across, across) < _PARALLEL:
        across = cross(axis, UP if abs(axis[2]) < _STEEP else RIGHT)
    return normalized(across)
