"""What the playground draws over the scene: hands, cones of force, and where a teleport would land."""

import gpu
import numpy as np
from numpy.typing import ArrayLike

from ....core.geometry.polylines import line_segments
from ....core.geometry.transforms import X, Y, Z, axes_along
from ....core.session.playground.world import Playground
from ...scene.drawing import AMBER, GREEN, WHITE, Figure
from .players import Player

_TURN = np.linspace(0, 2 * np.pi, 25)
_RING = np.outer(np.cos(_TURN), X) + np.outer(np.sin(_TURN), Z)
_BALL = np.array([_RING, _RING[:, [0, 2, 1]], _RING[:, [1, 0, 2]]])


def figure_of(playground: Playground, player: Player, shows_hands: bool) -> Figure:
    """In the player's own metres."""
    strokes: list[tuple[ArrayLike, ArrayLike]] = []
    for hand in playground.hands:
        if (gesture := hand.gesture) and (shows_hands or hand.grip):
            colour = AMBER if hand.grip else WHITE
            strokes.append((hand.place + gesture.radius * _BALL @ hand.axes.T, colour))
            strokes.append(
                (hand.place + np.outer((1, 1 + 4 * shows_hands), gesture.radius * hand.axes @ Y), colour)
            )
    for cone in playground.cones:
        lengths = cone.length * np.array([0.6, 0.8, 1.0])[:, None, None]
        rings = cone.apex + lengths * (Y + cone.widening * _RING) @ axes_along(cone.way, Z).T
        strokes.append((rings, (0.45, 0.8, 1, 1 - 0.8 * min(cone.progress, 1))))
    if player.landing:
        strokes.append((np.array(player.landing) + 0.03 * Z + np.multiply.outer((0.3, 0.4), _BALL[1]), GREEN))
    places, colours = line_segments(strokes)
    return Figure(places / np.float32(player.scale), colours)


def draw(figure: Figure) -> None:
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    figure.draw(max(gpu.state.viewport_get()[3] / 300, 2))
    gpu.state.depth_test_set("NONE")
