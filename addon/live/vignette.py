"""The vignette and the fade, round the middle of each eye's view."""

import gpu
import numpy as np

from ..scene.drawing import Figure, own_matrices

_SIDES = 32
_DEPTH = 10  # times the distance to the near clipping plane


class Veil:
    def __init__(self) -> None:
        turn = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
        circle = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
        rings = (1.0, 0.0), (1.2, 0.55), (1.5, 1.0), (60.0, 1.0)  # radius, opacity
        first = np.arange(_SIDES * (len(rings) - 1))[:, None]
        beside = first - first % _SIDES + (first + 1) % _SIDES
        faces = np.hstack([first, beside, first + _SIDES, beside, beside + _SIDES, first + _SIDES])
        self._ring = Figure(
            np.vstack([radius * circle for radius, _ in rings]).astype(np.float32),
            np.repeat([(0, 0, 0, opacity) for _, opacity in rings], _SIDES, axis=0),
            faces.reshape(-1, 3),
        )

    def draw(self, vignette: float, fade: float) -> None:
        if vignette < 0.02 and not fade:
            return
        projection = gpu.matrix.get_projection_matrix()
        near = projection[2][3] / (projection[2][2] - 1)
        with own_matrices():
            gpu.matrix.load_identity()
            gpu.matrix.scale_uniform(_DEPTH * near)
            gpu.matrix.translate((0, 0, -1))
            with own_matrices():
                gpu.matrix.scale_uniform(np.tan(np.radians(58 - 40 * vignette)))
                self._ring.draw()
            if fade:
                corners = np.array([(-20, -10, 0), (20, -10, 0), (0, 30, 0)], np.float32)
                Figure(corners, np.tile((0, 0, 0, fade), (3, 1)), np.array([(0, 1, 2)])).draw()
