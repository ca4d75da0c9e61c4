"""The Soft Bodies panel.

A soft body is of the kind Jelly, which is simulated freely, or Wobble, which follows its animation. Its
settings are properties whose names begin with a prefix. `section` draws a subpanel, and returns its layout,
or None while it is closed.
"""

from typing import Any

from ...core.physics.skeleton.settings import PREFIX
from ...core.physics.soft import settings
from ...core.physics.soft.settings import SOFT_PREFIX, WATER_PREFIX
from ..physics.soft import originals, reading, waters
from ..runtime import status
from .widgets import Sidebar, button, fields, hint, section


class RIDGELIFT_PT_soft_bodies(Sidebar):
    bl_label = "Soft Bodies"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.layout
        values = context.scene.ridgelift
        active = context.object
        button(layout, "ridgelift.bake_soft_body", "MOD_SOFT", values, settings.SoftBakeSettings)
        status.draw_progress(layout, "physics")
        chosen = reading.selected_meshes(context)
        if any(map(originals.is_baked, chosen)):
            layout.operator("ridgelift.discard_soft_body", icon="LOOP_BACK")
        target = active if active in chosen else next(iter(chosen), None)
        if target:
            _draw_body(layout, target)
        if body := section(layout, "Frames and Storage"):
            hint(body, "0 is the scene's start or end")
            fields(body.column(), values, settings.SoftBakeSettings)
        if body := section(layout, "Water"):
            column = body.column(align=True)
            for name, icon in (
                ("water", "MOD_FLUIDSIM"),
                ("jellyfish", "OUTLINER_OB_FORCE_FIELD"),
                ("ocean", "MOD_OCEAN"),
            ):
                column.operator(f"ridgelift.add_{name}", icon=icon)
            water = active if waters.is_water(active) else next(iter(waters.in_scene(context)), None)
            if water:
                fields(body.column(), water, settings.WaterSettings, WATER_PREFIX)


def _draw_body(layout: Any, target: Any) -> None:
    """Draw a soft body's kind, and the settings for that kind."""
    layout.row().prop(target, SOFT_PREFIX + "kind", expand=True)
    if target.ridgelift_soft_kind == "WOBBLE":
        fields(layout.column(), target, settings.WobbleSettings, SOFT_PREFIX)
        layout.operator("ridgelift.paint_soft_body", text="Paint Pins", icon="WPAINT_HLT").weights = "PIN"
        return
    row = layout.row(align=True)
    row.operator_menu_enum("ridgelift.soft_body_preset", "preset", icon="PRESET")
    row.operator_menu_enum("ridgelift.paint_soft_body", "weights", icon="WPAINT_HLT")
    if body := section(layout, "Matter"):
        hint(body, "A stiffness, cell count or mass of 0 is automatic")
        column = body.column()
        fields(column, target, settings.JellySettings, SOFT_PREFIX)
        for name in ("mass", "density", "friction"):
            column.prop(target, PREFIX + name)
    if body := section(layout, "Swimming"):
        fields(body.column(), target, settings.SwimSettings, SOFT_PREFIX)
