"""The hawks, wings, trails, gates and air lines that a flight adds to the picture.

They are drawn directly on the GPU, because moving Blender objects would cost a scene update every frame.

`flight` is the simulation or a replay. Its `bodies` are numpy records of everything that flies, and its
`player` is a record of what only the player has. The ghost is a see-through hawk that flies the best lap. The
arena holds the air and the gates. A `Figure` is lines or triangles on the GPU, and `invalidate` uploads its
changed positions.
"""

from typing import Any

import gpu
import numpy as np
from mathutils import Matrix, Vector

from ...core.geometry.polylines import line_segments
from ...core.geometry.rigged_models import RiggedMesh
from ...core.geometry.skinning import skin
from ...core.runtime.arrays import Records
from ...core.sports.flight import debug_draw, models
from ...core.sports.flight.arena import Arena
from ...core.sports.flight.posing import pose_hawks
from ...core.sports.flight.settings import FeedbackSettings
from ...core.sports.flight.state import CHORD, ROOT, SPAN
from ...core.sports.flight.wing import GRAVITY
from ..scene.drawing import Figure, saved_matrices

_FORCE_COLOR = (0.3, 1, 0.4, 1)
_WEIGHT_COLOR = (1, 0.3, 0.25, 1)
_VELOCITY_COLOR = (0.35, 0.7, 1, 1)
_HAWK_TRAIL_COLOR = 1, 0.1, 0.06, 0.85
_DRONE_TRAIL_COLOR = 1, 0.65, 0.1, 0.85
_GHOST_COLOR = 0.6, 0.9, 1, 0.45
_ROWS_PER_LINE_PIXEL = 450  # of the viewport's height, so that lines thicken with its resolution
_MIN_LINE_WIDTH = 1.5  # pixels
_ARROWS_AHEAD = 2.5  # metres, in the first-person view
_ARROW_SPEED = 10  # m/s whose arrow is as long as the weight's
_ARROWHEAD_LENGTH = 0.08  # metres
_ARROWHEAD_HALF_WIDTH = 0.04  # metres


class _Instances:
    """`count` copies of a hawk or a drone, skinned into one figure."""

    def __init__(self, model: RiggedMesh, count: int, tint: tuple[float, ...] | None = None) -> None:
        colors = np.broadcast_to(tint, model.colors.shape) if tint else model.colors
        faces = model.faces + len(model.vertices) * np.arange(count)[:, None, None]
        self._figure = Figure(
            np.tile(model.vertices, (count, 1)), np.tile(colors, (count, 1)), faces.reshape(-1, 3)
        )
        self._model = model
        self._is_shown = False

    def pose(self, bodies: Records, fraction: float) -> None:
        """Pose a copy as each of `bodies`, `fraction` of the way through the last step."""
        self._is_shown = len(bodies) > 0
        if self._is_shown:
            skin(self._model, models.SKELETON, pose_hawks(bodies, fraction), self._figure.positions)
            self._figure.invalidate()

    def draw(self) -> None:
        if self._is_shown:
            self._figure.draw()


def _trail_figure(trails: debug_draw.Trails, hawks: int, drones: int) -> Figure:
    """Return the lines behind the hawks and drones, which fade towards their ends."""
    points = debug_draw.TRAIL_POINTS
    colors = np.repeat([_HAWK_TRAIL_COLOR, _DRONE_TRAIL_COLOR], (hawks * points, drones * points), axis=0)
    colors[:, 3] *= np.tile(np.linspace(1, 0, points), hawks + drones)
    segment_starts = np.arange(len(colors)).reshape(-1, points)[:, :-1].reshape(-1, 1)
    return Figure(trails.positions, colors, segment_starts + (0, 1))


