"""The AI pilots of hawks and drones.

A hawk's pilot gives the same four controls as the player (after Eastman 2009, "Hawk"). It wanders near the
player, soars in thermals and competes for perches. A drone is moved directly, with no aerodynamics.
A slope is a rise over a horizontal distance. A heading is in radians, anticlockwise from +Y.

The controls are BANK in radians, PITCH from -1 to 1, FLAP from 0 to 1, and the SPREAD of the wings up to 1. A
body is at `place`, and `grounded` is its seconds on the ground, or negative just after a take-off. The
`Arena` has the scene's colliders, its air and its perches. A thermal's row begins with its foot's X, Y and Z,
and `thermal_core` returns the point on its axis at a height. `sweep_sphere` returns the fraction of a move
that is free, the normal at the hit, and the collider or MISSED. `ramp(value, a, b)` runs from 0 at a to 1 at
b, and is clamped.
"""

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
from ...runtime.arrays import Float3, Floats, Records, Struct
from ...runtime.kernels import inline, kernel
from .air import TOP, ground_height, thermal_core, velocity_at
from .arena import Arena
from .contact import GLIDE_SPEED, launch
from .state import BANK, FLAP, PITCH, SPREAD, Body, Status

WANDER, SOAR, PERCH = range(3)
RANDOM_MODULUS, _RANDOM_MULTIPLIER = 2147483647, 48271  # the MINSTD generator

# Waypoints
_ROAMING_RADIUS = 350.0  # m from the player, so that they are seen
_CLEARANCE = 15.0  # m above the ground
_MIN_RANGE, _RANGE_SPREAD = 0.25, 0.75  # fractions of the greatest distance
_HEIGHT_SPREAD = 0.2  # of the greatest distance
_FRACTION_BELOW = 0.7  # of waypoints that are lower than the player
_ARRIVAL_DISTANCE = 30  # m
_SPAWN_HALF_ANGLE = 0.7  # rad
_SPAWN_DISTANCE = 90.0  # m
_RESPAWN_TIME = 3  # s after a crash

# Goals
_SOAR_BELOW, _PERCH_ABOVE = 0.4, 0.65  # of a random number from 0 to 1
_MAX_GOAL_DISTANCE = 2.5 * _ROAMING_RADIUS
_GOAL_TIME = 40  # s
_PERCH_TIME = 40  # s
_CHALLENGE_DISTANCE = 12.0  # m at which a rival drives a hawk off its perch
_SOAR_CEILING = 0.6  # of a thermal's top

# Turning
_FAR_DISTANCE, _NEAR_DISTANCE = 150.0, 40.0  # m
_FAR_BANK, _EXTRA_NEAR_BANK = 20, 25  # degrees
_EVASIVE_BANK, _SLOW_BANK = radians(50), radians(10)
_SLOW_BANK_SPEED = 6  # m/s
_BANK_GAIN = 1.3  # of bank for each radian off course
_SOAR_RADIUS, _SPIRAL_RADIUS = 16.0, 70.0  # m
_MAX_ORBIT_OFFSET = 1.3  # right angles off the bearing of a circle's centre
_SPIRAL_UP_SLOPE, _SPIRAL_DOWN_SLOPE = 0.2, -0.5  # A target beyond these is reached by circling.

# Avoiding the scene
_GROUND_LOOKAHEADS = (0.0, 2.0, 5.0)  # s
_OBSTACLE_LOOKAHEAD = 3.5  # s
_PROBE_RADIUS = 0.5  # m

# Climbing and descending
_USEFUL_UPDRAFT = 1.3  # m/s
_FLAP_BELOW_SPEED = 7.5  # m/s
_LEVEL_SLOPE, _CLIMB_SLOPE = -0.03, 0.08  # above which it flaps gently, and fully
_LEVEL_FLAP = 0.65
_DIVE_SLOPE = -0.1  # below which it lowers its nose
_DIVE_GAIN = 2
_MIN_DIVE_PITCH = -0.6
_DIVE_FOLD = 0.5  # of spread for each unit of nose-down pitch

# Landing
_APPROACH_HEIGHT, _APPROACH_DISTANCE = 10, 50  # m over and before the perch
_MIN_APPROACH_RUN = 10.0  # m
_AIM_BELOW_PERCH = 0.3  # m
_LANDING_DISTANCE = 60  # m
_MIN_LANDING_SLOPE, _MAX_LANDING_SLOPE = -0.45, 0.02
_LANDING_GAIN = 3
_MIN_LANDING_PITCH, _MAX_LANDING_PITCH = -0.7, 0.3
_FLARE_DISTANCE = 6  # m
_FLARE_PITCH = 0.55
_UNDERSHOOT_SLOPE = -0.06  # A glide would fall short of a perch above this.
_UNDERSHOOT_FLAP = 0.6
_FINAL_GLIDE_DISTANCE = 10  # m

