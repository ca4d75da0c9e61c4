"""Controlling a live ski jump with the head, the hands or buttons. The player never has to leave the floor.

`inputs` is one step's record of the player's devices, in metres, with X right, Y forward and Z up. `head` is
measured from where it was when the player stood upright, and `hands` (left, right) from the head. `turns` are
the hands' quaternions, `tracked` is 1 for a hand that is tracked, and `stick` holds the buttons and axes.
Pitches of the jumper's torso are degrees above level.

The jumper waits at the gate, rides down the in-run, and takes off at the edge of its table, which is `to_go`
metres away. `pushed_at` and `landing_at` are the times at which the take-off and the landing began, or NEVER.
A telemark is a landing with one foot ahead. `ramp(value, a, b)` runs from 0 at a to 1 at b, and is clamped.
"""

from math import asin, atan2, degrees
from typing import Any, Protocol

from ...geometry.quaternions import load_quaternion, rotate
from ...geometry.vectors import UP, clamp, ramp
from ...runtime.arrays import Struct
from ...runtime.kernels import inline, kernel
from ..flight.state import DT, FLAP, FOLD, PITCH
from .settings import BEST_TORSO, CROUCHED_TORSO, STANDING_TORSO
from .state import NEVER, Jumper, Phase

_LEFT, _RIGHT = range(2)
_X, _Y, _Z = range(3)
_TRIGGER, _GRIP = FLAP, FOLD  # in `stick`, under the names that they have in a bird's flight
_FROM_CHEST = 1  # a value of `torso_from`

# Buttons and the stick
_PRESSED = 0.5  # of a button's travel
_STICK_RATE = 30.0  # degrees a second
_MIN_STICK_TORSO = -20.0
_TAKE_OFF_STICK_TORSO = 26.0  # The player has to lean forward from this.

# The body. A lean or a crouch of 1 is a full one.
_HIP_TO_EYE = 0.75  # metres
_FULL_CROUCH_DROP = 0.35  # metres
_SWEEP_START, _SWEEP_END = -0.15, -0.55  # the Y of hands that are swept back
_BODY_CONTROL_CROUCH = 0.5
_STARTING_CROUCH, _STARTING_SECONDS = 0.6, 1.2  # Holding this crouch for this long lets go of the gate.
_TAKE_OFF_RISE = 0.05  # metres
_MIN_RISE_SPEED = 0.25  # m/s
_RISE_PER_CHEST_DEGREE = 0.006  # metres
_MAX_LEAN = 1.25
_FLYING_LEAN, _LANDING_LEAN = 0.6, 0.35
_TELEMARK_HAND_SPAN = 1.0  # metres

# Seconds
_BUTTON_TAKE_OFF_WINDOW = 2  # before the edge
_FLYING_LEAN_DELAY = 0.6  # after the take-off
_LANDING_BUTTON_DELAY = 0.5  # after the take-off, so that a late push does not count as the landing
_RESTART_DELAY = 2  # after the landing


class ControlState(Struct):
    """What the controls remember from one step to the next."""

    uses_body: int  # set once the player has crouched; until then, the stick moves the torso
    has_leant: int  # set once the player has leant forward in flight
    stick_torso: float  # the pitch that the stick has chosen, degrees
    crouch_seconds: float
    lowest_height: float  # that a take-off's rise is measured from, m
    last_height: float  # m
    last_trigger: float  # 0 to 1
    last_grip: float  # 0 to 1
    seconds_since_landing: float
    wants_restart: int


class PackedStance(Protocol):
    """The fields of `StanceSettings` that the controls read, as a record of numbers."""

    torso_from: float  # 0 for the head and hands, and 1 for the left controller on the chest
    full_lean: float  # degrees


@inline
def _crossing_time(before: float, after: float, threshold: float) -> float:
    """Return the seconds into this step at which a value rose through the threshold, or NEVER."""
    return DT * (threshold - before) / (after - before) if before < threshold <= after else NEVER


@inline
def _lean_and_height(inputs: Any, stance: PackedStance) -> tuple[float, float]:
    """Return how far the player leans forward, and a height in metres that rises in a take-off."""
    if stance.torso_from == _FROM_CHEST:
        chest_up = rotate(load_quaternion(inputs.turns[_LEFT]), UP)
        chest_angle = degrees(asin(clamp(chest_up[_Y], -1.0, 1.0))) * inputs.tracked[_LEFT]
        return chest_angle / stance.full_lean, -_RISE_PER_CHEST_DEGREE * chest_angle
    head_lean = degrees(atan2(inputs.head[_Y], _HIP_TO_EYE + inputs.head[_Z])) / stance.full_lean
    front_hand_y = max(inputs.hands[_LEFT, _Y], inputs.hands[_RIGHT, _Y])
    hand_sweep = ramp(front_hand_y, _SWEEP_START, _SWEEP_END) * inputs.tracked[_LEFT] * inputs.tracked[_RIGHT]
    return max(head_lean, hand_sweep), 1.0 * inputs.head[_Z]


