"""After a crash the view fades, and the flight goes on from where it was a few seconds before."""

from math import pi

from ...geometry.quaternions import direction_of
from ...geometry.vectors import UP, Vector, along, put, scaled, vector
from ...physics.collision.scene_bvh import sweep
from ...runtime.arrays import Record
from ...runtime.kernels import inner, kernel
from .arena import Arena
from .contact import launch
from .state import BODY_RADIUS, STEP, Event, Status

_FADE, _DARK = 0.25, 0.7  # seconds
_REFUGE_EVERY, _LEAST_ROOM = 2.5, 12.0  # seconds, metres
_VOID = 500.0  # metres below both the start and the scene


@kernel
def start_at(body: Record, player: Record, place: Vector, heading: float, arena: Arena) -> None:
    launch(body, place, heading, arena.air.wind)
    if sweep(arena.world, place, scaled(direction_of(heading), _LEAST_ROOM), BODY_RADIUS / 2)[0] < 1:
        body.status, body.airspeed = Status.PERCHED.value, 0.0  # A glide would only crash again.
        put(body.velocity, (0.0, 0.0, 0.0))
    player.heading = player.last_heading = heading
    player.tilt = player.last_tilt = player.vignette = player.since_refuge = 0.0
    player.spread = 1.0
    put(player.spin, (0.0, 0.0, 0.0))
    put(player.refuges[0], place)
    put(player.refuges[1], place)


@kernel
def recover(body: Record, player: Record, arena: Arena) -> None:
    crashed = body.status == Status.CRASHED.value
    lost = body.place[2] < min(arena.world.copy_boxes[1, 2], player.home[2]) - _VOID
    player.fade = min(max(player.fade + (1 if crashed or lost else -0.5) * STEP / _FADE, 0.0), 1.0)
    if lost and player.fade == 1:
        start_at(body, player, vector(player.home), player.home[3], arena)
        player.events |= Event.RESPAWN.value
    elif crashed and body.grounded > _DARK * player.pace:
        place = vector(player.refuges[0])
        start_at(body, player, place, _clearest_heading(place, player.heading, arena), arena)
        player.events |= Event.RESPAWN.value
    elif not crashed:
        player.since_refuge += STEP
        if player.since_refuge > _REFUGE_EVERY:
            put(player.refuges[0], vector(player.refuges[1]))
            put(player.refuges[1], vector(body.place))
            player.since_refuge = 0.0


@inner
def _clearest_heading(place: Vector, heading: float, arena: Arena) -> float:
    """The nearest to this one that has a long glide clear, or else the longest."""
    best, longest = heading, -1.0
    for eighths in (0, 1, -1, 2, -2, 3, -3, 4):
        trial = heading + eighths * pi / 4
        free = sweep(arena.world, place, along(scaled(direction_of(trial), 120.0), UP, -12.0), 0.5)[0]
        if free > longest + 0.01:
            best, longest = trial, free
    return best
