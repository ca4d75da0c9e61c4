"""Letting down a limp doll that has stopped on its limbs, with its hips off the ground.

Rigid bodies, hard joint limits and Coulomb friction make arches that stand for ever, such as a back bridge.
Real flesh creeps and heels slide. So the limbs of such a doll lose their grip until its root touches
something, and if its limbs alone still hold it high, it is rolled onto its side.
"""

from ...geometry.quaternions import inverse, load_quaternion, rotate
from ...geometry.vectors import FORWARD, UP, ZERO, Vector, dot, load_vector, perpendicular, ramp, scaled
from ...runtime.arrays import Record, Records
from ...runtime.kernels import inline

# The seconds for which a person has been propped up
_SLIP_START, _SLIP_FULL = 0.4, 0.55
_TIP_START, _TIP_FULL = 0.9, 1.4
_GIVE_UP = 2.7  # By then it is taken to be wedged, and may settle as it is.

_SLOW = 0.8  # m/s of its fastest point, under which it has stopped falling
_FAST = 3.0  # and over which it is falling anew
_HIGH = 0.2  # m, from the lowest joint on the ground up to the root
_LIMB_LOAD = 0.12  # The most of the doll's mass that hangs on a joint of an outer limb.
_TRUNK_LOAD = 0.25  # The least that hangs on a joint of the trunk.
_TIP_LEVER = 0.5  # m: the greatest tipping torque over the doll's weight
_TIP_SPEED = 2.0  # rad/s, at which that torque has faded to nothing


@inline
def update_sagging(actor: Record, bodies: Records, step: float) -> None:
    """Count how long the doll has been propped up, and set how hard it is tipped."""
    root, height = bodies[actor.first], 0.0
    is_grounded = is_pinned = is_trunk_down = False
    for body in bodies[actor.first + 1 : actor.last]:
        is_grounded |= body.is_touching > 0
        is_pinned |= body.pinned > 0
        is_trunk_down |= body.is_touching > 0 and body.load > _TRUNK_LOAD * root.load
        height = max(height, body.is_touching * (root.place[2] - body.place[2]))
    is_held = root.pinned or is_pinned or root.strength * actor.vigour > 0
    is_down = root.is_near or root.is_touching
    has_begun, is_over = actor.propped_for > _SLIP_START, actor.propped_for >= _GIVE_UP
    if is_held or (is_over and actor.pace > _FAST * actor.brisk):
        actor.propped_for = 0.0
    elif has_begun:
        # It is let down once in each fall, or a root that rocks would keep it from ever resting.
        actor.propped_for = _GIVE_UP if is_down else actor.propped_for + step / actor.brisk
    elif is_grounded and not is_down and actor.pace < _SLOW * actor.brisk:
        actor.propped_for += step / actor.brisk
    else:
        actor.propped_for = 0.0
    actor.tipping = 0.0
    if _SLIP_START < actor.propped_for < _GIVE_UP:
        actor.quiet_for = 0.0  # Or its joints would stiffen before it is down.
        if height > _HIGH * root.scale and not is_trunk_down:
            actor.tipping = ramp(actor.propped_for, _TIP_START, _TIP_FULL)


@inline
def tipping_torque(root: Record, actor: Record) -> Vector:
    """Return the torque on the root, in its own axes, about the level line under its spine."""
    if root.is_severed or not actor.tipping:
        return ZERO
    rotation = load_quaternion(root.turn)
    axis = perpendicular(rotate(rotation, FORWARD), UP)
    fading = 1 - ramp(dot(load_vector(root.spin), axis) * actor.brisk, 0.0, _TIP_SPEED)
    torque = actor.tipping * fading * _TIP_LEVER * root.scale * root.load * 9.81
    return rotate(inverse(rotation), scaled(axis, torque))


@inline
def grip_of(body: Record, actor: Record, root: Record) -> float:
    """Return the fraction of its friction that a body keeps."""
    if body.parent < 0 or body.load > _LIMB_LOAD * root.load or actor.propped_for >= _GIVE_UP:
        return 1.0
    return 1 - ramp(actor.propped_for, _SLIP_START, _SLIP_FULL)
