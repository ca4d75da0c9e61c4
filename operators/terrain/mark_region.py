"""Mark Important Region: an empty under which Build Terrain keeps more detail."""

from typing import Any

from ...addon.pointcloud import scans
from ...addon.scene import objects
from ...addon.terrain import regions
from ..base import Operator


class RIDGELIFT_OT_mark_region(Operator):
    """Add a sphere at the 3D cursor. Move and scale it: the next build puts more faces under it"""

    bl_idname = "ridgelift.mark_region"
    bl_label = "Mark Important Region"

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if scans.selected_scans(context) else scans.NONE_CHOSEN

    def execute(self, context: Any) -> Any:
        def mark() -> None:
            objects.select_only(context, [regions.add_region(context, scans.selected_scans(context))])

        return self.change_scene(context, mark)
