"""Finding the legs, the arms and the axes of a humanoid ragdoll, and checking that it can walk.

Bodies are given by their indices in the ragdoll. A body's role is its part in the figure, such as "Left
Thigh". Only a humanoid has `axes`, whose columns are its right, forward and up.
"""

import numpy as np

from ...geometry.transforms import perpendicular
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..skeleton.ragdoll import Ragdoll

SIDE_NAMES = "Left", "Right"
_UPRIGHT_COSINE = 0.95  # A figure whose up is this near to an axis of its armature stands along that axis.


def legs_of(ragdoll: Ragdoll) -> list[list[int]]:
    """Return the bodies of the left and the right leg: thigh, shin and foot. A missing one is -1."""
    return _limbs_of(ragdoll, ("Thigh", "Shin", "Foot"))


def arms_of(ragdoll: Ragdoll) -> list[list[int]]:
    """Return the bodies of the left and the right arm: upper arm, forearm and hand. A missing one is -1."""
    return _limbs_of(ragdoll, ("Upper Arm", "Forearm", "Hand"))


def _limbs_of(ragdoll: Ragdoll, parts: tuple[str, ...]) -> list[list[int]]:
    """Return the bodies of these parts for the left side and then the right, with -1 for a missing one."""
    body_of_role = ragdoll.roles
    return [[body_of_role.get(f"{side} {part}", -1) for part in parts] for side in SIDE_NAMES]


def check(ragdoll: Ragdoll) -> None:
    """Raise RidgeliftError unless the ragdoll is a humanoid with a thigh and a shin in each leg."""
    if ragdoll.axes is None:
        raise RidgeliftError("it cannot walk: it is not a biped, with two legs, a spine and two arms")
    for thigh, shin, _ in legs_of(ragdoll):
        if min(thigh, shin) < 0 or ragdoll.bodies[shin].parent != thigh:
            raise RidgeliftError("it cannot walk: each leg needs a body on its thigh and one on its shin")


def walking_axes(ragdoll: Ragdoll) -> Floats:
    """Return a humanoid's right, forward and up, as columns in its armature's space.

    Up is snapped to a nearby axis, since a figure that leans a little was still modelled on level ground.
    """
    assert ragdoll.axes is not None
    _, forward, up = ragdoll.axes.T
    if np.abs(up).max() > _UPRIGHT_COSINE:
        up = np.round(up)
    forward = perpendicular(forward, up)
    return np.column_stack([np.cross(forward, up), forward, up])
