"""Set Ground Textures and Clear Ground Textures: the user's own PBR texture set for a layer of the ground."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, StringProperty

from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.scene import objects
from ...addon.site import members
from ...addon.site.dressing import ground_layers, ground_material, ground_own_textures, relief
from ...core.site.ground_textures.texture_sets import SUFFIXES
from ..base import Operator


class OnLayer(Operator):
    """An operator on one layer of the active terrain's ground cover. A subclass defines `change_layer`."""

    layer: EnumProperty(
        name="Layer",
        description="The layer of the ground cover",
        items=[(name.upper(), name, "") for name in ground_layers.LAYERS],
        default="ROCK",
    )

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None if the active terrain is local and has ground cover."""
        terrain = members.terrain_of(context.view_layer.objects.active)
        if terrain and (message := objects.linked_data_message([terrain], with_data=True)):
            return message
        has_cover = terrain and ground_material.cover_node_of(terrain)
        return None if has_cover else "Select a terrain that is dressed with Mountain or Lowland cover"

    def execute(self, context: Any) -> Any:
        terrain = members.terrain_of(context.view_layer.objects.active)

        def change() -> None:
            self.change_layer(terrain.material_slots[0].material, self.layer.title())
            relief.follow_material(terrain)

        return self.change_scene(context, change)

    def change_layer(self, material: Any, layer: str) -> None:
        """Change one layer of a ground cover material."""
        raise NotImplementedError


class RIDGELIFT_OT_set_ground_textures(OnLayer):
    """Give this layer a PBR texture set of your own. Choose any one of its images"""

    bl_idname = "ridgelift.set_ground_textures"
    bl_label = "Set Ground Textures"

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH)
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in SUFFIXES), options={"HIDDEN"})
    width: FloatProperty(
        name="Width", description="The metres of ground that the images span", default=2.0, min=0.05, max=1000
    )

    def invoke(self, context: Any, _event: Any) -> Any:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def change_layer(self, material: Any, layer: str) -> None:
        ground_own_textures.put(material, layer, Path(bpy.path.abspath(self.filepath)), self.width)


class RIDGELIFT_OT_clear_ground_textures(OnLayer):
    """Give this layer its generated textures back"""

    bl_idname = "ridgelift.clear_ground_textures"
    bl_label = "Clear Ground Textures"

    def change_layer(self, material: Any, layer: str) -> None:
        ground_own_textures.clear(material, layer)
