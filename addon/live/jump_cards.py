"""The cards that are shown after a ski jump: the score, the take-off's timing, and a replay from the side.

A `Card` is a flat panel with its origin in the middle and Y up. Its unit is the height of ordinary text, and
the numbers in the calls that lay one out are positions and sizes in that unit. `jumper` is the record of a
jumper's state, and `hint` is the line at the bottom that says which buttons to press.

The table is the take-off ramp, and the push is the jumper's leap from it, which should end at its edge. A
`Profile` is the hill's shape along its centre line.
"""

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
from ..scene.drawing import GREY, LEFT, RIGHT, Card

_BACKGROUND_COLOR = (0.03, 0.045, 0.07, 0.97)
_YELLOW = (1, 0.9, 0.1, 1)
_SNOW_COLOR = (0.9, 0.93, 1, 1)
_PATH_COLOR = (0.3, 0.6, 1, 1)
_BODY_COLOR = (1, 0.35, 0.25, 1)
_HALF_WIDTH = 15  # of the part of a card that is drawn on
_ROW_HEIGHT = 1.6
_MOST_HIGH_SCORES = 5

# The take-off table is drawn as zones of time, of which one is centred on its edge.
_ZONES = 6
_EDGE_ZONE = 3
_ZONE_SECONDS = 0.08
_ZONE_WIDTH = 4.5
_EDGE_X = 2.25

# The side view
_REPLAY_MARGIN = 0.8  # s before the take-off and after the landing
_SIDE_SCALE = 1.7  # card units in a metre
_HIP_Y = 2.5
_SIDE_HALF_HEIGHT = 6.6
_GROUND_OFFSETS = np.linspace(-9, 9, 60)  # m from the hip
_PATH_STEPS, _PATH_STRIDE = 45, 3
_SKI_ENDS = -1.1, 1.45  # m from the ankle
_ANKLE, _HIP = 0, 2  # among the joints of `pose_jumpers`


def _titled_card(title: str, hint: str) -> Card:
    card = Card()
    card.box(-16, -9.5, 16, 9.5, _BACKGROUND_COLOR)
    card.text(title, 0, 7, size=1.5)
    card.text(hint, 0, -8.5, size=0.8, color=GREY)
    return card


def score_card(score: Score, jumper: Any, high_scores: list[Entry], message: str, hint: str) -> Card:
    """Return the points, marks and high scores, headed by the message or else by the kind of landing."""
    card = _titled_card(f"{score.distance:.1f} m      {score.total:.1f} points", hint)
    landing = Landing(jumper["landing"]).name.capitalize().replace("_", "-")
    card.text(message or landing, 0, 5, color=drawing.AMBER)
    points = {
        "Distance": score.distance_points,
        "Style": score.style_points,
        "Wind": score.wind_points,
        "Gate": score.gate_points,
    }
    for row, (name, value) in enumerate(points.items()):
        y = 2.4 - _ROW_HEIGHT * row
        card.text(name, -14, y, color=GREY, align=LEFT)
        card.text(f"{value:.1f}", -2, y, align=RIGHT)
    card.text("Judges", -14, -4.6, size=0.85, color=GREY, align=LEFT)
    card.text("  ".join(f"{mark:.1f}" for mark in score.marks), -14, -6, size=0.95, align=LEFT)
    card.text("High scores", 2, 2.4, color=GREY, align=LEFT)
    for row, entry in enumerate(high_scores[:_MOST_HIGH_SCORES]):
        y = 0.8 - _ROW_HEIGHT * row
        card.text(f"{row + 1}.  {entry['distance']:.1f} m", 2, y, align=LEFT)
        card.text(f"{entry['points']:.1f}", 14, y, align=RIGHT)
    return card


