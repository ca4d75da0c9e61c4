"""Set Sky. A setting that is not passed comes from the preset, if there is one, or else from the sidebar."""

from typing import Any

from bpy.props import EnumProperty

from ...addon.runtime.settings import with_settings
from ...addon.scene import viewport
from ...addon.site import sky
from ...core.site.sky.settings import PRESETS, SkySettings
from ..base import Operator


@with_settings(SkySettings, options={"SKIP_SAVE", "HIDDEN"})
class RIDGELIFT_OT_set_sky(Operator):
    """Light the scene with a sky that has clouds, fog and far land. Your own world stays in the file"""

    bl_idname = "ridgelift.set_sky"
    bl_label = "Set Sky"

    preset: EnumProperty(
        name="Preset",
        description="The weather, or the time of day",
        items=[(identifier, label, "") for identifier, (label, *_) in PRESETS.items()],
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Any) -> Any:
        is_set = self.properties.is_property_set
        values = {name: getattr(self, name) for name in SkySettings.declared() if is_set(name)}

        def change() -> None:
            for note in sky.set_sky(context, self.preset if is_set("preset") else "", **values):
                self.report({"INFO"}, note)
            viewport.show_materials(context, scene_light=True)

        return self.change_scene(context, change)
