"""Finding the 3D views, and setting them up to show the user what was just made."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion, Vector

from ...core.runtime.arrays import Floats

_CLIP_PER_ORBIT = 200  # the least far clipping distance, in orbit distances
_CLIP_PER_SIZE = 20  # the same, in sizes of what is framed
_MAX_CLIP_RATIO = 100_000  # far over near, which keeps the depth buffer precise
_FRAMED_QUANTILES = 0.005, 0.995  # which leave out stray points
_FRAMING_DISTANCE = 1.3  # in sizes of what is framed, with the default lens
_DEFAULT_LENS = 50  # mm
_CAMERA_CLIP_START = 0.1
_CAMERA_ZOOM = 24  # The camera's frame then about fills the view.


def _scene_spaces(context: bpy.types.Context) -> Iterator[Any]:
    """Yield the space of each 3D view that shows the current scene."""
    for window in context.window_manager.windows:
        if window.scene == context.scene:
            yield from (area.spaces.active for area in window.screen.areas if area.type == "VIEW_3D")


def main_view(context: bpy.types.Context, space: int = 0) -> dict[str, Any] | None:
    """Return a 3D view's window, area and region, for `temp_override`, or None if there is no 3D view.

    It is the one whose space has the pointer `space`, or else the one in use, or else the largest.
    """
    views = [
        {
            "window": window,
            "area": area,
            "region": next(region for region in area.regions if region.type == "WINDOW"),
        }
        for window in context.window_manager.windows
        for area in window.screen.areas
        if area.type == "VIEW_3D"
    ]

    def priority(view: dict[str, Any]) -> tuple[bool, bool, int]:
        area = view["area"]
        return area.spaces.active.as_pointer() == space, area == context.area, area.width * area.height

    return max(views, key=priority, default=None)


def space_at(address: int) -> Any:
    """Return the 3D view's space that has this `as_pointer()`, or None if it has been closed.

    Callers keep the pointer because a Python reference to a closed space would crash Blender.
    """
    open_screens = [window.screen for window in bpy.context.window_manager.windows]
    for screen in chain(open_screens, bpy.data.screens):
        for area in screen.areas:
            for space in area.spaces:
                if space.as_pointer() == address and space.type == "VIEW_3D":
                    return space
    return None


def redraw(context: bpy.types.Context) -> None:
    """Ask Blender to redraw every 3D view."""
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def look_from(context: bpy.types.Context, position: Vector, rotation: Quaternion, distance: float) -> None:
    """Put the main view's eye at this position and rotation, orbiting a point this far ahead."""
    if view := main_view(context):
        space = view["area"].spaces.active
        space.clip_end = max(space.clip_end, _CLIP_PER_ORBIT * distance)
        region = space.region_3d
        region.view_perspective = "PERSP"
        region.view_rotation = rotation
        region.view_distance = distance
        region.view_location = position + rotation @ Vector((0, 0, -distance))


def frame(context: bpy.types.Context, positions: Floats) -> None:
    """Fit these world positions into each of the scene's 3D views, and widen its clipping to show them."""
    low, high = np.quantile(positions, _FRAMED_QUANTILES, axis=0)
    size = max(float(np.linalg.norm(high - low)), 1.0)
    for space in _scene_spaces(context):
        space.clip_end = max(space.clip_end, _CLIP_PER_SIZE * size)
        space.clip_start = max(space.clip_start, space.clip_end / _MAX_CLIP_RATIO)
        space.region_3d.view_location = Vector((low + high) / 2)
        space.region_3d.view_distance = _FRAMING_DISTANCE * size * space.lens / _DEFAULT_LENS
        if space.region_3d.view_perspective == "CAMERA":
            space.region_3d.view_perspective = "PERSP"


def look_through_camera(context: bpy.types.Context) -> None:
    """Show the scene's camera view, with its materials and lights, in each of its 3D views."""
    show_materials(context, scene_light=True)
    for space in _scene_spaces(context):
        space.camera = context.scene.camera
        space.region_3d.view_perspective = "CAMERA"
        # Another scene in this file may have set the clipping of this view for a whole landscape.
        space.clip_start = min(space.clip_start, _CAMERA_CLIP_START)
        space.region_3d.view_camera_zoom = _CAMERA_ZOOM
        space.region_3d.view_camera_offset = 0, 0


def show_materials(context: bpy.types.Context, scene_light: bool = False) -> None:
    """Switch Solid and Wireframe views to Material Preview, optionally with the scene's lights and world."""
    for space in _scene_spaces(context):
        # The Workbench engine has no Material Preview.
        if space.shading.type in ("SOLID", "WIREFRAME") and context.engine != "BLENDER_WORKBENCH":
            space.shading.type = "MATERIAL"
        if scene_light and space.shading.type == "MATERIAL":
            space.shading.use_scene_lights = space.shading.use_scene_world = True
