"""The games of a flight: a time trial through gates, and catching drones.

`player.gate` is the index of the next gate, `player.lap` is the lap's time in seconds, and `player.events`
has a bit for each thing that happened in this step of `DT` seconds. A body moves from `last_place` to `place`
in a step.
"""

from ...geometry.vectors import dot, length, lerp, load_vector, subtract
from ...runtime.arrays import Floats
from ...runtime.kernels import inline
from .state import DT, Body, Event, Player

_CATCH_DISTANCE = 3.0  # m


@inline
def update_time_trial(player: Player, body: Body, gates: Floats) -> None:
    """Run the lap's clock, and go on to the next gate if the body crossed this one, in either direction.

    Each row of `gates` is a centre, a unit normal and a radius. The clock runs from the first gate to the
    last, and both crossings are timed to a fraction of a step.
    """
    if len(gates) < 2:
        return
    if player.gate >= len(gates):  # Gates were deleted during the lap.
        player.gate = 0
    if player.gate:
        player.lap += DT
    gate = gates[player.gate]
    centre, normal, radius = load_vector(gate), load_vector(gate[3:]), gate[6]
    before = subtract(load_vector(body.last_place), centre)
    after = subtract(load_vector(body.place), centre)
    side_before, side_after = dot(before, normal), dot(after, normal)
    if (side_before < 0) == (side_after < 0):
        return
    fraction = side_before / (side_before - side_after)
    if length(lerp(before, after, fraction)) <= radius:
        player.events |= Event.GATE.value
        if not player.gate:
            player.lap = (1 - fraction) * DT
        player.gate += 1
        if player.gate == len(gates):
            player.gate = 0
            player.lap -= (1 - fraction) * DT
            player.events |= Event.FINISH.value


@inline
def try_catch(player: Player, body: Body, drone: Body) -> bool:
    """Return whether the player's body is near enough to catch the drone, and score the catch if so."""
    is_caught = length(subtract(load_vector(body.place), load_vector(drone.place))) < _CATCH_DISTANCE
    if is_caught:
        player.catches += 1
        player.events |= Event.CATCH.value
    return is_caught
