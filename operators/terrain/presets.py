"""Presets for a terrain's shape and look, and for a bird's wings."""

from typing import Any

from bpy.props import EnumProperty

from ...addon.session import preferences
from ...core.sports.flight.settings import WING_PRESETS
from ...core.terrain.settings import LOOK_PRESETS, SHAPE_PRESETS
from ..base import Operator, Viewing


def _choice_of(presets: dict[str, Any]) -> Any:
    items: Any = [(name, label, "") for name, (label, _) in presets.items()]
    return EnumProperty(name="Preset", description="The values to set", items=items)


def _set_in_sidebar(context: Any, settings: Any) -> None:
    for name, value in vars(settings).items():
        setattr(context.scene.ridgelift, name, value)


class RIDGELIFT_OT_shape_preset(Operator):
    """Set the values under Shape, for the next build"""

    bl_idname = "ridgelift.shape_preset"
    bl_label = "Shape Preset"

    preset: _choice_of(SHAPE_PRESETS)

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: _set_in_sidebar(context, SHAPE_PRESETS[self.preset][1]))


class RIDGELIFT_OT_look_preset(Operator):
    """Set the values under Look, for the next dressing"""

    bl_idname = "ridgelift.look_preset"
    bl_label = "Look Preset"

    preset: _choice_of(LOOK_PRESETS)

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: _set_in_sidebar(context, LOOK_PRESETS[self.preset][1]))


class RIDGELIFT_OT_wing_preset(Viewing):
    """Set the bird's wings, mass and cheats"""

    bl_idname = "ridgelift.wing_preset"
    bl_label = "Wing Preset"
    bl_options = set()

    preset: _choice_of(WING_PRESETS)

    def execute(self, context: Any) -> Any:
        preferences.remember(context, WING_PRESETS[self.preset][1])
        return {"FINISHED"}
