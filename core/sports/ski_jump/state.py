"""The records that a jump's kernels share. Places are in the hill's frame, and angles in degrees."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from ...runtime.arrays import Floats, record_dtype
from ...site.hill.profile import Profile

PUSH_SECONDS = 0.3
NEVER = 1e9


class Phase(IntEnum):
    GATE = 0
    INRUN = 1
    FLIGHT = 2
    OUTRUN = 3
    STOPPED = 4


class Landing(IntEnum):
    TELEMARK = 0
    TWO_FOOTED = 1
    FALL = 2


JUMPER = record_dtype(
    # The athlete and the day
    mass=float,
    density=float,
    push=float,
    wind=float,
    attack=float,
    fitted=3,
    # What the athlete is doing
    wanted_torso=float,
    pushed_at=float,  # on the jump's clock
    landing_at=float,
    # Motion. The place is that of the feet.
    time=float,
    to_go=float,
    speed=float,
    x=float,
    z=float,
    vx=float,
    vz=float,
    load=float,  # in weights
    # Posture
    torso=float,
    torso_rate=float,
    spin=float,  # the rotation that a mistimed take-off leaves
    extended=float,
    opened=float,
    upright=float,
    skis=float,  # their pitch
    # The outcome
    edge_speed=float,
    took_off_at=float,
    timing=float,
    landed_at=float,
    landed_x=float,
    distance=float,
    landing_height=float,  # of the fall that would hit as hard
    landing_speed=float,
    highest=float,  # above the slope
    most_load=float,
    wobble=float,  # the torso's error, summed over time
    model=int,
    wants_telemark=int,
    lands_unaided=int,
    phase=int,
    landing=int,
    tumbled=int,
)


class Track(NamedTuple):
    """A profile's tables, a row every `SPACING`."""

    inrun: Floats  # from the edge up: X, Z, slope and curvature
    slope: Floats  # from X = 0 on: Z, slope and distance
    fall_line: float

    @classmethod
    def of(cls, profile: Profile) -> Self:
        inrun = np.column_stack([profile.inrun, profile.inrun_slope, profile.inrun_curvature])
        return cls(inrun, np.column_stack([profile.z, profile.slope, profile.distance]), profile.fall_line)
