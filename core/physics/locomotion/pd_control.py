"""PD control of joints. A torque acts between a body and its parent, so none can move the whole walker.

The spring and the damper are written as one damper on a velocity error: the angular velocity that would close
the error in rotation, less the present one. It is integrated implicitly, by adding dt times the damping to
the joint's armature (its added inertia in MuJoCo), which is stable at any stiffness. A segment is the
controller's record of a body. `dof_armature` and `qfrc_applied` are MuJoCo's arrays of added inertia and
applied torque, by degree of freedom.
"""

from ...geometry.quaternions import Quaternion, inverse, load_quaternion, multiply, rotate, to_rotation_vector
from ...geometry.vectors import Vector, add, add_scaled, length, load_vector, scaled, store_vector, subtract
from ...runtime.arrays import Floats
from ...runtime.kernels import inline
from ..rigid.joints import is_locked
from ..rigid.state import Body
from .state import Segment

_AXIS_OF_ANGLE = (0, 2, 1)  # A joint bends about its body's X, bends sideways about Z, and twists about Y.


@inline
def rotation_error(target: Quaternion, body: Body) -> Vector:
    """Return the rotation vector, in world axes, that takes a body to the target rotation."""
    return to_rotation_vector(multiply(target, inverse(load_quaternion(body.state.rotation))))


@inline
def velocity_error(body: Body, target: Quaternion, target_velocity: Vector, frequency: float) -> Vector:
    """Return the angular velocity that a body lacks in following a moving target, in world axes.

    With a damping of 2 * frequency * inertia, that makes a critically damped spring of this frequency.
    """
    wanted = add_scaled(target_velocity, rotation_error(target, body), frequency / 2)
    return subtract(wanted, load_vector(body.state.angular_velocity))


@inline
def drive_joint(
    body: Body,
    segment: Segment,
    error: Vector,
    damping: float,
    max_torque: float,
    dt: float,
    dof_armature: Floats,
    qfrc_applied: Floats,
) -> Vector:
    """Set a joint's torque and armature in MuJoCo's arrays, and return an estimate of the damper's torque.

    The torque is the segment's feed-forward torque plus `damping` (N m s) times the velocity `error`.
    `max_torque` limits the second part. The estimate is in world axes, and allows for the implicit step.
    """
    model = body.model
    damping = min(damping, max_torque / (length(error) + 1e-9))
    to_body = inverse(load_quaternion(body.state.rotation))
    torque = rotate(to_body, add_scaled(load_vector(segment.torque), error, damping))
    for angle, axis in enumerate(_AXIS_OF_ANGLE):
        # The simulation itself holds an axis that the joint lacks.
        if not is_locked(body, angle):
            dof_armature[model.dof_address + axis] = model.armature + dt * damping
            qfrc_applied[model.dof_address + axis] = torque[axis]
    return scaled(error, damping * model.inertia / (model.inertia + 2 * dt * damping))


@inline
def add_torque(segment: Segment, torque: Vector) -> None:
    """Add to the torque that is fed forward to a segment's joint. It is in world axes."""
    store_vector(segment.torque, add(load_vector(segment.torque), torque))
