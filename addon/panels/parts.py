"""What the sidebar's panels are made of."""

import textwrap
from typing import Any

import bpy

from ...core.settings import Settings


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Ridgelift"


def button(layout: Any, operator: str, icon: str, holder: Any = None, *groups: type[Settings]) -> Any:
    """A large button that passes the sidebar's values to its operator."""
    row = layout.row()
    row.scale_y = 1.5
    return passing(row.operator(operator, icon=icon), holder, *groups)


def passing(properties: Any, holder: Any, *groups: type[Settings]) -> Any:
    for group in groups:
        for name in group.declared():
            setattr(properties, name, getattr(holder, name))
    return properties


def fields(layout: Any, holder: Any, group: type[Settings], prefix: str = "") -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    for name in group.declared():
        layout.prop(holder, prefix + name)


def folded(layout: Any, title: str, holder: Any, group: type[Settings]) -> Any:
    header, body = layout.panel(f"ridgelift_{group.__name__}", default_closed=True)
    header.label(text=title)
    if body:
        fields(body.column(), holder, group)
    return body


def section(layout: Any, title: str) -> Any:
    """The body of a part that starts folded, or None while it is."""
    header, body = layout.panel(f"ridgelift_{title}", default_closed=True)
    header.label(text=title)
    if body:
        body.use_property_split, body.use_property_decorate = True, False
    return body


def paragraph(layout: Any, context: Any, words: str, icon: str) -> None:
    column, width = layout.column(align=True), context.region.width / context.preferences.system.ui_scale
    for number, line in enumerate(textwrap.wrap(words, max(int(width / 7) - 9, 12))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)
