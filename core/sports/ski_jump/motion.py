"""The equations of motion of a ski jumper: down the in-run, off the table, through the air and to a stop.

The jumper is a point mass in the hill's vertical plane. The origin is the edge of the take-off table, +X is
downhill and +Z is up. Slopes are radians, positive downwards. Pitches of the torso and the skis are degrees
above level. `jumper.to_go` is the length of in-run that is left. `opened`, `extended` and `upright` run from
0 to 1 as the skis form a V, the legs push off, and the body rises for the landing.

A `Track` has two tables: `inrun` by the length up from the edge, and `landing` by X. A jumper's `load` is the
force on the in-run in body weights, and `timing` is the seconds by which the push ends after the edge. Times
such as `pushed_at` are NEVER until they happen. The model TUNNEL follows the posture, and the other two hold
one angle of attack. Lift and drag are areas: forces over the dynamic pressure. A telemark is a landing with
one foot ahead. `ramp(value, a, b)` runs from 0 at a to 1 at b, and is clamped.
"""

from math import atan2, cos, degrees, exp, hypot, sin, tan

from ...geometry.vectors import clamp, ramp
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline, kernel
from ...site.hill.profile import SPACING
from ..flight.wing import GRAVITY
from .aerodynamics import angle_of_attack, flat_plate_areas, lift_fraction, posture_areas, wind_tunnel_areas
from .settings import BEST_TORSO, CROUCHED_TORSO, STANDING_TORSO, STEADY, TUNNEL
from .state import (
    INRUN_CURVATURE,
    INRUN_SLOPE,
    INRUN_X,
    INRUN_Z,
    LANDING_DISTANCE,
    LANDING_SLOPE,
    LANDING_Z,
    NEVER,
    PUSH_SECONDS,
    Jumper,
    Landing,
    Phase,
    Track,
)

MAX_JUMP_SECONDS = 300

# The in-run. The friction and the drag areas were fitted to official speeds at this air density.
_INRUN_FRICTION = 0.0175
_CROUCHED_DRAG_AREA, _STANDING_DRAG_AREA = 0.17, 0.5  # m²
_INRUN_AIR_DENSITY = 1.25  # kg/m³
_CROUCH_RATE = 8  # 1/s
_MIN_INRUN_SPEED = 0.5  # m/s

# The take-off
_MAX_STANDING_SECONDS = 2.0  # of drag after an early push
_MIN_SPEED_FRACTION = 0.3  # that is left after that drag
_SPIN_PER_MISTIMING = 420.0  # degrees a second, for each second
_EARLY_SPIN_FRACTION = 0.6
_MAX_EARLY_SPIN_SECONDS = 0.3
_SPIN_DECAY_SECONDS = 0.9

# The posture in flight
_OPENING_RATE = 2.6  # 1/s
_CONTROL_DELAY, _CONTROL_FADE_IN = 0.6, 0.1  # seconds after the take-off before the torso can be steered
_TORSO_LAG, _TORSO_RATE_LAG = 0.4, 0.15  # seconds
_MAX_TORSO_RATE = 60.0  # degrees a second
_FULLY_JUDGED_AFTER = 1.2  # seconds of flight
_TUMBLING_TORSO = -15.0
_TUMBLED_LIFT_FRACTION = 0.3

# The landing
_MIN_FLIGHT_SECONDS = 0.3
# It begins this long before touching down, or this many metres above the snow.
_LANDING_LEAD_SECONDS, _LANDING_LEAD_HEIGHT = 0.5, 0.7
_MIN_SINK_SPEED = 0.1  # m/s
_RISING_RATE = 2.0  # 1/s
_SKIS_LEVEL_UPRIGHT = 0.6  # the `upright` at which the skis are parallel to the slope
_MIN_TELEMARK_UPRIGHT = 0.55
_UPRIGHT_TORSO, _MIN_LANDING_TORSO = 70.0, 40.0
HARDEST_TELEMARK, HARDEST_LANDING = 2.0, 3.0  # metres of a vertical drop with the same impact

