"""What a flight adds to the picture. It is drawn directly: moving objects would cost a scene update."""

from typing import Any

import gpu
import numpy as np
from mathutils import Matrix, Vector

from ...core.geometry.polylines import line_segments
from ...core.geometry.rigged_models import Model
from ...core.geometry.skinning import skin
from ...core.runtime.arrays import Records
from ...core.sports.flight import debug_draw, models
from ...core.sports.flight.arena import Arena
from ...core.sports.flight.posing import pose_hawks
from ...core.sports.flight.settings import FeedbackSettings
from ...core.sports.flight.state import CHORD, ROOT, SPAN
from ...core.sports.flight.wing import GRAVITY
from ..scene.drawing import Figure, own_matrices

_FORCE, _WEIGHT, _VELOCITY = (0.3, 1, 0.4, 1), (1, 0.3, 0.25, 1), (0.35, 0.7, 1, 1)


class _Crowd:
    """Copies of a model, each posed as a body."""

    def __init__(self, model: Model, count: int, tint: tuple[float, ...] | None = None) -> None:
        colours = np.broadcast_to(tint, model.colours.shape) if tint else model.colours
        faces = model.faces + len(model.vertices) * np.arange(count)[:, None, None]
        self._figure = Figure(
            np.tile(model.vertices, (count, 1)), np.tile(colours, (count, 1)), faces.reshape(-1, 3)
        )
        self._model, self._is_shown = model, False

    def pose(self, bodies: Records, share: float) -> None:
        self._is_shown = len(bodies) > 0
        if self._is_shown:
            skin(self._model, models.SKELETON, pose_hawks(bodies, share), self._figure.positions)
            self._figure.moved()

    def draw(self) -> None:
        if self._is_shown:
            self._figure.draw()


def _trail_figure(trails: debug_draw.Trails, hawks: int, drones: int) -> Figure:
    points = debug_draw.TRAIL_POINTS
    colours = np.repeat(
        [(1, 0.1, 0.06, 0.85), (1, 0.65, 0.1, 0.85)], (hawks * points, drones * points), axis=0
    )
    colours[:, 3] *= np.tile(np.linspace(1, 0, points), hawks + drones)
    firsts = np.arange(len(colours)).reshape(-1, points)[:, :-1].reshape(-1, 1)
    return Figure(trails.places, colours, firsts + (0, 1))


class FlightDrawing:
    def __init__(self, flight: Any, arena: Arena) -> None:
        self._flight, self._first_drone = flight, 1 + flight.rules.hawks
        self._hawks = _Crowd(models.hawk(), flight.rules.hawks)
        self._drones = _Crowd(models.drone(), flight.rules.drones)
        self._body, self._ghost = _Crowd(models.hawk(), 1), _Crowd(models.hawk(), 1, (0.6, 0.9, 1, 0.45))
        self._trails = debug_draw.Trails(flight.bodies[1:])
        self._trail_lines = _trail_figure(self._trails, flight.rules.hawks, flight.rules.drones)
        wing = models.feathered_wing()
        self._wing = Figure(wing.vertices, wing.colours, wing.faces)
        self._wings: list[Matrix] = []
        self._forces: Figure | None = None
        self.show_arena(arena)

    def show_arena(self, arena: Arena) -> None:
        self.gates, self._air = arena.gates, Figure(*debug_draw.air_lines(arena.air))
        self._next_gate, self._gate_lines, self._shows_air = -1, Figure(*line_segments([])), False

    def prepare(
        self, share: float, ghost: Records, head: Matrix, shows_body: bool, wanted: FeedbackSettings
    ) -> None:
        bodies, player = self._flight.bodies, self._flight.player[0]
        self._hawks.pose(bodies[1 : self._first_drone], share)
        self._drones.pose(bodies[self._first_drone :], share)
        self._body.pose(bodies[:shows_body], share)
        self._ghost.pose(ghost, share)
        self._trails.follow(bodies[1:], share, self._flight.steps)
        self._trail_lines.moved()
        self._wings = [] if shows_body else self._wing_matrices(player, head.translation)
        self._shows_air, self._forces = wanted.show_air, None
        if wanted.show_forces:
            self._forces = _force_arrows(bodies[0], player, 0.0 if shows_body else 2.5)
        if len(self.gates) and player["gate"] != self._next_gate:
            self._next_gate = player["gate"]
            self._gate_lines = Figure(*debug_draw.gate_lines(self.gates, self._next_gate))

    def _wing_matrices(self, player: Any, head: Vector) -> list[Matrix]:
        rules, matrices = self._flight.rules, []
        for sign, other, wing in zip((-1, 1), ("RIGHT", "LEFT"), player["wings"].tolist(), strict=True):
            if not (rules.mode == "BIRD" and rules.one_wing and rules.hands == other):
                span, chord = Vector(wing[SPAN]), Vector(wing[CHORD])
                up: Any = chord.cross(span.normalized()) * sign
                root = head + Vector(wing[ROOT])
                matrices.append(
                    Matrix(((*span[:], 0), (*chord[:], 0), (*up[:], 0), (*root[:], 1))).transposed()
                )
        return matrices

    def draw(self, body: Matrix) -> None:
        """Under a matrix in metres. `body` is the player's frame."""
        width = max(gpu.state.viewport_get()[3] / 450, 1.5)
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        for crowd in (self._hawks, self._drones, self._body):
            crowd.draw()
        for wing in self._wings:
            with own_matrices():
                gpu.matrix.multiply_matrix(body @ wing)
                self._wing.draw()
        gpu.state.depth_mask_set(False)
        self._ghost.draw()
        if self._shows_air:
            self._air.draw(width)
        self._gate_lines.draw(2 * width)
        self._trail_lines.draw(1.3 * width)
        gpu.state.depth_test_set("NONE")
        if self._forces:
            with own_matrices():
                gpu.matrix.translate(body.translation[:])
                self._forces.draw(2 * width)


def _force_arrows(body: Any, player: Any, ahead: float) -> Figure:
    """Half a metre is the weight, or 10 m/s."""
    heading = Matrix.Rotation(player["heading"], 3, "Z")
    origin, side, places = heading @ Vector((0, ahead, 0)), heading @ Vector((0.04, 0, 0)), []
    for arrow in (Vector(body["force"]) / GRAVITY, Vector((0, 0, -1)), Vector(body["velocity"]) / 10):
        tip = origin + arrow / 2
        neck = tip - arrow.normalized() * 0.08
        places += [origin, tip, tip, neck + side, tip, neck - side]
    return Figure(np.array(places, np.float32), np.repeat([_FORCE, _WEIGHT, _VELOCITY], 6, axis=0))
