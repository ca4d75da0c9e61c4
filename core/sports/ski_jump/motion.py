"""One step of a jump, whether it is solved, swept, baked or played."""

from math import atan2, cos, degrees, exp, hypot, sin, tan

from ...geometry.vectors import clamp, ramp
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline, kernel
from ...site.hill.profile import SPACING
from ..flight.wing import GRAVITY
from .aerodynamics import attack_for, in_posture, lift_kept, marasovic, wind_tunnel
from .settings import BEST_TORSO, STEADY, TUNNEL
from .state import NEVER, PUSH_SECONDS, Landing, Phase, Track

_FRICTION, _CROUCHED_DRAG, _STANDING_DRAG, _INRUN_DENSITY = 0.0175, 0.17, 0.5, 1.25
_OPENING, _RISING = 2.6, 2.0  # a second: into the flying pose, and out of it
_DEAF = 0.6  # seconds after the take-off in which the torso's input is ignored
_TORSO_LAG, _FASTEST_TORSO, _TUMBLE = 0.4, 60.0, -15.0
_LANDING_TORSO, _FLATTEST_LANDING = 70.0, 40.0
_SPIN = 420.0  # degrees a second, for each second of mistiming
_LANDING_LEAD, _LOWEST_FLIGHT = 0.5, 0.7  # A landing begins this many seconds, or metres, above the slope.
HARDEST_TELEMARK, HARDEST_LANDING = 2.0, 3.0  # metres of fall
_BRAKING, SLIDING = 6.0, 0.45  # m/s^2, and a fallen body's friction


@inline
def _look_up(table: Floats, column: int, at: float) -> float:
    place = clamp(at / SPACING, 0.0, len(table) - 1.000001)
    row = int(place)
    return table[row, column] + (place - row) * (table[row + 1, column] - table[row, column])


@inline
def height_at(track: Track, x: float) -> float:
    return _look_up(track.slope, 0, x)


@inline
def time_since_landing(jumper: Record) -> float:
    return jumper.time - jumper.landed_at if jumper.phase > Phase.FLIGHT.value else 0.0


@kernel
def step(jumper: Record, track: Track, seconds: float) -> None:
    """A step that ends one phase gives the rest of its time to the next."""
    if jumper.phase == Phase.GATE.value:
        _ride(jumper, track)
        return
    if jumper.phase == Phase.INRUN.value:
        seconds -= _run_in(jumper, track, seconds)
    if jumper.phase == Phase.FLIGHT.value and seconds > 0:
        seconds -= _fly(jumper, track, seconds)
    if jumper.phase >= Phase.OUTRUN.value and seconds > 0:
        _run_out(jumper, track, seconds)


@inline
def _ride(jumper: Record, track: Track) -> None:
    slope = _look_up(track.inrun, 2, jumper.to_go)
    jumper.x, jumper.z = _look_up(track.inrun, 0, jumper.to_go), _look_up(track.inrun, 1, jumper.to_go)
    jumper.vx, jumper.vz, jumper.skis = jumper.speed * cos(slope), -jumper.speed * sin(slope), -degrees(slope)


@inline
def _pull(jumper: Record, track: Track, to_go: float, speed: float) -> float:
    slope = _look_up(track.inrun, 2, to_go)
    jumper.load = cos(slope) + speed**2 * _look_up(track.inrun, 3, to_go) / GRAVITY
    area = _CROUCHED_DRAG + (_STANDING_DRAG - _CROUCHED_DRAG) * ramp(jumper.torso, 10.0, 90.0)
    # The friction and the areas were fitted to official speeds at this density.
    return GRAVITY * (sin(slope) - _FRICTION * jumper.load) - _INRUN_DENSITY * area * speed**2 / (
        2 * jumper.mass
    )


@inline
def _run_in(jumper: Record, track: Track, seconds: float) -> float:
    """By the midpoint rule. Returns the time used."""
    if jumper.time < jumper.pushed_at:
        jumper.torso += (jumper.wanted_torso - jumper.torso) * (1 - exp(-8 * seconds))
    middle = jumper.speed + _pull(jumper, track, jumper.to_go, jumper.speed) * seconds / 2
    pull = _pull(jumper, track, jumper.to_go - jumper.speed * seconds / 2, middle)
    jumper.most_load = max(jumper.most_load, jumper.load)
    leaves = middle * seconds >= jumper.to_go
    used = jumper.to_go / middle if leaves else seconds
    jumper.to_go, jumper.speed = jumper.to_go - middle * used, max(jumper.speed + pull * used, 0.5)
    jumper.time += used
    jumper.extended = ramp(jumper.time - jumper.pushed_at, 0.0, PUSH_SECONDS)
    _ride(jumper, track)
    if leaves:
        _take_off(jumper, track)
    return used