class FlightDrawing:
    """The figures of one flight or replay. Its bodies are the player, then the hawks, then the drones."""

    def __init__(self, flight: Any, arena: Arena) -> None:
        self._flight = flight
        self._first_drone = 1 + flight.rules.hawks
        self._hawks = _Instances(models.hawk(), flight.rules.hawks)
        self._drones = _Instances(models.drone(), flight.rules.drones)
        self._body = _Instances(models.hawk(), 1)
        self._ghost = _Instances(models.hawk(), 1, _GHOST_COLOR)
        self._trails = debug_draw.Trails(flight.bodies[1:])
        self._trail_lines = _trail_figure(self._trails, flight.rules.hawks, flight.rules.drones)
        wing = models.feathered_wing()
        self._wing = Figure(wing.vertices, wing.colors, wing.faces)
        self._wings: list[Matrix] = []
        self._forces: Figure | None = None
        self.show_arena(arena)

    def show_arena(self, arena: Arena) -> None:
        """Rebuild the lines of the air and the gates."""
        self.gates = arena.gates
        self._air = Figure(*debug_draw.air_lines(arena.air))
        self._next_gate = -1
        self._gate_lines = Figure(*line_segments([]))
        self._shows_air = False

    def prepare(
        self, fraction: float, ghost: Records, head: Matrix, shows_body: bool, feedback: FeedbackSettings
    ) -> None:
        """Pose the figures, `fraction` of the way through the last step. `ghost` has one body or none.

        `head` is the camera in the player's frame. With `shows_body` the player is drawn as a whole hawk, and
        otherwise only the wings are.
        """
        bodies = self._flight.bodies
        player = self._flight.player[0]
        self._hawks.pose(bodies[1 : self._first_drone], fraction)
        self._drones.pose(bodies[self._first_drone :], fraction)
        self._body.pose(bodies[:1] if shows_body else bodies[:0], fraction)
        self._ghost.pose(ghost, fraction)
        self._trails.update(bodies[1:], fraction, self._flight.steps)
        self._trail_lines.invalidate()
        self._wings = [] if shows_body else self._wing_matrices(player, head.translation)
        self._shows_air = feedback.show_air
        self._forces = None
        if feedback.show_forces:
            self._forces = _force_arrows(bodies[0], player, 0.0 if shows_body else _ARROWS_AHEAD)
        if len(self.gates) and player["gate"] != self._next_gate:
            self._next_gate = player["gate"]
            self._gate_lines = Figure(*debug_draw.gate_lines(self.gates, self._next_gate))

    def _wing_matrices(self, player: Any, head: Vector) -> list[Matrix]:
        """Return the matrix of each wing that the player sees, in the player's frame."""
        rules = self._flight.rules
        matrices = []
        # The left wing comes first. Each has vectors for its span, its chord, and its root from the head.
        for sign, other_hand, wing in zip((-1, 1), ("RIGHT", "LEFT"), player["wings"].tolist(), strict=True):
            if not (rules.mode == "BIRD" and rules.one_wing and rules.hands == other_hand):
                span = Vector(wing[SPAN])
                chord = Vector(wing[CHORD])
                up: Any = chord.cross(span.normalized()) * sign
                root = head + Vector(wing[ROOT])
                columns = (*span[:], 0), (*chord[:], 0), (*up[:], 0), (*root[:], 1)
                matrices.append(Matrix(columns).transposed())
        return matrices

    def draw(self, player_frame: Matrix) -> None:
        """Draw everything, in metres. `player_frame` is the world matrix of the player's body."""
        _, _, _, viewport_height = gpu.state.viewport_get()
        width = max(viewport_height / _ROWS_PER_LINE_PIXEL, _MIN_LINE_WIDTH)
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        for instances in (self._hawks, self._drones, self._body):
            instances.draw()
        for wing in self._wings:
            with saved_matrices():
                gpu.matrix.multiply_matrix(player_frame @ wing)
                self._wing.draw()
        gpu.state.depth_mask_set(False)
        self._ghost.draw()
        if self._shows_air:
            self._air.draw(width)
        self._gate_lines.draw(2 * width)
        self._trail_lines.draw(1.3 * width)
        gpu.state.depth_test_set("NONE")
        if self._forces:
            with saved_matrices():
                gpu.matrix.translate(player_frame.translation[:])
                self._forces.draw(2 * width)


def _force_arrows(body: Any, player: Any, ahead: float) -> Figure:
    """Return arrows for the air's force, the weight and the velocity. The weight's is half a metre long.

    They are in world axes, and start `ahead` metres in front of the player, who is at the origin.
    """
    heading = Matrix.Rotation(player["heading"], 3, "Z")
    origin = heading @ Vector((0, ahead, 0))
    side = heading @ Vector((_ARROWHEAD_HALF_WIDTH, 0, 0))
    positions = []
    for arrow in (
        Vector(body["force"]) / GRAVITY,  # The force is stored per kilogram.
        Vector((0, 0, -1)),
        Vector(body["velocity"]) / _ARROW_SPEED,
    ):
        tip = origin + arrow / 2
        neck = tip - arrow.normalized() * _ARROWHEAD_LENGTH
        positions += [origin, tip, tip, neck + side, tip, neck - side]
    return Figure(
        np.array(positions, np.float32),
        np.repeat([_FORCE_COLOR, _WEIGHT_COLOR, _VELOCITY_COLOR], 6, axis=0),
    )
