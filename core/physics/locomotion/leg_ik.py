"""A leg as two links: the angles that put its ankle at a place, and the servo of its knee."""

from math import acos, atan2, hypot, sqrt

from ...geometry.quaternions import Turn, about, inverse, product, turn_between, turn_of, turned
from ...geometry.vectors import RIGHT, Vector, clamp, dot, length, minus, plus, scaled, vector
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inner
from .pd_control import servo
from .state import END, LOWER

AHEAD = 0.01  # seconds, over which a plan's rates are taken


@inner
def _span(shin: Record, foot: Record) -> tuple[float, float, float]:
    """(a, b, c), where the square of the distance from hip to ankle is a + b cos(bend - c)."""
    a, b = turned(inverse(turn_of(shin.socket)), vector(shin.offset)), vector(foot.offset)
    cosine, sine = a[1] * b[1] + a[2] * b[2], a[2] * b[1] - a[1] * b[2]
    return dot(a, a) + dot(b, b) + 2 * a[0] * b[0], 2 * hypot(cosine, sine), atan2(sine, cosine)


@inner
def bend_for(shin: Record, foot: Record, distance: float) -> float:
    mean, swing, straight = _span(shin, foot)
    return clamp(
        straight + acos(clamp((distance**2 - mean) / swing, -1.0, 0.995)),
        shin.limits[0, 0] + 0.05,
        shin.limits[0, 1],
    )


@inner
def thigh_for(shin: Record, foot: Record, neutral: Turn, to_ankle: Vector) -> tuple[Turn, float]:
    """The thigh's turn nearest to `neutral`, and the knee's bend, that put the ankle there."""
    bend = bend_for(shin, foot, length(to_ankle))
    own = plus(
        vector(shin.offset), turned(product(turn_of(shin.socket), about(RIGHT, bend)), vector(foot.offset))
    )
    return product(turn_between(turned(neutral, own), to_ankle), neutral), bend


@inner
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
    axis = turned(turn_of(shin.turn), RIGHT)
    wanted = clamp(speed, -rate / 2, rate / 2) + (bend - shin.angles[0]) * rate / 2
    lack = wanted - dot(minus(vector(shin.spin), vector(thigh.spin)), axis)
    servo(shin, part, scaled(axis, lack), damping, most_bending if lack > 0 else most, step, armature, forces)


@inner
def longest_of(walker: Record, bodies: Records, side: int) -> float:
    """From hip to ankle, with the knee straight."""
    mean, swing, _ = _span(bodies[walker.legs[side, LOWER]], bodies[walker.legs[side, END]])
    return sqrt(mean + swing)
