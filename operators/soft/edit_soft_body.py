"""A soft body's presets and paint."""

from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty

from ...addon.physics.soft import paint, reading
from ...addon.scene import objects
from ...core.physics.skeleton.settings import PREFIX
from ...core.physics.soft.settings import PAINTS, PRESETS, SOFT, JellySettings, group_name
from ..base import Operator
from .bake_soft_body import NONE_CHOSEN


class RIDGELIFT_OT_soft_body_preset(Operator):
    """Give the selected meshes this matter's stiffness, damping, density and friction"""

    bl_idname = "ridgelift.soft_body_preset"
    bl_label = "Presets"

    preset: EnumProperty(
        name="Preset",
        description="The matter to be",
        items=[(name, each.label, "") for name, each in PRESETS.items()],
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return objects.first_linked(chosen) if (chosen := reading.chosen(context)) else NONE_CHOSEN

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._apply(reading.chosen(context)))

    def _apply(self, targets: list[Any]) -> None:
        _label, *values = PRESETS[self.preset]._asdict().items()
        for target in targets:
            target.ridgelift_soft_kind = "JELLY"
            for name, value in values:
                setattr(target, (SOFT if name in JellySettings.declared() else PREFIX) + name, value)


class RIDGELIFT_OT_paint_soft_body(Operator):
    """Weight-paint the active mesh's vertex group for this, which is made if it is missing"""

    bl_idname = "ridgelift.paint_soft_body"
    bl_label = "Paint"

    weights: EnumProperty(
        name="Weights", description="What the paint sets", items=[(name.upper(), name, "") for name in PAINTS]
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        is_mesh = context.object and context.object.type == "MESH"
        return objects.first_linked([context.object], with_data=True) if is_mesh else "Make a mesh active"

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._paint(context.object, self.weights.title()))

    def _paint(self, target: Any, name: str) -> None:
        unpainted = np.full(len(target.data.vertices), PAINTS[name])
        target.vertex_groups.active = target.vertex_groups.get(group_name(name)) or paint.write(
            target, name, unpainted
        )
        bpy.ops.object.mode_set(mode="WEIGHT_PAINT")