# The outrun
_SKI_FRICTION, FALLEN_FRICTION = 0.04, 0.45
_HALF_OUTRUN_AIR_DENSITY = 0.6  # kg/m³
_MIN_BRAKING = 6.0  # m/s²
_STOPPING_MARGIN = 6  # metres before the outrun's end
_MIN_BRAKING_DISTANCE = 0.1  # metres

_INSIDE_LAST_ROW = 1.000001  # rows from a table's length, so that there is always a next row


@inline
def _interpolate(table: Floats, column: int, metres: float) -> float:
    """Return a column's value this far along a table whose rows are `SPACING` apart."""
    index = clamp(metres / SPACING, 0.0, len(table) - _INSIDE_LAST_ROW)
    row = int(index)
    return table[row, column] + (index - row) * (table[row + 1, column] - table[row, column])


@inline
def height_at(track: Track, x: float) -> float:
    """Return the landing slope's Z at this X."""
    return _interpolate(track.landing, LANDING_Z, x)


@inline
def time_since_landing(jumper: Jumper) -> float:
    """Return the seconds since the jumper touched down, or 0 before that."""
    return jumper.time - jumper.landed_at if jumper.phase > Phase.FLIGHT.value else 0.0


@kernel
def step(jumper: Jumper, track: Track, dt: float) -> None:
    """Advance the jumper by `dt` seconds. If a phase ends within them, the next phase gets the rest."""
    if jumper.phase == Phase.GATE.value:
        _set_on_inrun(jumper, track)
        return
    if jumper.phase == Phase.INRUN.value:
        dt -= _step_inrun(jumper, track, dt)
    if jumper.phase == Phase.FLIGHT.value and dt > 0:
        dt -= _step_flight(jumper, track, dt)
    if jumper.phase >= Phase.OUTRUN.value and dt > 0:
        _step_outrun(jumper, track, dt)


@inline
def _set_on_inrun(jumper: Jumper, track: Track) -> None:
    """Set the position, the velocity and the skis' pitch from `to_go` and the speed."""
    slope = _interpolate(track.inrun, INRUN_SLOPE, jumper.to_go)
    x = _interpolate(track.inrun, INRUN_X, jumper.to_go)
    z = _interpolate(track.inrun, INRUN_Z, jumper.to_go)
    jumper.x, jumper.z = x, z
    jumper.vx, jumper.vz = jumper.speed * cos(slope), -jumper.speed * sin(slope)
    jumper.skis = -degrees(slope)


@inline
def _inrun_acceleration(jumper: Jumper, track: Track, to_go: float, speed: float) -> float:
    """Return the acceleration along the in-run at this point and speed, and set the jumper's `load`."""
    slope = _interpolate(track.inrun, INRUN_SLOPE, to_go)
    jumper.load = cos(slope) + speed**2 * _interpolate(track.inrun, INRUN_CURVATURE, to_go) / GRAVITY
    standing = ramp(jumper.torso, CROUCHED_TORSO, STANDING_TORSO)
    drag_area = _CROUCHED_DRAG_AREA + (_STANDING_DRAG_AREA - _CROUCHED_DRAG_AREA) * standing
    without_drag = GRAVITY * (sin(slope) - _INRUN_FRICTION * jumper.load)
    return without_drag - _INRUN_AIR_DENSITY * drag_area * speed**2 / (2 * jumper.mass)


