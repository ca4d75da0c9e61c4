"""Between arrays of RGB bytes, top row first, and Blender's images."""

from typing import Any

import gpu
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

from ...core.runtime.arrays import Floats
from . import attributes

_SNAPSHOT = 960, 600


def as_floats(pixels: NDArray[np.uint8]) -> Floats:
    return attributes.opaque(pixels[::-1]).ravel()


def snapshot(
    context: Any, space: Any, region: Any, eye: Matrix, near: float, far: float
) -> NDArray[np.uint8]:
    """The scene from a camera's matrix, 90 degrees wide, shaded as this viewport is."""
    (width, height), depth = _SNAPSHOT, near - far
    rows = (1, 0, 0, 0), (0, width / height, 0, 0), (0, 0, (far + near) / depth, 2 * far * near / depth)
    canvas: Any = gpu.types.GPUOffScreen(width, height)
    overlays, space.overlay.show_overlays = space.overlay.show_overlays, False
    try:
        view, projection = eye.inverted(), Matrix((*rows, (0, 0, -1, 0)))
        canvas.draw_view3d(
            context.scene, context.view_layer, space, region, view, projection, do_color_management=True
        )
        pixels = canvas.texture_color.read()
        pixels.dimensions = width * height * 4  # With more than one, its strides are in the wrong order.
        return np.array(pixels, np.uint8).reshape(height, width, 4)[::-1, :, :3].copy()
    finally:
        space.overlay.show_overlays = overlays
        canvas.free()
