"""The Mountains panel.

`DIRECTIONS` names the images and objects that can guide a range. `button` and `passing` copy the sidebar's
settings to an operator's properties, and return those.
"""

from typing import Any

from ...core.terrain.mountains.settings import DIRECTIONS, OutputSettings, RangeSettings
from ..runtime import status
from .widgets import Sidebar, button, fields, passing, section


class RIDGELIFT_PT_mountains(Sidebar):
    bl_label = "Mountains"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.layout
        values = context.scene.ridgelift.mountains
        groups = RangeSettings, OutputSettings
        full = button(layout, "ridgelift.add_mountains", "RNDCURVE", values, *groups)
        coarse = passing(
            layout.operator("ridgelift.add_mountains", text="Preview", icon="HIDE_OFF"), values, *groups
        )
        for properties in (full, coarse):
            properties.preview = properties is coarse
            # An operator cannot hold a data-block, so it gets each guide's name, or "" for none.
            for name in DIRECTIONS:
                setattr(properties, name, getattr(getattr(values, name), "name", ""))
        status.draw_progress(layout, "mountains")
        column = layout.column()
        column.use_property_split = True
        column.use_property_decorate = False
        for name in ("range", "size", "seed"):
            column.prop(values, name)
        if body := section(layout, "Direction"):
            for name in ("coast", "lakes", "ridge", "like", "around"):
                body.prop(values, name)
            for name in ("where", "height"):
                body.label(text=values.bl_rna.properties[name].name)
                body.template_ID(values, name, new="image.new", open="image.open")
        if body := section(layout, "Mesh"):
            body.prop(values, "resolution")
            fields(body.column(), values, OutputSettings)
