"""One jump from its settings, and what is told of it."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from ...runtime.arrays import Record
from ...site.hill.profile import Profile
from . import scoring, solving
from .scoring import Score
from .settings import JumpSettings
from .state import Landing


@dataclass(frozen=True)
class Outcome:
    jumper: Record  # as it landed
    gate: float
    jury_gate: int
    score: Score
    notes: list[str]

    @classmethod
    def of(cls, profile: Profile, settings: JumpSettings, target: float = 0) -> Self:
        """`target` is a distance to choose the gate for."""
        jury, notes = solving.jury_gate(profile, settings)
        gate: float = settings.gate or jury
        if target:
            gate, notes = solving.gate_for(profile, settings, target)
        elif settings.speed or settings.gate:
            gate, notes = (
                solving.gate_of_speed(profile, settings, settings.speed) if settings.speed else gate,
                [],
            )
        (ridden,) = solving.ride_inrun(profile, settings, gate)
        speed = settings.speed or ridden["edge_speed"]
        if abs(speed - ridden["edge_speed"]) > 0.05:
            notes = [
                f"no gate gives {speed:g} m/s: gate {gate:.0f} is nearest, with {ridden['edge_speed']:.2f}"
            ]
        (jumper,) = solving.fly(profile, solving.at_edge(profile, settings, speed, settings.timing))
        jumper["most_load"] = ridden["most_load"]
        return cls(jumper, gate, jury, scoring.score(profile.certificate, jumper, gate, jury), notes)

    def facts(self) -> dict[str, Any]:
        jumper, score = self.jumper, asdict(self.score)
        figures = {
            "distance": jumper["distance"],
            "speed": jumper["edge_speed"],
            "wind": jumper["wind"],
            "flight_seconds": jumper["landed_at"] - jumper["took_off_at"],
            "height": jumper["highest"],
            "landing_speed": jumper["landing_speed"],
            "landing_height": jumper["landing_height"],
            "most_load": jumper["most_load"],
        }
        return {name: round(float(value), 3) for name, value in figures.items()} | {
            "gate": round(self.gate),
            "jury_gate": self.jury_gate,
            "landing": Landing(jumper["landing"]).name.lower().replace("_", "-"),
            "score": score | {"total": self.score.total},
        }
