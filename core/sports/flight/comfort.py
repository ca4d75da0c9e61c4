"""How the view follows the player without making them sick: level, turning gently, and with a vignette.

`player.pace` is the time scale, in simulated seconds for each real one. Comfort depends on real time.

`rules.turning` says whether the view turns smoothly, at up to `turn_rate` degrees a second, or in snaps.
`body.force` is the air's force over the mass. `sweep_sphere` returns the fraction of a move that is free, the
normal at the hit, and the collider or MISSED. `ramp(value, a, b)` runs from 0 at a to 1 at b, and is clamped.
"""

from math import atan, atan2, radians

from ...geometry.quaternions import heading_of, wrap_angle
from ...geometry.vectors import UP, add_scaled, clamp, cross, dot, length, load_vector, ramp
from ...physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere
from ...runtime.kernels import inline, kernel
from .settings import SMOOTH
from .state import BANK, BODY_RADIUS, DT, Body, PackedRules, Player, Status
from .wing import GRAVITY

_SNAP_ANGLE = radians(30)
_SNAP_THRESHOLD = 0.7  # the fraction of a snap by which the view may lag
_MIN_TURN_AIRSPEED = 8.0  # m/s, so that a slow flyer can still bank
_HEADING_RATE, _TILT_RATE = 8, 10  # 1/s at which the view catches up
# Sines of the path's slope. Between them the view stops following the heading, which a vertical path lacks.
_STEEP, _VERTICAL = 0.9, 0.99
ALTIMETER_RANGE = 10_000.0  # m
# The vignette starts at the first of each pair, and is full at the second.
_MILD_YAW_RATE, _HARSH_YAW_RATE = 0.15, 0.8  # rad/s
_MILD_ACCELERATION, _HARSH_ACCELERATION = 6.0, 30.0  # m/s²
_MILD_OPTIC_FLOW, _HARSH_OPTIC_FLOW = 1.5, 6.0  # speed over height, 1/s
_VIGNETTE_CLOSE_RATE, _VIGNETTE_OPEN_RATE = 6, 1.5  # 1/s


@inline
def limit_bank(body: Body, player: Player, rules: PackedRules) -> None:
    """Clamp the bank so that its coordinated turn is within the view's turn rate, and the view never lags."""
    if rules.turning == SMOOTH:
        airspeed = max(body.airspeed, _MIN_TURN_AIRSPEED)
        max_bank = atan(radians(rules.turn_rate) * airspeed / (GRAVITY * player.pace))
        body.controls[BANK] = clamp(body.controls[BANK], -max_bank, max_bank)


@kernel
def update_view(player: Player, body: Body, rules: PackedRules, colliders: SceneBvh) -> None:
    """Advance the player's heading, tilt, height over the ground and vignette by one step."""
    forward = load_vector(body.forward)
    lag = wrap_angle(heading_of(forward) - player.heading) * ramp(abs(forward[2]), _VERTICAL, _STEEP)
    player.last_heading, player.last_tilt = player.heading, player.tilt
    yaw_rate = 0.0
    if rules.turning == SMOOTH:
        yaw_rate = clamp(_HEADING_RATE * lag, -radians(rules.turn_rate), radians(rules.turn_rate))
        player.heading += yaw_rate * DT
    elif abs(lag) > _SNAP_THRESHOLD * _SNAP_ANGLE:
        player.heading += _SNAP_ANGLE if lag > 0 else -_SNAP_ANGLE
        player.last_heading = player.heading  # A snap is not interpolated.

    # Both are scaled by the cosine of the path's slope. The small bias makes a vertical dive level.
    bank_sine = dot(load_vector(body.up), cross(forward, UP))
    bank_cosine = body.up[2] * (1 - forward[2] ** 2) ** 0.5 + 1e-3
    bank = atan2(bank_sine, bank_cosine)
    target_tilt = 0.0 if rules.level_horizon else bank
    player.tilt += wrap_angle(target_tilt - player.tilt) * _TILT_RATE * DT

    downwards = 0.0, 0.0, -ALTIMETER_RANGE
    fraction, _, hit = sweep_sphere(colliders, load_vector(body.place), downwards, BODY_RADIUS / 2)
    player.height = fraction * ALTIMETER_RANGE if hit != MISSED else -1.0  # Nothing is below.
    discomfort = 0.0
    if body.status == Status.FLYING.value:
        acceleration = length(add_scaled(load_vector(body.force), UP, -GRAVITY)) * player.pace**2
        optic_flow = 0.0
        if hit != MISSED:
            optic_flow = player.pace * length(load_vector(body.velocity)) / max(player.height, 1.0)
        discomfort = ramp(abs(yaw_rate), _MILD_YAW_RATE, _HARSH_YAW_RATE)
        discomfort = max(discomfort, ramp(acceleration, _MILD_ACCELERATION, _HARSH_ACCELERATION))
        discomfort = max(discomfort, ramp(optic_flow, _MILD_OPTIC_FLOW, _HARSH_OPTIC_FLOW))
    target = rules.vignette * discomfort
    rate = _VIGNETTE_CLOSE_RATE if target > player.vignette else _VIGNETTE_OPEN_RATE
    player.vignette += (target - player.vignette) * rate * DT
