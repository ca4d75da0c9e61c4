"""Respawning: after a crash the view fades, and the flight goes on from where it was a few seconds before.

A heading is in radians anticlockwise from +Y. `player.fade` runs from 0, clear, to 1, black. `body.grounded`
is the simulated seconds since a crash, and `player.pace` is how many of those pass in a real one.
`sweep_sphere` returns the fraction of a move that is free, the normal at the hit, and the collider or MISSED.
"""

from math import pi

from ...geometry.quaternions import direction_of
from ...geometry.vectors import UP, ZERO, Vector, add_scaled, load_vector, scaled, store_vector
from ...physics.collision.scene_bvh import sweep_sphere
from ...runtime.kernels import inline, kernel
from .arena import Arena
from .contact import launch
from .state import BODY_RADIUS, DT, Body, Event, Player, Status

_FADE_OUT_TIME = 0.25  # s. Fading in takes twice as long.
_RESPAWN_DELAY = 0.7  # s
_CHECKPOINT_INTERVAL = 2.5  # s
_MIN_ROOM_AHEAD = 12.0  # m
_MAX_FALL = 500.0  # m below both the start and the scene
# The glide that is tried in each direction before a respawn, in metres.
_PROBE_LENGTH, _PROBE_DROP, _PROBE_RADIUS = 120.0, 12.0, 0.5
_MIN_IMPROVEMENT = 0.01  # of that glide, for a wider turn to be chosen


@kernel
def start_at(body: Body, player: Player, position: Vector, heading: float, arena: Arena) -> None:
    """Put the player at a position in a glide, or at rest if a glide would crash at once.

    The view is reset, and both checkpoints move to the position.
    """
    launch(body, position, heading, arena.air.wind)
    ahead = scaled(direction_of(heading), _MIN_ROOM_AHEAD)
    free_fraction, _, _ = sweep_sphere(arena.colliders, position, ahead, BODY_RADIUS / 2)
    if free_fraction < 1:
        body.status = Status.PERCHED.value
        body.airspeed = 0.0
        store_vector(body.velocity, ZERO)
    player.heading = player.last_heading = heading
    player.tilt = player.last_tilt = player.vignette = player.since_checkpoint = 0.0
    player.spread = 1.0
    store_vector(player.angular_velocity, ZERO)
    store_vector(player.checkpoints[0], position)
    store_vector(player.checkpoints[1], position)


@inline
def return_to_start(body: Body, player: Player, arena: Arena) -> None:
    """Put the player where the flight began. `player.start` is a position and then a heading."""
    start_at(body, player, load_vector(player.start), player.start[3], arena)


@kernel
def update_respawn(body: Body, player: Player, arena: Arena) -> None:
    """Keep two checkpoints. Go back to the older after a crash, or to the start after a long fall."""
    has_crashed = body.status == Status.CRASHED.value
    scene_bottom = arena.colliders.copy_boxes[1, 2]  # the lowest Z of node 1, the root of the scene's tree
    has_fallen_off = body.place[2] < min(scene_bottom, player.start[2]) - _MAX_FALL
    fade_direction = 1 if has_crashed or has_fallen_off else -0.5
    player.fade = min(max(player.fade + fade_direction * DT / _FADE_OUT_TIME, 0.0), 1.0)
    if has_fallen_off and player.fade == 1:
        return_to_start(body, player, arena)
        player.events |= Event.RESPAWN.value
    elif has_crashed and body.grounded > _RESPAWN_DELAY * player.pace:
        position = load_vector(player.checkpoints[0])
        start_at(body, player, position, _clearest_heading(position, player.heading, arena), arena)
        player.events |= Event.RESPAWN.value
    elif not has_crashed:
        player.since_checkpoint += DT
        if player.since_checkpoint > _CHECKPOINT_INTERVAL:
            store_vector(player.checkpoints[0], load_vector(player.checkpoints[1]))
            store_vector(player.checkpoints[1], load_vector(body.place))
            player.since_checkpoint = 0.0


@inline
def _clearest_heading(position: Vector, heading: float, arena: Arena) -> float:
    """Return the one of eight headings with the longest clear glide. Ties go to the nearest to `heading`."""
    best = heading
    longest = -1.0
    for eighths in (0, 1, -1, 2, -2, 3, -3, 4):
        trial = heading + eighths * pi / 4
        glide = add_scaled(scaled(direction_of(trial), _PROBE_LENGTH), UP, -_PROBE_DROP)
        fraction, _, _ = sweep_sphere(arena.colliders, position, glide, _PROBE_RADIUS)
        if fraction > longest + _MIN_IMPROVEMENT:
            best, longest = trial, fraction
    return best