def take_off_card(jumper: Any, hint: str) -> Card:
    """Return the take-off table from above, with a mark where the jumper's push ended.

    Each zone shows the fraction of a perfect push that a push ending there gives.
    """
    timing = float(jumper["timing"])  # the seconds by which the push ended after the edge
    metres = abs(timing) * float(jumper["edge_speed"])
    verdict = f"{metres:.1f} m {'late' if timing > 0 else 'early'}  ({1000 * timing:+.0f} ms)"
    card = _titled_card("No take-off" if timing >= PUSH_SECONDS else verdict, hint)
    for zone in range(_ZONES):
        fraction = push_fraction((zone - _EDGE_ZONE) * _ZONE_SECONDS)
        left = _EDGE_X + _ZONE_WIDTH * (zone - _EDGE_ZONE - 0.5)
        card.box(left + 0.1, -1.5, left + 4.4, 1.5, _red_to_green(fraction))
        card.text(f"{fraction:.0%}", left + _ZONE_WIDTH / 2, -3)
    card.line([(-14, 2.1), (_EDGE_X, 2.1), (_EDGE_X, 4.2)], _SNOW_COLOR)
    card.text("the table", -6, 2.8, size=0.85, color=GREY)
    card.text("its edge", _EDGE_X + 0.5, 3.4, size=0.85, color=GREY, align=LEFT)
    x = float(np.clip(_EDGE_X + _ZONE_WIDTH * timing / _ZONE_SECONDS, -_HALF_WIDTH, _HALF_WIDTH))
    card.line([(x, -1.5), (x, 1.5)], _YELLOW, width=0.45)
    card.text("The yellow mark is where your push ended", 0, -5.6, size=0.9, color=_YELLOW)
    return card


def _red_to_green(fraction: float) -> drawing.Color:
    """Return an RGBA colour that runs from red at 0 to green at 1."""
    red = min(2.2 * (1 - fraction), 0.85)
    green = min(1.3 * fraction - 0.3, 0.6)
    return red, green, 0.15, 1


class SideView:
    """A looping replay of a stick figure, from just before the take-off until just after the landing."""

    def __init__(self, profile: Profile, states: Records, hint: str) -> None:
        """`states` are the jumper's records at each step of a finished jump."""
        first_time = states[-1]["took_off_at"] - _REPLAY_MARGIN
        last_time = states[-1]["landed_at"] + _REPLAY_MARGIN
        self._states = states[(states["time"] > first_time) & (states["time"] < last_time)].copy()
        _, joints = pose_jumpers(self._states, Track.of(profile))
        self._joints = joints[..., 1:]  # metres downhill from the take-off edge, and above it
        self._profile = profile
        self._hint = hint
        self._time = 0.0

    def card(self, dt: float) -> Card:
        """Return the picture after `dt` more seconds, at half speed. It is centred on the jumper's hip."""
        self._time += dt / 2
        row = int(self._time * RATE) % len(self._states)  # RATE is the steps in a second.
        state = self._states[row]
        hip = self._joints[row, _HIP]
        card = _titled_card("Side view, at half speed", self._hint)

        def draw(positions: Floats, color: drawing.Color, width: float) -> None:
            points = (positions - hip) * _SIDE_SCALE + (0, _HIP_Y)
            is_on_card = (np.abs(points) < (_HALF_WIDTH, _SIDE_HALF_HEIGHT)).all(axis=1)
            card.line(points[is_on_card].tolist(), color, width)

        x = hip[0] + _GROUND_OFFSETS
        inrun = np.column_stack([x, self._profile.inrun_height(x)])[x <= 0]
        landing_slope = np.column_stack([x, self._profile.height(x)])[x >= 0]
        hip_path = self._joints[max(row - _PATH_STEPS, 0) : row + 1 : _PATH_STRIDE, _HIP]
        ski_pitch = np.radians(state["skis"])
        ski = self._joints[row, _ANKLE] + np.outer(_SKI_ENDS, (np.cos(ski_pitch), np.sin(ski_pitch)))
        draw(inrun, _SNOW_COLOR, width=0.15)
        draw(landing_slope, _SNOW_COLOR, width=0.15)
        draw(hip_path, _PATH_COLOR, width=0.08)
        draw(ski, _YELLOW, width=0.14)
        draw(self._joints[row], _BODY_COLOR, width=0.3)
        if state["phase"] == Phase.FLIGHT:
            card.text(f"torso {state['torso']:.0f}°", 14.5, 5, color=GREY, align=RIGHT)
        return card
