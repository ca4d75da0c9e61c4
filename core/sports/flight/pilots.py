"""AI pilots. A hawk's gives the player's four controls; a drone's just steers."""

from math import atan2, cos, hypot, pi, radians, sin

import numpy as np

from ...geometry.quaternions import direction_of, heading_of, wrap_angle
from ...geometry.vectors import (
    UP,
    Vector,
    add_scaled,
    clamp,
    horizontal_direction,
    length,
    load_row,
    load_vector,
    normalized,
    ramp,
    scaled,
    store_vector,
    subtract,
)
from ...physics.collision.scene_bvh import MISSED, sweep_sphere
from ...runtime.arrays import Floats, Record, Records, record_dtype
from ...runtime.kernels import inline, kernel
from .air import TOP, ground_under, thermal_core, velocity_at
from .arena import Arena
from .contact import CRUISE, launch
from .state import BANK, FLAP, PITCH, SPREAD, Status

WANDER, SOAR, PERCH = range(3)
MIND = record_dtype(goal=int, choice=int, target=3, patience=float, side=float, luck=int)
_ROAMING = 350.0  # metres from the player, so that they are seen
_CLEARANCE, _CIRCLE, _CHALLENGE = 15.0, 16.0, 12.0
_DRONE_SPEED, _DRONE_TURN = 7.0, 0.35


@inline
def _chance(mind: Record) -> float:
    """The next of a Lehmer sequence, between 0 and 1: the same on every machine."""
    mind.luck = np.int64(mind.luck) * 48271 % 2147483647
    return mind.luck / 2147483647


@inline
def _apart(a: Vector, b: Vector) -> float:
    return hypot(a[0] - b[0], a[1] - b[1])


@inline
def _somewhere(mind: Record, arena: Arena, near: Vector, heading: float, fan: float, reach: float) -> Vector:
    way = direction_of(heading + fan * (2 * _chance(mind) - 1))
    x, y, z = add_scaled(near, way, reach * (0.25 + 0.75 * _chance(mind)))
    lowest = ground_under(arena.air.ground, (x, y, z)) + 2 * _CLEARANCE
    return x, y, max(z + 0.2 * reach * (_chance(mind) - 0.7), lowest)


@kernel
def arrive(body: Record, mind: Record, player: Record, arena: Arena) -> None:
    """Appear somewhere ahead of the player."""
    heading = heading_of(load_vector(player.forward))
    place = _somewhere(mind, arena, load_vector(player.place), heading, 0.7, 90.0)
    launch(body, place, heading + _chance(mind) - 0.5, arena.air.wind)
    body.beat, mind.patience = 2 * pi * _chance(mind), 0.0


