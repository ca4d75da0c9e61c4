"""Probing the ground under a walker's stance foot, and where its swing foot is about to land (the foothold).

Lengths are for a person, and are multiplied by the walker's `size`. `walker` is the controller's record of a
biped, and `segments` has its record of each of the `bodies`. The stance foot bears the weight, and the phase
goes from 0 to 1 through a step.
"""

from ...geometry.quaternions import direction_of
from ...geometry.vectors import UP, ZERO, add_scaled, clamp, dot, lerp, normalized, store_vector
from ...runtime.arrays import Records
from ...runtime.kernels import inline
from . import gains
from .state import MIDSOLE, STANDING, STEPPING, Walker
from .state_estimation import NO_GROUND, GroundProbe, ground_under, sole_position

# The rays, in order: under the stance foot, at three points of the foothold, and at two on the way there
_STANCE_RAY, _HEEL_RAY, _MIDDLE_RAY, _TOE_RAY, _FIRST_PATH_RAY = range(5)
_RAY_COUNT = 6
_PATH_RAY_SPACING = 0.33  # of the way from the swing toe to the foothold
_SOLE_MARGIN = 0.02  # m, by which the rays at heel and toe are outside the sole
_STANCE_RAY_TOP, _RAY_TOP = 0.1, 0.45  # m above the stance sole
_RAY_DEPTH = 0.7  # m below it
_MAX_RIDING_GAP = 0.1  # m. Ground that is further under the foot does not carry the walker along.
_MIN_NORMAL_Z = 0.75  # A steeper surface is a wall.
_SHIFT_INCREMENT = 0.015  # m in each time step, by which a foothold is moved off an edge


@inline
def sense_ground(
    walker: Walker, bodies: Records, segments: Records, ground: GroundProbe, frame_dt: float
) -> None:
    """Update the ground's height and velocity, the foothold's height and normal, and the obstacle height.

    A foothold that lies across an edge is also shifted off it. The obstacle height is how far the ground on
    the way rises above both ends of the step. `frame_dt` is the seconds in a frame, which gives moving
    colliders their velocities.
    """
    stance_sole = sole_position(walker, bodies, segments, walker.stance, MIDSOLE)
    size = walker.model.size
    half_length = walker.model.sole_half_length
    forward = direction_of(walker.heading)
    foothold = (walker.foothold[0], walker.foothold[1], stance_sole[2])
    swing_toe = (walker.toe_position[0], walker.toe_position[1], stance_sole[2])
    normal_sum = ZERO
    heel_z = middle_z = toe_z = stance_sole[2]
    for ray in range(_RAY_COUNT if walker.state == STEPPING else 1):
        if ray != _STANCE_RAY:
            point = add_scaled(foothold, forward, (ray - _MIDDLE_RAY) * (half_length + _SOLE_MARGIN * size))
        else:
            point = stance_sole
        if ray >= _FIRST_PATH_RAY:
            point = lerp(swing_toe, foothold, _PATH_RAY_SPACING * (ray - _TOE_RAY))
        top = _RAY_TOP if ray != _STANCE_RAY else _STANCE_RAY_TOP
        height, normal, velocity = ground_under(ground, point, top * size, _RAY_DEPTH * size, frame_dt)
        if height == NO_GROUND:
            continue
        if ray == _STANCE_RAY:
            walker.ground_height = height
            is_riding = stance_sole[2] - height < _MAX_RIDING_GAP * size
            store_vector(walker.ground_velocity, velocity if is_riding else ZERO)
            if walker.state == STANDING and normal[2] > _MIN_NORMAL_Z:
                store_vector(walker.stance_normal, normal)
        elif ray < _FIRST_PATH_RAY:
            if ray == _HEEL_RAY:
                heel_z = height
            elif ray == _MIDDLE_RAY:
                middle_z = height
            else:
                toe_z = height
            normal_sum = add_scaled(normal_sum, normal, 1.0 * (normal[2] > _MIN_NORMAL_Z))
        else:
            walker.obstacle_height = max(
                walker.obstacle_height, height - max(walker.liftoff_height, walker.foothold[2])
            )

    # The slope is taken out of the heights at heel and toe, so that on a plane all three agree.
    mean_normal = normalized(add_scaled(normal_sum, UP, 1e-6))
    rise = -(half_length + _SOLE_MARGIN * size) * dot(mean_normal, forward) / mean_normal[2]
    heel_z += rise
    toe_z -= rise
    walker.foothold[2] = max(heel_z, middle_z, toe_z)
    store_vector(walker.foothold_normal, mean_normal)

    # A foot across an edge would tip. It is moved on up a rise, or to the nearer side of a drop.
    if abs(toe_z - heel_z) > gains.MIN_LEDGE * size and walker.phase > gains.SHIFT_PHASE:
        is_before_drop = heel_z > toe_z and abs(middle_z - heel_z) < abs(middle_z - toe_z)
        direction = walker.foothold_shift or (-1.0 if is_before_drop else 1.0)  # A shift never reverses.
        max_shift = gains.MAX_FOOTHOLD_SHIFT * half_length
        shift = walker.foothold_shift + (_SHIFT_INCREMENT if direction > 0 else -_SHIFT_INCREMENT) * size
        walker.foothold_shift = clamp(shift, -max_shift, max_shift)
