"""How the view follows the player: level, turning gently or in steps, narrowed in rough moments."""

from math import atan, atan2, radians

from ...geometry.quaternions import heading_of, wrap_angle
from ...geometry.vectors import UP, add_scaled, clamp, cross, dot, length, load_vector, ramp
from ...physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere
from ...runtime.arrays import Record
from ...runtime.kernels import inline, kernel
from .settings import SMOOTH
from .state import BANK, BODY_RADIUS, DT, Status
from .wing import GRAVITY

_SNAP = radians(30)
_DEEPEST = 10_000.0  # metres that the altimeter sees


@inline
def limit_bank(body: Record, player: Record, rules: Record) -> None:
    """To the steepest whose coordinated turn is within the cap, so that the view never lags the path."""
    if rules.turning == SMOOTH:
        steepest = atan(radians(rules.turn_rate) * max(body.airspeed, 8.0) / (GRAVITY * player.pace))
        body.controls[BANK] = clamp(body.controls[BANK], -steepest, steepest)


@kernel
def follow(player: Record, body: Record, rules: Record, world: SceneBvh) -> None:
    forward = load_vector(body.forward)
    behind = wrap_angle(heading_of(forward) - player.heading) * ramp(abs(forward[2]), 0.99, 0.9)
    player.last_heading, player.last_tilt = player.heading, player.tilt
    turning = 0.0
    if rules.turning == SMOOTH:
        turning = clamp(8 * behind, -radians(rules.turn_rate), radians(rules.turn_rate))
        player.heading += turning * DT
    elif abs(behind) > 0.7 * _SNAP:
        player.heading += _SNAP if behind > 0 else -_SNAP
        player.last_heading = player.heading

    bank = atan2(
        dot(load_vector(body.up), cross(forward, UP)), body.up[2] * (1 - forward[2] ** 2) ** 0.5 + 1e-3
    )
    tilt = 0.0 if rules.level_horizon else bank
    player.tilt += wrap_angle(tilt - player.tilt) * 10 * DT

    free, _, hit = sweep_sphere(world, load_vector(body.place), (0.0, 0.0, -_DEEPEST), BODY_RADIUS / 2)
    player.height = free * _DEEPEST if hit != MISSED else -1.0
    rough = 0.0
    if body.status == Status.FLYING.value:
        surge = length(add_scaled(load_vector(body.force), UP, -GRAVITY)) * player.pace**2
        rush = (
            player.pace * length(load_vector(body.velocity)) / max(player.height, 1.0)
            if hit != MISSED
            else 0.0
        )
        rough = max(max(ramp(abs(turning), 0.15, 0.8), ramp(surge, 6.0, 30.0)), ramp(rush, 1.5, 6.0))
    wanted = rules.vignette * rough
    player.vignette += (wanted - player.vignette) * (6 if wanted > player.vignette else 1.5) * DT
