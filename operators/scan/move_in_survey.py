"""Move in Survey, which changes where a scan or a terrain lies on the map.

Each stores its own georeference, a matrix from its mesh to the map, which moving it in the scene leaves
alone. This operator overwrites that. The scene's survey origin is the map position of the world's origin.
"""

from dataclasses import replace
from typing import Any

from ...addon.scene import georeference, objects
from ...addon.terrain import survey_origin
from ..base import Operator


class RIDGELIFT_OT_move_in_survey(Operator):
    """Georeference the active scan or terrain by its location, rotation and scale in the scene"""

    bl_idname = "ridgelift.move_in_survey"
    bl_label = "Move in Survey"

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None if it is not."""
        active = context.view_layer.objects.active
        if not active or active.type != "MESH":
            return "Select a scan or a terrain"
        return objects.linked_data_message([active], with_data=True)

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._move(context))

    def _move(self, context: Any) -> None:
        """Georeference the active mesh by its world matrix and the scene's survey origin."""
        scene = context.scene
        active = context.view_layer.objects.active
        context.view_layer.update()
        if origin := survey_origin.in_use(scene):  # It may come from an appended scan, so store it.
            survey_origin.adopt(scene, origin.origin, origin.crs)
        if active.data.users > 1:
            active.data = active.data.copy()  # Its linked duplicates stay where they are.
        moved = georeference.of_scene(scene).after(active.matrix_world)  # from mesh to world to map
        georeference.write(active.data, replace(moved, is_moved=True))
        east, north, height = moved.matrix[:3, 3]
        position = f"{east:,.2f} E, {north:,.2f} N, {height:,.2f} m"
        self.report({"INFO"}, f"{active.name} is now at {position} ({moved.system_name})")