@inline
def _step_inrun(jumper: Jumper, track: Track, dt: float) -> float:
    """Return the time used in a step down the in-run by the midpoint rule, which stops at the edge."""
    if jumper.time < jumper.pushed_at:
        jumper.torso += (jumper.wanted_torso - jumper.torso) * (1 - exp(-_CROUCH_RATE * dt))
    mid_speed = jumper.speed + _inrun_acceleration(jumper, track, jumper.to_go, jumper.speed) * dt / 2
    acceleration = _inrun_acceleration(jumper, track, jumper.to_go - jumper.speed * dt / 2, mid_speed)
    jumper.most_load = max(jumper.most_load, jumper.load)
    reaches_edge = mid_speed * dt >= jumper.to_go
    time_used = jumper.to_go / mid_speed if reaches_edge else dt
    jumper.to_go -= mid_speed * time_used
    jumper.speed = max(jumper.speed + acceleration * time_used, _MIN_INRUN_SPEED)
    jumper.time += time_used
    jumper.extended = ramp(jumper.time - jumper.pushed_at, 0.0, PUSH_SECONDS)
    _set_on_inrun(jumper, track)
    if reaches_edge:
        _take_off(jumper, track)
    return time_used


@inline
def _take_off(jumper: Jumper, track: Track) -> None:
    """Begin the flight, with the push and the rotation that the take-off's timing gives."""
    jumper.phase = Phase.FLIGHT.value
    jumper.took_off_at = jumper.time
    jumper.edge_speed = jumper.speed
    timing = min(jumper.pushed_at + PUSH_SECONDS - jumper.time, PUSH_SECONDS)
    jumper.timing = timing
    if jumper.model == TUNNEL and timing < 0:  # The body has stood in the wind since the push ended.
        standing_time = max(timing, -_MAX_STANDING_SECONDS)  # negative, like the change that it causes
        change = standing_time * _INRUN_AIR_DENSITY * _STANDING_DRAG_AREA * jumper.speed / (2 * jumper.mass)
        speed_fraction = max(1 + change, _MIN_SPEED_FRACTION)
        jumper.vx, jumper.vz = speed_fraction * jumper.vx, speed_fraction * jumper.vz
    push = jumper.push * push_fraction(timing)
    jumper.vx += push * sin(track.inrun[0, INRUN_SLOPE])
    jumper.vz += push * cos(track.inrun[0, INRUN_SLOPE])
    # A late push leaves too little forward rotation, and an early one too much.
    mistiming = timing if timing > 0 else _EARLY_SPIN_FRACTION * max(timing, -_MAX_EARLY_SPIN_SECONDS)
    jumper.spin = _SPIN_PER_MISTIMING * mistiming
    jumper.torso = BEST_TORSO
    jumper.torso_rate = 0.0
    jumper.load = 0.0


@kernel
def push_fraction(timing: float) -> float:
    """Return the fraction of a perfect push that is left when it ends `timing` seconds after the edge."""
    return max(1 - timing / PUSH_SECONDS if timing > 0 else 1 + timing / (2 * PUSH_SECONDS), 0.0)


@inline
def _update_posture(jumper: Jumper, track: Track, dt: float) -> None:
    """Open the skis, move the torso towards its wanted pitch, and rise for the landing when it is due.

    The torso's error is summed in `jumper.wobble` for the judges, and too steep a dive sets `tumbled`.
    """
    flight_time = jumper.time + dt / 2 - jumper.took_off_at
    jumper.opened = 1 - exp(-_OPENING_RATE * flight_time)
    jumper.extended = min(jumper.extended + dt / PUSH_SECONDS, 1.0)

    control = ramp(flight_time, _CONTROL_DELAY, _CONTROL_DELAY + _CONTROL_FADE_IN)
    target_torso = BEST_TORSO + (jumper.wanted_torso - BEST_TORSO) * control
    # The body has momentum, so a sudden dive goes further than was meant.
    target_rate = clamp((target_torso - jumper.torso) / _TORSO_LAG, -_MAX_TORSO_RATE, _MAX_TORSO_RATE)
    jumper.torso_rate += (target_rate - jumper.torso_rate) * (1 - exp(-dt / _TORSO_RATE_LAG))
    jumper.torso += (jumper.torso_rate + jumper.spin * exp(-flight_time / _SPIN_DECAY_SECONDS)) * dt
    torso_error = abs(jumper.torso - BEST_TORSO)
    judged_error = torso_error * ramp(flight_time, _CONTROL_DELAY, _FULLY_JUDGED_AFTER)
    jumper.wobble += judged_error * (1 - jumper.upright) * dt
    jumper.tumbled |= jumper.torso < _TUMBLING_TORSO

    if jumper.lands_unaided and jumper.landing_at == NEVER and flight_time > _MIN_FLIGHT_SECONDS:
        sink_speed = -jumper.vz - jumper.vx * tan(_interpolate(track.landing, LANDING_SLOPE, jumper.x))
        height = jumper.z - height_at(track, jumper.x)
        spare_height = height - max(sink_speed * _LANDING_LEAD_SECONDS, _LANDING_LEAD_HEIGHT)
        if spare_height < 0:  # The landing was due within the last step.
            jumper.landing_at = jumper.time + max(spare_height / max(sink_speed, _MIN_SINK_SPEED), -dt)
    if not jumper.tumbled:
        jumper.upright = clamp((jumper.time + dt / 2 - jumper.landing_at) * _RISING_RATE, 0.0, 1.0)


