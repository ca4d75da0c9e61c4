"""Ski jumping in the live loop: the jumper's figure, the instruments, and the cards after each jump.

`jumper` is the record of the jumper's state. Its `x` is in metres downhill from the take-off edge.
`self.recorded` is the contest that is being played and recorded, and is None in a replay. The live loop calls
the public methods, and does not call `menu_rows` or `calibrate` in a replay.

The course is the hill with its position and conditions, and a gate is a starting position on the in-run. The
arena holds the scene's colliders. A card is a flat panel of text.
"""

import time
from math import pi
from typing import Any

import gpu
import numpy as np
from mathutils import Matrix

from ...core.geometry.human.detail import Detail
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
from ...core.sports.ski_jump.state import Jumper, Landing, Phase, Track
from ..scene import drawing
from ..session import flight_files
from . import jump_cards
from .activity import Activity
from .device import View
from .hud import KMH_PER_MPS, Hud, Readings
from .menu import Row
from .plan import Plan

_HEADSET_PROMPT = ["Stand upright, and look ahead", "Then pull a trigger"]
_KEYBOARD_PROMPT = ["Press Space"]
_HEADSET_HINT = "Stick: more     Trigger: jump again"
_KEYBOARD_HINT = "A D: more     Space: jump again"
_INSTRUMENTS_PITCH = 0.05  # radians above the horizon, because the hill fills the view below it
_LIGHT = np.array([0.3, -0.6, 0.75])  # on the upright figure: from behind, since its back is up in a jump
_SCORE_DELAY = 1.5  # seconds after the landing
_MAX_MENU_WIND = 2  # m/s, as a head wind or a tail wind
_TORSO_TOLERANCE = 4  # degrees from the best angle, within which the reading is green


