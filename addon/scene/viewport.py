"""Showing the user what was just made."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion, Vector

from ...core.runtime.arrays import Floats


def _views(context: bpy.types.Context) -> Iterator[Any]:
    for window in context.window_manager.windows:
        if window.scene == context.scene:
            yield from (area.spaces.active for area in window.screen.areas if area.type == "VIEW_3D")


def main_view(context: bpy.types.Context, space: int = 0) -> dict[str, Any] | None:
    """A context for the 3D view at this address, or else for the one in use, or else for the largest."""
    views = [
        {
            "window": window,
            "area": area,
            "region": next(each for each in area.regions if each.type == "WINDOW"),
        }
        for window in context.window_manager.windows
        for area in window.screen.areas
        if area.type == "VIEW_3D"
    ]

    def merit(view: dict[str, Any]) -> tuple[bool, bool, int]:
        area = view["area"]
        return area.spaces.active.as_pointer() == space, area == context.area, area.width * area.height

    return max(views, key=merit, default=None)


def space_at(address: int) -> Any:
    """The 3D view with this `as_pointer`, if it still exists. Python's own reference would dangle."""
    shown = [window.screen for window in bpy.context.window_manager.windows]
    for screen in chain(shown, bpy.data.screens):
        for area in screen.areas:
            for space in area.spaces:
                if space.as_pointer() == address and space.type == "VIEW_3D":
                    return space
    return None


def redraw(context: bpy.types.Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def look_from(context: bpy.types.Context, place: Vector, turn: Quaternion, distance: float) -> None:
    """Put the main view's eye there, orbiting a point this far ahead."""
    if view := main_view(context):
        space = view["area"].spaces.active
        space.clip_end = max(space.clip_end, 200 * distance)
        seen = space.region_3d
        seen.view_perspective, seen.view_rotation, seen.view_distance = "PERSP", turn, distance
        seen.view_location = place + turn @ Vector((0, 0, -distance))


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


def look_through_camera(context: bpy.types.Context) -> None:
    show_materials(context, scene_light=True)
    for view in _views(context):
        view.camera, view.region_3d.view_perspective = context.scene.camera, "CAMERA"
        view.clip_start = min(view.clip_start, 0.1)  # The file's other scenes share this view.
        view.region_3d.view_camera_zoom, view.region_3d.view_camera_offset = 24, (0, 0)


def show_materials(context: bpy.types.Context, scene_light: bool = False) -> None:
    """Solid shading shows neither a point's colour nor a material's nodes."""
    for view in _views(context):
        if view.shading.type in ("SOLID", "WIREFRAME"):
            view.shading.type = "MATERIAL"
        if scene_light and view.shading.type == "MATERIAL":
            view.shading.use_scene_lights = view.shading.use_scene_world = True
