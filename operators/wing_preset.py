"""Wing presets."""

from typing import Any

from bpy.props import EnumProperty

from ..addon import preferences
from ..core.flight.settings import WING_PRESETS
from .base import Viewing


class RIDGELIFT_OT_wing_preset(Viewing):
    """Set the bird's wings, mass and cheats"""

    bl_idname = "ridgelift.wing_preset"
    bl_label = "Wing Preset"
    bl_options = set()

    preset: EnumProperty(
        name="Preset", items=[(name, label, "") for name, (label, _) in WING_PRESETS.items()]
    )

    def execute(self, context: Any) -> Any:
        preferences.remember(context, WING_PRESETS[self.preset][1])
        return {"FINISHED"}