# Drones
_DRONE_SPEED = 7.0  # m/s
_DRONE_YAW_RATE = 0.35  # rad/s
_DRONE_HALF_ANGLE = 1.5  # rad
_DRONE_ROAMING_RADIUS = 0.6 * _ROAMING_RADIUS
_DRONE_GOAL_TIME = 20.0  # s
_DRONE_LOOKAHEAD = 20.0  # m
_DRONE_HEIGHT_RATE = 0.3  # 1/s
_DRONE_SINK, _DRONE_CLIMB = 2.0, 0.5  # m/s
_DRONE_GROUND_CLIMB, _DRONE_OBSTACLE_CLIMB = 6.0, 4.0  # m/s


class AiPilot(Struct):
    """What the pilot of one hawk or drone is trying to do."""

    goal: int  # WANDER, SOAR or PERCH
    goal_index: int  # of the thermal or the perch
    target: Float3  # the position that it flies to, m
    time_left: float  # seconds until it chooses another goal
    orbit_sign: float  # 1 or -1: the way round that it circles
    random_state: int


@inline
def _random(pilot: AiPilot) -> float:
    """Return the next number from 0 to 1 of a Lehmer generator, which is the same on every machine."""
    pilot.random_state = int(np.int64(pilot.random_state) * _RANDOM_MULTIPLIER % RANDOM_MODULUS)
    return pilot.random_state / RANDOM_MODULUS


@inline
def _horizontal_distance(a: Vector, b: Vector) -> float:
    return hypot(a[0] - b[0], a[1] - b[1])


@inline
def _random_waypoint(
    pilot: AiPilot, arena: Arena, centre: Vector, heading: float, half_angle: float, radius: float
) -> Vector:
    """Return a position well above the ground, in a sector of a circle that is centred on `heading`."""
    direction = direction_of(heading + half_angle * (2 * _random(pilot) - 1))
    x, y, z = add_scaled(centre, direction, radius * (_MIN_RANGE + _RANGE_SPREAD * _random(pilot)))
    lowest = ground_height(arena.air.ground, (x, y, z)) + 2 * _CLEARANCE
    return x, y, max(z + _HEIGHT_SPREAD * radius * (_random(pilot) - _FRACTION_BELOW), lowest)


@kernel
def spawn(body: Body, pilot: AiPilot, player: Body, arena: Arena) -> None:
    """Put a hawk or a drone somewhere ahead of the player, gliding roughly the same way.

    Its goal expires, so that its pilot chooses a new one.
    """
    heading = heading_of(load_vector(player.forward))
    centre = load_vector(player.place)
    position = _random_waypoint(pilot, arena, centre, heading, _SPAWN_HALF_ANGLE, _SPAWN_DISTANCE)
    launch(body, position, heading + _random(pilot) - 0.5, arena.air.wind)
    body.beat = 2 * pi * _random(pilot)
    pilot.time_left = 0.0


