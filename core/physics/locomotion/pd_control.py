"""Joint torques. Each acts between a body and its parent, so none can move the whole."""

from ...geometry.quaternions import Turn, axis_times_angle, inverse, product, turn_of, turned
from ...geometry.vectors import Vector, along, length, minus, plus, put, scaled, vector
from ...runtime.arrays import Floats, Record
from ...runtime.kernels import inner
from ..rigid.joints import is_locked


@inner
def turn_to(aim: Turn, body: Record) -> Vector:
    """In the world."""
    return axis_times_angle(product(aim, inverse(turn_of(body.turn))))


@inner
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
    torque = turned(inverse(turn_of(body.turn)), along(vector(part.torque), lack, damping))
    for axis, own in enumerate((0, 2, 1)):
        if not is_locked(body, axis):
            armature[body.dof + own], forces[body.dof + own] = body.rotor + step * damping, torque[own]
    return scaled(lack, damping * body.inertia / (body.inertia + 2 * step * damping))


@inner
def lack_of(body: Record, aim: Turn, spin: Vector, rate: float) -> Vector:
    """For a critically damped spring of this frequency, whose damping is 2 x rate x inertia."""
    return minus(along(spin, turn_to(aim, body), rate / 2), vector(body.spin))


@inner
def add_torque(part: Record, torque: Vector) -> None:
    put(part.torque, plus(vector(part.torque), torque))
