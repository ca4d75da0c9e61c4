"""Check Scene, which names the objects that are slowest to draw."""

from typing import Any

import bpy

from ...addon.scene import colliders
from ..base import ViewOperator

HEAVY_SCENE = 5_000_000  # triangles and points, which each eye draws
_MOST_LISTED = 5


def draw_triangle_counts(layout: Any, context: Any, counts: list[tuple[str, int]]) -> None:
    """Draw the scene's total and its heaviest objects. `counts` has names and triangles, most first."""
    total = sum(count for _, count in counts)
    layout.label(
        text=f"{total:,} triangles and points to draw", icon="ERROR" if total >= HEAVY_SCENE else "CHECKMARK"
    )
    table = layout.column(align=True)
    for name, count in counts[:_MOST_LISTED]:
        row = table.split(factor=0.6)
        row.label(text=name, icon="OBJECT_DATA", translate=False)
        figure = row.row()
        figure.alignment = "RIGHT"
        figure.label(text=f"{count:,}")
    if getattr(getattr(context.space_data, "shading", None), "type", "") in ("MATERIAL", "RENDERED"):
        layout.label(text="The headset takes this viewport's shading; Solid is faster", icon="INFO")


class RIDGELIFT_OT_check_scene(ViewOperator):
    """Name the objects that are heaviest to draw"""

    bl_idname = "ridgelift.check_scene"
    bl_label = "Check Scene"
    bl_options = set()

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        self._triangle_counts = colliders.count_triangles(context)
        return context.window_manager.invoke_popup(self, width=360)

    def draw(self, context: Any) -> None:
        draw_triangle_counts(self.layout, context, self._triangle_counts)
        self.layout.prop(context.scene.ridgelift, "lighter_view")

    def execute(self, context: Any) -> Any:
        heaviest = ", ".join(
            f"{name} ({count:,})" for name, count in colliders.count_triangles(context)[:_MOST_LISTED]
        )
        self.report({"INFO"}, f"Heaviest to draw: {heaviest or 'nothing is visible'}")
        return {"FINISHED"}
