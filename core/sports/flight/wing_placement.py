"""The position and motion of the player's two wings, from the hands and the sticks.

Everything is in metres from the head, in body axes: X right, Y forward and Z up. Side 0 is the left.
A wing is a parallelogram, given by its front root corner (ROOT) and the edges from there (SPAN and CHORD).

`player.hand_weights` say how far each wing follows its hand, from 0 to 1. `player.spread` is the wings' size,
which is 1 unless they are folded. `rules` are the flight's settings as numbers. `hand_state` returns a hand's
position, rotation, velocity and angular velocity, and `gesture_gain` magnifies a seated player's motion.
"""

from math import atan, cos, pi, radians, sin

from ...geometry.quaternions import IDENTITY, from_axis_angle, multiply, nlerp, rotate
from ...geometry.vectors import (
    FORWARD,
    RIGHT,
    UP,
    add,
    add_scaled,
    cross,
    lerp,
    scaled,
    store_vector,
    subtract,
)
from ...runtime.kernels import kernel
from .gestures import SHOULDER_HEIGHT, gesture_gain, hand_state, roll_angle
from .settings import BIRD
from .state import (
    ANGULAR_VELOCITY,
    BANK,
    CHORD,
    DT,
    FLAP,
    PITCH,
    ROOT,
    SPAN,
    VELOCITY,
    Body,
    Event,
    Inputs,
    PackedRules,
    Player,
)
from .wing import GRAVITY

_CHEST = (0.0, 0.0, SHOULDER_HEIGHT)  # m from the head
# Where a hand that is lost or at rest is taken to be: m to the side and ahead.
_DEFAULT_HAND_OUT, _DEFAULT_HAND_AHEAD = 0.7, 0.25
_STICK_WINGBEAT = 1.4 * 2 * pi  # rad/s
# What a full stick does to the wings.
_STICK_STROKE, _STICK_PITCH, _STICK_LEAN = radians(22), radians(25), radians(30)
_MIN_STICK_FLAP = 0.3  # for a wingbeat to count as an `Event.FLAP`
_FOLDED_PITCH = radians(-45)
_THRUST_INTO_LIFT = 0.7  # The wings are set nose up, so that they turn this fraction of the thrust into lift.


@kernel
def update_wings(player: Player, body: Body, inputs: Inputs, rules: PackedRules) -> None:
    """Write the shape, velocity and angular velocity of both wings to `player.wings`.

    Each wing is fixed to its hand. The sticks add a flap, a pitch and a lean about the chest. This also
    advances `player.stick_beat`, the phase of that flap, and sets the FLAP event once in each beat.
    """
    last_phase = player.stick_beat
    player.stick_beat = (player.stick_beat + _STICK_WINGBEAT * DT) % (2 * pi)
    if player.stick[FLAP] > _MIN_STICK_FLAP and last_phase < pi <= player.stick_beat:
        player.events |= Event.FLAP.value
    amplitude = _STICK_STROKE * player.stick[FLAP]
    incidence = atan(_THRUST_INTO_LIFT * rules.thrust / GRAVITY) if rules.mode == BIRD else 0.0
    pitch = from_axis_angle(
        RIGHT, incidence + _STICK_PITCH * player.stick[PITCH] + _FOLDED_PITCH * (1 - player.spread)
    )
    # The hands' rotations from their neutral grips fade out while they are lost or at rest.
    _, left_rotation, _, _ = hand_state(0, inputs, rules)
    left_wrist = nlerp(IDENTITY, left_rotation, player.hand_weights[0])
    _, right_rotation, _, _ = hand_state(1, inputs, rules)
    right_wrist = nlerp(IDENTITY, right_rotation, player.hand_weights[1])
    wrists = left_wrist, right_wrist
    # The part of the bank that the wrists do not already give.
    extra_bank = body.controls[BANK] - (roll_angle(wrists[0]) + roll_angle(wrists[1])) / 2
    lean = from_axis_angle(FORWARD, player.stick[BANK] * _STICK_LEAN)
    dimensions = (
        (rules.left_span, rules.left_chord, rules.left_out, rules.left_back, rules.left_up),
        (rules.right_span, rules.right_chord, rules.right_out, rules.right_back, rules.right_up),
    )
    for side in range(2):
        sign = 2.0 * side - 1
        hand_weight = player.hand_weights[side]
        span, chord, mount_out, mount_back, mount_up = dimensions[side]
        hand, _, velocity, angular_velocity = hand_state(side, inputs, rules)
        default_hand = sign * _DEFAULT_HAND_OUT * player.spread, _DEFAULT_HAND_AHEAD, SHOULDER_HEIGHT
        hand = lerp(default_hand, hand, hand_weight)
        flap = from_axis_angle(FORWARD, sign * amplitude * cos(player.stick_beat))
        flap_rate = scaled(FORWARD, -sign * amplitude * _STICK_WINGBEAT * sin(player.stick_beat))
        from_chest = rotate(multiply(lean, flap), subtract(hand, _CHEST))
        velocity = add(scaled(velocity, hand_weight * gesture_gain(rules)), cross(flap_rate, from_chest))
        angular_velocity = add(scaled(angular_velocity, hand_weight * gesture_gain(rules)), flap_rate)

        arm_rotation = multiply(from_axis_angle(FORWARD, extra_bank), flap)
        rotation = multiply(arm_rotation, multiply(wrists[side], pitch))
        outward = rotate(rotation, (sign * player.spread, 0.0, 0.0))
        backward = rotate(rotation, (0.0, -player.spread, 0.0))
        hand_to_root = add_scaled(scaled(outward, -mount_out), backward, -mount_back)
        hand_to_root = add_scaled(hand_to_root, rotate(rotation, UP), -mount_up)
        wing = player.wings[side]
        store_vector(wing[ROOT], add(add(_CHEST, from_chest), hand_to_root))
        store_vector(wing[SPAN], scaled(outward, span))
        store_vector(wing[CHORD], scaled(backward, chord))
        store_vector(wing[VELOCITY], add(velocity, cross(angular_velocity, hand_to_root)))
        store_vector(wing[ANGULAR_VELOCITY], angular_velocity)
