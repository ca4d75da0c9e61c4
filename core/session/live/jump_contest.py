"""Ski jumps in the live loop: one after another, and recorded like any flight.

A jumper moves in the hill's vertical plane. Its `x` runs downhill from the take-off edge and its `z` is up,
in metres, and its angles are in degrees. After each step it is copied to a flight's `Body` and `Player`,
which are in world axes, so that the view, the sound and the recording work as they do for a bird. `place` is
a body's position. The gate is where the jumper starts on the in-run, and the stance is the player's settings
for jumping. A note is an event in the recording. The kernels take each record as an array of one.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from math import atan2, degrees, pi, radians
from typing import Any

import numpy as np

from ...geometry.quaternions import from_axis_angle, load_quaternion, multiply, rotate, store_quaternion
from ...geometry.vectors import FORWARD, RIGHT, UP, add, load_vector, ramp, store_vector, subtract
from ...physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline, kernel
from ...sports.flight.arena import Arena
from ...sports.flight.settings import Rules
from ...sports.flight.state import BODY_RADIUS, DT, UNTOUCHED, Body, Event, Player, Start, Status, packed
from ...sports.ski_jump import scoring, solving
from ...sports.ski_jump.controls import ControlState, read_controls
from ...sports.ski_jump.course import Course
from ...sports.ski_jump.motion import step, time_since_landing
from ...sports.ski_jump.scoring import Score
from ...sports.ski_jump.state import NEVER, Landing, Phase, Track
from ..recording.lap_times import TimeTrial
from .recorded_flight import RecordedFlight

# The eyes' position from the feet, in metres.
_STANDING_EYE_AHEAD, _STANDING_EYE_HEIGHT = 0.15, 1.3
_FLYING_EYE_AHEAD, _FLYING_EYE_HEIGHT = 1.45, 0.75
_FALLEN_EYE_HEIGHT = 0.8
_STAND_UP_TIME, _FALL_TIME = 0.4, 0.6  # s after landing
_CROUCHED_TORSO = 10  # degrees
_VIGNETTE_STRENGTH = 0.5  # of the player's setting
_VIGNETTE_START_SPEED, _VIGNETTE_FULL_SPEED = 10.0, 28.0  # m/s
_YAW = 3  # The hill's frame is an array: the take-off edge's position, then the angle from +Y to downhill.


class JumpContest(RecordedFlight):
    """A series of jumps from one hill. Changes to `gate` and `wind` apply from the next restart.

    `jumpers` is an array of the one jumper's state. `states` has its bytes at each step of the present jump,
    and `score` is set when it lands.
    """

    def __init__(
        self, arena: Arena, names: Sequence[str], rules: Rules, course: Course, **recording: Any
    ) -> None:
        """`recording` has the recorder and the facts that `RecordedFlight` takes."""
        self.course = course
        self.jury_gate, _ = solving.jury_gate(course.profile, course.conditions)
        self.gate = course.conditions.gate or self.jury_gate
        self.wind = course.conditions.wind
        self.jumpers = solving.at_gate(course.profile, course.conditions, self.gate)
        self.score: Score | None = None
        self._track = Track.of(course.profile)
        self._stance = packed(course.stance)  # as a record, which kernels can read
        self._hill_frame = np.array([*course.origin, course.heading - pi / 2])
        # What is remembered of the player's gestures and buttons
        self._controls = np.zeros(1, ControlState.dtype)
        rules = replace(rules, hawks=0, drones=0)
        start = self._start_at_gate()
        super().__init__(arena, names, rules, start, trial=TimeTrial(), course=course.to_dict(), **recording)

    def _start_at_gate(self) -> Start:
        """Return the position of the jumper's eyes at the gate, and the heading down the hill."""
        # `to_go` is the distance along the in-run to the take-off edge.
        x, _, z = self.course.profile.on_inrun(self.jumpers["to_go"][0])
        yaw = self._hill_frame[_YAW]
        downhill = yaw + pi / 2  # from +X
        offset = x * np.cos(downhill), x * np.sin(downhill), z + _STANDING_EYE_HEIGHT
        return Start(tuple(np.add(self.course.origin, offset).tolist()), float(yaw))

    def restart(self) -> None:
        """Put the jumper back at the gate."""
        conditions = replace(self.course.conditions, wind=self.wind)
        self.jumpers[:] = solving.at_gate(self.course.profile, conditions, self.gate)
        self.score = None
        self.states: list[bytes] = []
        self._controls[:] = 0
        self._controls["stick_torso"] = _CROUCHED_TORSO
        self._controls["last_trigger"] = 1  # A trigger that is still down is not a new press.
        # A step of no time puts the jumper on the track. The 0 in the next call is for no vignette.
        step(self.jumpers[0], self._track, 0.0)
        _follow_jumper(self.jumpers, self.bodies, self.player, self._hill_frame, self._stance, 0.0)
        self.bodies["last_place"] = self.bodies["place"]
        self.player["last_heading"] = self.player["heading"]

    def pose(self, inputs: Records) -> None:
        """Do nothing, because a jumper has no wings to move during a pause."""

    def _advance(self, inputs: Records) -> int:
        """Run and record one step of the jump, and return its `Event` bits."""
        if self._controls[0]["wants_restart"]:
            # This step is already counted, but the restart must be noted as coming before it.
            self.steps -= 1
            self.start_again()
            self.steps += 1
        events = _step(
            self.jumpers,
            self._controls,
            self.bodies,
            self.player,
            inputs,
            self._hill_frame,
            self._stance,
            self.packed_rules,
            self._track,
            self.arena.colliders,
        )
        body = self.bodies[0]
        if self._scenery and body["touched"] == UNTOUCHED:
            hit = self._scenery.hit_between(body["last_place"], body["place"], BODY_RADIUS, self.steps)
            body["touched"] = hit if hit != MISSED else UNTOUCHED
        state = self.jumpers.tobytes()
        self.recorder.rows["jumper"].append(state)
        if Phase.GATE < self.jumpers[0]["phase"] < Phase.STOPPED:
            self.states.append(state)
        return events

    def _note_events(self, events: int) -> None:
        """Score the jump and note it in the recording. A landing is the only event that leads here."""
        jumper = self.jumpers[0]
        self.score = scoring.score(self.course.certificate, jumper, self.gate, self.jury_gate)
        self.note("jump", gate=self.gate, timing=float(jumper["timing"]), score=asdict(self.score))


