"""A time trial through gates, and catching drones."""

from ...geometry.vectors import between, dot, length, minus, vector
from ...runtime.arrays import Floats, Record
from ...runtime.kernels import inner
from .state import STEP, Event

_CATCH = 3.0  # metres


@inner
def pass_gates(player: Record, body: Record, gates: Floats) -> None:
    """The clock runs from the first gate to the last, each crossed in either direction."""
    if len(gates) < 2:
        return
    if player.gate >= len(gates):  # The scene has lost some.
        player.gate = 0
    if player.gate:
        player.lap += STEP
    gate = gates[player.gate]
    before, after = minus(vector(body.last_place), vector(gate)), minus(vector(body.place), vector(gate))
    behind, beyond = dot(before, vector(gate[3:])), dot(after, vector(gate[3:]))
    if (behind < 0) == (beyond < 0):
        return
    share = behind / (behind - beyond)
    if length(between(before, after, share)) <= gate[6]:
        player.events |= Event.GATE.value
        if not player.gate:
            player.lap = (1 - share) * STEP
        player.gate += 1
        if player.gate == len(gates):
            player.gate, player.lap = 0, player.lap - (1 - share) * STEP
            player.events |= Event.FINISH.value


@inner
def catches(player: Record, body: Record, drone: Record) -> bool:
    caught = length(minus(vector(body.place), vector(drone.place))) < _CATCH
    if caught:
        player.catches += 1
        player.events |= Event.CATCH.value
    return caught
