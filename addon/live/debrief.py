"""The cards after a jump: the score, the take-off seen close, and a side-view replay."""

from typing import Any

import numpy as np

from ...core.runtime.arrays import Floats, Records
from ...core.site.hill.profile import Profile
from ...core.sports.flight.state import RATE
from ...core.sports.ski_jump.motion import push_fraction
from ...core.sports.ski_jump.posture import pose_jumpers
from ...core.sports.ski_jump.scores import Entry
from ...core.sports.ski_jump.scoring import Score
from ...core.sports.ski_jump.state import PUSH_SECONDS, Landing, Phase, Track
from ..scene import drawing
from ..scene.drawing import LEFT, QUIET, RIGHT, Card

_ZONES, _ZONE_SECONDS = 6, 0.08
_YELLOW, _SNOW, _PATH = (1, 0.9, 0.1, 1), (0.9, 0.93, 1, 1), (0.3, 0.6, 1, 1)


def _sheet(title: str, hint: str) -> Card:
    card = Card()
    card.box(-16, -9.5, 16, 9.5, (0.03, 0.045, 0.07, 0.97))
    card.text(title, 0, 7, 1.5)
    card.text(hint, 0, -8.5, 0.8, QUIET)
    return card


def score_card(score: Score, jumper: Any, best: list[Entry], news: str, hint: str) -> Card:
    card = _sheet(f"{score.distance:.1f} m      {score.total:.1f} points", hint)
    landing = Landing(jumper["landing"]).name.capitalize().replace("_", "-")
    card.text(news or landing, 0, 5, 1, drawing.AMBER)
    marks = "  ".join(f"{each:.1f}" for each in score.marks)
    parts = {
        "Distance": score.distance_points,
        "Style": score.style_points,
        "Wind": score.wind_points,
        "Gate": score.gate_points,
    }
    for row, (name, value) in enumerate(parts.items()):
        card.text(name, -14, 2.4 - 1.6 * row, align=LEFT, colour=QUIET)
        card.text(f"{value:.1f}", -2, 2.4 - 1.6 * row, align=RIGHT)
    card.text("Judges", -14, -4.6, 0.85, QUIET, LEFT)
    card.text(marks, -14, -6, 0.95, align=LEFT)
    card.text("High scores", 2, 2.4, align=LEFT, colour=QUIET)
    for row, entry in enumerate(best[:5]):
        card.text(f"{row + 1}.  {entry['distance']:.1f} m", 2, 0.8 - 1.6 * row, align=LEFT)
        card.text(f"{entry['points']:.1f}", 14, 0.8 - 1.6 * row, align=RIGHT)
    return card


def take_off_card(jumper: Any, hint: str) -> Card:
    """The table from above. Each zone is coloured by the share of the push that one ending there gives."""
    timing, speed, edge = float(jumper["timing"]), float(jumper["edge_speed"]), 2.25
    verdict = f"{abs(timing) * speed:.1f} m {'late' if timing > 0 else 'early'}  ({1000 * timing:+.0f} ms)"
    card = _sheet("No take-off" if timing >= PUSH_SECONDS else verdict, hint)
    for zone in range(_ZONES):
        share, left = push_fraction((zone - 3) * _ZONE_SECONDS), edge + 4.5 * (zone - 3.5)
        card.box(
            left + 0.1,
            -1.5,
            left + 4.4,
            1.5,
            (min(2.2 * (1 - share), 0.85), min(1.3 * share - 0.3, 0.6), 0.15, 1),
        )
        card.text(f"{share:.0%}", left + 2.25, -3)
    card.line([(-14, 2.1), (edge, 2.1), (edge, 4.2)], _SNOW)
    card.text("the table", -6, 2.8, 0.85, QUIET)
    card.text("its edge", edge + 0.5, 3.4, 0.85, QUIET, LEFT)
    x = float(np.clip(edge + 4.5 * timing / _ZONE_SECONDS, -15, 15))
    card.line([(x, -1.5), (x, 1.5)], _YELLOW, 0.45)
    card.text("The yellow mark is where your push ended", 0, -5.6, 0.9, _YELLOW)
    return card


class SideView:
    """A stick figure, from just before the take-off until just after the landing, over and over."""

    def __init__(self, profile: Profile, states: Records, hint: str) -> None:
        last = states[-1]
        shown = (states["time"] > last["took_off_at"] - 0.8) & (states["time"] < last["landed_at"] + 0.8)
        self._states, self._profile, self._hint, self._time = states[shown].copy(), profile, hint, 0.0
        self._joints = pose_jumpers(self._states, Track.of(profile))[1][..., 1:]

    def card(self, seconds: float) -> Card:
        self._time += seconds / 2
        row = int(self._time * RATE) % len(self._states)
        state, card, middle = (
            self._states[row],
            _sheet("Side view, at half speed", self._hint),
            self._joints[row, 2],
        )

        def draw(places: Floats, colour: drawing.Colour, width: float) -> None:
            spots = (places - middle) * 1.7 + (0, 2.5)
            card.line(spots[(np.abs(spots) < (15, 6.6)).all(axis=1)].tolist(), colour, width)

        x = middle[0] + np.linspace(-9, 9, 60)
        draw(np.column_stack([x, self._profile.inrun_height(x)])[x <= 0], _SNOW, 0.15)
        draw(np.column_stack([x, self._profile.height(x)])[x >= 0], _SNOW, 0.15)
        draw(self._joints[max(row - 45, 0) : row + 1 : 3, 2], _PATH, 0.08)
        ski = np.array([np.cos(np.radians(state["skis"])), np.sin(np.radians(state["skis"]))])
        draw(self._joints[row, 0] + np.outer((-1.1, 1.45), ski), _YELLOW, 0.14)
        draw(self._joints[row], (1, 0.35, 0.25, 1), 0.3)
        if state["phase"] == Phase.FLIGHT:
            card.text(f"torso {state['torso']:.0f}°", 14.5, 5, colour=QUIET, align=RIGHT)
        return card
