"""Stepping bone chains as rigid rods, by small-step XPBD (Müller and others 2020, "Detailed rigid body
simulation with extended position based dynamics").

A frame is cut into intervals, each with one search for contacts and several substeps. `keys` has the paths of
the segments' targets and then of the obstacles through the frame, (4, paths, 7): the poses at its start and
its end, and then their tangents. A pose is a position and a quaternion.
"""

from math import atan2, exp, sqrt

from ....geometry.quaternions import (
    inverse,
    load_quaternion,
    multiply,
    rotate,
    store_quaternion,
    to_rotation_vector,
    wrap_angle,
)
from ....geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
    cross,
    dot,
    length,
    lerp,
    load_vector,
    normalized,
    scaled,
    store_vector,
    subtract,
)
from ....runtime.arrays import Floats
from ....runtime.kernels import inline, kernel
from ...collision.broadphase import MovingTriangles
from ...collision.scene_bvh import SceneBvh
from .contacts import find_body_contacts, find_scene_contacts
from .state import ChainArrays, PlaneContact, Segment, Strand, pose_of

_MAX_BEND = 2.0  # rad at one joint, from its target
_DEPENETRATION_SPEED = 2.0  # m/s for a chain of 1 m, and less for a shorter one
_JOINT_DAMPING = 0.4  # of the strand's damping, which acts between its segments and stills their ripples
_LENGTHWISE_DRAG = 0.1  # of that across a segment


@kernel
def step_frame(
    arrays: ChainArrays,
    static: SceneBvh,
    moving: MovingTriangles,
    keys: Floats,
    gravity: Floats,
    frame_dt: float,
    intervals: int,
) -> None:
    """Advance the active chains by one frame."""
    duration = frame_dt / intervals
    for interval in range(intervals):
        fraction = interval / intervals
        for index in range(len(arrays.obstacles)):
            obstacle, path = arrays.obstacles[index], len(arrays.segments) + index
            _interpolate(keys, path, fraction, obstacle.position, obstacle.rotation)
            _interpolate(
                keys, path, (interval + 1) / intervals, obstacle.next_position, obstacle.next_rotation
            )
        for strand in arrays.strands:
            if not strand.is_active:
                continue
            root = arrays.segments[strand.first_segment]
            _interpolate(keys, strand.first_segment, fraction, root.target_head, root.target_rotation)
            count = find_body_contacts(arrays, strand, duration)
            # Those with the scene come last, so that they prevail where a body lies on the chain.
            count = find_scene_contacts(arrays, strand, static, moving, fraction, frame_dt, duration, count)
            dt = duration / strand.substeps
            for substep in range(1, strand.substeps + 1):
                _substep(arrays, strand, keys, fraction + substep * dt / frame_dt, load_vector(gravity), dt)
                max_depth = _DEPENETRATION_SPEED * sqrt(strand.length) * substep * dt
                for contact in arrays.contacts[:count]:
                    _solve_contact(arrays, contact, substep * dt, dt, max_depth)
                for segment in arrays.segments[strand.first_segment : strand.end_segment]:
                    _update_velocity(segment, dt)


@inline
def _interpolate(keys: Floats, path: int, fraction: float, position: Floats, rotation: Floats) -> None:
    """Write a path's pose at a fraction of the frame, on a cubic Hermite spline."""
    rest = 1 - fraction
    to_end = fraction**2 * (1 + 2 * rest)
    for column in range(7):
        value = keys[0, path, column] * (1 - to_end) + keys[1, path, column] * to_end
        value += fraction * rest * (rest * keys[2, path, column] - fraction * keys[3, path, column])
        if column < 3:
            position[column] = value
        else:
            rotation[column - 3] = value
    store_quaternion(rotation, load_quaternion(rotation))


