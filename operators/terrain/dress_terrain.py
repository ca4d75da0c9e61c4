"""Dress Terrain."""

from typing import Any

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import objects
from ...addon.site.dressing import dress
from ...core.terrain.settings import DressSettings
from ..base import JobOperator


class OnTerrain(JobOperator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        active = context.view_layer.objects.active
        if not (active and active.type == "MESH" and active.data.polygons):
            return "Select a terrain, or another mesh with faces"
        return objects.first_linked([active], with_data=True)

    def execute(self, context: Any) -> Any:
        objects.leave_edit_mode(context)
        return super().execute(context)


@with_settings(DressSettings)
class RIDGELIFT_OT_dress_terrain(OnTerrain):
    """Give the active mesh snow, rock, grass, water and trees, then light and frame it"""

    bl_idname = "ridgelift.dress_terrain"
    bl_label = "Dress Terrain"

    def begin(self, context: Any) -> Job[Any]:
        self._dressing = dress.Dressing.begun(
            context, context.view_layer.objects.active, DressSettings.taken_from(self)
        )
        return self._dressing.job

    def finish(self, context: Any, result: Any) -> None:
        dressing = self._dressing
        del self._dressing
        for note in dressing.finish(context, result):
            self.report({"WARNING"}, note)
