"""Showing the user what was just made."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...core.arrays import Floats


def _views(context: bpy.types.Context) -> Iterator[Any]:
    for window in context.window_manager.windows:
        if window.scene == context.scene:
            yield from (area.spaces.active for area in window.screen.areas if area.type == "VIEW_3D")


def frame(context: bpy.types.Context, places: Floats) -> None:
    """Fit these world positions, less any strays, into every 3D view, and stop clipping them."""
    low, high = np.quantile(places, [0.005, 0.995], axis=0)
    size = max(float(np.linalg.norm(high - low)), 1.0)
    for view in _views(context):
        view.clip_end = max(view.clip_end, 20 * size)
        view.clip_start = max(view.clip_start, view.clip_end / 100_000)  # Keeps the depth buffer precise.
        view.region_3d.view_location = Vector((low + high) / 2)
        view.region_3d.view_distance = 1.3 * size * view.lens / 50
        if view.region_3d.view_perspective == "CAMERA":
            view.region_3d.view_perspective = "PERSP"


def show_materials(context: bpy.types.Context, scene_light: bool = False) -> None:
    """Solid shading shows neither a point's colour nor a material's nodes."""
    for view in _views(context):
        if view.shading.type in ("SOLID", "WIREFRAME"):
            view.shading.type = "MATERIAL"
        if scene_light and view.shading.type == "MATERIAL":
            view.shading.use_scene_lights = view.shading.use_scene_world = True
