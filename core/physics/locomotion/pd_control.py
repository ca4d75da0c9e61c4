"""Joint torques. Each acts between a body and its parent, so none can move the whole."""

from ...geometry.quaternions import Quaternion, inverse, load_quaternion, multiply, rotate, to_rotation_vector
from ...geometry.vectors import Vector, add, add_scaled, length, load_vector, scaled, store_vector, subtract
from ...runtime.arrays import Floats, Record
from ...runtime.kernels import inline
from ..rigid.joints import is_locked


@inline
def turn_to(aim: Quaternion, body: Record) -> Vector:
    """In the world."""
    return to_rotation_vector(multiply(aim, inverse(load_quaternion(body.turn))))


@inline
def servo(
    body: Record,
    part: Record,
    lack: Vector,
    damping: float,
    most: float,
    step: float,
    armature: Floats,
    forces: Floats,
) -> Vector:
    """An implicit damper towards the spin it lacks, on top of the part's torque. Returns about its own."""
    damping = min(damping, most / (length(lack) + 1e-9))
    torque = rotate(inverse(load_quaternion(body.turn)), add_scaled(load_vector(part.torque), lack, damping))
    for axis, own in enumerate((0, 2, 1)):
        if not is_locked(body, axis):
            armature[body.dof + own], forces[body.dof + own] = body.rotor + step * damping, torque[own]
    return scaled(lack, damping * body.inertia / (body.inertia + 2 * step * damping))


@inline
def lack_of(body: Record, aim: Quaternion, spin: Vector, rate: float) -> Vector:
    """For a critically damped spring of this frequency, whose damping is 2 x rate x inertia."""
    return subtract(add_scaled(spin, turn_to(aim, body), rate / 2), load_vector(body.spin))


@inline
def add_torque(part: Record, torque: Vector) -> None:
    store_vector(part.torque, add(load_vector(part.torque), torque))
