"""Where the player's two wings are, and how they move, from the hands and the sticks."""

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
from ...runtime.arrays import Record
from ...runtime.kernels import kernel
from .gestures import SHOULDERS, arm_of, gain_of, roll_of
from .settings import BIRD
from .state import BANK, CHORD, DT, FLAP, PITCH, ROOT, SPAN, SPEED, SPIN, Event
from .wing import GRAVITY

_CHEST = (0.0, 0.0, SHOULDERS)
_STICK_BEAT, _STICK_STROKE, _STICK_PITCH = 1.4 * 2 * pi, radians(22), radians(25)
_FOLDED_PITCH = radians(-45)
_THRUST_INTO_LIFT = 0.7  # The wings are set nose up, so that they turn this share of the thrust into lift.


@kernel
def place_wings(player: Record, body: Record, inputs: Record, rules: Record) -> None:
    """In body axes, from the head. The sticks move a wing on from where its hand holds it."""
    before, player.stick_beat = player.stick_beat, (player.stick_beat + _STICK_BEAT * DT) % (2 * pi)
    if player.stick[FLAP] > 0.3 and before < pi <= player.stick_beat:
        player.events |= Event.FLAP.value
    stroke = _STICK_STROKE * player.stick[FLAP]
    incidence = atan(_THRUST_INTO_LIFT * rules.thrust / GRAVITY) if rules.mode == BIRD else 0.0
    pitch = from_axis_angle(
        RIGHT, incidence + _STICK_PITCH * player.stick[PITCH] + _FOLDED_PITCH * (1 - player.spread)
    )
    held = (
        nlerp(IDENTITY, arm_of(0, inputs, rules)[1], player.alert[0]),
        nlerp(IDENTITY, arm_of(1, inputs, rules)[1], player.alert[1]),
    )
    # Whatever part of the bank the wrists do not show.
    bank = body.controls[BANK] - (roll_of(held[0]) + roll_of(held[1])) / 2
    lean = from_axis_angle(FORWARD, player.stick[BANK] * radians(30))
    sizes = (
        (rules.left_span, rules.left_chord, rules.left_out, rules.left_back, rules.left_up),
        (rules.right_span, rules.right_chord, rules.right_out, rules.right_back, rules.right_up),
    )
    for side in range(2):
        sign, alert, (span, chord, out, back, up) = 2.0 * side - 1, player.alert[side], sizes[side]
        hand, _, speed, spin = arm_of(side, inputs, rules)
        hand = lerp((sign * 0.7 * player.spread, 0.25, SHOULDERS), hand, alert)
        swing = from_axis_angle(FORWARD, sign * stroke * cos(player.stick_beat))
        swinging = scaled(FORWARD, -sign * stroke * _STICK_BEAT * sin(player.stick_beat))
        from_chest = rotate(multiply(lean, swing), subtract(hand, _CHEST))
        speed = add(scaled(speed, alert * gain_of(rules)), cross(swinging, from_chest))
        spin = add(scaled(spin, alert * gain_of(rules)), swinging)

        turn = multiply(multiply(from_axis_angle(FORWARD, bank), swing), multiply(held[side], pitch))
        outward = rotate(turn, (sign * player.spread, 0.0, 0.0))
        backward = rotate(turn, (0.0, -player.spread, 0.0))
        to_root = add_scaled(add_scaled(scaled(outward, -out), backward, -back), rotate(turn, UP), -up)
        wing = player.wings[side]
        store_vector(wing[ROOT], add(add(_CHEST, from_chest), to_root))
        store_vector(wing[SPAN], scaled(outward, span))
        store_vector(wing[CHORD], scaled(backward, chord))
        store_vector(wing[SPEED], add(speed, cross(spin, to_root)))
        store_vector(wing[SPIN], spin)
