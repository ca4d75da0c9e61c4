"""The part of the sidebar that shows the active terrain's ground: its layers' textures, and its relief."""

from typing import Any

from ..runtime import compat
from ..site import members
from ..site.dressing import ground_layers, ground_material, ground_own_textures, relief
from .widgets import hint

_RELIEF_INPUTS = {"Detail": "Relief Detail", "Reach": "Relief Reach", "Trodden": "Trodden"}


def draw(layout: Any, context: Any) -> None:
    """Draw a button for each layer's textures, and then the relief's settings."""
    terrain = members.terrain_of(context.view_layer.objects.active)
    if not (terrain and ground_material.cover_node_of(terrain)):
        hint(layout, "Select a terrain that has ground cover")
        return
    column = layout.column(align=True)
    for layer in ground_layers.LAYERS:
        own = ground_own_textures.set_name(terrain.material_slots[0].material, layer)
        row, label = column.row(align=True), f"{layer}: {own or 'Generated'}"
        row.operator("ridgelift.set_ground_textures", text=label, icon="FILE_FOLDER").layer = layer.upper()
        if own:
            row.operator("ridgelift.clear_ground_textures", text="", icon="X").layer = layer.upper()
    if modifier := relief.modifier_of(target := relief.of(terrain)):
        layout.prop(target, "hide_render", text="Relief in Renders", invert_checkbox=True, icon="BLANK1")
        for name, label in _RELIEF_INPUTS.items():
            compat.draw_modifier_input(layout, modifier, name, label)
