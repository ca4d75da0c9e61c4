"""What the playground draws over the scene: each hand's aim, cones of force, and where a teleport lands.

A hand's gesture is its pose and buttons, and is None while it is not tracked. Its grip is its hold on an
object. The room is the player's physical space, and `player.scale` is the scene's metres in one of the
room's.
"""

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
_AIM_LINE = 2.5, 5  # where it starts and ends, in hand radii
_CONE_RINGS = 0.6, 0.8, 1.0  # fractions of the cone's length
_CONE_RGB = 0.45, 0.8, 1
_CONE_FADE = 0.8  # the opacity that a cone has lost by its end
_TARGET_RADII = 0.3, 0.4  # metres
_TARGET_LIFT = 0.03  # metres
_ROWS_PER_LINE_PIXEL = 300  # of the viewport's height, so that lines thicken with its resolution
_MIN_LINE_WIDTH = 2  # pixels


def build_figure(playground: Playground, player: Player, in_headset: bool) -> Figure:
    """Return the lines, in the room's metres.

    In a headset, a short line shows where a free hand aims. On a screen, a ball marks what the mouse holds.
    """
    strokes: list[tuple[ArrayLike, ArrayLike]] = []
    for hand in playground.hands:
        if not (gesture := hand.gesture):
            continue
        if in_headset and not hand.grip:
            strokes.append((hand.position + np.outer(_AIM_LINE, gesture.radius * hand.axes @ Y), WHITE))
        elif not in_headset and hand.grip:
            strokes.append((hand.position + gesture.radius * _SPHERE @ hand.axes.T, AMBER))
    for cone in playground.cones:
        lengths = cone.length * np.array(_CONE_RINGS)[:, None, None]
        rings = cone.apex + lengths * (Y + cone.widening * _RING) @ axes_along(cone.direction, Z).T
        strokes.append((rings, (*_CONE_RGB, 1 - _CONE_FADE * min(cone.progress, 1))))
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
    figure.draw(max(gpu.state.viewport_get()[3] / _ROWS_PER_LINE_PIXEL, _MIN_LINE_WIDTH))
    gpu.state.depth_test_set("NONE")
