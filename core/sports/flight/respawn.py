"""After a crash the view fades, and the flight goes on from where it was a few seconds before."""

from math import pi

from ...geometry.quaternions import direction_of
from ...geometry.vectors import UP, Vector, add_scaled, load_vector, scaled, store_vector
from ...physics.collision.scene_bvh import sweep_sphere
from ...runtime.arrays import Record
from ...runtime.kernels import inline, kernel
from .arena import Arena
from .contact import launch
from .state import BODY_RADIUS, DT, Event, Status

_FADE, _DARK = 0.25, 0.7  # seconds
_REFUGE_EVERY, _LEAST_ROOM = 2.5, 12.0  # seconds, metres
_VOID = 500.0  # metres below both the start and the scene


@kernel
def start_at(body: Record, player: Record, place: Vector, heading: float, arena: Arena) -> None:
    launch(body, place, heading, arena.air.wind)
    if (
        sweep_sphere(arena.colliders, place, scaled(direction_of(heading), _LEAST_ROOM), BODY_RADIUS / 2)[0]
        < 1
    ):
        body.status, body.airspeed = Status.PERCHED.value, 0.0  # A glide would only crash again.
        store_vector(body.velocity, (0.0, 0.0, 0.0))
    player.heading = player.last_heading = heading
    player.tilt = player.last_tilt = player.vignette = player.since_refuge = 0.0
    player.spread = 1.0
    store_vector(player.spin, (0.0, 0.0, 0.0))
    store_vector(player.refuges[0], place)
    store_vector(player.refuges[1], place)


@kernel
def recover(body: Record, player: Record, arena: Arena) -> None:
    crashed = body.status == Status.CRASHED.value
    lost = body.place[2] < min(arena.colliders.copy_boxes[1, 2], player.home[2]) - _VOID
    player.fade = min(max(player.fade + (1 if crashed or lost else -0.5) * DT / _FADE, 0.0), 1.0)
    if lost and player.fade == 1:
        start_at(body, player, load_vector(player.home), player.home[3], arena)
        player.events |= Event.RESPAWN.value
    elif crashed and body.grounded > _DARK * player.pace:
        place = load_vector(player.refuges[0])
        start_at(body, player, place, _clearest_heading(place, player.heading, arena), arena)
        player.events |= Event.RESPAWN.value
    elif not crashed:
        player.since_refuge += DT
        if player.since_refuge > _REFUGE_EVERY:
            store_vector(player.refuges[0], load_vector(player.refuges[1]))
            store_vector(player.refuges[1], load_vector(body.place))
            player.since_refuge = 0.0


@inline
def _clearest_heading(place: Vector, heading: float, arena: Arena) -> float:
    """The nearest to this one that has a long glide clear, or else the longest."""
    best, longest = heading, -1.0
    for eighths in (0, 1, -1, 2, -2, 3, -3, 4):
        trial = heading + eighths * pi / 4
        free = sweep_sphere(
            arena.colliders, place, add_scaled(scaled(direction_of(trial), 120.0), UP, -12.0), 0.5
        )[0]
        if free > longest + 0.01:
            best, longest = trial, free
    return best
