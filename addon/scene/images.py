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
    context: Any, space: Any, region: Any, eye: Matrix, near: float, far: float, sky: Floats | None = None
) -> NDArray[np.uint8]:
    """Return the scene as seen by a camera whose world matrix is `eye`, in a 3D view's shading.

    `space` and `region` are that 3D view's, and `near` and `far` are clipping distances in scene units.
    `sky` takes the place of the view's background. It is an equirectangular picture in sRGB from 0 to 1, with
    its bottom row first.
    """
    offscreen: Any = gpu.types.GPUOffScreen(_WIDTH, _HEIGHT)
    had_overlays = space.overlay.show_overlays
    space.overlay.show_overlays = False
    try:
        view = eye.inverted()
        projection = _perspective(near, far)
        offscreen.draw_view3d(
            context.scene,
            context.view_layer,
            space,
            region,
            view,
            projection,
            do_color_management=True,
            draw_background=sky is None,
        )
        pixels = offscreen.texture_color.read()
        pixels.dimensions = _WIDTH * _HEIGHT * 4  # With more dimensions, its strides are in the wrong order.
        rgba = np.array(pixels, np.uint8).reshape(_HEIGHT, _WIDTH, 4)[::-1]
    finally:
        space.overlay.show_overlays = had_overlays
        offscreen.free()
    if sky is not None:
        _add_sky(rgba, sky, eye)
    return rgba[..., :3].copy()


def _add_sky(rgba: NDArray[np.uint8], sky: Floats, eye: Matrix) -> None:
    """Put an equirectangular picture behind a snapshot's pixels, whose alpha is premultiplied."""
    rows, columns = np.nonzero(rgba[..., 3] < 255)
    rays = np.stack([columns - (_WIDTH - 1) / 2, (_HEIGHT - 1) / 2 - rows, np.full(len(rows), -_WIDTH / 2)])
    x, y, z = np.array(eye.to_3x3(), np.float32) @ rays.astype(np.float32)
    height, width, _ = sky.shape
    sky_rows = (height * (np.arctan2(z, np.hypot(x, y)) / np.pi + 0.5)).astype(int).clip(0, height - 1)
    sky_columns = (width * (np.arctan2(y, x) / (2 * np.pi) + 0.5)).astype(int) % width
    front = rgba[rows, columns]
    rgba[rows, columns, :3] = (front[:, :3] + sky[sky_rows, sky_columns] * (255 - front[:, 3:])).clip(0, 255)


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
