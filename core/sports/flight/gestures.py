"""What the arms and the sticks ask for, as a hawk's four controls (after Eastman 2009, "Hawk")."""

from math import asin, atan2, copysign, hypot, pi, radians

from ...geometry.quaternions import Quaternion, load_quaternion, rotate
from ...geometry.vectors import FORWARD, RIGHT, Vector, clamp, load_vector, ramp, subtract
from ...runtime.arrays import Record
from ...runtime.kernels import inline, kernel
from .settings import BOTH_HANDS, HAWK, LEFT_HAND
from .state import BANK, DT, FLAP, FOLD, PITCH, ROLL, SPREAD, Event, Status

SHOULDERS = -0.25  # metres above the eyes
_STEEPEST_BANK, _STEEPEST_BIRD_BANK, LEAST_SPREAD = radians(60), radians(42), 0.3
_FULL_PITCH, _DEAD_ZONE, _ROLL_BEYOND = radians(40), radians(4), radians(70)
_SLOWEST_STROKE, _SHORTEST_STROKE, _LONGEST_PAUSE = 0.5, 0.15, 1.0  # m/s, m, s
_SEATED_GAIN = 1.7

Arm = tuple[Vector, Quaternion, Vector, Vector]  # the hand's place, turn, speed and spin


@inline
def reach_of(width: float, height: float) -> float:
    """Of a hand this far to the side and above the eyes. A hanging arm is long, so it glides."""
    return hypot(width, height - SHOULDERS)


@inline
def gain_of(rules: Record) -> float:
    return _SEATED_GAIN if rules.seated else 1.0


@inline
def hand_for(side: int, rules: Record) -> int:
    return side if rules.hands == BOTH_HANDS else 0 if rules.hands == LEFT_HAND else 1


@inline
def arm_of(side: int, inputs: Record, rules: Record) -> Arm:
    """An arm that is not in use mirrors the other."""
    hand = hand_for(side, rules)
    flip = 1.0 if hand == side else -1.0
    place, speed, spin = (
        load_vector(inputs.hands[hand]),
        load_vector(inputs.speeds[hand]),
        load_vector(inputs.spins[hand]),
    )
    w, x, y, z = load_quaternion(inputs.turns[hand])
    return (
        (flip * place[0], place[1], place[2]),
        (w, x, flip * y, flip * z),
        (flip * speed[0], speed[1], speed[2]),
        (spin[0], flip * spin[1], flip * spin[2]),
    )


@inline
def roll_of(turn: Quaternion) -> float:
    return asin(clamp(-rotate(turn, RIGHT)[2], -1.0, 1.0))


@inline
def _pitch_of(turn: Quaternion) -> float:
    return asin(clamp(rotate(turn, FORWARD)[2], -1.0, 1.0))


@inline
def _past_dead_zone(angle: float) -> float:
    return copysign(max(abs(angle) - _DEAD_ZONE, 0.0), angle)


