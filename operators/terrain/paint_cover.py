"""Paint Cover, which starts Texture Paint on one of a dressed terrain's cover masks, such as its forest."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ...addon.scene import objects
from ...addon.site import updates
from ...addon.site.dressing import ground_material, inputs, paint
from ...addon.terrain.terrains import PAINT
from ...core.site.dressing.results import MASKS
from ..base import Operator


class RIDGELIFT_OT_paint_cover(Operator):
    """Paint this cover on the active terrain: white adds it, black takes it away, and erasing restores it"""

    bl_idname = "ridgelift.paint_cover"
    bl_label = "Paint Cover"

    mask: EnumProperty(
        name="Cover",
        description="The mask to paint",
        items=[(name.upper(), name.title(), "") for name in MASKS],
        default="FOREST",
    )

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None if the active object is a local, dressed terrain."""
        active = context.view_layer.objects.active
        if not (active and inputs.settings_of(active)):
            return "Select a terrain that has been dressed"
        return objects.linked_data_message([active], with_data=True)

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._begin(context))

    def _begin(self, context: Any) -> None:
        """Give the terrain an image for the mask, if it has none, and make that the canvas."""
        terrain = context.view_layer.objects.active
        image = paint.ensure_image(terrain, self.mask.lower())
        ground_material.show_paint(terrain)
        terrain.data.uv_layers.active = terrain.data.uv_layers[PAINT]
        updates.update(context)
        painting = context.tool_settings.image_paint
        painting.mode = "IMAGE"
        painting.canvas = image
        bpy.ops.object.mode_set(mode="TEXTURE_PAINT")
