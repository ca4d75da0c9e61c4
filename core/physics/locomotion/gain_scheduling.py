"""What makes a walker take more care than in a stroll. Its gains follow."""

from math import exp, sqrt

from ...geometry.quaternions import wrap_angle
from ...geometry.vectors import clamp, dot, length, load_vector, ramp, subtract
from ...runtime.arrays import Record, Records
from ...runtime.kernels import inline
from .state import STEPPING
from .state_estimation import heading_at, slope_of, sole_at

_STARTLING = 0.69  # m/s of unexplained motion of the capture point. A push of 300 N gives 1.3.
_CALMING = 0.85  # seconds


@inline
def take_heed(walker: Record, bodies: Records, parts: Records, step: float) -> None:
    """Effort comes with speed, slope, uneven ground and twisted hips, and alarm with a shove."""
    root, steep = sqrt(walker.size), ramp(abs(slope_of(walker)), 0.1, 0.35)
    astray = wrap_angle(heading_at(bodies, parts, walker.pelvis) - walker.heading)
    effort = max(steep, ramp(walker.speed / root, 1.2, 1.7), ramp(abs(astray), 0.43, 0.73))
    if walker.state == STEPPING and walker.phase > 0.2:
        landing = subtract(load_vector(walker.foothold), sole_at(walker, bodies, parts, walker.stance, 0.0))
        effort = max(
            effort, ramp(abs(dot(landing, load_vector(walker.stance_up))) / walker.size, 0.047, 0.087)
        )
    effort = max(effort, walker.alarm, walker.wariness)
    walker.effort += clamp(effort - walker.effort, -0.8 * step / root, 8 * step / root)

    # Its own footfalls jolt it at speed, and the long strides of alarm would slip on a slope.
    shove = length(load_vector(walker.shove)) / root - 0.3 * ramp(walker.speed / root, 1.0, 1.8)
    alarm = min(ramp(shove, _STARTLING, _STARTLING + 0.4) * (1 - 0.46 * steep), walker.alarm + 25 * step)
    walker.alarm = max(walker.alarm * exp(-step / (_CALMING * root)), alarm)
