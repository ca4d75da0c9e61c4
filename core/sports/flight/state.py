"""The records that a flight's kernels share. Body axes are X right, Y forward and Z up."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ...runtime.arrays import Records, record_dtype
from ...runtime.settings import Settings

RATE = 90  # steps a second
DT = 1 / RATE
BODY_RADIUS = 0.25
UNTOUCHED = -1

# A hawk's controls: radians, right wing down; -1 dive to 1 stall; 0 to 1; 0.3 folded to 1.
BANK, PITCH, FLAP, SPREAD = range(4)
# A stick has BANK, PITCH and FLAP too, and all five run from -1 or 0 to 1.
FOLD, ROLL = 3, 4
ROOT, SPAN, CHORD, SPEED, SPIN = range(5)  # A wing's rows: its front root corner, its edges, and its motion.


class Status(IntEnum):
    FLYING = 0
    PERCHED = 1
    CRASHED = 2


class Event(IntEnum):
    """Bits of what happened to the player in a step."""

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
    place: tuple[float, float, float]
    heading: float
    velocity: tuple[float, float, float] | None = None  # A steady glide, unless given.


def packed(settings: Settings) -> Records:
    """Settings as one record of numbers. A choice is its position."""
    numbers = {
        name: list(declared.choices).index(value) if declared.choices else value
        for name, declared in settings.declared().items()
        for value in [getattr(settings, name)]
    }
    return np.array([tuple(numbers.values())], record_dtype(**dict.fromkeys(numbers, float)))


# One step's input, from any source. Hands are left then right, in body axes, from the head.
INPUTS = record_dtype(
    np.float32,
    stick=5,
    tracked=2,
    hands=(2, 3),
    turns=(2, 4),  # since the grip was calibrated
    speeds=(2, 3),
    spins=(2, 3),
    reach=float,  # of a spread arm, from the chest
    head=3,  # from where it was on recentring
    gaze=4,  # as a camera's rotation
)

# Whatever flies: the player first, then the hawks, then the drones.
BODY = record_dtype(
    place=3,
    last_place=3,
    velocity=3,
    forward=3,
    up=3,
    controls=4,
    force=3,  # the air's, over the mass
    airspeed=float,
    stall=float,  # 0 to 1
    beat=float,  # the wingbeat's phase
    stroke=float,  # its eased size, 0 to 1
    roll=float,  # what is left of a barrel roll
    grounded=float,  # seconds
    impact=float,
    status=int,
    touched=int,  # the shape that it met in this step
)

PLAYER = record_dtype(
    # Gestures
    alert=2,  # how far each wing follows its hand
    wings=(2, 5, 3),
    stroke_way=float,
    stroke_travel=float,
    stroke_peak=float,
    last_way=float,
    since_stroke=float,
    flapping=int,
    vigour=float,
    effort=float,
    spread=float,
    stick=3,
    stick_beat=float,
    # A bird's body
    spin=3,
    # The view
    heading=float,
    last_heading=float,
    tilt=float,
    last_tilt=float,
    pitch=float,
    vignette=float,
    fade=float,
    head=3,
    gaze=4,
    height=float,  # above what lies below, or negative
    pace=float,  # simulated seconds in a real one
    # Where to start again
    refuges=(2, 3),
    since_refuge=float,
    since_touch=float,
    home=4,  # with its heading
    # Games
    gate=int,  # the next
    lap=float,
    catches=int,
    events=int,
)
