"""A flight, simulated one fixed step at a time. The same inputs give the same flight.

The arena is the scene's colliders, air, perches and gates, and the rules are the flight's settings. The flock
is the AI hawks and the drones, each with an `AiPilot` at its body's index. `Records` are numpy structured
arrays, so a kernel gets a single record as an array of one. `Inputs` are one step's hands, head and sticks. A
player's `pace` is the simulated seconds in a real one, and its `gate` is the next of a time trial.
"""

import numpy as np

from ...geometry.quaternions import load_quaternion, store_quaternion
from ...geometry.vectors import load_vector, store_vector
from ...runtime.arrays import Records
from ...runtime.kernels import kernel
from .ai_pilots import RANDOM_MODULUS, AiPilot, fly_drone, spawn, steer_hawk
from .arena import Arena
from .bird import fly_bird
from .comfort import limit_bank, update_view
from .contact import report_contact
from .games import try_catch, update_time_trial
from .gestures import read_gestures
from .hawk import fly_hawk
from .moving_contact import MovingScenery, Ride
from .respawn import return_to_start, update_respawn
from .settings import HAWK, Rules, wind_of
from .state import (
    CHORD,
    DT,
    ROOT,
    SPAN,
    UNTOUCHED,
    Body,
    Event,
    Inputs,
    PackedRules,
    Player,
    Start,
    Status,
    packed,
)
from .wing_placement import update_wings

_STEERING_INTERVAL = 9  # steps between the decisions of an AI hawk
_SETTLING_STEPS = 45  # in which smoothed gestures reach their targets
_STALL_WARNING = 0.2  # of `Body.stall`
_LONG_AGO = 10.0  # s


class FlightSimulation:
    """The player, the AI hawks and the drones in an arena.

    `bodies` has a `Body` for each, in that order. `player` is an array of one `Player`, and every `inputs` is
    an array of one `Inputs`.
    """

    def __init__(self, arena: Arena, rules: Rules, start: Start) -> None:
        self.arena = arena
        self.rules = rules
        self.start = start
        self.bodies = np.zeros(1 + rules.hawks + rules.drones, Body.dtype)
        self.player = np.zeros(1, Player.dtype)
        self.steps = 0
        self._pilots = np.zeros(len(self.bodies), AiPilot.dtype)
        random = np.random.default_rng(rules.flock_seed)
        self._pilots["random_state"] = random.integers(1, RANDOM_MODULUS, len(self.bodies))
        self._rides = np.zeros(1 + rules.hawks, Ride.dtype)
        self.change(arena, rules)
        self.restart()
        _spawn_flock(self.bodies, self._pilots, self.arena)

    def change(self, arena: Arena, rules: Rules) -> None:
        """Go on in another arena or under other rules. The numbers of hawks and drones stay as they were."""
        self.arena = arena._replace(air=arena.air._replace(wind=wind_of(rules.wind_speed, rules.wind_from)))
        self._scenery = MovingScenery(arena.animated, self._rides) if len(arena.animated.movers) else None
        if rules.lap_settings() != self.rules.lap_settings():
            self.player["gate"] = 0  # The lap under way could not be compared with any other.
        self.rules = rules
        self.packed_rules = packed(rules)  # as one record of floats, for the kernels
        self.player["pace"] = rules.speed_scale if rules.mode == "HAWK" else 1

    def restart(self) -> None:
        """Put the player back at the start."""
        x, y, z = map(float, self.start.place)
        self.player["start"] = x, y, z, self.start.heading
        _restart(self.bodies, self.player, self.arena)
        self._rides[0] = 0
        if self.start.velocity:
            self.bodies["velocity"][0] = self.start.velocity
            self.bodies["status"][0] = Status.FLYING

    def pose(self, inputs: Records) -> None:
        """Let the drawn wings follow the hands while the flight is paused. Nothing else changes."""
        scratch_body = self.bodies[:1].copy()
        scratch_player = self.player.copy()
        _pose_wings(scratch_body, scratch_player, inputs, self.packed_rules, self.player)

    def step(self, inputs: Records) -> int:
        """Advance by `DT` of real time, and return the step's `Event` bits."""
        self.steps += 1
        return self._advance(inputs)

    def _advance(self, inputs: Records) -> int:
        """Run the physics of one step, and return its `Event` bits. Other sports override this."""
        events = _step(
            self.bodies, self._pilots, self.player, inputs, self.packed_rules, self.arena, self.steps
        )
        return (
            self._scenery.collide(self.bodies, self.player, self.arena.colliders, self.steps)
            if self._scenery
            else events
        )


