"""What the sidebar's panels are made of."""

import textwrap
from typing import Any

import bpy

from ...core.runtime.settings import Settings


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Ridgelift"


def button(layout: Any, operator: str, icon: str, holder: Any = None, *groups: type[Settings]) -> Any:
    """A large button that passes the sidebar's values to its operator. If it is disabled, a line says why."""
    row = layout.row()
    row.scale_y = 1.5
    properties = passing(row.operator(operator, icon=icon), holder, *groups)
    if reason := getattr(bpy.types, properties.bl_rna.identifier).obstacle(bpy.context):
        hint(layout, reason)
    return properties


def hint(layout: Any, words: str) -> None:
    column = layout.column()
    column.active, column.scale_y = False, 0.8
    paragraph(column, bpy.context, words)


def passing(properties: Any, holder: Any, *groups: type[Settings]) -> Any:
    for group in groups:
        for name in group.declared():
            setattr(properties, name, getattr(holder, name))
    return properties


def fields(layout: Any, holder: Any, group: type[Settings], prefix: str = "") -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    for name in group.declared():
        layout.prop(holder, prefix + name)


def folded(layout: Any, title: str, holder: Any, group: type[Settings], presets: str = "") -> Any:
    if body := section(layout, title):
        if presets:
            body.operator_menu_enum(presets, "preset", text="Presets", icon="PRESET")
        fields(body.column(), holder, group)
    return body


def section(layout: Any, title: str) -> Any:
    """The body of a part that starts folded, or None while it is."""
    header, body = layout.panel(f"ridgelift_{title}", default_closed=True)
    header.label(text=title)
    if body:
        body.use_property_split, body.use_property_decorate = True, False
    return body


def paragraph(layout: Any, context: Any, words: str, icon: str = "NONE") -> None:
    column, width = layout.column(align=True), context.region.width / context.preferences.system.ui_scale
    indent = "NONE" if icon == "NONE" else "BLANK1"
    for number, line in enumerate(
        textwrap.wrap(words, max(int(width / 7) - (6 if icon == "NONE" else 9), 12))
    ):
        column.label(text=line, icon=indent if number else icon, translate=False)
