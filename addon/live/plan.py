"""Everything that is settled before a flight starts."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from ...core.runtime.errors import RidgeliftError
from ...core.session.recording import flight_file
from ...core.session.recording.flight_file import Recording
from ...core.session.reports import findings
from ...core.sports.flight.settings import (
    MODES,
    AirSettings,
    CompanySettings,
    FeedbackSettings,
    FlightSettings,
    Rules,
)
from ...core.sports.flight.state import RATE, Start
from ...core.sports.ski_jump.course import Course
from ...core.sports.ski_jump.settings import Conditions, StanceSettings
from ..scene import records
from ..session.preferences import pilot_of
from ..site.hill import hills
from ..sports import airspace

# A screen makes no one sick, and a keyboard has no arms.
_ON_DESKTOP: dict[str, Any] = {"vignette": 0.0, "turning": "SMOOTH", "turn_rate": 360.0, "hands": "BOTH"}


@dataclass(frozen=True)
class Plan:
    settings: FlightSettings
    rules: Rules
    feedback: FeedbackSettings
    start: Start
    replay: Recording | None = None
    course: Course | None = None  # of a ski jump

    @classmethod
    def of(cls, context: Any, settings: FlightSettings, view: Any) -> Self:
        pilot, scene = pilot_of(context), context.scene.ridgelift
        in_scene = AirSettings.declared() | CompanySettings.declared()
        values = {
            each.name: getattr(scene if each.name in in_scene else pilot, each.name)
            for each in fields(Rules)
            if each.name != "mode"
        }
        rules = Rules(
            mode=settings.mode if settings.mode in MODES else "HAWK",
            **values | (_ON_DESKTOP if settings.device == "DESKTOP" else {}),
        )
        return cls(settings, rules, FeedbackSettings.taken_from(pilot), airspace.start_of(context, view))

    def on_hill(self, context: Any) -> Self:
        context.view_layer.update()
        hill, conditions = hills.required(context), Conditions.taken_from(context.scene.ridgelift)
        (origin, heading), profile = hills.stance(hill, context.scene), hills.profile_of(hill)
        if conditions.gate > profile.certificate.gates:
            raise RidgeliftError(f"{hill.name} has no gate {conditions.gate}")
        scanned = list(records.read(hill)["centre_line"]) if hills.keeps_scanned(hill) else []
        stance = StanceSettings.taken_from(pilot_of(context))
        course = Course(hill.name, profile.certificate, scanned, origin.tolist(), heading, conditions, stance)
        return replace(self, course=course)

    def replaying(self, path: Path) -> Self:
        flight = flight_file.read(path)
        course = Course.recorded(flight.facts.get("course")) if flight.rules.mode == "SKI_JUMP" else None
        return replace(self, rules=flight.rules, start=flight.start, replay=flight, course=course)

    def resuming(self, path: Path, seconds: float) -> Self:
        """A few seconds before this moment, in the mode that it was flown in."""
        flight, step = flight_file.read(path), round(seconds * RATE)
        rules = replace(self.rules, mode=flight.rules_at(step).mode)
        return replace(self, rules=rules, start=findings.start_before(flight, step))
