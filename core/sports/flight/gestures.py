"""Reading the player's arms and sticks as a hawk's four controls (after Eastman 2009, "Hawk").

Positions are in metres from the head, in body axes: X right, Y forward, Z up. Side 0 is left, and 1 is right.
The controls are BANK in radians, PITCH from -1 to 1, FLAP from 0 to 1, and the SPREAD of the wings up to 1.

`inputs` has each hand's position (`hands`), rotation from its neutral grip (`turns`), velocity (`speeds`) and
angular velocity (`spins`), and the length of a spread arm (`reach`). `rules` are the flight's settings as
numbers. `player.effort` is the strength of flapping from 0 to 1, and `body.roll` is the angle that is left of
a barrel roll. `ramp(value, a, b)` runs from 0 at a to 1 at b, and is clamped.
"""

from math import asin, atan2, copysign, hypot, pi, radians

from ...geometry.quaternions import Quaternion, load_quaternion, rotate
from ...geometry.vectors import FORWARD, RIGHT, Vector, clamp, load_vector, ramp, subtract
from ...runtime.kernels import inline, kernel
from .settings import BOTH_HANDS, HAWK, LEFT_HAND
from .state import BANK, DT, FLAP, FOLD, PITCH, ROLL, SPREAD, Body, Event, Inputs, PackedRules, Player, Status

SHOULDER_HEIGHT = -0.25  # m above the eyes
MIN_SPREAD = 0.3  # the size of a folded wing
_SEATED_GAIN = 1.7
_SMOOTHING_RATE = 6  # 1/s
_DEAD_ZONE = radians(4)

# Arms are at rest when they hang lower, closer and stiller than this.
_REST_HEIGHT, _REST_HALF_WIDTH = -0.6, 0.4  # m
_REST_EFFORT = 0.1

# Bank and pitch
_MAX_HAWK_BANK, _MAX_BIRD_BANK = radians(60), radians(42)
_MIN_LEAN_BASELINE = 0.4  # m between the hands, so that hands held close give no wild lean
_ONE_HAND_FADE_START, _ONE_HAND_FADE_END = radians(35), radians(55)  # of wrist roll
_FULL_PITCH = radians(40)
_ONE_HAND_FLAP_MASK, _PITCH_FLAP_MASK = 0.85, 0.6  # the fractions that are ignored during hard flapping
_BARREL_ROLL_TILT = radians(70)
_BARREL_ROLL_STICK = 0.5

# Folding
_FOLD_START_REACH, _FOLD_END_REACH = 0.7, 0.35  # fractions of a spread arm
_FOLD_PITCH = 0.8  # the nose-down control that a full fold adds
_AUTO_DIVE_PITCH = 0.3  # the nose-down control from which an automatic dive can fold the wings fully
_AUTO_DIVE_START, _AUTO_DIVE_END = 0.3, 0.7  # sines of the dive's angle

# Flapping
_MIN_STROKE_SPEED, _FULL_STROKE_SPEED = 0.5, 2.0  # m/s at the stroke's peak
_MOVING_FRACTION = 0.3  # of the least stroke speed, below which the hands count as still
_MIN_SPEED_RATIO = 0.3  # of the slower hand to the faster
_MIN_STROKE_LENGTH = 0.15  # m
_FADE_PAUSE, _MAX_PAUSE = 0.4, 1.0  # seconds after a stroke, between which the effort fades
_BASE_STRENGTH, _EXTRA_STRENGTH = 0.7, 0.3  # of the slowest stroke, and what the fastest adds
_EFFORT_RATE = 8  # 1/s
_MIN_FLAP = 0.05

HandState = tuple[Vector, Quaternion, Vector, Vector]  # position, rotation, velocity and angular velocity


@inline
def arm_extension(sideways: float, height: float) -> float:
    """Return the distance from the chest to a hand that is this far to the side, and above the eyes."""
    return hypot(sideways, height - SHOULDER_HEIGHT)


@inline
def gesture_gain(rules: PackedRules) -> float:
    """Return the factor by which gestures are magnified, which is above 1 for a seated player."""
    return _SEATED_GAIN if rules.seated else 1.0


