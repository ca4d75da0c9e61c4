"""The comfort vignette, and the fade to black that hides a jump of the view."""

import gpu
import numpy as np

from ..scene.drawing import Figure, saved_matrices

_SIDES = 32
_DEPTH = 10  # times the distance to the near clipping plane
_RINGS = (1.0, 0.0), (1.2, 0.55), (1.5, 1.0), (60.0, 1.0)  # each radius, in clear radii, and its opacity
_WIDEST = 58  # degrees from the middle of the view to the vignette's inner edge
_NARROWING = 40  # degrees less at full strength
_MIN_STRENGTH = 0.02


class Vignette:
    """A black ring with a soft inner edge, centred on each eye's view."""

    def __init__(self) -> None:
        """Build the rings in the XY plane. The innermost has a radius of 1, and is clear inside."""
        angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
        circle = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        corner = np.arange(_SIDES * (len(_RINGS) - 1))[:, None]
        next_corner = corner - corner % _SIDES + (corner + 1) % _SIDES
        faces = np.hstack(
            [corner, next_corner, corner + _SIDES, next_corner, next_corner + _SIDES, corner + _SIDES]
        )
        self._ring = Figure(
            np.vstack([radius * circle for radius, _ in _RINGS]).astype(np.float32),
            np.repeat([(0, 0, 0, opacity) for _, opacity in _RINGS], _SIDES, axis=0),
            faces.reshape(-1, 3),
        )

    def draw(self, strength: float, fade: float) -> None:
        """Narrow the view by `strength`, and darken all of it by `fade`. Both are from 0 to 1."""
        if strength < _MIN_STRENGTH and not fade:
            return
        projection = gpu.matrix.get_projection_matrix()
        near = projection[2][3] / (projection[2][2] - 1)  # the distance to the near clipping plane
        with saved_matrices():
            gpu.matrix.load_identity()
            gpu.matrix.scale_uniform(_DEPTH * near)
            gpu.matrix.translate((0, 0, -1))
            with saved_matrices():
                gpu.matrix.scale_uniform(np.tan(np.radians(_WIDEST - _NARROWING * strength)))
                self._ring.draw()
            if fade:  # One triangle covers the whole view.
                corners = np.array([(-20, -10, 0), (20, -10, 0), (0, 30, 0)], np.float32)
                Figure(corners, np.tile((0, 0, 0, fade), (3, 1)), np.array([(0, 1, 2)])).draw()