@inline
def _flight_acceleration(
    jumper: Jumper, track: Track, x: float, z: float, vx: float, vz: float
) -> tuple[float, float]:
    """Return the X and Z acceleration at this position and velocity, and set the pitch of the skis."""
    slope = _interpolate(track.landing, LANDING_SLOPE, x) if jumper.wind else 0.0
    air_vx, air_vz = vx + jumper.wind * cos(slope), vz - jumper.wind * sin(slope)  # relative to the air
    descent = degrees(atan2(-air_vz, air_vx))
    attack = jumper.attack
    if jumper.model == TUNNEL:
        attack = angle_of_attack(jumper.torso, descent)
        height = z - height_at(track, x)
        lift, drag = posture_areas(attack, jumper.opened, jumper.upright, height, jumper.fitted)
        lift *= _TUMBLED_LIFT_FRACTION if jumper.tumbled else lift_fraction(jumper.torso)
    else:
        lift, drag = wind_tunnel_areas(attack) if jumper.model == STEADY else flat_plate_areas(attack)
    # The skis leave the table at its slope, and turn to their angle of attack as they open.
    table_slope = degrees(track.inrun[0, INRUN_SLOPE])
    jumper.skis = jumper.opened * (attack - descent) - (1 - jumper.opened) * table_slope
    factor = jumper.density * hypot(air_vx, air_vz) / (2 * jumper.mass)
    return factor * (-drag * air_vx - lift * air_vz), factor * (lift * air_vx - drag * air_vz) - GRAVITY


@inline
def _step_flight(jumper: Jumper, track: Track, dt: float) -> float:
    """Return the time used in a fourth-order Runge-Kutta step through the air, which stops at the snow."""
    _update_posture(jumper, track, dt)
    x, z, vx, vz = jumper.x, jumper.z, jumper.vx, jumper.vz
    ax1, az1 = _flight_acceleration(jumper, track, x, z, vx, vz)
    ax2, az2 = _flight_acceleration(
        jumper, track, x + vx * dt / 2, z + vz * dt / 2, vx + ax1 * dt / 2, vz + az1 * dt / 2
    )
    ax3, az3 = _flight_acceleration(
        jumper, track, x + vx * dt / 2, z + vz * dt / 2, vx + ax2 * dt / 2, vz + az2 * dt / 2
    )
    ax4, az4 = _flight_acceleration(jumper, track, x + vx * dt, z + vz * dt, vx + ax3 * dt, vz + az3 * dt)
    dx = dt * (vx + dt * (ax1 + ax2 + ax3) / 6)
    dz = dt * (vz + dt * (az1 + az2 + az3) / 6)

    height_before = z - height_at(track, x)
    height_after = z + dz - height_at(track, x + dx)
    fraction = clamp(height_before / (height_before - height_after), 0.0, 1.0) if height_after < 0 else 1.0
    jumper.x, jumper.z = x + fraction * dx, z + fraction * dz
    jumper.time += fraction * dt
    jumper.vx += fraction * dt * (ax1 + 2 * ax2 + 2 * ax3 + ax4) / 6
    jumper.vz += fraction * dt * (az1 + 2 * az2 + 2 * az3 + az4) / 6
    jumper.speed = hypot(jumper.vx, jumper.vz)
    jumper.highest = max(jumper.highest, height_after)
    slope = _interpolate(track.landing, LANDING_SLOPE, jumper.x)
    jumper.skis += ramp(jumper.upright, 0.0, _SKIS_LEVEL_UPRIGHT) * (-degrees(slope) - jumper.skis)
    if height_after < 0:
        _land(jumper, track, slope)
    return fraction * dt


