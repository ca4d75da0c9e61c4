"""Blender's Time Stretching, under which a frame of the timeline shows another frame of the animation.

Bakes work in the animation's frames, so they are stretched together with all other keys.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from math import ceil, floor
from typing import Any


def _speed(scene: Any) -> Fraction:
    """Return how many frames of the animation pass in one frame of the timeline."""
    return Fraction(scene.render.frame_map_old, scene.render.frame_map_new)


def animation_frame(scene: Any, frame: int) -> int:
    """Return the first whole frame of the animation that shows at or after this frame of the timeline."""
    return ceil(frame * _speed(scene))


def timeline_frame(scene: Any, frame: int) -> int:
    """Return the last frame of the timeline that shows this frame of the animation, or an earlier one."""
    return floor(frame / _speed(scene))


def first_frame(scene: Any) -> int:
    """Return the frame of the animation at which the scene starts."""
    return animation_frame(scene, scene.frame_start)


def extend_to(scene: Any, frame: int) -> None:
    """Lengthen the scene, if need be, so that it shows this frame of the animation."""
    scene.frame_end = max(scene.frame_end, ceil(frame / _speed(scene)))


@contextmanager
def unstretched(scene: Any) -> Iterator[None]:
    """Switch Time Stretching off for a while. The scene's range covers the same animation as before."""
    if _speed(scene) == 1:
        yield
        return
    start, end = scene.frame_start, scene.frame_end
    map_new = scene.render.frame_map_new
    try:
        scene.frame_start, scene.frame_end = animation_frame(scene, start), animation_frame(scene, end)
        scene.render.frame_map_new = scene.render.frame_map_old
        yield
    finally:
        scene.frame_start, scene.frame_end = start, end
        scene.render.frame_map_new = map_new