@inline
def _nearer(mind: Record, places: Floats, to: Vector) -> int:
    """The nearest of a few rows drawn by chance."""
    best = int(_chance(mind) * len(places))
    for _ in range(len(places) // 2):
        other = int(_chance(mind) * len(places))
        if _apart(load_row(places, other), to) < _apart(load_row(places, best), to):
            best = other
    return best


@inline
def _choose_goal(body: Record, mind: Record, player: Record, arena: Arena) -> None:
    whim, was, place = _chance(mind), mind.goal, load_vector(body.place)
    mind.goal, mind.patience = WANDER, 40 + 40 * _chance(mind)
    mind.side = 1.0 if _chance(mind) < 0.5 else -1.0
    store_vector(mind.target, _somewhere(mind, arena, load_vector(player.place), 0.0, pi, _ROAMING))
    if whim < 0.4 and len(arena.air.thermals) and was != SOAR:
        mind.choice = _nearer(mind, arena.air.thermals, load_vector(player.place))
        goal, target = SOAR, thermal_core(arena.air, mind.choice, place[2])
    elif whim > 0.65 and len(arena.perches) and was != PERCH:
        mind.choice = _nearer(mind, arena.perches, load_vector(player.place))
        goal, target = PERCH, load_row(arena.perches, mind.choice)
    else:
        return
    if _apart(target, load_vector(player.place)) < 2.5 * _ROAMING:
        mind.goal = goal
        mind.patience += 40 + _apart(target, place) / CRUISE
        store_vector(mind.target, target)


@inline
def _is_challenged(bodies: Records, minds: Records, i: int) -> bool:
    """By a rival on its way to the same perch, or by the player."""
    for other in range(len(bodies)):
        rival = other == 0 or (minds[other].goal == PERCH and minds[other].choice == minds[i].choice)
        near = length(subtract(load_vector(bodies[other].place), load_vector(bodies[i].place))) < _CHALLENGE
        if rival and near and bodies[other].status == Status.FLYING.value:
            return True
    return False


@kernel
def steer_hawk(bodies: Records, minds: Records, i: int, arena: Arena, seconds: float) -> None:
    body, mind, player = bodies[i], minds[i], bodies[0]
    mind.patience -= seconds
    if body.status == Status.CRASHED.value:
        if body.grounded > 3:
            arrive(body, mind, player, arena)
        return
    if body.status == Status.PERCHED.value:
        if mind.goal == PERCH and body.grounded < 40 and not _is_challenged(bodies, minds, i):
            return
        mind.patience = 0.0
    place = load_vector(body.place)
    if mind.patience <= 0 or (mind.goal == WANDER and length(subtract(load_vector(mind.target), place)) < 30):
        _choose_goal(body, mind, player, arena)
    if mind.goal == SOAR:
        store_vector(mind.target, thermal_core(arena.air, mind.choice, place[2]))
        if place[2] > arena.air.thermals[mind.choice, 2] + 0.6 * arena.air.thermals[mind.choice, TOP]:
            mind.patience = 0.0

    to_target = subtract(load_vector(mind.target), place)
    distance, heading = hypot(to_target[0], to_target[1]), heading_of(to_target)
    slope = (to_target[2] - (0.3 if mind.goal == PERCH else 0.0)) / max(distance, 1.0)
    steepest = radians(20 + 25 * ramp(distance, 150.0, 40.0))  # Lazy turns when far.
    landing = mind.goal == PERCH and distance < 60 and -0.45 < slope < 0.02
    if mind.goal == PERCH and not landing:
        slope = (to_target[2] + 10) / max(distance - 50, 10.0)
    soaring = mind.goal == SOAR and distance < 3 * _CIRCLE
    if mind.goal == SOAR or (not landing and distance < 150 and (slope > 0.2 or slope < -0.5)):
        circle = _CIRCLE if mind.goal == SOAR else 70.0
        heading += mind.side * pi / 2 * clamp(2 - distance / circle, 0.0, 1.3)

    # Keep clear of the ground ahead, and turn away from what cannot be outclimbed.
    ahead, floor = scaled(horizontal_direction(load_vector(body.velocity)), max(body.airspeed, CRUISE)), -1e9
    for look in (0.0, 2.0, 5.0):
        floor = max(floor, ground_under(arena.air.ground, add_scaled(place, ahead, look)) + _CLEARANCE - look)
    if not landing and body.status == Status.FLYING.value:
        _, normal, hit = sweep_sphere(arena.colliders, place, add_scaled(scaled(ahead, 3.5), UP, 1.0), 0.5)
        if hit != MISSED:
            heading, steepest = heading_of(normal), radians(50)
    low = place[2] < floor and not landing
    rising = velocity_at(arena.air, place)[2] > 1.3

    error = wrap_angle(heading - heading_of(load_vector(body.velocity)))
    if body.grounded < 0 or body.airspeed < 6:
        steepest = radians(10)
    body.controls[BANK] = clamp(-1.3 * error, -steepest, steepest)
    wants_up = low or (slope > -0.03 and not (soaring and rising) and not landing)
    slow = body.airspeed < 7.5 and not landing
    if landing:
        climb = atan2(body.velocity[2], hypot(body.velocity[0], body.velocity[1]))
        body.controls[PITCH] = clamp(3 * (slope - climb), -0.7, 0.3) if distance > 6 else 0.55
        body.controls[FLAP] = 0.6 if slope > -0.06 and distance > 10 else 0.0
    else:
        body.controls[PITCH] = 0.0 if wants_up else clamp(2 * (slope + 0.1), -0.6, 0.0)
        body.controls[FLAP] = 1.0 if low or slow or slope > 0.08 else 0.65 if wants_up else 0.0
    if body.status == Status.PERCHED.value:
        body.controls[FLAP] = 1.0
    body.controls[SPREAD] = 1 + 0.5 * min(body.controls[PITCH], 0.0)


@kernel
def fly_drone(body: Record, mind: Record, player: Record, arena: Arena, seconds: float) -> None:
    """Lazy curves, a little slower than a glide, which wait for a player who has fallen far behind."""
    place, heading = load_vector(body.place), heading_of(load_vector(body.forward))
    if _apart(load_vector(mind.target), place) < 30 or mind.patience <= 0:
        store_vector(
            mind.target, _somewhere(mind, arena, load_vector(player.place), heading, 1.5, 0.6 * _ROAMING)
        )
        mind.patience = 20.0
    mind.patience -= seconds
    turn = clamp(
        wrap_angle(heading_of(subtract(load_vector(mind.target), place)) - heading), -_DRONE_TURN, _DRONE_TURN
    )
    forward = direction_of(heading + turn * seconds)
    floor = ground_under(arena.air.ground, add_scaled(place, forward, 20.0)) + _CLEARANCE
    climb = clamp(0.3 * (max(player.place[2], floor) - place[2]), -2.0, 6.0 if place[2] < floor else 0.5)
    velocity = add_scaled(scaled(forward, _DRONE_SPEED), UP, climb)
    if sweep_sphere(arena.colliders, place, velocity, 0.5)[2] != MISSED:
        velocity = scaled(UP, 4.0)
    store_vector(body.velocity, velocity)
    store_vector(body.place, add_scaled(place, velocity, seconds))
    store_vector(body.forward, forward)
    store_vector(body.up, normalized(add_scaled(UP, (cos(heading), sin(heading), 0.0), -turn)))