@inline
def _land(jumper: Jumper, track: Track, slope: float) -> None:
    """End the flight: measure the jump, keep the velocity along the slope, and decide the kind of landing."""
    jumper.phase = Phase.OUTRUN.value
    jumper.landed_at = jumper.time
    jumper.landed_x = jumper.x
    jumper.distance = _interpolate(track.landing, LANDING_DISTANCE, jumper.x)
    jumper.landing_speed = jumper.speed
    normal_speed = jumper.vx * sin(slope) + jumper.vz * cos(slope)
    jumper.landing_height = normal_speed**2 / (2 * GRAVITY)
    jumper.speed = jumper.vx * cos(slope) - jumper.vz * sin(slope)
    torso = jumper.torso + jumper.upright * (_UPRIGHT_TORSO - jumper.torso)
    if jumper.tumbled or torso < _MIN_LANDING_TORSO or jumper.landing_height > HARDEST_LANDING:
        jumper.landing = Landing.FALL.value
    elif (
        jumper.wants_telemark
        and jumper.upright > _MIN_TELEMARK_UPRIGHT
        and jumper.landing_height <= HARDEST_TELEMARK
    ):
        jumper.landing = Landing.TELEMARK.value
    else:
        jumper.landing = Landing.TWO_FOOTED.value


@inline
def _step_outrun(jumper: Jumper, track: Track, dt: float) -> None:
    """Slide along the surface, with no bounce. Past the fall line, brake enough to stop before the fence."""
    slope = _interpolate(track.landing, LANDING_SLOPE, jumper.x)
    room = (len(track.landing) - 1) * SPACING - _STOPPING_MARGIN - jumper.x
    friction = FALLEN_FRICTION if jumper.landing == Landing.FALL.value else _SKI_FRICTION
    acceleration = GRAVITY * (sin(slope) - friction * cos(slope))
    acceleration -= _STANDING_DRAG_AREA * _HALF_OUTRUN_AIR_DENSITY * jumper.speed**2 / jumper.mass
    if jumper.x > track.fall_line:
        needed_braking = jumper.speed**2 / (2 * max(room, _MIN_BRAKING_DISTANCE))
        acceleration = min(acceleration, -max(_MIN_BRAKING, needed_braking))
    jumper.speed = max(jumper.speed + acceleration * dt, 0.0)
    jumper.vx, jumper.vz = jumper.speed * cos(slope), -jumper.speed * sin(slope)
    jumper.skis = -degrees(slope)
    jumper.x += jumper.vx * dt
    jumper.time += dt
    jumper.z = height_at(track, jumper.x)
    if not jumper.speed:
        jumper.phase = Phase.STOPPED.value


@kernel
def run_until(start: int, stop: int, jumpers: Records, track: Track, dt: float, phase: int) -> None:
    """Step each of `jumpers[start:stop]` until it reaches this phase."""
    for i in range(start, stop):
        while jumpers[i].phase < phase and jumpers[i].time < MAX_JUMP_SECONDS:
            step(jumpers[i], track, dt)