@kernel
def read_gestures(player: Record, body: Record, inputs: Record, rules: Record) -> None:
    left, right = arm_of(0, inputs, rules), arm_of(1, inputs, rules)
    gap, gain = subtract(right[0], left[0]), gain_of(rules)
    width = hypot(gap[0], gap[1]) / 2
    _detect_flaps(player, gain * left[2][2], gain * right[2][2])

    hanging = max(left[0][2], right[0][2]) < -0.6 and width < 0.4
    resting = hanging and player.effort < 0.1
    for side in range(2):
        alert = 1.0 if inputs.tracked[hand_for(side, rules)] and not resting else 0.0
        player.alert[side] += (alert - player.alert[side]) * 6 * DT
    alert = min(player.alert[0], player.alert[1])
    for k in (BANK, PITCH, FLAP):  # A key is all or nothing.
        player.stick[k] += (inputs.stick[k] - player.stick[k]) * 6 * DT

    if rules.hands == BOTH_HANDS:
        # Leaning the arms banks, and so does rolling the wrists. Doing both is no steeper.
        lean, wrists = atan2(-gap[2], max(2 * width, 0.4)), (roll_of(left[1]) + roll_of(right[1])) / 2
        tilt = clamp(lean + wrists, min(min(lean, wrists), 0.0), max(max(lean, wrists), 0.0))
    else:
        # One arm rolls its wrist when it flaps too, and on its way down to rest.
        tilt = roll_of(load_quaternion(inputs.turns[hand_for(0, rules)]))
        tilt *= (1 - 0.85 * player.effort) * ramp(abs(tilt), radians(55), radians(35))
    steepest = _STEEPEST_BANK if rules.mode == HAWK else _STEEPEST_BIRD_BANK
    bank = alert * gain * _past_dead_zone(tilt) + steepest * player.stick[BANK]
    pitch = gain * _past_dead_zone((_pitch_of(left[1]) + _pitch_of(right[1])) / 2) / _FULL_PITCH
    pitch = clamp(alert * pitch * (1 - 0.6 * player.effort) + player.stick[PITCH], -1.0, 1.0)
    flap = max(player.effort, 1.0 * inputs.stick[FLAP])
    flap = flap if flap > 0.05 else 0.0

    reach = max(reach_of(width, left[0][2]), reach_of(width, right[0][2])) / inputs.reach
    fold = max(alert * ramp(reach, 0.7, 0.35), 1.0 * inputs.stick[FOLD])
    if rules.mode == HAWK and not flap:
        pitch = max(pitch - 0.8 * fold, -1.0)  # Folding is meant as a dive, not as a faster glide.
    if rules.mode == HAWK and rules.auto_dive:
        fold = max(fold, ramp(-pitch, 0.0, 0.3) * ramp(-body.forward[2], 0.3, 0.7))
    fold = 0.0 if flap else fold
    player.spread += (1 - (1 - LEAST_SPREAD) * fold - player.spread) * 6 * DT

    if not body.roll and body.status == Status.FLYING.value and rules.mode == HAWK:
        if abs(inputs.stick[ROLL]) > 0.5:
            body.roll = copysign(2 * pi, inputs.stick[ROLL])
        elif alert * abs(tilt) > _ROLL_BEYOND:
            body.roll = copysign(2 * pi, tilt)
    body.controls[BANK] = clamp(bank, -steepest, steepest)
    body.controls[PITCH], body.controls[FLAP], body.controls[SPREAD] = pitch, flap, player.spread


@inline
def _detect_flaps(player: Record, left: float, right: float) -> None:
    """A flap is both hands moving the same way, in strokes that alternate and come close together."""
    together = left * right > 0 and min(abs(left), abs(right)) > 0.3 * max(abs(left), abs(right))
    speed = abs(left + right) / 2
    player.since_stroke += DT
    if together and speed > 0.3 * _SLOWEST_STROKE:
        way = copysign(1.0, left)
        if way != player.stroke_way:
            player.stroke_way, player.stroke_travel, player.stroke_peak = way, 0.0, 0.0
        player.stroke_travel += speed * DT
        player.stroke_peak = max(player.stroke_peak, speed)
        if player.stroke_travel > _SHORTEST_STROKE and player.stroke_peak > _SLOWEST_STROKE:
            if way != player.last_way:
                player.flapping = player.since_stroke < _LONGEST_PAUSE
                if player.flapping and way < 0:
                    player.events |= Event.FLAP.value
            player.last_way, player.since_stroke = way, 0.0
            player.vigour = 0.7 + 0.3 * ramp(player.stroke_peak, _SLOWEST_STROKE, 2.0)
    player.flapping = player.flapping and player.since_stroke < _LONGEST_PAUSE
    wanted = player.vigour * ramp(player.since_stroke, _LONGEST_PAUSE, 0.4) if player.flapping else 0.0
    player.effort += (wanted - player.effort) * 8 * DT
