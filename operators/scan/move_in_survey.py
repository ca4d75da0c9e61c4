"""Move in Survey."""

from dataclasses import replace
from typing import Any

from ...addon.scene import georeference, objects
from ...addon.terrain import survey_origin
from ..base import Operator


class RIDGELIFT_OT_move_in_survey(Operator):
    """Make the active scan's or terrain's place, turn and scale in the scene its position in the survey"""

    bl_idname = "ridgelift.move_in_survey"
    bl_label = "Move in Survey"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        active = context.view_layer.objects.active
        if not active or active.type != "MESH":
            return "Select a scan or a terrain"
        return objects.first_linked([active], with_data=True)

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._move(context))

    def _move(self, context: Any) -> None:
        scene, active = context.scene, context.view_layer.objects.active
        context.view_layer.update()
        if origin := survey_origin.in_use(scene):
            survey_origin.adopt(scene, origin.origin, origin.crs)
        if active.data.users > 1:
            active.data = active.data.copy()  # Its linked duplicates stay where they are.
        moved = georeference.of_scene(scene).after(active.matrix_world)
        georeference.write(active.data, replace(moved, is_moved=True))
        east, north, height = moved.matrix[:3, 3]
        place = f"{east:,.2f} E, {north:,.2f} N, {height:,.2f} m"
        self.report({"INFO"}, f"{active.name} is now at {place} ({moved.system_name})")
