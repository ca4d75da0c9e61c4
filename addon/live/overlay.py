"""The base of what Ridgelift draws over the 3D viewports while no session runs."""

from typing import Any

import bpy
import gpu

from .. import live
from ..scene import coordinates, drawing, viewport


class Overlay:
    """A pair of draw handlers, which belong to the scene in which they were made and last until `close`."""

    def __init__(self) -> None:
        self._scene = bpy.context.scene.session_uid
        space: Any = bpy.types.SpaceView3D
        self._handlers = [
            space.draw_handler_add(self._draw, (kind,), "WINDOW", kind)
            for kind in ("POST_VIEW", "POST_PIXEL")
        ]
        viewport.redraw(bpy.context)

    def is_shown(self, context: Any) -> bool:
        """Return whether to draw in the context's viewport.

        Nothing is drawn in another scene, with overlays off, or while a flight or the playground runs.
        """
        showing = context.space_data.overlay.show_overlays and not live.current
        return showing and context.scene.session_uid == self._scene

    def draw_in_metres(self, context: Any) -> None:
        """Draw in world space, in metres, with the depth test on."""

    def draw_in_pixels(self, context: Any) -> None:
        """Draw in the region's pixels."""

    def _draw(self, kind: str) -> None:
        """Set the GPU's state and draw. Blender calls this with `kind` as "POST_VIEW" or "POST_PIXEL"."""
        if not self.is_shown(context := bpy.context):
            return
        gpu.state.blend_set("ALPHA")
        with drawing.saved_matrices():
            if kind == "POST_VIEW":
                gpu.state.depth_test_set("LESS_EQUAL")
                gpu.matrix.scale_uniform(coordinates.units_per_metre(context.scene))
                self.draw_in_metres(context)
            else:
                self.draw_in_pixels(context)
        drawing.reset_state()

    def close(self) -> None:
        """Stop drawing."""
        for handler in self._handlers:
            bpy.types.SpaceView3D.draw_handler_remove(handler, "WINDOW")
        viewport.redraw(bpy.context)
