"""Dress Terrain."""

from typing import Any

from ..addon.properties import with_settings
from ..addon.scene.dressing import dress
from ..core.surface.settings import DressSettings
from .base import Operator


@with_settings(DressSettings)
class RIDGELIFT_OT_dress_terrain(Operator):
    """Cover the active mesh with snow, rock and grass or its scan's colours, then light and frame it"""

    bl_idname = "ridgelift.dress_terrain"
    bl_label = "Dress Terrain"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        active = context.view_layer.objects.active
        if not (active and active.type == "MESH" and active.data.polygons):
            return "Select a terrain, or another mesh with faces"
        return f"{active.name} is linked from another file" if active.library or active.data.library else None

    def execute(self, context: Any) -> Any:
        terrain, settings = context.view_layer.objects.active, DressSettings.taken_from(self)
        return self.change_scene(context, lambda: dress(context, terrain, settings))