class Jumping(Activity):
    """A series of ski jumps, or their replay."""

    keys = (
        ("Space", "Go, jump, land"),
        ("W  S", "Lean, rise"),
        ("Shift", "Land"),
        ("A  D", "After a jump"),
    )
    chase_distance = 4.5  # metres
    recorded: JumpContest | None

    def __init__(self, context: Any, plan: Plan, arena: Arena, names: list[str]) -> None:
        """Start a contest, or the plan's replay. `names` are those of the colliders' objects."""
        super().__init__(plan)
        warm_up_jump(arena)  # This loads the kernels, so that the first frame does not stall.
        self._course = course = plan.course
        self.prompt = _HEADSET_PROMPT if self.in_headset else _KEYBOARD_PROMPT
        self._hint = _HEADSET_HINT if self.in_headset else _KEYBOARD_HINT
        if plan.replay:
            self.recorded = None
            self.flight = Playback(plan.replay)
        else:
            self.recorded = JumpContest(arena, names, plan.rules, course, **self.recording(context))
            self.flight = self.recorded
        self.hud = Hud()
        self._track = Track.of(course.profile)
        self._scores_key = scores.hill_key(course.certificate, course.conditions.model, bool(course.scanned))
        # The figure's poses have +Y downhill, and the heading is of downhill, from the world's +X.
        self._hill_to_world = Matrix.Translation(course.origin) @ Matrix.Rotation(
            course.heading - pi / 2, 4, "Z"
        )
        # The model and its copy on the GPU, by whether the player is seen from outside.
        self._models = {shows_body: figure.jumper(Detail.REDUCED, shows_body) for shows_body in (False, True)}
        self._figures = {
            shows_body: drawing.Figure(model.vertices.copy(), model.lit_colors(_LIGHT), model.faces)
            for shows_body, model in self._models.items()
        }
        self._shown_figure = self._figures[False]
        self._hill_to_eyes = Matrix()  # in world axes, from the jumper's eyes
        self._pages: list[drawing.Card | jump_cards.SideView] = []  # after a jump
        self._page = 0
        self._is_calibrated = False

    def menu_rows(self) -> list[Row]:
        """Return rows that change the gate or the wind and start again, and in VR one for the vignette."""

        def move_gate(change: int) -> None:
            self.recorded.gate = min(max(self.recorded.gate + change, 1), self._course.certificate.gates)
            self.recorded.start_again()

        def next_wind() -> None:
            """Add 1 m/s of head wind, or go round from the strongest to the strongest tail wind."""
            index = round(self.recorded.wind) + _MAX_MENU_WIND
            self.recorded.wind = float((index + 1) % (2 * _MAX_MENU_WIND + 1) - _MAX_MENU_WIND)
            self.recorded.start_again()

        rows = [
            Row("Higher Gate", lambda: move_gate(1), lambda: str(self.recorded.gate)),
            Row("Lower Gate", lambda: move_gate(-1)),
            Row("Headwind", next_wind, lambda: f"{self.recorded.wind:+g} m/s"),
        ]
        if self.in_headset:
            rows.append(self.rule_row("vignette"))
        return rows

    def calibrate(self, tracker: Tracker, dt: float, is_waiting: bool) -> bool:
        """Calibrate once the player has pressed the start button, taking their pose as standing upright.

        `is_waiting` holds until that button. Return False: True would start without it, as spread arms do in
        soaring. The forward direction comes from the head, since the arms hang down.
        """
        if not is_waiting and not self._is_calibrated:
            tracker.calibrate(self.recorded.packed_rules, faces_from_arms=False)
        self._is_calibrated = not is_waiting
        return False

    def handle_command(self, command: str) -> None:
        """Turn the pages that are shown after a jump."""
        if self._pages and command in ("left", "right"):
            self._page = (self._page + (1 if command == "right" else -1)) % len(self._pages)

    def present(
        self, view: View, inputs: Any, events: int, dt: float, fraction: float, feedback: FeedbackSettings
    ) -> None:
        """Pose the jumper, and show the instruments or, soon after a landing, one of the pages.

        It writes to `view`, for a frame of `dt` seconds. Only other sports need the remaining arguments.
        """
        jumper = self.flight.jumpers[0]
        self._pose_figure(view.shows_body)
        if not (self.recorded and self.recorded.score):
            self._pages = []
        elif not self._pages:
            self._pages = self._score_jump(jumper)
            self._page = 0
        if self._pages and jumper["time"] - jumper["landed_at"] > _SCORE_DELAY:
            view.notice = self._page_card(dt)
        else:
            view.instruments_pitch = _INSTRUMENTS_PITCH
            view.instruments = self.hud.refreshed(dt, lambda: self._readings(jumper))

    def _pose_figure(self, shows_body: bool) -> None:
        """Choose the figure with or without a body, pose it, and place the hill relative to its eyes."""
        self._shown_figure = self._figures[shows_body]
        poses, _ = pose_jumpers(self.flight.jumpers, self._track)
        skin(self._models[shows_body], figure.SKELETON, poses, self._shown_figure.positions)
        self._shown_figure.invalidate()
        # The pose is that of the last step, but the view is between steps. Drawing the figure relative to
        # the eyes keeps the two together.
        eyes = self.flight.bodies[0]["place"]  # the position of the player's eyes
        self._hill_to_eyes = Matrix.Translation((-eyes).tolist()) @ self._hill_to_world

    def _score_jump(self, jumper: Any) -> list[drawing.Card | jump_cards.SideView]:
        """Add a jump to the high scores unless it was a fall, and return its score and take-off cards."""
        score = self.recorded.score
        entry = {"points": score.total, "distance": score.distance, "date": time.strftime("%Y-%m-%d")}
        high_scores = []
        message = ""
        try:
            if jumper["landing"] == Landing.FALL:
                high_scores = scores.best(flight_files.scores_file(), self._scores_key)
            else:
                high_scores = scores.add(flight_files.scores_file(), self._scores_key, entry)
                message = "A new record" if high_scores[0] is entry else ""
        except RidgeliftError as error:
            print(f"Ridgelift: {error}")
            message = "The high scores could not be kept"
        return [
            jump_cards.score_card(score, jumper, high_scores, message, self._hint),
            jump_cards.take_off_card(jumper, self._hint),
        ]

    def _page_card(self, dt: float) -> drawing.Card:
        """Return the chosen page. The side view is made on first use, so that it includes the run-out."""
        if not isinstance(self._pages[-1], jump_cards.SideView):
            states = np.frombuffer(b"".join(self.recorded.states), Jumper.dtype)
            self._pages.append(jump_cards.SideView(self._course.profile, states, self._hint))
        page = self._pages[self._page]
        return page.card(dt) if isinstance(page, jump_cards.SideView) else page

    def _readings(self, jumper: Any) -> tuple[Readings, str, str]:
        """Return the speed, distance and torso angle, and at the gate the conditions and a prompt.

        The take-off's timing is left out on purpose, until the jump is over.

        The three results are the instruments' readings, the line below them and the line above.
        """
        phase = Phase(jumper["phase"])
        profile = self._course.profile
        distance = jumper["distance"]  # 0 until the landing
        if not distance and phase == Phase.FLIGHT:
            distance = np.interp(jumper["x"], profile.x, profile.distance)
        is_torso_good = abs(jumper["torso"] - BEST_TORSO) < _TORSO_TOLERANCE
        readings = (
            (f"{KMH_PER_MPS * jumper['speed']:.0f}", "speed  km/h", drawing.WHITE),
            (f"{distance:.0f}", "distance  m", drawing.WHITE),
            (f"{jumper['torso']:.0f}°", "torso", drawing.GREEN if is_torso_good else drawing.WHITE),
        )
        if phase != Phase.GATE or not self.recorded:
            return readings, "", ""
        prompt = "Crouch, or pull a trigger, to let go" if self.in_headset else "Press Space to let go"
        return readings, f"Gate {self.recorded.gate}     Head wind {self.recorded.wind:+g} m/s", prompt

    def draw(self, player_frame: Matrix) -> None:
        """Draw the jumper, with its eyes at the origin of the player's frame."""
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        with drawing.saved_matrices():
            gpu.matrix.multiply_matrix(Matrix.Translation(player_frame.translation[:]) @ self._hill_to_eyes)
            self._shown_figure.draw()
        drawing.reset_state()
        gpu.state.blend_set("ALPHA")
