"""A leg as two links: the angles that put its ankle at a place, and the servo of its knee."""

from math import acos, atan2, hypot, sqrt

from ...geometry.quaternions import (
    Quaternion,
    from_axis_angle,
    inverse,
    load_quaternion,
    multiply,
    rotate,
    rotation_between,
)
from ...geometry.vectors import RIGHT, Vector, add, clamp, dot, length, load_vector, scaled, subtract
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline
from .pd_control import servo
from .state import END, LOWER

AHEAD = 0.01  # seconds, over which a plan's rates are taken


@inline
def _span(shin: Record, foot: Record) -> tuple[float, float, float]:
    """(a, b, c), where the square of the distance from hip to ankle is a + b cos(bend - c)."""
    a, b = rotate(inverse(load_quaternion(shin.socket)), load_vector(shin.offset)), load_vector(foot.offset)
    cosine, sine = a[1] * b[1] + a[2] * b[2], a[2] * b[1] - a[1] * b[2]
    return dot(a, a) + dot(b, b) + 2 * a[0] * b[0], 2 * hypot(cosine, sine), atan2(sine, cosine)


@inline
def bend_for(shin: Record, foot: Record, distance: float) -> float:
    mean, swing, straight = _span(shin, foot)
    return clamp(
        straight + acos(clamp((distance**2 - mean) / swing, -1.0, 0.995)),
        shin.limits[0, 0] + 0.05,
        shin.limits[0, 1],
    )


@inline
def thigh_for(shin: Record, foot: Record, neutral: Quaternion, to_ankle: Vector) -> tuple[Quaternion, float]:
    """The thigh's turn nearest to `neutral`, and the knee's bend, that put the ankle there."""
    bend = bend_for(shin, foot, length(to_ankle))
    own = add(
        load_vector(shin.offset),
        rotate(
            multiply(load_quaternion(shin.socket), from_axis_angle(RIGHT, bend)), load_vector(foot.offset)
        ),
    )
    return multiply(rotation_between(rotate(neutral, own), to_ankle), neutral), bend


@inline
def bend_knee(
    thigh: Record,
    shin: Record,
    part: Record,
    bend: float,
    speed: float,
    rate: float,
    damping: float,
    most: float,
    most_bending: float,
    step: float,
    armature: Floats,
    forces: Floats,
) -> None:
    axis = rotate(load_quaternion(shin.turn), RIGHT)
    wanted = clamp(speed, -rate / 2, rate / 2) + (bend - shin.angles[0]) * rate / 2
    lack = wanted - dot(subtract(load_vector(shin.spin), load_vector(thigh.spin)), axis)
    servo(shin, part, scaled(axis, lack), damping, most_bending if lack > 0 else most, step, armature, forces)


@inline
def longest_of(walker: Record, bodies: Records, side: int) -> float:
    """From hip to ankle, with the knee straight."""
    mean, swing, _ = _span(bodies[walker.legs[side, LOWER]], bodies[walker.legs[side, END]])
    return sqrt(mean + swing)