@inline
def _take_off(jumper: Record, track: Track) -> None:
    jumper.phase, jumper.took_off_at, jumper.edge_speed = Phase.FLIGHT.value, jumper.time, jumper.speed
    jumper.timing = timing = min(jumper.pushed_at + PUSH_SECONDS - jumper.time, PUSH_SECONDS)
    if jumper.model == TUNNEL and timing < 0:  # The body has stood in the wind since the push ended.
        kept = 1 + max(timing, -2.0) * _INRUN_DENSITY * _STANDING_DRAG * jumper.speed / (2 * jumper.mass)
        jumper.vx, jumper.vz = max(kept, 0.3) * jumper.vx, max(kept, 0.3) * jumper.vz
    push = jumper.push * push_fraction(timing)
    jumper.vx += push * sin(track.inrun[0, 2])
    jumper.vz += push * cos(track.inrun[0, 2])
    # A late push leaves too little forward rotation, and an early one too much.
    jumper.spin = _SPIN * (timing if timing > 0 else 0.6 * max(timing, -0.3))
    jumper.torso, jumper.torso_rate, jumper.load = BEST_TORSO, 0.0, 0.0


@kernel
def push_fraction(timing: float) -> float:
    """Of a perfect push, for one that ends this late."""
    return max(1 - timing / PUSH_SECONDS if timing > 0 else 1 + timing / (2 * PUSH_SECONDS), 0.0)


@inline
def _move_body(jumper: Record, track: Track, seconds: float) -> None:
    flown = jumper.time + seconds / 2 - jumper.took_off_at
    jumper.opened = 1 - exp(-_OPENING * flown)
    jumper.extended = min(jumper.extended + seconds / PUSH_SECONDS, 1.0)
    wanted = BEST_TORSO + (jumper.wanted_torso - BEST_TORSO) * ramp(flown, _DEAF, _DEAF + 0.1)
    # The body has momentum, so a sudden dive goes further than was meant.
    rate = clamp((wanted - jumper.torso) / _TORSO_LAG, -_FASTEST_TORSO, _FASTEST_TORSO)
    jumper.torso_rate += (rate - jumper.torso_rate) * (1 - exp(-seconds / 0.15))
    jumper.torso += (jumper.torso_rate + jumper.spin * exp(-flown / 0.9)) * seconds
    jumper.wobble += abs(jumper.torso - BEST_TORSO) * ramp(flown, _DEAF, 1.2) * (1 - jumper.upright) * seconds
    jumper.tumbled |= jumper.torso < _TUMBLE

    if jumper.lands_unaided and jumper.landing_at == NEVER and flown > 0.3:
        closing = -jumper.vz - jumper.vx * tan(_look_up(track.slope, 1, jumper.x))
        spare = jumper.z - height_at(track, jumper.x) - max(closing * _LANDING_LEAD, _LOWEST_FLIGHT)
        if spare < 0:
            jumper.landing_at = jumper.time + max(spare / max(closing, 0.1), -seconds)
    if not jumper.tumbled:
        jumper.upright = clamp((jumper.time + seconds / 2 - jumper.landing_at) * _RISING, 0.0, 1.0)


@inline
def _acceleration(
    jumper: Record, track: Track, x: float, z: float, vx: float, vz: float
) -> tuple[float, float]:
    slope = _look_up(track.slope, 1, x) if jumper.wind else 0.0
    ux, uz = vx + jumper.wind * cos(slope), vz - jumper.wind * sin(slope)
    descent, attack = degrees(atan2(-uz, ux)), jumper.attack
    if jumper.model == TUNNEL:
        attack = attack_for(jumper.torso, descent)
        height = z - height_at(track, x)
        lift, drag = in_posture(attack, jumper.opened, jumper.upright, height, jumper.fitted)
        lift *= 0.3 if jumper.tumbled else lift_kept(jumper.torso)
    else:
        lift, drag = wind_tunnel(attack) if jumper.model == STEADY else marasovic(attack)
    jumper.skis = jumper.opened * (attack - descent) - (1 - jumper.opened) * degrees(track.inrun[0, 2])
    factor = jumper.density * hypot(ux, uz) / (2 * jumper.mass)
    return factor * (-drag * ux - lift * uz), factor * (lift * ux - drag * uz) - GRAVITY


