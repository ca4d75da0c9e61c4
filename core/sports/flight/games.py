"""A time trial through gates, and catching drones."""

from ...geometry.vectors import dot, length, lerp, load_vector, subtract
from ...runtime.arrays import Floats, Record
from ...runtime.kernels import inline
from .state import DT, Event

_CATCH = 3.0  # metres


@inline
def pass_gates(player: Record, body: Record, gates: Floats) -> None:
    """The clock runs from the first gate to the last, each crossed in either direction."""
    if len(gates) < 2:
        return
    if player.gate >= len(gates):  # The scene has lost some.
        player.gate = 0
    if player.gate:
        player.lap += DT
    gate = gates[player.gate]
    before, after = (
        subtract(load_vector(body.last_place), load_vector(gate)),
        subtract(load_vector(body.place), load_vector(gate)),
    )
    behind, beyond = dot(before, load_vector(gate[3:])), dot(after, load_vector(gate[3:]))
    if (behind < 0) == (beyond < 0):
        return
    share = behind / (behind - beyond)
    if length(lerp(before, after, share)) <= gate[6]:
        player.events |= Event.GATE.value
        if not player.gate:
            player.lap = (1 - share) * DT
        player.gate += 1
        if player.gate == len(gates):
            player.gate, player.lap = 0, player.lap - (1 - share) * DT
            player.events |= Event.FINISH.value


@inline
def catches(player: Record, body: Record, drone: Record) -> bool:
    caught = length(subtract(load_vector(body.place), load_vector(drone.place))) < _CATCH
    if caught:
        player.catches += 1
        player.events |= Event.CATCH.value
    return caught
