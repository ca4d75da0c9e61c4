"""Reading the ground where a walker stands, and where it is about to."""

from ...geometry.quaternions import direction_of
from ...geometry.vectors import UP, ZERO, add_scaled, clamp, dot, lerp, normalized, store_vector
from ...runtime.arrays import Record, Records
from ...runtime.kernels import inline
from . import gains
from .state import STANDING, STEPPING
from .state_estimation import NO_GROUND, GroundProbe, ground_under, sole_at

_LEVEL = 0.75  # the least upward part of a normal that is ground, and not a wall


@inline
def look_down(walker: Record, bodies: Records, parts: Records, ground: GroundProbe, frame: float) -> None:
    """At the standing foot; at the heel, middle and toe of the foothold; and at two places on the way."""
    origin, size, half = sole_at(walker, bodies, parts, walker.stance, 0.0), walker.size, walker.sole_half[1]
    forward, landing = direction_of(walker.heading), (walker.foothold[0], walker.foothold[1], origin[2])
    swinging, normal = (walker.foot[0], walker.foot[1], origin[2]), ZERO
    heel = middle = toe = origin[2]
    for probe in range(6 if walker.state == STEPPING else 1):
        place = add_scaled(landing, forward, (probe - 2) * (half + 0.02 * size)) if probe else origin
        place = place if probe < 4 else lerp(swinging, landing, 0.33 * (probe - 3))
        height, up, velocity = ground_under(ground, place, (0.45 if probe else 0.1) * size, 0.7 * size, frame)
        if height == NO_GROUND:
            continue
        if probe == 0:
            walker.ground_height = height
            store_vector(walker.ground_velocity, velocity if origin[2] - height < 0.1 * size else ZERO)
            if walker.state == STANDING and up[2] > _LEVEL:
                store_vector(walker.stance_up, up)
        elif probe < 4:
            heel, middle, toe = (
                (height, middle, toe)
                if probe == 1
                else (heel, height, toe)
                if probe == 2
                else (heel, middle, height)
            )
            normal = add_scaled(normal, up, 1.0 * (up[2] > _LEVEL))
        else:
            walker.hurdle = max(walker.hurdle, height - max(walker.lifted[0], walker.foothold[2]))
    normal = normalized(add_scaled(normal, UP, 1e-6))
    rise = -(half + 0.02 * size) * dot(normal, forward) / normal[2]
    heel, toe = heel + rise, toe - rise
    walker.foothold[2] = max(heel, middle, toe)
    store_vector(walker.foothold_up, normal)
    # A foot across an edge would tip. It goes on up a rise, or to the nearer side of a drop.
    if abs(toe - heel) > gains.LEDGE * size and walker.phase > gains.DODGE_PHASE:
        is_short = heel > toe and abs(middle - heel) < abs(middle - toe)
        way, most = walker.dodge or (-1.0 if is_short else 1.0), gains.MOST_DODGE * half
        walker.dodge = clamp(walker.dodge + (0.015 if way > 0 else -0.015) * size, -most, most)
