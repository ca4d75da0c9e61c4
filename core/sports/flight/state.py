"""The records that a flight's kernels share.

Units are metres, seconds and radians. World axes have Z up. Body axes are X right, Y forward and Z up.
A .flight file stores all of `Inputs` and much of `Body` and `Player` by field name. Names such as `place`,
`turns` and `pace` are part of that format: see `STREAMS` in core/session/recording/flight_file.py.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Protocol

import numpy as np

from ...runtime.arrays import Float2, Float3, Float4, Floats, Records, Struct
from ...runtime.settings import Settings

RATE = 90  # steps a second
DT = 1 / RATE
BODY_RADIUS = 0.25  # m, of the sphere that collides with the scene
UNTOUCHED = -1  # `Body.touched` in a step with no contact

# Indices of `Body.controls`.
BANK = 0  # radians, positive with the right wing down
PITCH = 1  # from -1, a dive, to 1, a stall
FLAP = 2  # from 0, a glide, to 1
SPREAD = 3  # the wings' size, from 0.3, folded, to 1
# `Inputs.stick` has BANK, PITCH and FLAP, and then these two. All five run from -1 or 0 to 1.
FOLD = 3
ROLL = 4  # starts a barrel roll
# Rows of one wing in `Player.wings`: its front root corner, the edges from there to the tip and to the back,
# that corner's velocity, and the wing's angular velocity.
ROOT, SPAN, CHORD, VELOCITY, ANGULAR_VELOCITY = range(5)


class Status(IntEnum):
    """The values of `Body.status`."""

    FLYING = 0
    PERCHED = 1
    CRASHED = 2


class Event(IntEnum):
    """Bit flags for what happened to the player in a step."""

    FLAP = 1
    STALL = 2
    CONTACT = 4
    CRASH = 8
    RESPAWN = 16
    GATE = 32
    FINISH = 64
    CATCH = 128


@dataclass(frozen=True)
class Start:
    """Where and how a flight begins."""

    place: tuple[float, float, float]  # the position, in metres
    heading: float  # radians, anticlockwise from +Y
    velocity: tuple[float, float, float] | None = None  # None is a steady glide


def packed(settings: Settings) -> Records:
    """Return the settings as an array of one record of floats, for kernels. A choice becomes its index."""
    numbers = {}
    for name, declared in settings.declared().items():
        value = getattr(settings, name)
        numbers[name] = list(declared.choices).index(value) if declared.choices else value
    dtype = np.dtype([(name, np.float64) for name in numbers], align=True)
    return np.array([tuple(numbers.values())], dtype)


class PackedRules(Protocol):
    """The fields that kernels read from `packed(rules)`. `settings.Rules` describes each."""

    mode: float  # BIRD or HAWK
    hawks: float  # the number of AI hawks
    auto_dive: float  # 1 to fold the wings in a steep dive, else 0
    mass: float  # kg
    no_torque: float  # 1 if the wings never rotate the body, else 0
    amplify: float  # the factor on the arms' speed
    thrust: float  # m/s²
    one_wing: float  # 1 if an unused arm has no wing, else 0
    # Each wing's size, and its controller's offset from its front root corner, in metres
    left_span: float
    left_chord: float
    left_out: float
    left_back: float
    left_up: float
    right_span: float
    right_chord: float
    right_out: float
    right_back: float
    right_up: float
    level_horizon: float  # 1 if the view never rolls, else 0
    vignette: float  # its greatest strength, 0 to 1
    turning: float  # SMOOTH or SNAP
    turn_rate: float  # the greatest, in degrees a second
    seated: float  # 1 or 0
    hands: float  # BOTH_HANDS, LEFT_HAND or RIGHT_HAND


class Inputs(Struct, real=np.float32):
    """One step's input, from any device. Pairs are left then right. Vectors are in body axes."""

    stick: Annotated[Floats, 5]  # keys or thumbsticks: BANK, PITCH, FLAP, FOLD and ROLL
    tracked: Float2  # 1 if the hand is tracked, else 0
    hands: Annotated[Floats, (2, 3)]  # positions from the head, m
    turns: Annotated[Floats, (2, 4)]  # the hands' rotations from the calibrated grip, as quaternions
    speeds: Annotated[Floats, (2, 3)]  # the hands' velocities, m/s
    spins: Annotated[Floats, (2, 3)]  # the hands' angular velocities, rad/s
    reach: float  # the length of a spread arm from the chest, m
    head: Float3  # the head's position from where it was on recentring, m
    gaze: Float4  # the head's rotation, as a camera's quaternion


class Body(Struct):
    """Anything that flies, in world axes. An array of them holds the player, the hawks, then the drones."""

    place: Float3  # the position, m
    last_place: Float3  # the position one step earlier
    velocity: Float3  # m/s
    forward: Float3  # a unit vector
    up: Float3  # a unit vector
    controls: Float4  # BANK, PITCH, FLAP and SPREAD
    force: Float3  # the aerodynamic force over the mass, m/s²
    airspeed: float  # m/s
    stall: float  # 0 to 1
    beat: float  # the wingbeat's phase, rad
    stroke: float  # the wingbeat's smoothed amplitude, 0 to 1
    roll: float  # the signed angle that is left of a barrel roll, rad
    grounded: float  # seconds on the ground; negative just after take-off, counting up to 0
    impact: float  # the speed into the surface at the last contact, m/s
    status: int  # a `Status`
    touched: int  # the index of the collider that it met in this step, or UNTOUCHED


class Player(Struct):
    """The state that the player has besides a `Body`."""

    # Gestures
    hand_weights: Float2  # how far each wing follows its hand, from 0 (lost or at rest) to 1
    wings: Annotated[Floats, (2, 5, 3)]  # each wing's rows, from ROOT on, in body axes from the head
    stroke_direction: float  # the direction of the hands' present stroke: 1 up or -1 down
    stroke_travel: float  # the length of that stroke so far, m
    stroke_peak: float  # its greatest speed, m/s
    last_stroke_direction: float  # that of the last stroke that was long and fast enough to count
    since_stroke: float  # seconds since that stroke
    flapping: int  # 1 while strokes alternate and come close together
    stroke_strength: float  # the strength of the last stroke, 0.7 to 1
    effort: float  # the smoothed strength of flapping, 0 to 1
    spread: float  # the smoothed SPREAD control
    stick: Float3  # the stick's smoothed BANK, PITCH and FLAP
    stick_beat: float  # the phase of the wingbeat that the stick drives, rad
    # Bird mode
    angular_velocity: Float3  # the body's angular velocity in body axes, rad/s
    # The view
    heading: float  # rad, anticlockwise from +Y
    last_heading: float  # one step earlier
    tilt: float  # roll, rad
    last_tilt: float  # one step earlier
    pitch: float  # rad; only a ski jump sets it
    vignette: float  # 0 to 1
    fade: float  # 0 clear to 1 black
    head: Float3  # as in `Inputs`
    gaze: Float4  # as in `Inputs`
    height: float  # m above the surface below; negative if there is none
    pace: float  # the time scale: simulated seconds in a real one
    # Respawning
    checkpoints: Annotated[Floats, (2, 3)]  # the positions of the last two checkpoints, the older first
    since_checkpoint: float  # seconds since the last checkpoint
    since_touch: float  # seconds since the last contact
    start: Float4  # the start's position and heading
    # Games
    gate: int  # the index of the next gate
    lap: float  # seconds since the first gate, or the time of a finished lap
    catches: int  # drones caught
    events: int  # this step's `Event` bits
