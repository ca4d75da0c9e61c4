"""Blender's force fields as plain arrays, and the speed of the air that a field's strength stands for."""

from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Float2, Float3, Records, Struct

KINDS = "WIND", "TURBULENCE", "FORCE", "VORTEX"
WIND, TURBULENCE, FORCE, VORTEX = range(len(KINDS))
SHAPES = "POINT", "PLANE", "LINE"
POINT, PLANE, LINE = range(len(SHAPES))
FALLOFFS = "SPHERE", "TUBE", "CONE"
SPHERE, TUBE, CONE = range(len(FALLOFFS))
UNLIMITED = 1e30  # the maximum distance of a field that has none

_BREEZE = 3.0  # m/s, at a strength of 1
_STRENGTH_EXPONENT = 0.25


class Falloff(Struct):
    """How a field weakens: not at all up to a minimum, then by a power, and wholly past a maximum."""

    limits: Float2  # the minimum and the maximum, in metres, or in degrees round a cone
    power: float


class FieldState(Struct):
    """A force field at one frame."""

    kind: int  # an index of KINDS
    shape: int  # an index of SHAPES: what distances are measured from
    falloff: int  # an index of FALLOFFS
    side: int  # 1 or -1 if it acts only on that side of its XY plane, and 0 if on both
    seed: int
    position: Float3  # m
    axis: Float3  # its Z axis, of length 1
    speed: float  # m/s, before the falloff; 0 while it is hidden
    noise: float  # Blender's Noise Amount, from 0 to 10
    size: float  # m, of the largest eddies of turbulence
    along: Falloff  # with the distance
    across: Falloff  # with the distance or the angle from the axis of a tube or a cone


@dataclass(frozen=True)
class ForceField:
    """A force field through a bake."""

    name: str
    states: Records  # a `FieldState` for each frame, of which the last holds after that


def speed_of(strength: float) -> float:
    """Return the speed of the air, in m/s, that stands for a force field's strength.

    Blender's strength has no one scale: particles drift at 1 m/s for each unit, while cloth needs hundreds
    to stir. A fourth root makes a breeze of the first range and a gale of the second.
    """
    size = abs(strength)
    return float(np.copysign(_BREEZE * min(size, size**_STRENGTH_EXPONENT), strength))
