"""Ski jumps in the live loop: one after another, recorded like any flight."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from math import atan2, degrees, pi, radians
from typing import Any

import numpy as np

from ...geometry.quaternions import from_axis_angle, load_quaternion, multiply, rotate, store_quaternion
from ...geometry.vectors import FORWARD, RIGHT, UP, add, load_vector, ramp, store_vector, subtract
from ...physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline, kernel
from ...sports.flight.arena import Arena
from ...sports.flight.settings import Rules
from ...sports.flight.state import BODY_RADIUS, DT, UNTOUCHED, Event, Start, Status, packed
from ...sports.ski_jump import scoring, solving
from ...sports.ski_jump.controls import ATHLETE, read_controls
from ...sports.ski_jump.course import Course
from ...sports.ski_jump.motion import step, time_since_landing
from ...sports.ski_jump.scoring import Score
from ...sports.ski_jump.state import NEVER, Landing, Phase, Track
from ..recording.lap_times import TimeTrial
from .recorded_flight import RecordedFlight

_STANDING_EYE, _FLYING_EYE, _FALLEN_EYE = (
    (0.15, 1.3),
    (1.45, 0.75),
    (0.0, 0.8),
)  # ahead of the feet, and above them


class JumpContest(RecordedFlight):
    def __init__(
        self, arena: Arena, names: Sequence[str], rules: Rules, course: Course, **recording: Any
    ) -> None:
        self.course, self._track, self._stance = course, Track.of(course.profile), packed(course.stance)
        self.jury_gate = solving.jury_gate(course.profile, course.conditions)[0]
        self.gate, self.wind = course.conditions.gate or self.jury_gate, course.conditions.wind
        self._frame = np.array([*course.origin, course.heading - pi / 2])
        self.jumpers = solving.at_gate(course.profile, course.conditions, self.gate)
        self._athletes = np.zeros(1, ATHLETE)
        self.score: Score | None = None
        (x, z), way = course.profile.on_inrun(self.jumpers["to_go"][0])[::2], self._frame[3] + pi / 2
        place = np.add(course.origin, (x * np.cos(way), x * np.sin(way), z + _STANDING_EYE[1]))
        start = Start(tuple(place.tolist()), float(self._frame[3]))
        rules = replace(rules, hawks=0, drones=0)
        super().__init__(arena, names, rules, start, trial=TimeTrial(), course=course.as_facts(), **recording)

    def restart(self) -> None:
        conditions = replace(self.course.conditions, wind=self.wind)
        self.jumpers[:] = solving.at_gate(self.course.profile, conditions, self.gate)
        self._athletes[:], self.score = 0, None
        self.states: list[bytes] = []  # of the jump under way
        # A button that is still down from the last jump, or from the start, is no new press.
        self._athletes["held_torso"], self._athletes["last_trigger"] = 10, 1
        step(self.jumpers[0], self._track, 0.0)
        _place(self.jumpers, self.bodies, self.player, self._frame, self._stance, 0.0)
        self.bodies["last_place"], self.player["last_heading"] = self.bodies["place"], self.player["heading"]

    def pose(self, inputs: Records) -> None:
        pass

    def _advance(self, inputs: Records) -> int:
        if self._athletes[0]["wants_restart"]:
            self.steps -= 1
            self.start_again()
            self.steps += 1
        arguments = self._frame, self._stance, self.packed_rules, self._track, self.arena.colliders
        events = _step(self.jumpers, self._athletes, self.bodies, self.player, inputs, *arguments)
        self.recorder.rows["jumper"].append(state := self.jumpers.tobytes())
        if Phase.GATE < self.jumpers[0]["phase"] < Phase.STOPPED:
            self.states.append(state)
        return events

    def _note_events(self, events: int) -> None:
        """The only ones are a landing's."""
        jumper = self.jumpers[0]
        self.score = scoring.score(self.course.certificate, jumper, self.gate, self.jury_gate)
        self.note("jump", gate=self.gate, timing=float(jumper["timing"]), score=asdict(self.score))


@inline
def _path_pitch(jumper: Record) -> float:
    return degrees(atan2(jumper.vz, jumper.vx)) if jumper.phase == Phase.FLIGHT.value else jumper.skis


@kernel
def _place(
    jumpers: Records, bodies: Records, players: Records, frame: Floats, stances: Records, vignette: float
) -> None:
    """The view goes with the body, but never pitches with it."""
    jumper, body, player, turn = jumpers[0], bodies[0], players[0], from_axis_angle(UP, frame[3])
    since_landing = time_since_landing(jumper)
    flying = jumper.opened * (1 - max(jumper.upright, ramp(since_landing, 0.0, 0.4)))
    fallen = ramp(since_landing, 0.0, 0.6) * (jumper.landing == Landing.FALL.value)
    ahead, above = (
        _STANDING_EYE[0] + flying * (_FLYING_EYE[0] - _STANDING_EYE[0]),
        _STANDING_EYE[1]
        + flying * (_FLYING_EYE[1] - _STANDING_EYE[1])
        + fallen * (_FALLEN_EYE[1] - _STANDING_EYE[1]),
    )
    store_vector(body.last_place, load_vector(body.place))
    store_vector(body.place, add(load_vector(frame), rotate(turn, (0.0, jumper.x + ahead, jumper.z + above))))
    store_vector(body.velocity, rotate(turn, (0.0, jumper.vx, jumper.vz)))
    store_vector(
        body.forward, rotate(multiply(turn, from_axis_angle(RIGHT, radians(_path_pitch(jumper)))), FORWARD)
    )
    store_vector(body.up, UP)
    body.airspeed, body.status, body.touched = jumper.speed, Status.FLYING.value, UNTOUCHED
    player.heading = player.last_heading = frame[3]
    player.pitch = radians(stances[0].view_pitch) * (1 - jumper.opened)
    player.vignette = 0.5 * vignette * ramp(jumper.speed, 10.0, 28.0)


@kernel
def _step(
    jumpers: Records,
    athletes: Records,
    bodies: Records,
    players: Records,
    inputs: Records,
    frame: Floats,
    stances: Records,
    rules: Records,
    track: Track,
    world: SceneBvh,
) -> int:
    jumper: Record = jumpers[0]
    body, player, phase, was_pushing = bodies[0], players[0], jumper.phase, jumper.pushed_at < NEVER
    read_controls(athletes[0], jumper, inputs[0], stances[0])
    step(jumper, track, DT)
    _place(jumpers, bodies, players, frame, stances, rules[0].vignette)
    store_vector(player.head, load_vector(inputs[0].head))
    store_quaternion(player.gaze, load_quaternion(inputs[0].gaze))
    hit = sweep_sphere(
        world,
        load_vector(body.last_place),
        subtract(load_vector(body.place), load_vector(body.last_place)),
        BODY_RADIUS,
    )[2]
    body.touched, player.events = hit if hit != MISSED else UNTOUCHED, 0
    if jumper.pushed_at < NEVER and not was_pushing:
        player.events |= Event.FLAP.value
    if phase == Phase.FLIGHT.value and jumper.phase > phase:
        player.events |= Event.CRASH.value if jumper.landing == Landing.FALL.value else Event.CONTACT.value
    return player.events
