"""Everything that is settled before a flight starts."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from ...core.flight import findings, recording
from ...core.flight.recording import Recording
from ...core.flight.settings import AirSettings, CompanySettings, FeedbackSettings, FlightSettings, Rules
from ...core.flight.state import RATE, Start
from ..preferences import pilot_of
from ..scene import airspace

# A screen makes no one sick, and a keyboard has no arms.
_ON_DESKTOP: dict[str, Any] = {"vignette": 0.0, "turning": "SMOOTH", "turn_rate": 360.0, "hands": "BOTH"}


@dataclass(frozen=True)
class Plan:
    settings: FlightSettings
    rules: Rules
    feedback: FeedbackSettings
    start: Start
    replay: Recording | None = None

    @classmethod
    def of(cls, context: Any, settings: FlightSettings, view: Any) -> Self:
        pilot, scene = pilot_of(context), context.scene.ridgelift
        in_scene = AirSettings.declared() | CompanySettings.declared()
        values = {
            each.name: getattr(scene if each.name in in_scene else pilot, each.name)
            for each in fields(Rules)
            if each.name != "mode"
        }
        rules = Rules(mode=settings.mode, **values | (_ON_DESKTOP if settings.device == "DESKTOP" else {}))
        return cls(settings, rules, FeedbackSettings.taken_from(pilot), airspace.start_of(context, view))

    def replaying(self, path: Path) -> Self:
        flight = recording.read(path)
        return replace(self, rules=flight.rules, start=flight.start, replay=flight)

    def resuming(self, path: Path, seconds: float) -> Self:
        """A few seconds before this moment, in the mode that it was flown in."""
        flight, step = recording.read(path), round(seconds * RATE)
        rules = replace(self.rules, mode=flight.rules_at(step).mode)
        return replace(self, rules=rules, start=findings.start_before(flight, step))
