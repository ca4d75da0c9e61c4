"""What the playground draws over the scene: hands, cones of force, and where a teleport would land."""

import gpu
import numpy as np
from numpy.typing import ArrayLike

from ....core.geometry.polylines import line_segments
from ....core.geometry.transforms import X, Y, Z, axes_along
from ....core.session.playground.world import Playground
from ...scene.drawing import AMBER, GREEN, WHITE, Figure
from .players import Player

_ANGLES = np.linspace(0, 2 * np.pi, 25)
_RING = np.outer(np.cos(_ANGLES), X) + np.outer(np.sin(_ANGLES), Z)
_SPHERE = np.array([_RING, _RING[:, [0, 2, 1]], _RING[:, [1, 0, 2]]])  # three unit circles
_POINTER_LENGTH = 4  # hand radii
_CONE_RINGS = 0.6, 0.8, 1.0  # fractions of the cone's length
_TARGET_RADII = 0.3, 0.4  # metres
_TARGET_LIFT = 0.03  # metres


def build_figure(playground: Playground, player: Player, shows_hands: bool) -> Figure:
    """Return the lines, in the room's metres.

    Without `shows_hands`, only a hand that holds something is drawn.
    """
    strokes: list[tuple[ArrayLike, ArrayLike]] = []
    for hand in playground.hands:
        if (gesture := hand.gesture) and (shows_hands or hand.grip):
            color = AMBER if hand.grip else WHITE
            strokes.append((hand.position + gesture.radius * _SPHERE @ hand.axes.T, color))
            strokes.append(
                (
                    hand.position
                    + np.outer(
                        (1, 1 + _POINTER_LENGTH if shows_hands else 1), gesture.radius * hand.axes @ Y
                    ),
                    color,
                )
            )
    for cone in playground.cones:
        lengths = cone.length * np.array(_CONE_RINGS)[:, None, None]
        rings = cone.apex + lengths * (Y + cone.widening * _RING) @ axes_along(cone.direction, Z).T
        strokes.append((rings, (0.45, 0.8, 1, 1 - 0.8 * min(cone.progress, 1))))
    if player.teleport_target:
        strokes.append(
            (
                np.array(player.teleport_target)
                + _TARGET_LIFT * Z
                + np.multiply.outer(_TARGET_RADII, _SPHERE[1]),
                GREEN,
            )
        )
    positions, colors = line_segments(strokes)
    return Figure(positions / np.float32(player.scale), colors)


def draw(figure: Figure) -> None:
    """Draw the lines, hidden by whatever is in front of them."""
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    figure.draw(max(gpu.state.viewport_get()[3] / 300, 2))
    gpu.state.depth_test_set("NONE")