@inline
def controlling_hand(side: int, rules: PackedRules) -> int:
    """Return the side of the hand that moves the wing on this side."""
    return side if rules.hands == BOTH_HANDS else 0 if rules.hands == LEFT_HAND else 1


@inline
def hand_state(side: int, inputs: Inputs, rules: PackedRules) -> HandState:
    """Return a hand's position, rotation, velocity and angular velocity. An unused hand mirrors the other."""
    hand = controlling_hand(side, rules)
    flip = 1.0 if hand == side else -1.0
    position = load_vector(inputs.hands[hand])
    velocity = load_vector(inputs.speeds[hand])
    angular_velocity = load_vector(inputs.spins[hand])
    w, x, y, z = load_quaternion(inputs.turns[hand])
    return (
        (flip * position[0], position[1], position[2]),
        (w, x, flip * y, flip * z),
        (flip * velocity[0], velocity[1], velocity[2]),
        (angular_velocity[0], flip * angular_velocity[1], flip * angular_velocity[2]),
    )


@inline
def roll_angle(rotation: Quaternion) -> float:
    """Return the angle in radians by which a rotation lowers the right side."""
    return asin(clamp(-rotate(rotation, RIGHT)[2], -1.0, 1.0))


@inline
def _pitch_angle(rotation: Quaternion) -> float:
    """Return the angle in radians by which a rotation raises the forward axis."""
    return asin(clamp(rotate(rotation, FORWARD)[2], -1.0, 1.0))


@inline
def _past_dead_zone(angle: float) -> float:
    return copysign(max(abs(angle) - _DEAD_ZONE, 0.0), angle)


@kernel
def read_gestures(player: Player, body: Body, inputs: Inputs, rules: PackedRules) -> None:
    """Set `body.controls` from one step's inputs, and start a barrel roll if they ask for one.

    Tilting the arms or wrists banks, pitching the wrists pitches, beating the arms flaps, and drawing them in
    folds the wings. The sticks add to all four. The smoothed gestures in `player` are updated too.
    """
    left_position, left_rotation, left_velocity, _ = hand_state(0, inputs, rules)
    right_position, right_rotation, right_velocity, _ = hand_state(1, inputs, rules)
    gap = subtract(right_position, left_position)
    gain = gesture_gain(rules)
    half_width = hypot(gap[0], gap[1]) / 2
    _detect_flaps(player, gain * left_velocity[2], gain * right_velocity[2])

    # Hands that are lost or at rest fade out, which leaves a glide.
    is_hanging = max(left_position[2], right_position[2]) < _REST_HEIGHT and half_width < _REST_HALF_WIDTH
    is_resting = is_hanging and player.effort < _REST_EFFORT
    for side in range(2):
        weight = 1.0 if inputs.tracked[controlling_hand(side, rules)] and not is_resting else 0.0
        player.hand_weights[side] += (weight - player.hand_weights[side]) * _SMOOTHING_RATE * DT
    weight = min(player.hand_weights[0], player.hand_weights[1])
    for axis in (BANK, PITCH, FLAP):  # These are smoothed because a key is either up or down.
        player.stick[axis] += (inputs.stick[axis] - player.stick[axis]) * _SMOOTHING_RATE * DT

    if rules.hands == BOTH_HANDS:
        # Leaning the arms banks, and so does rolling the wrists. Doing both is no steeper.
        lean = atan2(-gap[2], max(2 * half_width, _MIN_LEAN_BASELINE))
        wrists = (roll_angle(left_rotation) + roll_angle(right_rotation)) / 2
        tilt = clamp(lean + wrists, min(min(lean, wrists), 0.0), max(max(lean, wrists), 0.0))
    else:
        # A single wrist also rolls when its arm flaps or is lowered to rest, and neither is meant as a bank.
        tilt = roll_angle(load_quaternion(inputs.turns[controlling_hand(0, rules)]))
        fade = ramp(abs(tilt), _ONE_HAND_FADE_END, _ONE_HAND_FADE_START)
        tilt *= (1 - _ONE_HAND_FLAP_MASK * player.effort) * fade
    max_bank = _MAX_HAWK_BANK if rules.mode == HAWK else _MAX_BIRD_BANK
    bank = weight * gain * _past_dead_zone(tilt) + max_bank * player.stick[BANK]
    wrist_pitch = (_pitch_angle(left_rotation) + _pitch_angle(right_rotation)) / 2
    pitch = gain * _past_dead_zone(wrist_pitch) / _FULL_PITCH
    pitch = clamp(weight * pitch * (1 - _PITCH_FLAP_MASK * player.effort) + player.stick[PITCH], -1.0, 1.0)
    flap = max(player.effort, 1.0 * inputs.stick[FLAP])
    flap = flap if flap > _MIN_FLAP else 0.0

    # Arms that hang straight down are still extended, so they do not fold the wings.
    extension = max(arm_extension(half_width, left_position[2]), arm_extension(half_width, right_position[2]))
    reach = extension / inputs.reach
    fold = max(weight * ramp(reach, _FOLD_START_REACH, _FOLD_END_REACH), 1.0 * inputs.stick[FOLD])
    if rules.mode == HAWK and not flap:
        pitch = max(pitch - _FOLD_PITCH * fold, -1.0)  # Folding is meant as a dive, not as a faster glide.
    if rules.mode == HAWK and rules.auto_dive:
        steepness = ramp(-body.forward[2], _AUTO_DIVE_START, _AUTO_DIVE_END)
        fold = max(fold, ramp(-pitch, 0.0, _AUTO_DIVE_PITCH) * steepness)
    fold = 0.0 if flap else fold
    player.spread += (1 - (1 - MIN_SPREAD) * fold - player.spread) * _SMOOTHING_RATE * DT

    if not body.roll and body.status == Status.FLYING.value and rules.mode == HAWK:
        if abs(inputs.stick[ROLL]) > _BARREL_ROLL_STICK:
            body.roll = copysign(2 * pi, inputs.stick[ROLL])
        elif weight * abs(tilt) > _BARREL_ROLL_TILT:
            body.roll = copysign(2 * pi, tilt)
    body.controls[BANK] = clamp(bank, -max_bank, max_bank)
    body.controls[PITCH] = pitch
    body.controls[FLAP] = flap
    body.controls[SPREAD] = player.spread


