"""Three-vectors as tuples, for kernels, which may not allocate arrays."""

from math import sqrt

from ..runtime.arrays import Floats
from ..runtime.kernels import inline

Vector = tuple[float, float, float]
Triple = tuple[Vector, Vector, Vector]
ZERO, RIGHT, FORWARD, UP = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


@inline
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inline
def ramp(value: float, start: float, end: float) -> float:
    """0 up to `start`, and 1 from `end` on."""
    return clamp((value - start) / (end - start), 0.0, 1.0)


@inline
def smoothstep(share: float) -> float:
    """From 0 to 1, starting and ending at rest."""
    return share * share * (3 - 2 * share)


@inline
def smooth_ramp(value: float, start: float, end: float) -> float:
    return smoothstep(ramp(value, start, end))


@inline
def load_vector(values: Floats) -> Vector:
    return 1.0 * values[0], 1.0 * values[1], 1.0 * values[2]


@inline
def store_vector(values: Floats, a: Vector) -> None:
    values[0], values[1], values[2] = a


@inline
def load_row(values: Floats, index: int) -> Vector:
    return 1.0 * values[index, 0], 1.0 * values[index, 1], 1.0 * values[index, 2]


@inline
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scaled(a: Vector, factor: float) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@inline
def add_scaled(start: Vector, direction: Vector, amount: float) -> Vector:
    return (
        start[0] + amount * direction[0],
        start[1] + amount * direction[1],
        start[2] + amount * direction[2],
    )


@inline
def lerp(a: Vector, b: Vector, share: float) -> Vector:
    return add_scaled(a, subtract(b, a), share)


@inline
def weighted_sum(vectors: Triple, shares: Vector) -> Vector:
    """Their weighted sum. Given a body's axes, it takes a vector from those to the world's."""
    return add_scaled(add_scaled(scaled(vectors[0], shares[0]), vectors[1], shares[1]), vectors[2], shares[2])


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def length(a: Vector) -> float:
    return sqrt(dot(a, a))


@inline
def horizontal_direction(a: Vector) -> Vector:
    """The horizontal direction."""
    return normalized((a[0], a[1], 0.0))


@inline
def normalized(a: Vector) -> Vector:
    """Of length one, or nought if it had none."""
    return scaled(a, 1 / sqrt(dot(a, a) + 1e-60))


@inline
def store_row(values: Floats, index: int, a: Vector) -> None:
    values[index, 0], values[index, 1], values[index, 2] = a


@inline
def transform_by(matrices: Floats, index: int, a: Vector, weight: float) -> Vector:
    """By one of a stack of 3 x 4 matrices. `weight` is 1 for a place and 0 for a direction."""
    m = matrices[index]
    return (
        dot(load_row(m, 0), a) + weight * m[0, 3],
        dot(load_row(m, 1), a) + weight * m[1, 3],
        dot(load_row(m, 2), a) + weight * m[2, 3],
    )


@inline
def perpendicular(a: Vector, axis: Vector) -> Vector:
    """The direction nearest to `a` that is square to the unit `axis`; any such, if none is nearest."""
    across = add_scaled(a, axis, -dot(a, axis))
    if dot(across, across) < 1e-16:
        across = cross(axis, UP if abs(axis[2]) < 0.7 else RIGHT)
    return normalized(across)
