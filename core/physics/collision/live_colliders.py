"""The colliders of live play, whose moving triangles include those of the scene's looping animation.

Only the animated triangles that are near something simulated are taken in at each step.
"""

from collections.abc import Sequence

import numpy as np

from ...geometry import bvh
from ...runtime.arrays import Floats
from .animated_bvh import AnimatedBvh, find_animated_triangles
from .animation import SceneAnimation
from .broadphase import MovingTriangles, SceneColliders, refit_moving
from .collider import MovingCollider

_MAX_ANIMATED_FACES = 30_000  # near all the bodies, in one step


class LiveColliders(SceneColliders):
    """Static colliders, movers that are always there and have no subframes, and an animation."""

    def __init__(
        self, scene: SceneColliders, movers: Sequence[MovingCollider], animation: SceneAnimation | None
    ) -> None:
        """Share the static colliders of `scene`, and leave out its movers."""
        animated = animation.colliders if animation else ()
        mover_faces = sum(len(mover.faces) for mover in movers)
        capacity = mover_faces + (_MAX_ANIMATED_FACES if animated else 0)
        moving = MovingTriangles(
            corners=np.zeros((2, 3 * capacity, 3)),
            boxes=np.zeros((2 * bvh.leaves_for(capacity), 6)),
            shapes=np.zeros(capacity, int),
            steps=np.ones(1, int),
        )
        added = np.reshape([(each.friction, each.bounce) for each in (*movers, *animated)], (-1, 2))
        surfaces = np.vstack([scene.surfaces[: scene.first_mover], added])
        super().__init__(scene.static, moving, movers, surfaces, scene.first_mover, mover_faces)
        self.footing = scene.footing
        self.is_animated = bool(animated)
        self._animated = AnimatedBvh.of(animation, scene.first_mover + len(movers))
        self.reset(movers)

    def reset(self, movers: Sequence[MovingCollider]) -> None:
        """Go back to the start, with other movers that have the same meshes."""
        self.movers = movers
        self.added_faces = 0
        self.moving.corners[:] = 0
        if capacity := len(self.moving.shapes):
            refit_moving(self.moving, 0, capacity)
        self.set_frame(0)

    def play_animation(self, seconds: float, dt: float, boxes: Floats) -> None:
        """Take in the animated triangles that are near some (n, 6) boxes, in the step that ends at a time."""
        moving, earlier = self.moving, self.mover_faces + self.added_faces
        times = self._animated.loop.interval_before(seconds, dt)
        used = find_animated_triangles(
            self._animated, *times, boxes, moving.corners, moving.shapes, self.mover_faces
        )
        self.added_faces = used - self.mover_faces
        moving.corners[:, 3 * used : 3 * max(used + 1, earlier)] = (
            0  # A triangle with no area is never found.
        )
        refit_moving(moving, used, max(used, earlier))