@kernel
def _restart(bodies: Records, players: Records, arena: Arena) -> None:
    """Return the player to the start, and reset the lap."""
    player: Player = players[0]
    return_to_start(bodies[0], player, arena)
    player.gate = 0
    player.lap = 0.0
    player.since_stroke = player.since_touch = _LONG_AGO
    player.events = Event.RESPAWN.value


@kernel
def _pose_wings(bodies: Records, players: Records, inputs: Records, rules: Records, shown: Records) -> None:
    """Settle the gestures on scratch copies of the body and the player, and copy the wings to `shown`."""
    for _ in range(_SETTLING_STEPS):
        read_gestures(players[0], bodies[0], inputs[0], rules[0])
    update_wings(players[0], bodies[0], inputs[0], rules[0])
    for side in range(2):
        for row in (ROOT, SPAN, CHORD):
            store_vector(shown[0].wings[side, row], load_vector(players[0].wings[side, row]))


@kernel
def _spawn_flock(bodies: Records, pilots: Records, arena: Arena) -> None:
    """Put every body but the player's, which is the first, somewhere ahead of the player."""
    for i in range(1, len(bodies)):
        spawn(bodies[i], pilots[i], bodies[0], arena)


@kernel
def _step(
    bodies: Records,
    pilots: Records,
    players: Records,
    input_rows: Records,
    rule_rows: Records,
    arena: Arena,
    step: int,
) -> int:
    """Advance the player and then the flock, and return the player's `Event` bits."""
    body: Body = bodies[0]
    player: Player = players[0]
    inputs: Inputs = input_rows[0]
    rules: PackedRules = rule_rows[0]
    was_crashed = body.status == Status.CRASHED.value
    for i in range(len(bodies)):
        store_vector(bodies[i].last_place, load_vector(bodies[i].place))
        bodies[i].touched = UNTOUCHED
    dt = DT * player.pace
    player.events = 0
    store_vector(player.head, load_vector(inputs.head))
    store_quaternion(player.gaze, load_quaternion(inputs.gaze))

    read_gestures(player, body, inputs, rules)  # This sets the body's controls.
    limit_bank(body, player, rules)  # so that the view can keep up with the turn
    update_wings(player, body, inputs, rules)
    if rules.mode == HAWK:
        fly_hawk(body, arena.air, arena.colliders, dt)
    else:
        fly_bird(body, player, rules, arena.air, arena.colliders)
    if body.stall > _STALL_WARNING:
        player.events |= Event.STALL.value
    report_contact(player, body, was_crashed)
    update_time_trial(player, body, arena.gates)
    update_respawn(body, player, arena)
    update_view(player, body, rules, arena.colliders)

    for i in range(1, len(bodies)):  # The drones follow the hawks. One that is caught starts again.
        if i <= rules.hawks:
            if (step + i) % _STEERING_INTERVAL == 0:  # The hawks take turns, to spread the cost.
                steer_hawk(bodies, pilots, i, arena, _STEERING_INTERVAL * dt)
            fly_hawk(bodies[i], arena.air, arena.colliders, dt)
        elif try_catch(player, body, bodies[i]):
            spawn(bodies[i], pilots[i], body, arena)
        else:
            fly_drone(bodies[i], pilots[i], body, arena, dt)
    return player.events
