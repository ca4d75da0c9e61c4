"""Ski jumping."""

import time
from math import pi
from typing import Any

import gpu
import numpy as np
from mathutils import Matrix

from ...core.geometry.skinning import skin
from ...core.runtime.errors import RidgeliftError
from ...core.session.live.jump_contest import JumpContest
from ...core.session.live.jump_warmup import warm_up_jump
from ...core.session.recording.playback import Playback
from ...core.session.tracking import Tracker
from ...core.sports.flight.arena import Arena
from ...core.sports.flight.settings import FeedbackSettings
from ...core.sports.ski_jump import figure, scores
from ...core.sports.ski_jump.posture import pose_jumpers
from ...core.sports.ski_jump.settings import BEST_TORSO
from ...core.sports.ski_jump.state import JUMPER, Landing, Phase, Track
from ..scene import drawing
from ..session import flight_files
from . import debrief
from .activity import Activity
from .device import View
from .hud import Figures, Hud
from .menu import Row
from .plan import Plan

_INSTRUMENTS_UP = 0.05  # radians. Everything that matters is below.
_PAUSE = 1.5  # seconds from the landing to the score


class Jumping(Activity):
    keys = (
        ("Space", "Go, jump, land"),
        ("W  S", "Lean, rise"),
        ("Shift", "Land"),
        ("A  D", "After a jump"),
    )
    chase_distance = 4.5
    sortie: JumpContest | None

    def __init__(self, context: Any, plan: Plan, arena: Arena, names: list[str]) -> None:
        super().__init__(plan)
        warm_up_jump(arena)
        self._course = course = plan.course
        self.prompt = (
            ["Stand upright, and look ahead", "Then pull a trigger"] if self.in_headset else ["Press Space"]
        )
        self._button = "Trigger" if self.in_headset else "Space"
        self._hint = f"{'Stick' if self.in_headset else 'A D'}: more     {self._button}: jump again"
        self.sortie = (
            None if plan.replay else JumpContest(arena, names, plan.rules, course, **self.recording(context))
        )
        self.flight, self.hud, self._track = (
            self.sortie or Playback(plan.replay),
            Hud(),
            Track.of(course.profile),
        )
        self._key = scores.hill_key(course.certificate, course.conditions.model, bool(course.scanned))
        self._to_world = Matrix.Translation(course.origin) @ Matrix.Rotation(course.heading - pi / 2, 4, "Z")
        models = figure.jumper(with_body=False), figure.jumper()
        self._figures = [
            (each, drawing.Figure(each.vertices.copy(), each.colours, each.faces)) for each in models
        ]
        self._drawn, self._shift = self._figures[0][1], Matrix()
        self._pages: list[Any] = []
        self._page, self._is_calibrated = 0, False

    def menu_rows(self) -> list[Row]:
        def next_gate(step: int) -> None:
            self.sortie.gate = min(max(self.sortie.gate + step, 1), self._course.certificate.gates)
            self.sortie.start_again()

        def next_wind() -> None:
            self.sortie.wind = float((round(self.sortie.wind) + 3) % 5 - 2)
            self.sortie.start_again()

        return [
            Row("Higher Gate", lambda: next_gate(1), lambda: str(self.sortie.gate)),
            Row("Lower Gate", lambda: next_gate(-1)),
            Row("Headwind", next_wind, lambda: f"{self.sortie.wind:+g} m/s"),
            *([self.rule_row("vignette")] if self.in_headset else []),
        ]

    def attend(self, tracker: Tracker, seconds: float, is_waiting: bool) -> bool:
        if not is_waiting and not self._is_calibrated:  # The player has just said that this is standing.
            tracker.calibrate(self.sortie.packed_rules, False)
        self._is_calibrated = not is_waiting
        return False

    def obey(self, command: str) -> None:
        if self._pages and command in ("left", "right"):
            self._page = (self._page + (1 if command == "right" else -1)) % len(self._pages)

    def present(
        self, view: View, now: Any, events: int, seconds: float, share: float, wanted: FeedbackSettings
    ) -> None:
        jumper, (model, self._drawn) = self.flight.jumpers[0], self._figures[view.shows_body]
        skin(model, figure.SKELETON, pose_jumpers(self.flight.jumpers, self._track)[0], self._drawn.positions)
        self._drawn.moved()
        # The figure is of the last step, and the view is between steps. They must move as one.
        self._shift = Matrix.Translation((-self.flight.bodies[0]["place"]).tolist()) @ self._to_world
        if not (self.sortie and self.sortie.score):
            self._pages = []
        elif not self._pages:
            self._judge(jumper)
        if self._pages and (jumper["time"] - jumper["landed_at"] > _PAUSE):
            if len(self._pages) < 3:
                states = np.frombuffer(b"".join(self.sortie.states), JUMPER)
                self._pages.append(debrief.SideView(self._course.profile, states, self._hint))
            page = self._pages[self._page]
            view.notice = page.card(seconds) if isinstance(page, debrief.SideView) else page
        else:
            view.instruments_pitch = _INSTRUMENTS_UP
            view.instruments = self.hud.refreshed(seconds, lambda: self._readings(jumper))

    def _judge(self, jumper: Any) -> None:
        score, best, news = self.sortie.score, [], ""
        entry = {"points": score.total, "distance": score.distance, "date": time.strftime("%Y-%m-%d")}
        try:
            if jumper["landing"] == Landing.FALL:
                best = scores.best(flight_files.scores_file(), self._key)
            else:
                best = scores.add(flight_files.scores_file(), self._key, entry)
                news = "A new record" if best[0] is entry else ""
        except RidgeliftError as error:
            print(f"Ridgelift: {error}")
            news = "The high scores could not be kept"
        cards = (
            debrief.score_card(score, jumper, best, news, self._hint),
            debrief.take_off_card(jumper, self._hint),
        )
        self._pages, self._page = list(cards), 0

    def _readings(self, jumper: Any) -> tuple[Figures, str, str]:
        """Nothing here tells of the take-off's timing: that waits until the jump is over."""
        phase, profile = Phase(jumper["phase"]), self._course.profile
        distance = jumper["distance"] or np.interp(jumper["x"], profile.x, profile.distance) * (
            phase == Phase.FLIGHT
        )
        is_flat = abs(jumper["torso"] - BEST_TORSO) < 4
        figures = (
            (f"{3.6 * jumper['speed']:.0f}", "speed  km/h", drawing.WHITE),
            (f"{distance:.0f}", "distance  m", drawing.WHITE),
            (f"{jumper['torso']:.0f}°", "torso", drawing.GREEN if is_flat else drawing.WHITE),
        )
        if phase != Phase.GATE or not self.sortie:
            return figures, "", ""
        start = "Crouch, or pull a trigger, to let go" if self.in_headset else "Press Space to let go"
        return figures, f"Gate {self.sortie.gate}     Head wind {self.sortie.wind:+g} m/s", start

    def draw(self, body: Matrix) -> None:
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        with drawing.own_matrices():
            gpu.matrix.multiply_matrix(Matrix.Translation(body.translation[:]) @ self._shift)
            self._drawn.draw()
        drawing.reset_state()
        gpu.state.blend_set("ALPHA")
