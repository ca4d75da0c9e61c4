"""Presets for a terrain's shape and look, and for a bird's wings.

A table of presets maps each one's identifier to its label and its settings.
"""

from typing import Any

from bpy.props import EnumProperty

from ...addon.session import preferences
from ...core.sports.flight.settings import WING_PRESETS
from ...core.terrain.settings import LOOK_PRESETS, SHAPE_PRESETS
from ..base import Operator, ViewOperator


def _preset_property(presets: dict[str, Any]) -> Any:
    """Return an enum property with an item for each preset."""
    items: Any = [(name, label, "") for name, (label, _) in presets.items()]
    return EnumProperty(name="Preset", description="The preset to apply", items=items)


def _set_in_sidebar(context: Any, settings: Any) -> None:
    """Copy the settings to the scene's properties of the same names, which the sidebar shows."""
    for name, value in vars(settings).items():
        setattr(context.scene.ridgelift, name, value)


class RIDGELIFT_OT_shape_preset(Operator):
    """Set the values under Shape, for the next build"""

    bl_idname = "ridgelift.shape_preset"
    bl_label = "Shape Preset"

    preset: _preset_property(SHAPE_PRESETS)

    def execute(self, context: Any) -> Any:
        _, settings = SHAPE_PRESETS[self.preset]
        return self.change_scene(context, lambda: _set_in_sidebar(context, settings))


class RIDGELIFT_OT_look_preset(Operator):
    """Set the values under Look, for the next dressing"""

    bl_idname = "ridgelift.look_preset"
    bl_label = "Look Preset"

    preset: _preset_property(LOOK_PRESETS)

    def execute(self, context: Any) -> Any:
        _, settings = LOOK_PRESETS[self.preset]
        return self.change_scene(context, lambda: _set_in_sidebar(context, settings))


class RIDGELIFT_OT_wing_preset(ViewOperator):
    """Set the bird's wings, mass and cheats"""

    bl_idname = "ridgelift.wing_preset"
    bl_label = "Wing Preset"
    bl_options = set()

    preset: _preset_property(WING_PRESETS)

    def execute(self, context: Any) -> Any:
        _, settings = WING_PRESETS[self.preset]
        preferences.remember(context, settings)
        return {"FINISHED"}
