"""What a player's head, hands and buttons ask of the jumper. No one has to really jump."""

from math import asin, atan2, degrees

from ...geometry.quaternions import load_quaternion, rotate
from ...geometry.vectors import UP, clamp, ramp
from ...runtime.arrays import Record, record_dtype
from ...runtime.kernels import inline, kernel
from ..flight.state import DT, FLAP, FOLD, PITCH
from .settings import BEST_TORSO
from .state import NEVER, Phase

ATHLETE = record_dtype(
    uses_body=int,  # once the player has crouched; until then, the buttons set the torso
    has_leant=int,
    held_torso=float,
    crouched_for=float,
    lowest=float,
    last_level=float,
    last_trigger=float,
    last_grip=float,
    since_stop=float,
    wants_restart=int,
)
_HIP_TO_EYE, _FULL_DROP = 0.75, 0.35  # metres
_RISE, _SLOWEST_RISE, _RISE_PER_DEGREE = 0.05, 0.25, 0.006  # metres, m/s, metres
_PRESSED, _STICK_RATE, _OPENING_TORSO = 0.5, 30.0, 26.0
_CHEST = 1


@inline
def _crossing(before: float, after: float, level: float) -> float:
    """When in this step a value rose through a level, or NEVER."""
    return DT * (level - before) / (after - before) if before < level <= after else NEVER


@inline
def _stance(inputs: Record, stance: Record) -> tuple[float, float]:
    """How far the player leans, where 1 is a full lean; and a height that rises in a take-off."""
    if stance.torso_from == _CHEST:
        lean = (
            degrees(asin(clamp(rotate(load_quaternion(inputs.turns[0]), UP)[1], -1.0, 1.0)))
            * inputs.tracked[0]
        )
        return lean / stance.full_lean, -_RISE_PER_DEGREE * lean
    lean = degrees(atan2(inputs.head[1], _HIP_TO_EYE + inputs.head[2])) / stance.full_lean
    swept = (
        ramp(max(inputs.hands[0, 1], inputs.hands[1, 1]), -0.15, -0.55)
        * inputs.tracked[0]
        * inputs.tracked[1]
    )
    return max(lean, swept), 1.0 * inputs.head[2]


@kernel
def read_controls(athlete: Record, jumper: Record, inputs: Record, stance: Record) -> None:
    """Call before the step. Moments are interpolated within it, and so between the device's frames."""
    lean, level = _stance(inputs, stance)
    pressed = _crossing(athlete.last_trigger, inputs.stick[FLAP], _PRESSED)
    gripped = _crossing(athlete.last_grip, inputs.stick[FOLD], _PRESSED)
    risen = _crossing(athlete.last_level, level, athlete.lowest + _RISE)
    rate = (level - athlete.last_level) / DT
    if level < athlete.lowest or (level > athlete.lowest + _RISE and rate < _SLOWEST_RISE):
        athlete.lowest, risen = level, NEVER  # Only a brisk rise is a take-off.
    athlete.last_trigger, athlete.last_grip, athlete.last_level = (
        inputs.stick[FLAP],
        inputs.stick[FOLD],
        level,
    )
    athlete.held_torso = clamp(athlete.held_torso + _STICK_RATE * inputs.stick[PITCH] * DT, -20.0, 90.0)

    if jumper.phase < Phase.FLIGHT.value:
        crouch = max(lean, -inputs.head[2] / _FULL_DROP)
        athlete.uses_body |= crouch > 0.5
        athlete.crouched_for = athlete.crouched_for + DT if crouch > 0.6 else 0.0
        jumper.wanted_torso = (
            90 - 80 * clamp(crouch, 0.0, 1.0) if athlete.uses_body else max(athlete.held_torso, 10.0)
        )
        if jumper.phase == Phase.GATE.value:
            if pressed < NEVER or athlete.crouched_for > 1.2:
                jumper.phase = Phase.INRUN.value
        elif jumper.pushed_at == NEVER:
            # Far up the in-run, a rise is only fidgeting.
            by_body = risen if athlete.uses_body and jumper.to_go < jumper.speed else NEVER
            if min(pressed, by_body) < NEVER and jumper.to_go < 2 * jumper.speed:
                jumper.pushed_at = jumper.time + min(pressed, by_body)
    elif jumper.phase == Phase.FLIGHT.value:
        if jumper.time - jumper.took_off_at <= DT:
            athlete.held_torso = _OPENING_TORSO
        jumper.wanted_torso = (
            90 - (90 - BEST_TORSO) * clamp(lean, 0.0, 1.25) if athlete.uses_body else athlete.held_torso
        )
        is_up = athlete.has_leant and lean < 0.35
        athlete.has_leant |= athlete.uses_body and lean > 0.6 and jumper.time - jumper.took_off_at > 0.6
        # A push that came too late must not count as the landing.
        by_button = min(pressed, gripped) < NEVER and jumper.time - jumper.took_off_at > 0.5
        if jumper.landing_at == NEVER and (by_button or is_up):
            jumper.landing_at, jumper.wants_telemark = jumper.time, by_button
        if athlete.uses_body and inputs.hands[1, 0] - inputs.hands[0, 0] > 1.0:
            jumper.wants_telemark = 1
    else:
        athlete.since_stop += DT
        athlete.wants_restart = pressed < NEVER and athlete.since_stop > 2
