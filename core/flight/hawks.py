"""Hawks as point masses in coordinated flight. A player and an AI pilot give the same four controls."""

from enum import IntEnum
from math import cos, pi, radians, sin, sqrt
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Integers
from ..collide.world import MISSED, World, sweep
from ..kernels import inner, kernel
from ..vectors import Vector, along, cross, dot, minus, row, scaled, store, unit
from .air import Air, velocity_at
from .wing import GRAVITY, ZERO_LIFT_ANGLE, Airframe, forces

# The columns of the controls: radians, right wing down; -1 dive to 1 stall; 0 to 1; 0.3 folded to 1.
BANK, PITCH, FLAP, SPREAD = range(4)
BODY_RADIUS = 0.25
_TRIM, _FULL_PULL = 0.16, 0.52  # radians above zero lift: the best glide, and past the stall
_WINGBEAT, _FULL_STROKE, _PHASES = 2.6 * 2 * pi, radians(50), 6
_ROLL_RESPONSE = 12.0  # a second
_HOVERING_BELOW = 10.0  # m/s
_HARDEST_LANDING, _FASTEST_LANDING, _LEAST_PERCH_NORMAL = 5.0, 9.0, 0.6
_UP = (0.0, 0.0, 1.0)


class Status(IntEnum):
    FLYING = 0
    PERCHED = 1
    CRASHED = 2


class Hawks(NamedTuple):
    places: Floats
    velocities: Floats
    forwards: Floats
    ups: Floats
    statuses: Integers

    @classmethod
    def launched(cls, places: ArrayLike, velocities: ArrayLike) -> Self:
        moving = np.array(velocities, float).reshape(-1, 3)
        forwards, ups = (np.tile(axis, (len(moving), 1)) for axis in ((0.0, 1.0, 0.0), _UP))
        return cls(
            np.array(places, float).reshape(-1, 3), moving, forwards, ups, np.zeros(len(moving), np.int64)
        )


@kernel
def step(hawks: Hawks, controls: Floats, bird: Airframe, air: Air, world: World, seconds: float) -> None:
    """Advance every hawk. A crashed one stays where it is, and a perched one until it flaps."""
    for i in range(len(hawks.places)):
        if hawks.statuses[i] == Status.PERCHED.value and controls[i, FLAP] > 0:
            hawks.statuses[i] = Status.FLYING.value
            store(hawks.velocities, i, along(scaled(_UP, 2.0), row(hawks.forwards, i), 3.0))
        if hawks.statuses[i] != Status.FLYING.value:
            continue
        place, velocity = row(hawks.places, i), row(hawks.velocities, i)
        through_air = minus(velocity, velocity_at(air, place))
        speed = sqrt(dot(through_air, through_air))
        forward = unit(through_air) if speed > 0.5 else row(hawks.forwards, i)
        up = _rolled(forward, row(hawks.ups, i), controls[i, BANK], seconds)
        store(hawks.forwards, i, forward)
        store(hawks.ups, i, up)
        change = scaled(_acceleration(bird, speed, forward, up, controls[i]), seconds)
        _move(hawks, i, world, scaled(along(velocity, change, 0.5), seconds), along(velocity, change, 1.0))


@inner
def _rolled(forward: Vector, up: Vector, bank: float, seconds: float) -> Vector:
    """The back's direction, carried along the path and turned towards the bank that is asked for."""
    up = unit(along(up, forward, -dot(up, forward)))
    right = cross(forward, _UP)  # It fades out in a vertical dive, where a bank means nothing.
    wanted = along(scaled(cross(right, forward), cos(bank)), right, sin(bank))
    return unit(along(up, wanted, _ROLL_RESPONSE * seconds))


@inner
def _acceleration(bird: Airframe, speed: float, forward: Vector, up: Vector, controls: Floats) -> Vector:
    pitch, flap = controls[PITCH], controls[FLAP]
    trim = _TRIM / max(cos(controls[BANK]), 0.55)  # A turn needs more lift.
    angle = ZERO_LIFT_ANGLE + trim + pitch * (_FULL_PULL - trim if pitch > 0 else trim)
    # Easing off as the nose rises damps the swoops that a fixed angle of attack gives.
    angle -= 0.1 * (1 - abs(pitch)) * (forward[2] + 0.085 - 0.3 * flap)

    # The mean over a wingbeat, so that the view does not bob.
    lift = thrust = 0.0
    stroke = flap * _FULL_STROKE * min(speed / _HOVERING_BELOW, 1.0) ** 2  # A slow wing stalls on a full one.
    phases = _PHASES if flap > 0 else 1
    for k in range(phases):
        phase = pi * (k + 0.5) / phases  # The other half of the beat mirrors this one.
        across, ahead, _ = forces(
            bird, speed, angle, controls[SPREAD], stroke * sin(phase), stroke * _WINGBEAT * cos(phase)
        )
        lift, thrust = lift + across / phases, thrust + ahead / phases
    # Symmetric strokes lift almost nothing from rest. This stands in for folding on the upstroke.
    assist = GRAVITY * flap * max(1 - (speed / _HOVERING_BELOW) ** 2, 0.0)
    in_air = along(scaled(up, lift / bird.mass), forward, thrust / bird.mass)
    return along(along(in_air, _level(forward), 0.7 * assist), _UP, assist - GRAVITY)


@inner
def _level(direction: Vector) -> Vector:
    return unit((direction[0], direction[1], 0.0))


@inner
def _move(hawks: Hawks, i: int, world: World, travel: Vector, velocity: Vector) -> None:
    free, normal, hit = sweep(world, row(hawks.places, i), travel, BODY_RADIUS)
    place = along(row(hawks.places, i), travel, free)
    if hit != MISSED:
        impact = -dot(velocity, normal)
        place, velocity = along(place, normal, 1e-3), along(velocity, normal, impact)
        if impact > _HARDEST_LANDING:
            hawks.statuses[i], velocity = Status.CRASHED.value, (0.0, 0.0, 0.0)
        elif normal[2] > _LEAST_PERCH_NORMAL and dot(velocity, velocity) < _FASTEST_LANDING**2:
            hawks.statuses[i], velocity = Status.PERCHED.value, (0.0, 0.0, 0.0)
            store(hawks.forwards, i, _level(row(hawks.forwards, i)))
            store(hawks.ups, i, _UP)
        else:
            velocity = scaled(velocity, 0.97)
    store(hawks.places, i, place)
    store(hawks.velocities, i, velocity)