@inline
def _substep(
    arrays: ChainArrays, strand: Strand, keys: Floats, fraction: float, gravity: Vector, dt: float
) -> None:
    """Move a chain by `dt` seconds, to this fraction of the frame, and solve its joints."""
    segments = arrays.segments
    root = segments[strand.first_segment]
    head, rotation = load_vector(root.target_head), load_quaternion(root.target_rotation)
    for index in range(strand.first_segment, strand.end_segment):
        _interpolate(keys, index, fraction, segments[index].target_head, segments[index].target_rotation)
    root_velocity = scaled(subtract(load_vector(root.target_head), head), 1 / dt)
    root_rotation = to_rotation_vector(multiply(load_quaternion(root.target_rotation), inverse(rotation)))
    kept = exp(-strand.damping_rate * dt)
    for index in range(strand.first_segment, strand.end_segment):
        segment = segments[index]
        _damp_joint(strand, segment, segments[max(segment.parent, 0)], scaled(root_rotation, 1 / dt), dt)
    for index in range(strand.first_segment, strand.end_segment):
        _integrate(segments[index], gravity, root_velocity, kept, dt)
    for index in range(strand.first_segment, strand.end_segment):
        _solve_springs(strand, segments[index], segments[max(segments[index].parent, 0)], dt)
    # A sweep from the tip and then one from the root carry a pull along the whole chain.
    for step in range(
        1 + strand.first_segment - strand.end_segment, strand.end_segment - strand.first_segment
    ):
        segment = segments[strand.first_segment + abs(step)]
        _solve_joint(segment, segments[max(segment.parent, 0)])


@inline
def _damp_joint(strand: Strand, segment: Segment, parent: Segment, root_spin: Vector, dt: float) -> None:
    """Slow a segment's rotation against its parent's, or against `root_spin` if it has none."""
    has_parent = segment.parent >= 0
    other = load_vector(parent.angular_velocity) if has_parent else root_spin
    other_inverse_inertia = parent.inverse_inertia * has_parent
    damping = _JOINT_DAMPING * strand.damping_rate * segment.stiffness * dt
    impulse = scaled(
        subtract(other, load_vector(segment.angular_velocity)),
        damping / (1 + damping * (segment.inverse_inertia + other_inverse_inertia)),
    )
    for each, factor in ((segment, segment.inverse_inertia), (parent, -other_inverse_inertia)):
        store_vector(each.angular_velocity, add_scaled(load_vector(each.angular_velocity), impulse, factor))


@inline
def _integrate(segment: Segment, gravity: Vector, root_velocity: Vector, kept: float, dt: float) -> None:
    """Move a segment freely under gravity and the air's drag. `kept` of its swing is left by damping."""
    position, rotation = pose_of(segment)
    store_vector(segment.previous_position, position)
    store_quaternion(segment.previous_rotation, rotation)
    velocity = add_scaled(lerp(root_velocity, load_vector(segment.velocity), kept), gravity, dt)
    airflow = subtract(load_vector(segment.wind), velocity)
    axis = normalized(rotate(rotation, load_vector(segment.centre)))
    airflow = add_scaled(airflow, axis, (_LENGTHWISE_DRAG - 1) * dot(airflow, axis))
    drag = segment.drag * length(airflow) * dt
    velocity = add_scaled(velocity, airflow, drag / (1 + drag))
    _move(segment, scaled(velocity, dt), scaled(load_vector(segment.angular_velocity), kept * dt))


@inline
def _move(segment: Segment, shift: Vector, turn: Vector) -> None:
    """Shift a segment, and rotate it by a small rotation vector."""
    position, rotation = pose_of(segment)
    store_vector(segment.position, add(position, shift))
    scale = 1 / sqrt(4 + dot(turn, turn))
    x, y, z = scaled(turn, scale)
    store_quaternion(segment.rotation, multiply((2 * scale, x, y, z), rotation))


@inline
def _push(segment: Segment, arm: Vector, impulse: Vector) -> None:
    """Move a segment by a positional impulse, which acts at `arm` from its centre."""
    _move(
        segment, scaled(impulse, segment.inverse_mass), scaled(cross(arm, impulse), segment.inverse_inertia)
    )


@inline
def _inverse_mass_along(segment: Segment, arm: Vector, direction: Vector) -> float:
    """Return how far a unit impulse in a direction moves the point at `arm` from a segment's centre."""
    lever = cross(arm, direction)
    return segment.inverse_mass + segment.inverse_inertia * dot(lever, lever)


