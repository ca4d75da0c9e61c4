"""The player's hands in the headset, as gloves that close on what they hold.

The room is the player's physical space, and `player.scale` is the scene's metres in one of the room's.
"""

from collections.abc import Sequence
from functools import cache
from math import radians

import gpu
import numpy as np
from mathutils import Matrix

from ....core.geometry.human.hands import hand_in_grip
from ....core.geometry.rigged_models import Finish
from ....core.geometry.transforms import X, compose, matrices_from_rotation_vectors
from ....core.session.playground.hands import Hand
from ...scene import drawing

# A hand points along its Y, as the controller aims. The grip pose has the fingers along -Y, 30° below that.
_GRIP_TO_HAND = matrices_from_rotation_vectors(radians(180 - 30) * X)
_RELAXED, _FIST = 0.2, 1.0  # closures
_GLOVE, _HOLDING_GLOVE = "5C8AD0", "FFBF33"  # sRGB
_GLOVE_ROUGHNESS = 0.6
_RIGHT_HAND_LIGHT = np.array([0.5, 0.4, -0.8])  # in the grip's axes: from the back and the thumb's side


class Gloves:
    """Both hands' figures on the GPU, each made when it is first shown."""

    def __init__(self) -> None:
        self._figure = cache(_glove)

    def draw(self, hands: Sequence[Hand], scale: float) -> None:
        """Draw the left and the right hand if they are tracked, in the room's metres."""
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        for is_right, hand in enumerate(hands):
            if gesture := hand.gesture:
                is_closed = bool(hand.grip or gesture.trigger or gesture.squeeze)
                to_room = compose(hand.axes @ _GRIP_TO_HAND, hand.position / scale)
                with drawing.saved_matrices():
                    gpu.matrix.multiply_matrix(Matrix(to_room.tolist()))
                    self._figure(bool(is_right), is_closed, bool(hand.grip)).draw()
        drawing.reset_state()


def _glove(is_right: bool, is_closed: bool, is_holding: bool) -> drawing.Figure:
    """Return a shaded glove in the grip's axes. One that holds something is amber."""
    model = hand_in_grip(is_right, _FIST if is_closed else _RELAXED)
    finish = Finish("Glove", _HOLDING_GLOVE if is_holding else _GLOVE, _GLOVE_ROUGHNESS)
    model = model._replace(finishes=(finish,) * len(model.finishes))
    light = _RIGHT_HAND_LIGHT * (1 if is_right else -1, 1, 1)
    return drawing.Figure(model.vertices, model.lit_colors(light), model.faces)
