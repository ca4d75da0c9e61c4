"""The layout helpers that the sidebar's panels share.

A group is a settings dataclass, whose `declared` gives its fields by name. A `source` is the Blender data
that has a property for each of them.
"""

import textwrap
from typing import Any

import bpy

from ...core.runtime.settings import Settings

_CHARACTER_WIDTH = 7  # pixels, at a resolution scale of 1
_MARGIN = 6  # characters
_MARGIN_WITH_ICON = 9  # characters
_MIN_LINE_LENGTH = 12  # characters


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Ridgelift"


def button(layout: Any, operator: str, icon: str, source: Any = None, *groups: type[Settings]) -> Any:
    """Draw a large button that passes `source`'s settings to its operator, and return its properties.

    If the button is disabled, a line below it says why.
    """
    row = layout.row()
    row.scale_y = 1.5
    properties = passing(row.operator(operator, icon=icon), source, *groups)
    operator_class = getattr(bpy.types, properties.bl_rna.identifier)
    if reason := operator_class.disabled_reason(bpy.context):
        hint(layout, reason)
    return properties


def hint(layout: Any, text: str) -> None:
    """Draw a greyed-out paragraph."""
    column = layout.column()
    column.active = False
    column.scale_y = 0.8
    paragraph(column, bpy.context, text)


def passing(properties: Any, source: Any, *groups: type[Settings]) -> Any:
    """Copy the settings of `groups` from `source` to an operator's `properties`, and return those."""
    for group in groups:
        for name in group.declared():
            setattr(properties, name, getattr(source, name))
    return properties


def fields(layout: Any, source: Any, group: type[Settings], prefix: str = "") -> None:
    """Draw a field for each setting of a group. Its property on `source` is named `prefix` plus its name."""
    layout.use_property_split = True
    layout.use_property_decorate = False
    for name in group.declared():
        layout.prop(source, prefix + name)


def folded(layout: Any, title: str, source: Any, group: type[Settings], presets: str = "") -> Any:
    """Draw a `section` with a group's fields, and return its body.

    `presets` is the id of an operator for a Presets menu.
    """
    if body := section(layout, title):
        if presets:
            body.operator_menu_enum(presets, "preset", text="Presets", icon="PRESET")
        fields(body.column(), source, group)
    return body


def section(layout: Any, title: str) -> Any:
    """Draw a subpanel that starts closed, and return its body, or None while it is closed."""
    header, body = layout.panel(f"ridgelift_{title}", default_closed=True)
    header.label(text=title)
    if body:
        body.use_property_split = True
        body.use_property_decorate = False
    return body


def paragraph(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    """Draw text wrapped to the width of the sidebar."""
    column = layout.column(align=True)
    width = context.region.width / context.preferences.system.ui_scale
    margin = _MARGIN if icon == "NONE" else _MARGIN_WITH_ICON
    indent = "NONE" if icon == "NONE" else "BLANK1"
    lines = textwrap.wrap(text, max(int(width / _CHARACTER_WIDTH) - margin, _MIN_LINE_LENGTH))
    for number, line in enumerate(lines):
        column.label(text=line, icon=indent if number else icon, translate=False)