@kernel
def read_controls(state: ControlState, jumper: Jumper, inputs: Any, stance: PackedStance) -> None:
    """Set the jumper's controls from the player's inputs, before a step.

    The time of a take-off is interpolated within the step, so it is finer than the device's frames.
    """
    lean, height = _lean_and_height(inputs, stance)
    trigger_time = _crossing_time(state.last_trigger, inputs.stick[_TRIGGER], _PRESSED)
    grip_time = _crossing_time(state.last_grip, inputs.stick[_GRIP], _PRESSED)
    rise_time = _crossing_time(state.last_height, height, state.lowest_height + _TAKE_OFF_RISE)
    rise_speed = (height - state.last_height) / DT
    has_risen_slowly = height > state.lowest_height + _TAKE_OFF_RISE and rise_speed < _MIN_RISE_SPEED
    if height < state.lowest_height or has_risen_slowly:  # Only a brisk rise is a take-off.
        state.lowest_height = height
        rise_time = NEVER
    state.last_trigger = inputs.stick[_TRIGGER]
    state.last_grip = inputs.stick[_GRIP]
    state.last_height = height
    stick_change = _STICK_RATE * inputs.stick[PITCH] * DT
    state.stick_torso = clamp(state.stick_torso + stick_change, _MIN_STICK_TORSO, STANDING_TORSO)

    if jumper.phase < Phase.FLIGHT.value:
        crouch = max(lean, -inputs.head[_Z] / _FULL_CROUCH_DROP)
        _control_inrun(state, jumper, crouch, trigger_time, rise_time)
    elif jumper.phase == Phase.FLIGHT.value:
        _control_flight(state, jumper, inputs, lean, min(trigger_time, grip_time) < NEVER)
    else:
        state.seconds_since_landing += DT
        state.wants_restart = trigger_time < NEVER and state.seconds_since_landing > _RESTART_DELAY


@inline
def _control_inrun(
    state: ControlState, jumper: Jumper, crouch: float, trigger_time: float, rise_time: float
) -> None:
    """Set the jumper's crouch, let go of the gate, and start the take-off at a press or a brisk rise.

    A `crouch` of 1 is a full one. `trigger_time` and `rise_time` are the seconds into this step at which the
    player pressed and rose, or NEVER.
    """
    state.uses_body |= crouch > _BODY_CONTROL_CROUCH
    state.crouch_seconds = state.crouch_seconds + DT if crouch > _STARTING_CROUCH else 0.0
    if state.uses_body:
        jumper.wanted_torso = STANDING_TORSO - (STANDING_TORSO - CROUCHED_TORSO) * clamp(crouch, 0.0, 1.0)
    else:
        jumper.wanted_torso = max(state.stick_torso, CROUCHED_TORSO)
    if jumper.phase == Phase.GATE.value:
        if trigger_time < NEVER or state.crouch_seconds > _STARTING_SECONDS:
            jumper.phase = Phase.INRUN.value
    elif jumper.pushed_at == NEVER:
        # A rise counts only in the last second before the edge. Any earlier, it is fidgeting.
        body_time = rise_time if state.uses_body and jumper.to_go < jumper.speed else NEVER
        push_time = min(trigger_time, body_time)
        if push_time < NEVER and jumper.to_go < _BUTTON_TAKE_OFF_WINDOW * jumper.speed:
            jumper.pushed_at = jumper.time + push_time


@inline
def _control_flight(state: ControlState, jumper: Jumper, inputs: Any, lean: float, is_pressed: bool) -> None:
    """Set the jumper's torso, and start the landing when the player stands up or presses a button.

    A `lean` of 1 is a full one. Landing by a button, or with the arms spread, asks for a telemark.
    """
    flight_time = jumper.time - jumper.took_off_at
    if flight_time <= DT:
        state.stick_torso = _TAKE_OFF_STICK_TORSO
    if state.uses_body:
        jumper.wanted_torso = STANDING_TORSO - (STANDING_TORSO - BEST_TORSO) * clamp(lean, 0.0, _MAX_LEAN)
    else:
        jumper.wanted_torso = state.stick_torso
    lands_by_body = state.has_leant and lean < _LANDING_LEAN
    state.has_leant |= state.uses_body and lean > _FLYING_LEAN and flight_time > _FLYING_LEAN_DELAY
    lands_by_button = is_pressed and flight_time > _LANDING_BUTTON_DELAY
    if jumper.landing_at == NEVER and (lands_by_button or lands_by_body):
        jumper.landing_at = jumper.time
        jumper.wants_telemark = lands_by_button
    if state.uses_body and inputs.hands[_RIGHT, _X] - inputs.hands[_LEFT, _X] > _TELEMARK_HAND_SPAN:
        jumper.wants_telemark = 1