@inline
def _pick_nearby(pilot: AiPilot, positions: Floats, centre: Vector) -> int:
    """Return the index of the nearest to `centre` among a random sample of about half of the positions."""
    best = int(_random(pilot) * len(positions))
    for _ in range(len(positions) // 2):
        other = int(_random(pilot) * len(positions))
        distance = _horizontal_distance(load_row(positions, other), centre)
        if distance < _horizontal_distance(load_row(positions, best), centre):
            best = other
    return best


@inline
def _choose_goal(body: Body, pilot: AiPilot, player: Body, arena: Arena) -> None:
    """Choose at random to soar, perch or wander, near the player. Only wandering comes twice in a row."""
    draw = _random(pilot)
    last_goal = pilot.goal
    position = load_vector(body.place)
    centre = load_vector(player.place)
    pilot.time_left = _GOAL_TIME + _GOAL_TIME * _random(pilot)
    pilot.goal = WANDER
    pilot.orbit_sign = 1.0 if _random(pilot) < 0.5 else -1.0
    store_vector(pilot.target, _random_waypoint(pilot, arena, centre, 0.0, pi, _ROAMING_RADIUS))
    if draw < _SOAR_BELOW and len(arena.air.thermals) and last_goal != SOAR:
        pilot.goal_index = _pick_nearby(pilot, arena.air.thermals, centre)
        goal = SOAR
        target = thermal_core(arena.air, pilot.goal_index, position[2])
    elif draw > _PERCH_ABOVE and len(arena.perches) and last_goal != PERCH:
        pilot.goal_index = _pick_nearby(pilot, arena.perches, centre)
        goal = PERCH
        target = load_row(arena.perches, pilot.goal_index)
    else:
        return
    if _horizontal_distance(target, centre) < _MAX_GOAL_DISTANCE:
        pilot.goal = goal
        pilot.time_left += _GOAL_TIME + _horizontal_distance(target, position) / GLIDE_SPEED
        store_vector(pilot.target, target)


@inline
def _is_challenged(bodies: Records, pilots: Records, i: int) -> bool:
    """Return whether the player, or a hawk that wants the same perch, is flying close to hawk `i`."""
    for other in range(len(bodies)):
        wants_perch = pilots[other].goal == PERCH and pilots[other].goal_index == pilots[i].goal_index
        is_rival = other == 0 or wants_perch
        distance = length(subtract(load_vector(bodies[other].place), load_vector(bodies[i].place)))
        if is_rival and distance < _CHALLENGE_DISTANCE and bodies[other].status == Status.FLYING.value:
            return True
    return False


@kernel
def steer_hawk(bodies: Records, pilots: Records, i: int, arena: Arena, dt: float) -> None:
    """Update the goal and controls of hawk `i`, `dt` seconds after the last call. Body 0 is the player."""
    body: Body = bodies[i]
    pilot: AiPilot = pilots[i]
    player: Body = bodies[0]
    pilot.time_left -= dt
    if body.status == Status.CRASHED.value:
        if body.grounded > _RESPAWN_TIME:
            spawn(body, pilot, player, arena)
        return
    if body.status == Status.PERCHED.value:
        if pilot.goal == PERCH and body.grounded < _PERCH_TIME and not _is_challenged(bodies, pilots, i):
            return
        pilot.time_left = 0.0
    position = load_vector(body.place)
    has_arrived = length(subtract(load_vector(pilot.target), position)) < _ARRIVAL_DISTANCE
    if pilot.time_left <= 0 or (pilot.goal == WANDER and has_arrived):
        _choose_goal(body, pilot, player, arena)
    if pilot.goal == SOAR:
        thermals = arena.air.thermals
        store_vector(pilot.target, thermal_core(arena.air, pilot.goal_index, position[2]))
        if position[2] > thermals[pilot.goal_index, 2] + _SOAR_CEILING * thermals[pilot.goal_index, TOP]:
            pilot.time_left = 0.0
    _steer_to_target(body, pilot, position, arena)


@inline
def _steer_to_target(body: Body, pilot: AiPilot, position: Vector, arena: Arena) -> None:
    """Set the hawk's controls to fly to its target, to circle it or to land on it, clear of the scene."""
    to_target = subtract(load_vector(pilot.target), position)
    distance = hypot(to_target[0], to_target[1])
    heading = heading_of(to_target)
    slope = (to_target[2] - (_AIM_BELOW_PERCH if pilot.goal == PERCH else 0.0)) / max(distance, 1.0)
    max_bank = radians(_FAR_BANK + _EXTRA_NEAR_BANK * ramp(distance, _FAR_DISTANCE, _NEAR_DISTANCE))
    is_on_glide_path = distance < _LANDING_DISTANCE and _MIN_LANDING_SLOPE < slope < _MAX_LANDING_SLOPE
    is_landing = pilot.goal == PERCH and is_on_glide_path
    if pilot.goal == PERCH and not is_landing:
        slope = (to_target[2] + _APPROACH_HEIGHT) / max(distance - _APPROACH_DISTANCE, _MIN_APPROACH_RUN)
    is_soaring = pilot.goal == SOAR and distance < 3 * _SOAR_RADIUS
    is_too_steep = slope > _SPIRAL_UP_SLOPE or slope < _SPIRAL_DOWN_SLOPE
    if pilot.goal == SOAR or (not is_landing and distance < _FAR_DISTANCE and is_too_steep):
        # Head for the target from two radii away, and at a right angle to it from one.
        radius = _SOAR_RADIUS if pilot.goal == SOAR else _SPIRAL_RADIUS
        heading += pilot.orbit_sign * pi / 2 * clamp(2 - distance / radius, 0.0, _MAX_ORBIT_OFFSET)

    # Keep clear of the ground ahead, allowing for a climb of 1 m/s, and turn away from obstacles.
    ahead = scaled(horizontal_direction(load_vector(body.velocity)), max(body.airspeed, GLIDE_SPEED))
    safe_height = -1e9  # below any ground
    for seconds in _GROUND_LOOKAHEADS:
        ground = ground_height(arena.air.ground, add_scaled(position, ahead, seconds))
        safe_height = max(safe_height, ground + _CLEARANCE - seconds)
    if not is_landing and body.status == Status.FLYING.value:
        probe = add_scaled(scaled(ahead, _OBSTACLE_LOOKAHEAD), UP, 1.0)
        _, normal, hit = sweep_sphere(arena.colliders, position, probe, _PROBE_RADIUS)
        if hit != MISSED:
            heading = heading_of(normal)
            max_bank = _EVASIVE_BANK
    is_low = position[2] < safe_height and not is_landing
    is_in_updraft = velocity_at(arena.air, position)[2] > _USEFUL_UPDRAFT

    heading_error = wrap_angle(heading - heading_of(load_vector(body.velocity)))
    if body.grounded < 0 or body.airspeed < _SLOW_BANK_SPEED:
        max_bank = _SLOW_BANK
    body.controls[BANK] = clamp(-_BANK_GAIN * heading_error, -max_bank, max_bank)
    needs_height = is_low or (slope > _LEVEL_SLOPE and not (is_soaring and is_in_updraft) and not is_landing)
    is_slow = body.airspeed < _FLAP_BELOW_SPEED and not is_landing
    if is_landing:
        climb = atan2(body.velocity[2], hypot(body.velocity[0], body.velocity[1]))
        pitch = clamp(_LANDING_GAIN * (slope - climb), _MIN_LANDING_PITCH, _MAX_LANDING_PITCH)
        body.controls[PITCH] = pitch if distance > _FLARE_DISTANCE else _FLARE_PITCH
        is_short = slope > _UNDERSHOOT_SLOPE and distance > _FINAL_GLIDE_DISTANCE
        body.controls[FLAP] = _UNDERSHOOT_FLAP if is_short else 0.0
    else:
        dive = clamp(_DIVE_GAIN * (slope - _DIVE_SLOPE), _MIN_DIVE_PITCH, 0.0)
        body.controls[PITCH] = 0.0 if needs_height else dive
        must_climb = is_low or is_slow or slope > _CLIMB_SLOPE
        body.controls[FLAP] = 1.0 if must_climb else _LEVEL_FLAP if needs_height else 0.0
    if body.status == Status.PERCHED.value:
        body.controls[FLAP] = 1.0
    body.controls[SPREAD] = 1 + _DIVE_FOLD * min(body.controls[PITCH], 0.0)


@kernel
def fly_drone(body: Body, pilot: AiPilot, player: Body, arena: Arena, dt: float) -> None:
    """Advance a drone by `dt` seconds, in wide curves between waypoints, at about the player's height.

    It is a little slower than a glide, so that it can be caught.
    """
    position = load_vector(body.place)
    heading = heading_of(load_vector(body.forward))
    if _horizontal_distance(load_vector(pilot.target), position) < _ARRIVAL_DISTANCE or pilot.time_left <= 0:
        centre = load_vector(player.place)
        waypoint = _random_waypoint(pilot, arena, centre, heading, _DRONE_HALF_ANGLE, _DRONE_ROAMING_RADIUS)
        store_vector(pilot.target, waypoint)
        pilot.time_left = _DRONE_GOAL_TIME
    pilot.time_left -= dt
    heading_error = wrap_angle(heading_of(subtract(load_vector(pilot.target), position)) - heading)
    yaw_rate = clamp(heading_error, -_DRONE_YAW_RATE, _DRONE_YAW_RATE)
    forward = direction_of(heading + yaw_rate * dt)
    ahead = add_scaled(position, forward, _DRONE_LOOKAHEAD)
    safe_height = ground_height(arena.air.ground, ahead) + _CLEARANCE
    climb = _DRONE_HEIGHT_RATE * (max(player.place[2], safe_height) - position[2])
    climb = clamp(climb, -_DRONE_SINK, _DRONE_GROUND_CLIMB if position[2] < safe_height else _DRONE_CLIMB)
    velocity = add_scaled(scaled(forward, _DRONE_SPEED), UP, climb)
    _, _, hit = sweep_sphere(arena.colliders, position, velocity, _PROBE_RADIUS)  # one second ahead
    if hit != MISSED:
        velocity = scaled(UP, _DRONE_OBSTACLE_CLIMB)
    store_vector(body.velocity, velocity)
    store_vector(body.place, add_scaled(position, velocity, dt))
    store_vector(body.forward, forward)
    right = cos(heading), sin(heading), 0.0
    store_vector(body.up, normalized(add_scaled(UP, right, -yaw_rate)))  # It leans into the turn.
