"""A lift's carriers, in a form that Blender's own process can load."""

from dataclasses import dataclass

from ...runtime.arrays import Floats
from .solids import Model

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


@dataclass(frozen=True)
class Carriers:
    """The chairs, cabins or bars of one lift, and the tracks that they travel round."""

    part: str  # one of `CARRIER_PARTS`
    model: Model  # of one carrier, which travels along its X
    tracks: tuple[Track, ...]
