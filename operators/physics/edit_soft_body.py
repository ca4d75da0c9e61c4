"""The operators that give soft bodies a preset material, and that start painting their vertex groups.

A jelly is a soft body that is simulated freely. Its settings are object properties whose names begin with a
prefix. `PAINTS` maps the name of each paintable quantity to its neutral weight.
"""

from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty

from ...addon.physics.soft import paint, reading
from ...addon.scene import objects
from ...core.physics.skeleton.settings import PREFIX
from ...core.physics.soft.settings import PAINTS, PRESETS, SOFT_PREFIX, JellySettings, group_name
from ..base import Operator
from .bake_physics import NONE_CHOSEN


class RIDGELIFT_OT_soft_body_preset(Operator):
    """Give the selected meshes the stiffness, damping, density and friction of a real material"""

    bl_idname = "ridgelift.soft_body_preset"
    bl_label = "Presets"

    preset: EnumProperty(
        name="Preset",
        description="The material whose values are set",
        items=[(name, preset.label, "") for name, preset in PRESETS.items()],
    )

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None."""
        chosen = reading.selected_meshes(context)
        return objects.linked_data_message(chosen) if chosen else NONE_CHOSEN

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._apply(reading.selected_meshes(context)))

    def _apply(self, targets: list[Any]) -> None:
        """Make the objects jellies with the preset's values."""
        values = PRESETS[self.preset]._asdict()
        del values["label"]
        for target in targets:
            target.ridgelift_soft_kind = "JELLY"
            for name, value in values.items():
                # Density and friction are shared with rigid bodies, and so have their prefix.
                prefix = SOFT_PREFIX if name in JellySettings.declared() else PREFIX
                setattr(target, prefix + name, value)


class RIDGELIFT_OT_paint_soft_body(Operator):
    """Enter Weight Paint on one of the active mesh's soft-body vertex groups, adding it if it is missing"""

    bl_idname = "ridgelift.paint_soft_body"
    bl_label = "Paint"

    weights: EnumProperty(
        name="Weights",
        description="The property that the weights control",
        items=[(name.upper(), name, "") for name in PAINTS],
    )

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None."""
        is_mesh = context.object and context.object.type == "MESH"
        return (
            objects.linked_data_message([context.object], with_data=True) if is_mesh else "Make a mesh active"
        )

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._paint(context.object, self.weights.title()))

    def _paint(self, target: Any, name: str) -> None:
        """Enter Weight Paint on a group such as "Pin". A new group gets weights that change nothing."""
        group = target.vertex_groups.get(group_name(name))
        if not group:
            group = paint.write(target, name, np.full(len(target.data.vertices), PAINTS[name]))
        target.vertex_groups.active = group
        bpy.ops.object.mode_set(mode="WEIGHT_PAINT")
