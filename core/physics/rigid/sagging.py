"""Letting down a limp ragdoll that has stopped on its limbs, with its hips off the ground.

Rigid bodies, hard joint limits and Coulomb friction make arches that stand for ever, such as a back bridge.
Real flesh creeps and heels slide. So the limbs of such a ragdoll lose their grip until its root touches
something, and if its limbs alone still hold it high, it is rolled onto its side.

`actor` is the ragdoll's shared state, and its root is its first body, at the hips. A body's `strength` times
the actor's `vigour` is how firmly it follows its animation, and is 0 if it is limp. `scale` is its size over
a person's, and `froude_scale`, the square root of that, is the factor on speeds and times. `ramp` goes from 0
to 1 as its first argument goes between the other two.
"""

from ...geometry.quaternions import inverse, load_quaternion, rotate
from ...geometry.vectors import FORWARD, UP, ZERO, Vector, dot, load_vector, perpendicular, ramp, scaled
from ...runtime.arrays import Records
from ...runtime.kernels import inline
from .state import STANDARD_GRAVITY, ActorState, Body

# The seconds for which a person has been propped up
_SLIP_START, _SLIP_FULL = 0.4, 0.55
_TIP_START, _TIP_FULL = 0.9, 1.4
_TIMEOUT = 2.7  # By then it is taken to be wedged, and may settle as it is.

_STOPPED_SPEED = 0.8  # m/s of its fastest point, under which it has stopped falling
_FALLING_SPEED = 3.0  # and over which it is falling anew
_MIN_ARCH_HEIGHT = 0.2  # m, from the lowest joint on the ground up to the root
_MAX_LIMB_MASS = 0.12  # the greatest fraction of the ragdoll's mass that hangs on a joint of an outer limb
_MIN_TRUNK_MASS = 0.25  # the least that hangs on a joint of the trunk
_TIP_LEVER = 0.5  # m: the greatest tipping torque over the ragdoll's weight
_TIP_SPEED = 2.0  # rad/s, at which that torque has faded to nothing


@inline
def update_sagging(actor: ActorState, bodies: Records, dt: float) -> None:
    """Count how long the ragdoll has been propped up, and set how hard it is tipped.

    This sets the actor's `propped_time` and `tipping`. While it is being let down, its `quiet_time`, for
    which it has been still, is held at 0.
    """
    root = bodies[actor.first_body]
    height = 0.0
    is_grounded = is_pinned = is_trunk_down = False
    for body in bodies[actor.first_body + 1 : actor.end_body]:
        is_grounded |= body.state.is_touching > 0
        is_pinned |= body.control.is_pinned > 0
        is_trunk_down |= (
            body.state.is_touching > 0 and body.model.subtree_mass > _MIN_TRUNK_MASS * root.model.subtree_mass
        )
        height = max(height, body.state.is_touching * (root.state.position[2] - body.state.position[2]))
    is_held = root.control.is_pinned or is_pinned or root.control.strength * actor.vigour > 0
    is_down = root.state.is_near or root.state.is_touching  # A near body may touch within this step.
    has_begun = actor.propped_time > _SLIP_START
    is_over = actor.propped_time >= _TIMEOUT
    if is_held or (is_over and actor.top_speed > _FALLING_SPEED * actor.froude_scale):
        actor.propped_time = 0.0
    elif has_begun:
        # It is let down once in each fall, or a root that rocks would keep it from ever resting.
        actor.propped_time = _TIMEOUT if is_down else actor.propped_time + dt / actor.froude_scale
    elif is_grounded and not is_down and actor.top_speed < _STOPPED_SPEED * actor.froude_scale:
        actor.propped_time += dt / actor.froude_scale
    else:
        actor.propped_time = 0.0
    actor.tipping = 0.0
    if _SLIP_START < actor.propped_time < _TIMEOUT:
        actor.quiet_time = 0.0  # Or its joints would stiffen before it is down.
        if height > _MIN_ARCH_HEIGHT * root.model.scale and not is_trunk_down:
            actor.tipping = ramp(actor.propped_time, _TIP_START, _TIP_FULL)


@inline
def tipping_torque(root: Body, actor: ActorState) -> Vector:
    """Return the torque on the root, in its own axes, about the level line under its spine."""
    if root.state.is_severed or not actor.tipping:
        return ZERO
    rotation = load_quaternion(root.state.rotation)
    axis = perpendicular(rotate(rotation, FORWARD), UP)
    speed = dot(load_vector(root.state.angular_velocity), axis) * actor.froude_scale
    fading = 1 - ramp(speed, 0.0, _TIP_SPEED)
    torque = (
        actor.tipping * fading * _TIP_LEVER * root.model.scale * root.model.subtree_mass * STANDARD_GRAVITY
    )
    return rotate(inverse(rotation), scaled(axis, torque))


@inline
def remaining_grip(body: Body, actor: ActorState, root: Body) -> float:
    """Return the fraction of its friction that a body keeps. Only the outer parts of limbs lose any."""
    if (
        body.model.parent < 0
        or body.model.subtree_mass > _MAX_LIMB_MASS * root.model.subtree_mass
        or actor.propped_time >= _TIMEOUT
    ):
        return 1.0
    return 1 - ramp(actor.propped_time, _SLIP_START, _SLIP_FULL)