@inline
def _detect_flaps(player: Player, left: float, right: float) -> None:
    """Update `player.effort` from the upward speed of each hand.

    Flapping is both hands moving the same way, in strokes that alternate and come close together.
    Each downstroke of it sets the FLAP bit of `player.events`.
    """
    slower, faster = min(abs(left), abs(right)), max(abs(left), abs(right))
    is_together = left * right > 0 and slower > _MIN_SPEED_RATIO * faster
    speed = abs(left + right) / 2
    player.since_stroke += DT
    if is_together and speed > _MOVING_FRACTION * _MIN_STROKE_SPEED:
        direction = copysign(1.0, left)
        if direction != player.stroke_direction:
            player.stroke_direction = direction
            player.stroke_travel = player.stroke_peak = 0.0
        player.stroke_travel += speed * DT
        player.stroke_peak = max(player.stroke_peak, speed)
        if player.stroke_travel > _MIN_STROKE_LENGTH and player.stroke_peak > _MIN_STROKE_SPEED:
            if direction != player.last_stroke_direction:
                player.flapping = player.since_stroke < _MAX_PAUSE
                if player.flapping and direction < 0:
                    player.events |= Event.FLAP.value
            player.last_stroke_direction = direction
            player.since_stroke = 0.0
            briskness = ramp(player.stroke_peak, _MIN_STROKE_SPEED, _FULL_STROKE_SPEED)
            player.stroke_strength = _BASE_STRENGTH + _EXTRA_STRENGTH * briskness
    player.flapping = player.flapping and player.since_stroke < _MAX_PAUSE
    target = 0.0
    if player.flapping:
        target = player.stroke_strength * ramp(player.since_stroke, _MAX_PAUSE, _FADE_PAUSE)
    player.effort += (target - player.effort) * _EFFORT_RATE * DT
