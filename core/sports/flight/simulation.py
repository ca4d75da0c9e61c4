"""A flight, one fixed step at a time. The same inputs give the same flight."""

import numpy as np

from ...geometry.quaternions import load_quaternion, store_quaternion
from ...geometry.vectors import load_vector, store_vector
from ...runtime.arrays import Records
from ...runtime.kernels import kernel
from .arena import Arena
from .arms import place_wings
from .bird import fly_bird
from .comfort import follow, limit_bank
from .games import catches, pass_gates
from .gestures import read_gestures
from .hawks import fly_hawk
from .pilots import MIND, arrive, fly_drone, steer_hawk
from .respawn import recover, start_at
from .settings import HAWK, Rules, wind_of
from .state import BODY, CHORD, DT, PLAYER, ROOT, SPAN, UNTOUCHED, Event, Start, Status, packed

_THINK_EVERY, _SETTLING = 9, 45  # steps
_ONE_CONTACT = 0.5  # seconds between the touches of one slide


class FlightSimulation:
    def __init__(self, arena: Arena, rules: Rules, start: Start) -> None:
        self.bodies = np.zeros(1 + rules.hawks + rules.drones, BODY)
        self.player, self.steps = np.zeros(1, PLAYER), 0
        self.arena, self.rules, self.start = arena, rules, start
        self._minds = np.zeros(len(self.bodies), MIND)
        self._minds["luck"] = np.random.default_rng(rules.flock_seed).integers(1, 2**31 - 1, len(self.bodies))
        self.change(arena, rules)
        self.restart()
        _gather_flock(self.bodies, self._minds, self.arena)

    def change(self, arena: Arena, rules: Rules) -> None:
        """The numbers of hawks and drones stay as they were."""
        self.arena = arena._replace(air=arena.air._replace(wind=wind_of(rules.wind_speed, rules.wind_from)))
        if rules.of_flyer() != self.rules.of_flyer():
            self.player["gate"] = 0  # The lap would be no fair one.
        self.rules, self.packed_rules = rules, packed(rules)
        self.player["pace"] = rules.speed_scale if rules.mode == "HAWK" else 1

    def restart(self) -> None:
        x, y, z = map(float, self.start.place)
        self.player["home"] = x, y, z, self.start.heading
        _restart(self.bodies, self.player, self.arena)
        if self.start.velocity:
            self.bodies["velocity"][0], self.bodies["status"][0] = self.start.velocity, Status.FLYING

    def pose(self, inputs: Records) -> None:
        """Let the wings follow the hands while the flight stands still."""
        _pose(self.bodies[:1].copy(), self.player.copy(), inputs, self.packed_rules, self.player)

    def step(self, inputs: Records) -> int:
        """Take one row of inputs, and return the `Event` bits."""
        self.steps += 1
        return self._advance(inputs)

    def _advance(self, inputs: Records) -> int:
        return _step(self.bodies, self._minds, self.player, inputs, self.packed_rules, self.arena, self.steps)


@kernel
def _restart(bodies: Records, players: Records, arena: Arena) -> None:
    player = players[0]
    start_at(bodies[0], player, load_vector(player.home), player.home[3], arena)
    player.gate, player.lap = 0, 0.0
    player.since_stroke = player.since_touch = 10.0
    player.events = Event.RESPAWN.value


@kernel
def _pose(bodies: Records, players: Records, inputs: Records, ruled: Records, shown: Records) -> None:
    """On copies, so that a pause changes nothing of the flight."""
    for _ in range(_SETTLING):
        read_gestures(players[0], bodies[0], inputs[0], ruled[0])
    place_wings(players[0], bodies[0], inputs[0], ruled[0])
    for side in range(2):
        for edge in (ROOT, SPAN, CHORD):
            store_vector(shown[0].wings[side, edge], load_vector(players[0].wings[side, edge]))


@kernel
def _gather_flock(bodies: Records, minds: Records, arena: Arena) -> None:
    for i in range(1, len(bodies)):
        arrive(bodies[i], minds[i], bodies[0], arena)


@kernel
def _step(
    bodies: Records,
    minds: Records,
    players: Records,
    inputs: Records,
    ruled: Records,
    arena: Arena,
    step: int,
) -> int:
    body, player, given, rules = bodies[0], players[0], inputs[0], ruled[0]
    was_crashed = body.status == Status.CRASHED.value
    for i in range(len(bodies)):
        store_vector(bodies[i].last_place, load_vector(bodies[i].place))
        bodies[i].touched = UNTOUCHED
    player.events, seconds = 0, DT * player.pace
    store_vector(player.head, load_vector(given.head))
    store_quaternion(player.gaze, load_quaternion(given.gaze))

    read_gestures(player, body, given, rules)
    limit_bank(body, player, rules)
    place_wings(player, body, given, rules)
    if rules.mode == HAWK:
        fly_hawk(body, arena.air, arena.colliders, seconds)
    else:
        fly_bird(body, player, rules, arena.air, arena.colliders)
    if body.stall > 0.2:
        player.events |= Event.STALL.value
    if body.status == Status.CRASHED.value and not was_crashed:
        player.events |= Event.CRASH.value
    elif body.touched != UNTOUCHED and player.since_touch > _ONE_CONTACT:
        player.events |= Event.CONTACT.value
    player.since_touch = 0.0 if body.touched != UNTOUCHED else player.since_touch + DT
    pass_gates(player, body, arena.gates)
    recover(body, player, arena)
    follow(player, body, rules, arena.colliders)

    for i in range(1, len(bodies)):
        if i <= rules.hawks:
            if (step + i) % _THINK_EVERY == 0:
                steer_hawk(bodies, minds, i, arena, _THINK_EVERY * seconds)
            fly_hawk(bodies[i], arena.air, arena.colliders, seconds)
        elif catches(player, body, bodies[i]):
            arrive(bodies[i], minds[i], body, arena)
        else:
            fly_drone(bodies[i], minds[i], body, arena, seconds)
    return player.events
