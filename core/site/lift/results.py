"""A lift's carriers and other parts, in a form that Blender's own process can load."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.digests import Digested
from ..modelling.model import Model, Part

# The names of the parts that move.
CARRIER_PARTS = "Chairs", "Cabins", "Carriages", "Hangers", "Cords", "Bars", "Handles", "Ribs"


@dataclass(frozen=True)
class Track:
    """One round trip, as poses at even steps of time. The last pose is the same as the first.

    At time t, a carrier is the fraction (t / period + phase) mod 1 of the way through them.
    """

    positions: Floats  # (poses, 3)
    rotations: Floats  # (poses, 3) XYZ Euler angles, without jumps of a whole turn
    period: float  # seconds
    phases: Floats  # one for each carrier
    stretches: Floats | float = 1.0  # the scale along the model's Z at each pose
    is_uphill: Mask | bool = True  # at each pose: whether it is between boarding and getting off


class Load(NamedTuple):
    """What some carriers have on only the way up or only the way down. The viewport leaves it out."""

    model: Model | None  # None is a seated person.
    is_uphill: bool
    carriers: Integers  # indices into the first track's phases
    offsets: Floats  # (carriers, 3), from each carrier's origin, in its frame


@dataclass(frozen=True)
class Carriers:
    """The chairs, cabins or bars of one lift, and the tracks that they travel round."""

    part: str  # one of `CARRIER_PARTS`
    model: Model  # of one carrier, which travels along its X
    tracks: tuple[Track, ...]
    loads: tuple[Load, ...] = ()


@dataclass(frozen=True)
class Furniture(Digested):
    """The poles, nets, towers and the like along one curve."""

    parts: dict[str, Part]  # by name
    summary: str  # such as its length, for the user
    warning: str = ""
    carriers: tuple[Carriers, ...] = ()  # for each lift along the curve
    people: Floats = field(default_factory=lambda: np.empty((0, 4)))  # the X, Y, Z and heading of each
    are_skiers: bool = False  # whether those people are, or else walk
    is_winter: bool = False  # whether snow lies on it
    driveways: Floats = field(default_factory=lambda: np.empty((0, 4, 3)))  # the corners of each