@inline
def _path_pitch(jumper: Any) -> float:
    """Return the path's angle above the horizon in degrees. On the snow it is that of the skis."""
    return degrees(atan2(jumper.vz, jumper.vx)) if jumper.phase == Phase.FLIGHT.value else jumper.skis


@kernel
def _follow_jumper(
    jumpers: Records, bodies: Records, players: Records, hill_frame: Floats, stances: Records, vignette: float
) -> None:
    """Put the flight's body at the jumper's eyes. For comfort, the view never pitches with the jumper.

    This writes `bodies[0]` and `players[0]`. `vignette` is the player's setting for darkening the view's
    edges.
    """
    jumper = jumpers[0]
    body: Body = bodies[0]
    player: Player = players[0]
    to_world = from_axis_angle(UP, hill_frame[_YAW])

    # The weights, from 0 to 1, of the flying and fallen poses. `opened` grows as the flying pose is taken up.
    since_landing = time_since_landing(jumper)
    flying = jumper.opened * (1 - max(jumper.upright, ramp(since_landing, 0.0, _STAND_UP_TIME)))
    has_fallen = jumper.landing == Landing.FALL.value
    fallen = ramp(since_landing, 0.0, _FALL_TIME) * has_fallen
    ahead = _STANDING_EYE_AHEAD + flying * (_FLYING_EYE_AHEAD - _STANDING_EYE_AHEAD)
    above = (
        _STANDING_EYE_HEIGHT
        + flying * (_FLYING_EYE_HEIGHT - _STANDING_EYE_HEIGHT)
        + fallen * (_FALLEN_EYE_HEIGHT - _STANDING_EYE_HEIGHT)
    )

    store_vector(body.last_place, load_vector(body.place))
    edge = load_vector(hill_frame)
    store_vector(body.place, add(edge, rotate(to_world, (0.0, jumper.x + ahead, jumper.z + above))))
    store_vector(body.velocity, rotate(to_world, (0.0, jumper.vx, jumper.vz)))
    along_path = multiply(to_world, from_axis_angle(RIGHT, radians(_path_pitch(jumper))))
    store_vector(body.forward, rotate(along_path, FORWARD))
    store_vector(body.up, UP)
    body.airspeed = jumper.speed
    body.status = Status.FLYING.value
    body.touched = UNTOUCHED
    player.heading = player.last_heading = hill_frame[_YAW]
    player.pitch = radians(stances[0].view_pitch) * (1 - jumper.opened)
    discomfort = ramp(jumper.speed, _VIGNETTE_START_SPEED, _VIGNETTE_FULL_SPEED)
    player.vignette = _VIGNETTE_STRENGTH * vignette * discomfort


@kernel
def _step(
    jumpers: Records,
    controls: Records,
    bodies: Records,
    players: Records,
    inputs: Records,
    hill_frame: Floats,
    stances: Records,
    rules: Records,
    track: Track,
    colliders: SceneBvh,
) -> int:
    """Advance the jump by `DT`, and return `Event` bits: FLAP for the push, and CONTACT or CRASH to land.

    The jumper passes through the scene's objects. One that is in the way is only noted in `body.touched`.
    """
    jumper = jumpers[0]
    body: Body = bodies[0]
    player: Player = players[0]
    last_phase = jumper.phase
    had_pushed = jumper.pushed_at < NEVER
    # This sets the jumper's torso, push and landing from the player's inputs.
    read_controls(controls[0], jumper, inputs[0], stances[0])
    step(jumper, track, DT)
    _follow_jumper(jumpers, bodies, players, hill_frame, stances, rules[0].vignette)
    store_vector(player.head, load_vector(inputs[0].head))
    store_quaternion(player.gaze, load_quaternion(inputs[0].gaze))

    displacement = subtract(load_vector(body.place), load_vector(body.last_place))
    _, _, hit = sweep_sphere(colliders, load_vector(body.last_place), displacement, BODY_RADIUS)
    body.touched = hit if hit != MISSED else UNTOUCHED
    player.events = 0
    if jumper.pushed_at < NEVER and not had_pushed:
        player.events |= Event.FLAP.value
    if last_phase == Phase.FLIGHT.value and jumper.phase > last_phase:
        player.events |= Event.CRASH.value if jumper.landing == Landing.FALL.value else Event.CONTACT.value
    return player.events
