"""Taking snapshots of the viewport, and passing them to Blender's images.

A snapshot is 8-bit RGB as (rows, columns, 3), top row first. Blender's pixels start at the bottom row.
"""

from typing import Any

import gpu
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

from ...core.runtime.arrays import Floats
from . import attributes

_WIDTH, _HEIGHT = 960, 600  # pixels


def as_floats(pixels: NDArray[np.uint8]) -> Floats:
    """Return a snapshot as the flat RGBA floats that an image's `pixels` take."""
    return attributes.to_rgba(pixels[::-1]).ravel()


def snapshot(
    context: Any, space: Any, region: Any, eye: Matrix, near: float, far: float
) -> NDArray[np.uint8]:
    """Return the scene as seen by a camera whose world matrix is `eye`, in a 3D view's shading.

    `space` and `region` are that 3D view's, and `near` and `far` are clipping distances in scene units.
    """
    offscreen: Any = gpu.types.GPUOffScreen(_WIDTH, _HEIGHT)
    had_overlays = space.overlay.show_overlays
    space.overlay.show_overlays = False
    try:
        view = eye.inverted()
        projection = _perspective(near, far)
        offscreen.draw_view3d(
            context.scene, context.view_layer, space, region, view, projection, do_color_management=True
        )
        pixels = offscreen.texture_color.read()
        pixels.dimensions = _WIDTH * _HEIGHT * 4  # With more dimensions, its strides are in the wrong order.
        return np.array(pixels, np.uint8).reshape(_HEIGHT, _WIDTH, 4)[::-1, :, :3].copy()
    finally:
        space.overlay.show_overlays = had_overlays
        offscreen.free()


def _perspective(near: float, far: float) -> Matrix:
    """Return an OpenGL projection matrix with a horizontal field of view of 90 degrees."""
    depth = near - far
    return Matrix(
        (
            (1, 0, 0, 0),
            (0, _WIDTH / _HEIGHT, 0, 0),
            (0, 0, (far + near) / depth, 2 * far * near / depth),
            (0, 0, -1, 0),
        )
    )
