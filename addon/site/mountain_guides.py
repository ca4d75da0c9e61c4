"""The pictures, curves and meshes that steer a range."""

from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from ...core.terrain.mountains.landscape import Inset
from .hill import lands


def brightness_of(name: str) -> Floats | None:
    if not name:
        return None
    picture: Any = bpy.data.images.get(name)
    if not picture or min(picture.size) < 2:
        raise RidgeliftError(f"there is no picture named {name!r}, or its file cannot be read")
    pixels = np.empty((*picture.size[:][::-1], picture.channels), np.float32)
    picture.pixels.foreach_get(pixels.ravel())
    return np.nan_to_num(pixels[..., :3].mean(axis=2) * (pixels[..., 3] if picture.channels == 4 else 1))


def surface_of(context: Any, target: Any) -> Inset:
    if target.mode == "EDIT":
        bpy.ops.object.mode_set(mode="OBJECT")
    if not target.data.polygons:
        raise RidgeliftError(f"{target.name} has no faces: for a scan, build its terrain first")
    return Inset(*lands.as_shown(context, target))
