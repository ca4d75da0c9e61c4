"""The state of a ski jump, and the tables of the hill that its kernels read.

Positions are in metres, in the hill's frame: the origin is the edge of the take-off table, +X is downhill
and +Z is up. The in-run is the ramp above that edge, and the outrun is the level ground at the bottom.
"""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from ...runtime.arrays import Float3, Floats, Struct
from ...site.hill.profile import Profile

PUSH_SECONDS = 0.3  # how long the legs take to extend in a take-off
NEVER = 1e9  # the time of an event that has not happened
INRUN_X, INRUN_Z, INRUN_SLOPE, INRUN_CURVATURE = range(4)  # the columns of `Track.inrun`
LANDING_Z, LANDING_SLOPE, LANDING_DISTANCE = range(3)  # the columns of `Track.landing`


class Phase(IntEnum):
    """The stages of a jump, in order."""

    GATE = 0  # sitting on the start gate
    INRUN = 1
    FLIGHT = 2
    OUTRUN = 3  # from touching down until stopping
    STOPPED = 4


class Landing(IntEnum):
    """The kinds of landing, from the best to the worst."""

    TELEMARK = 0  # with one foot ahead of the other
    TWO_FOOTED = 1
    FALL = 2


class Jumper(Struct):
    """One jump. Recordings store this record whole, so its parameters and its state stay together.

    Times are seconds since the jumper left the gate.
    """

    # Parameters, which no step changes
    mass: float  # kg
    density: float  # of the air, kg/m³
    push: float  # the speed that a perfect take-off adds, m/s
    wind: float  # the head wind along the slope, m/s
    attack: float  # the fixed angle of attack of the two comparison models, degrees
    fitted: Float3  # the posture model's lift scale, drag scale and ground effect
    # Controls
    wanted_torso: float  # the pitch that the torso moves towards, degrees
    pushed_at: float  # when the take-off began, or NEVER
    landing_at: float  # when the jumper began to rise for the landing, or NEVER
    # Motion of the feet
    time: float
    to_go: float  # along the in-run to the table's edge, m
    speed: float  # m/s
    x: float
    z: float
    vx: float  # m/s
    vz: float
    load: float  # the normal force on the in-run, in body weights
    # Posture
    torso: float  # its pitch above level, degrees
    torso_rate: float  # degrees a second
    spin: float  # the further pitch rate that a mistimed take-off leaves, degrees a second
    extended: float  # how far the legs have extended in the take-off, 0 to 1
    opened: float  # how far the skis have opened into a V, 0 to 1
    upright: float  # how far the body has risen for the landing, 0 to 1
    skis: float  # their pitch above level, degrees
    # Results
    edge_speed: float  # at the table's edge, m/s
    took_off_at: float
    timing: float  # how long after the edge the push would end, s; negative if it ended early
    landed_at: float
    landed_x: float
    distance: float  # the official length of the jump, m
    landing_height: float  # the height of a vertical drop with the same impact, m
    landing_speed: float  # m/s
    highest: float  # the greatest height above the slope, m
    most_load: float  # the greatest `load`
    wobble: float  # the torso's distance from its best pitch, integrated over the flight, degree seconds
    # Choices and flags
    model: int  # the aerodynamic model: TUNNEL, STEADY or MARASOVIC
    wants_telemark: int
    lands_unaided: int  # whether the simulation times the landing, rather than a player
    phase: int  # a Phase
    landing: int  # a Landing
    tumbled: int  # whether the jumper has dived too steeply to recover


class Track(NamedTuple):
    """A hill's centre line as tables with evenly spaced rows. Slopes are radians, positive downwards."""

    inrun: Floats  # by length from the table's edge upwards: X, Z, slope and curvature (1/m)
    landing: Floats  # by X from 0: Z, slope and the official distance of a jump that lands there
    fall_line: float  # the X beyond which a fall costs no points

    @classmethod
    def of(cls, profile: Profile) -> Self:
        """Return the tables of this profile."""
        inrun = np.column_stack([profile.inrun, profile.inrun_slope, profile.inrun_curvature])
        landing = np.column_stack([profile.z, profile.slope, profile.distance])
        return cls(inrun, landing, profile.fall_line)
