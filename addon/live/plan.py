"""The settings and the starting state of a flight, gathered before it starts.

`Rules` are the settings that affect the simulation, and `FeedbackSettings` those of sound, vibration and
display. The pilot is the player's settings in the add-on's preferences. A course is a ski hill with its
position and conditions, and a gate is a starting position on its in-run.
"""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from ...core.physics.collision.animation import Loop
from ...core.runtime.errors import RidgeliftError
from ...core.session.recording import flight_file
from ...core.session.recording.flight_file import Recording
from ...core.session.reports import findings
from ...core.sports.flight.settings import (
    MODES,
    AirSettings,
    FeedbackSettings,
    FlightSettings,
    FlockSettings,
    Rules,
)
from ...core.sports.flight.state import RATE, Start
from ...core.sports.ski_jump.course import Course
from ...core.sports.ski_jump.settings import Conditions, StanceSettings
from ..scene import records
from ..session.preferences import pilot_of
from ..site.hill import hills
from ..sports import airspace
from .animation import loop_of

# On a screen the comfort aids are off, and the keys stand in for both hands.
_DESKTOP_RULES: dict[str, Any] = {"vignette": 0.0, "turning": "SMOOTH", "turn_rate": 360.0, "hands": "BOTH"}


@dataclass(frozen=True)
class Plan:
    """What to fly, where to start and under which rules."""

    settings: FlightSettings
    rules: Rules
    feedback: FeedbackSettings
    start: Start
    loop: Loop | None = None  # the scene's frames, which play if anything is animated
    replay: Recording | None = None
    course: Course | None = None  # of a ski jump

    @classmethod
    def of(cls, context: Any, settings: FlightSettings, view: Any) -> Self:
        """Return the plan for the scene and the preferences. Without a camera it starts at the 3D `view`."""
        pilot = pilot_of(context)
        scene = context.scene.ridgelift
        in_scene = AirSettings.declared() | FlockSettings.declared()
        values = {
            field.name: getattr(scene if field.name in in_scene else pilot, field.name)
            for field in fields(Rules)
            if field.name != "mode"
        }
        if settings.device == "DESKTOP":
            values |= _DESKTOP_RULES
        rules = Rules(mode=settings.mode if settings.mode in MODES else "HAWK", **values)
        loop = loop_of(context.scene) if settings.play_animation else None
        return cls(
            settings, rules, FeedbackSettings.taken_from(pilot), airspace.start_of(context, view), loop
        )

    def on_hill(self, context: Any) -> Self:
        """Return this plan with the scene's ski jump as its course."""
        context.view_layer.update()
        hill = hills.required(context)  # the hill's object; a scene with none raises an error
        conditions = Conditions.taken_from(context.scene.ridgelift)
        origin, heading = hills.placement(hill, context.scene)
        profile = hills.profile_of(hill)
        if conditions.gate > profile.certificate.gates:
            raise RidgeliftError(f"{hill.name} has no gate {conditions.gate}")
        # A hill that keeps its scanned surface has that surface's centre line stored on its object.
        scanned = list(records.read(hill)["centre_line"]) if hills.keeps_scanned(hill) else []
        stance = StanceSettings.taken_from(pilot_of(context))
        course = Course(hill.name, profile.certificate, scanned, origin.tolist(), heading, conditions, stance)
        return replace(self, course=course)

    def replaying(self, path: Path) -> Self:
        """Return this plan changed to play back a recorded flight."""
        flight = flight_file.read(path)
        course = Course.from_dict(flight.facts.get("course")) if flight.rules.mode == "SKI_JUMP" else None
        return replace(
            self, rules=flight.rules, start=flight.start, loop=flight.loop, replay=flight, course=course
        )

    def resuming(self, path: Path, seconds: float) -> Self:
        """Return this plan changed to start a few seconds before a time in a recording, in the same mode."""
        flight = flight_file.read(path)
        step = round(seconds * RATE)  # RATE is the physics steps in a second.
        rules = replace(self.rules, mode=flight.rules_at(step).mode)
        loop = self.loop
        if loop and flight.loop:  # The scene goes on from the same frame.
            loop = loop._replace(start=flight.loop.frame_at((findings.row_before(flight, step) + 1) / RATE))
        return replace(self, rules=rules, start=findings.start_before(flight, step), loop=loop)
