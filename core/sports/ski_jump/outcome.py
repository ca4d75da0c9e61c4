"""Simulating and scoring the one ski jump that some settings describe.

A gate is a starting point on the in-run, the ramp that ends at the take-off table's edge. The jury's gate is
the one from which the usual athlete reaches the distance that the hill is built for.
"""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from ...site.hill.profile import Profile
from . import scoring, solving
from .scoring import Score
from .settings import JumpSettings
from .state import Landing

_SPEED_TOLERANCE = 0.05  # m/s between the speed that was asked for and the nearest gate's


@dataclass(frozen=True)
class Outcome:
    """A finished jump."""

    jumper: np.void  # a `Jumper` record, just after it landed
    gate: float  # the start gate, which is a fraction if it was chosen to give a speed
    jury_gate: int  # the gate that earns no gate points
    score: Score
    notes: list[str]  # warnings for the user

    @classmethod
    def of(cls, profile: Profile, settings: JumpSettings, target: float = 0) -> Self:
        """Return the outcome of a jump on this hill.

        The gate is chosen by the first that is given of `target`, a distance in metres, the settings' speed,
        and the settings' gate. With none of them, it is the jury's.
        """
        jury_gate, jury_notes = solving.jury_gate(profile, settings)
        gate: float
        notes: list[str] = []
        if target:
            gate, notes = solving.gate_for_distance(profile, settings, target)
        elif settings.speed:
            gate = solving.gate_for_speed(profile, settings, settings.speed)
        elif settings.gate:
            gate = settings.gate
        else:
            gate, notes = jury_gate, jury_notes

        (after_inrun,) = solving.ride_inrun(profile, settings, gate)
        gate_speed = after_inrun["edge_speed"]
        speed = settings.speed or gate_speed
        if abs(speed - gate_speed) > _SPEED_TOLERANCE:
            notes = [f"no gate gives {speed:g} m/s: gate {gate:.0f} is nearest, with {gate_speed:.2f}"]
        # The flight starts afresh at the edge, so that it can have a speed that no gate gives.
        (jumper,) = solving.fly(profile, solving.at_edge(profile, settings, speed, settings.timing))
        jumper["most_load"] = after_inrun["most_load"]  # the greatest force on the in-run, in body weights
        score = scoring.score(profile.certificate, jumper, gate, jury_gate)
        return cls(jumper, gate, jury_gate, score, notes)

    def summary(self) -> dict[str, Any]:
        """Return the jump's figures as plain values for JSON, in metres, seconds and body weights."""
        jumper = self.jumper
        figures = {
            "distance": jumper["distance"],
            "speed": jumper["edge_speed"],
            "wind": jumper["wind"],
            "flight_seconds": jumper["landed_at"] - jumper["took_off_at"],
            "height": jumper["highest"],
            "landing_speed": jumper["landing_speed"],
            "landing_height": jumper["landing_height"],  # of a vertical drop with the same impact
            "most_load": jumper["most_load"],
        }
        return {name: round(float(value), 3) for name, value in figures.items()} | {
            "gate": round(self.gate),
            "jury_gate": self.jury_gate,
            "landing": Landing(jumper["landing"]).name.lower().replace("_", "-"),
            "score": asdict(self.score) | {"total": self.score.total},
        }
