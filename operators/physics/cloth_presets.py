"""The operators that make the selected objects cloth or rope of a real material."""

from collections.abc import Mapping
from typing import Any

from bpy.props import EnumProperty

from ...addon.physics.soft import reading, stand_ins
from ...addon.scene import objects
from ...core.physics.soft.settings import CLOTH_PRESETS, ROPE_PRESETS, SOFT_PREFIX, CordOrFabric
from ..base import Operator

_NOT_OF_THE_MATERIAL = "self_collision", "cloth_resolution"


def _preset_property(presets: Mapping[str, CordOrFabric]) -> Any:
    items = [(name, preset.label, "") for name, preset in presets.items()]
    return EnumProperty(name="Preset", description="The material whose values are set", items=items)


class _Preset(Operator):
    """An operator that gives the selection a `kind`, and the values of one of its `presets`."""

    bl_label = "Presets"
    kind = ""
    presets: Mapping[str, CordOrFabric] = {}
    nothing_chosen = ""

    @classmethod
    def targets(cls, context: Any) -> list[Any]:
        owners = map(stand_ins.settings_owner, reading.selected_bodies(context))
        return [each for each in owners if each.type == "MESH" or cls.kind == "ROPE"]

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        chosen = cls.targets(context)
        return objects.linked_data_message(chosen) if chosen else cls.nothing_chosen

    def execute(self, context: Any) -> Any:
        def apply() -> None:
            _, settings, friction = self.presets[self.properties.preset]
            for target in self.targets(context):
                target.ridgelift_soft_kind = self.kind
                target.ridgelift_friction = friction
                for name in settings.declared():
                    if name not in _NOT_OF_THE_MATERIAL:
                        setattr(target, SOFT_PREFIX + name, getattr(settings, name))

        return self.change_scene(context, apply)


class RIDGELIFT_OT_cloth_preset(_Preset):
    """Make the selected meshes cloth, with the weight, stiffness and friction of a real fabric"""

    bl_idname = "ridgelift.cloth_preset"
    kind = "CLOTH"
    presets = CLOTH_PRESETS
    nothing_chosen = "Select the meshes to make cloth"

    preset: _preset_property(CLOTH_PRESETS)


class RIDGELIFT_OT_rope_preset(_Preset):
    """Make the selected meshes and curves rope, with the diameter, weight and stiffness of a real cord"""

    bl_idname = "ridgelift.rope_preset"
    kind = "ROPE"
    presets = ROPE_PRESETS
    nothing_chosen = "Select the meshes or curves to make rope"

    preset: _preset_property(ROPE_PRESETS)
