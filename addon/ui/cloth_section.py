"""The settings of a cloth or a rope. `section` draws a subpanel, and returns its layout if it is open."""

from typing import Any

from ...core.physics.skeleton.settings import PREFIX
from ...core.physics.soft.settings import SOFT_PREFIX, ClothSettings, CurveSettings, RopeSettings
from .widgets import fields, hint, section


def draw(layout: Any, target: Any, is_cloth: bool) -> None:
    """Draw the presets, the pins and the material of a mesh, or of a curve that is a rope."""
    row = layout.row(align=True)
    row.operator_menu_enum(
        "ridgelift.cloth_preset" if is_cloth else "ridgelift.rope_preset", "preset", icon="PRESET"
    )
    if target.type == "CURVE":
        fields(layout.column(), target, CurveSettings, SOFT_PREFIX)
    else:
        row.operator_menu_enum("ridgelift.paint_soft_body", "weights", icon="WPAINT_HLT")
    if body := section(layout, "Fabric" if is_cloth else "Cord"):
        if not is_cloth:
            hint(body, "A bevel or a modelled tube has its own diameter")
        column = body.column()
        fields(column, target, ClothSettings if is_cloth else RopeSettings, SOFT_PREFIX)
        column.prop(target, PREFIX + "friction")
        column.prop(target, SOFT_PREFIX + "drag")