@inline
def _solve_springs(strand: Strand, segment: Segment, parent: Segment, dt: float) -> None:
    """Turn a segment and its parent towards their target's bend and twist, and within the greatest bend."""
    has_parent = segment.parent >= 0
    target = load_quaternion(segment.target_rotation)
    if has_parent:
        target = multiply(pose_of(parent)[1], target)
    rotation = pose_of(segment)[1]
    axis = normalized(load_vector(segment.centre))
    direction, wanted = rotate(rotation, axis), rotate(target, axis)
    hinge = cross(direction, wanted)
    bend = atan2(length(hinge), dot(direction, wanted))
    error = multiply(target, inverse(rotation))
    twist = wrap_angle(2 * atan2(dot(error[1:], direction), error[0]))
    inverse_inertia = segment.inverse_inertia + parent.inverse_inertia * has_parent
    stiffness = segment.stiffness * dt**2 * inverse_inertia
    bending, twisting = stiffness * strand.squared_frequency, stiffness * strand.squared_twist_frequency
    turn = add_scaled(
        scaled(normalized(hinge), max(bend * bending / (1 + bending), bend - _MAX_BEND)),
        normalized(add(direction, wanted)),
        twist * twisting / (1 + twisting),
    )
    _move(segment, ZERO, scaled(turn, segment.inverse_inertia / inverse_inertia))
    if has_parent:
        _move(parent, ZERO, scaled(turn, -parent.inverse_inertia / inverse_inertia))


@inline
def _solve_joint(segment: Segment, parent: Segment) -> None:
    """Bring a segment's head to its place on its parent, or in the world."""
    has_parent = segment.parent >= 0
    position, rotation = pose_of(segment)
    arm = scaled(rotate(rotation, load_vector(segment.centre)), -1.0)
    place = parent_arm = load_vector(segment.target_head)
    if has_parent:
        parent_position, parent_rotation = pose_of(parent)
        parent_arm = rotate(parent_rotation, subtract(place, load_vector(parent.centre)))
        place = add(parent_position, parent_arm)
    error = subtract(place, add(position, arm))
    # The joint's 3 x 3 inverse mass is a multiple of the identity less two outer products, of these levers.
    first = scaled(arm, sqrt(segment.inverse_inertia))
    second = scaled(parent_arm, sqrt(parent.inverse_inertia) * has_parent)
    masses = segment.inverse_mass + parent.inverse_mass * has_parent
    a, b, c = masses + dot(second, second), dot(first, second), masses + dot(first, first)
    along_first, along_second = dot(first, error), dot(second, error)
    impulse = add_scaled(error, first, (c * along_first + b * along_second) / (a * c - b * b))
    impulse = add_scaled(impulse, second, (b * along_first + a * along_second) / (a * c - b * b))
    impulse = scaled(impulse, 1 / (a + c - masses))
    _push(segment, arm, impulse)
    if has_parent:
        _push(parent, parent_arm, scaled(impulse, -1.0))


@inline
def _solve_contact(
    arrays: ChainArrays, contact: PlaneContact, elapsed: float, dt: float, max_depth: float
) -> None:
    """Project a contact with Coulomb friction, `elapsed` seconds after it was found.

    No more than `max_depth` of the overlap that it had then is undone.
    """
    probe = arrays.probes[contact.probe]
    segment = arrays.segments[probe.segment]
    centre, rotation = pose_of(segment)
    arm = rotate(rotation, load_vector(probe.arm))
    normal, velocity = load_vector(contact.normal), load_vector(contact.velocity)
    moved = add_scaled(subtract(add(centre, arm), load_vector(contact.start)), velocity, -elapsed)
    depth = -dot(moved, normal) - max(contact.gap, -max_depth)
    if depth <= 0:
        return
    pressure = depth / _inverse_mass_along(segment, arm, normal)
    arm_before = rotate(load_quaternion(segment.previous_rotation), load_vector(probe.arm))
    slip = subtract(add(centre, arm), add(load_vector(segment.previous_position), arm_before))
    slip = add_scaled(slip, velocity, -dt)
    slip = add_scaled(slip, normal, -dot(slip, normal))
    tangent = normalized(slip)
    grip = min(length(slip) / _inverse_mass_along(segment, arm, tangent), contact.friction * pressure)
    _push(segment, arm, add_scaled(scaled(normal, pressure), tangent, -grip))


@inline
def _update_velocity(segment: Segment, dt: float) -> None:
    """Set a segment's velocities from its move in this substep."""
    rotation = load_quaternion(segment.rotation)
    store_quaternion(segment.rotation, rotation)
    shift = subtract(load_vector(segment.position), load_vector(segment.previous_position))
    change = multiply(rotation, inverse(load_quaternion(segment.previous_rotation)))
    store_vector(segment.velocity, scaled(shift, 1 / dt))
    store_vector(segment.angular_velocity, scaled(change[1:], 2 / (change[0] * dt)))
