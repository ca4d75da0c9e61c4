"""The base class of the operators that act on the active terrain."""

from typing import Any

from ...addon.scene import objects
from ..base import JobOperator


class OnTerrain(JobOperator):
    """A job on the active object, which may be any local mesh with faces."""

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None if it is not."""
        active = context.view_layer.objects.active
        if not (active and active.type == "MESH" and active.data.polygons):
            return "Select a terrain, or another mesh with faces"
        return objects.linked_data_message([active], with_data=True)

    def execute(self, context: Any) -> Any:
        """Leave Edit Mode, so that the mesh is up to date, and then run the job."""
        objects.leave_edit_mode(context)
        return super().execute(context)
