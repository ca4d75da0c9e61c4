"""The check before a flight."""

from typing import Any

import bpy

from ...addon.scene import colliders
from ..base import Viewing

HEAVY = 5_000_000  # triangles and points, which each eye draws
_LISTED = 5


def draw_census(layout: Any, context: Any, census: list[tuple[str, int]]) -> None:
    total = sum(weight for _, weight in census)
    layout.label(
        text=f"{total:,} triangles and points to draw", icon="ERROR" if total >= HEAVY else "CHECKMARK"
    )
    table = layout.column(align=True)
    for name, weight in census[:_LISTED]:
        row = table.split(factor=0.6)
        row.label(text=name, icon="OBJECT_DATA", translate=False)
        figure = row.row()
        figure.alignment = "RIGHT"
        figure.label(text=f"{weight:,}")
    if getattr(getattr(context.space_data, "shading", None), "type", "") in ("MATERIAL", "RENDERED"):
        layout.label(text="The headset takes this viewport's shading; Solid is faster", icon="INFO")


class RIDGELIFT_OT_check_scene(Viewing):
    """Name the objects that are heaviest to draw"""

    bl_idname = "ridgelift.check_scene"
    bl_label = "Check Scene"
    bl_options = set()

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        self._census = colliders.count_triangles(context)
        return context.window_manager.invoke_popup(self, width=360)

    def draw(self, context: Any) -> None:
        draw_census(self.layout, context, self._census)
        self.layout.prop(context.scene.ridgelift, "lighter_view")

    def execute(self, context: Any) -> Any:
        heaviest = ", ".join(
            f"{name} ({weight:,})" for name, weight in colliders.count_triangles(context)[:_LISTED]
        )
        self.report({"INFO"}, f"Heaviest to draw: {heaviest or 'nothing is visible'}")
        return {"FINISHED"}