@inline
def _fly(jumper: Record, track: Track, h: float) -> float:
    """By Runge-Kutta's fourth-order rule. Returns the time used."""
    _move_body(jumper, track, h)
    x, z, vx, vz = jumper.x, jumper.z, jumper.vx, jumper.vz
    ax1, az1 = _acceleration(jumper, track, x, z, vx, vz)
    ax2, az2 = _acceleration(
        jumper, track, x + vx * h / 2, z + vz * h / 2, vx + ax1 * h / 2, vz + az1 * h / 2
    )
    ax3, az3 = _acceleration(
        jumper, track, x + vx * h / 2, z + vz * h / 2, vx + ax2 * h / 2, vz + az2 * h / 2
    )
    ax4, az4 = _acceleration(jumper, track, x + vx * h, z + vz * h, vx + ax3 * h, vz + az3 * h)
    dx, dz = h * (vx + h * (ax1 + ax2 + ax3) / 6), h * (vz + h * (az1 + az2 + az3) / 6)
    before, after = z - height_at(track, x), z + dz - height_at(track, x + dx)
    share = clamp(before / (before - after), 0.0, 1.0) if after < 0 else 1.0
    jumper.x, jumper.z, jumper.time = x + share * dx, z + share * dz, jumper.time + share * h
    jumper.vx += share * h * (ax1 + 2 * ax2 + 2 * ax3 + ax4) / 6
    jumper.vz += share * h * (az1 + 2 * az2 + 2 * az3 + az4) / 6
    jumper.speed, jumper.highest = hypot(jumper.vx, jumper.vz), max(jumper.highest, after)
    slope = _look_up(track.slope, 1, jumper.x)
    jumper.skis += ramp(jumper.upright, 0.0, 0.6) * (-degrees(slope) - jumper.skis)
    if after < 0:
        _land(jumper, track, slope)
    return share * h


@inline
def _land(jumper: Record, track: Track, slope: float) -> None:
    jumper.phase, jumper.landed_at, jumper.landed_x = Phase.OUTRUN.value, jumper.time, jumper.x
    jumper.distance, jumper.landing_speed = _look_up(track.slope, 2, jumper.x), jumper.speed
    jumper.landing_height = (jumper.vx * sin(slope) + jumper.vz * cos(slope)) ** 2 / (2 * GRAVITY)
    jumper.speed = jumper.vx * cos(slope) - jumper.vz * sin(slope)
    body = jumper.torso + jumper.upright * (_LANDING_TORSO - jumper.torso)
    if jumper.tumbled or body < _FLATTEST_LANDING or jumper.landing_height > HARDEST_LANDING:
        jumper.landing = Landing.FALL.value
    elif jumper.wants_telemark and jumper.upright > 0.55 and jumper.landing_height <= HARDEST_TELEMARK:
        jumper.landing = Landing.TELEMARK.value
    else:
        jumper.landing = Landing.TWO_FOOTED.value


@inline
def _run_out(jumper: Record, track: Track, seconds: float) -> None:
    """Held to the surface, with no bounce. Past the fall line the jumper brakes, to stop at the fence."""
    slope, room = _look_up(track.slope, 1, jumper.x), (len(track.slope) - 1) * SPACING - 6 - jumper.x
    friction = SLIDING if jumper.landing == Landing.FALL.value else 0.04
    pull = (
        GRAVITY * (sin(slope) - friction * cos(slope)) - _STANDING_DRAG * 0.6 * jumper.speed**2 / jumper.mass
    )
    if jumper.x > track.fall_line:
        pull = min(pull, -max(_BRAKING, jumper.speed**2 / (2 * max(room, 0.1))))
    jumper.speed = max(jumper.speed + pull * seconds, 0.0)
    jumper.vx, jumper.vz, jumper.skis = jumper.speed * cos(slope), -jumper.speed * sin(slope), -degrees(slope)
    jumper.x, jumper.time = jumper.x + jumper.vx * seconds, jumper.time + seconds
    jumper.z = height_at(track, jumper.x)
    if not jumper.speed:
        jumper.phase = Phase.STOPPED.value


@kernel
def run_until(start: int, stop: int, jumpers: Records, track: Track, seconds: float, phase: int) -> None:
    for i in range(start, stop):
        while jumpers[i].phase < phase and jumpers[i].time < 300:
            step(jumpers[i], track, seconds)
