"""Reading the images and meshes with which the user steers a generated mountain range."""

from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from ...core.terrain.mountains.landscape import Inset
from ..scene import coordinates
from . import natural


def brightness_of(name: str) -> Floats | None:
    """Return the named image's brightness times its alpha, from its bottom row, or None for an empty name."""
    if not name:
        return None
    image: Any = bpy.data.images.get(name)
    if not image or min(image.size) < 2:
        raise RidgeliftError(f"there is no picture named {name!r}, or its file cannot be read")
    columns, rows = image.size
    pixels = np.empty((rows, columns, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    alpha = pixels[..., 3] if image.channels == 4 else 1
    return np.nan_to_num(pixels[..., :3].mean(axis=2) * alpha)


def surface_of(context: Any, target: Any) -> Inset:
    """Return a mesh object's triangles in world metres, with its modifiers but without any earthworks."""
    if target.mode == "EDIT":
        bpy.ops.object.mode_set(mode="OBJECT")
    if not target.data.polygons:
        raise RidgeliftError(f"{target.name} has no faces: for a scan, build its terrain first")
    with natural.natural_mesh(context, target) as mesh:
        return Inset(*natural.triangles_of(mesh, coordinates.in_metres(context.scene, target.matrix_world)))
