"""The Resort panel's sections for the sun and for overlays."""

from typing import Any

from ...core.runtime.errors import RidgeliftError
from ...core.site.sun.settings import OVERLAYS
from ..runtime import errors
from ..scene import georeference, records
from ..site import following, overlays, sun
from ..site.suspension import is_suspended
from .widgets import button, hint, paragraph, section


def draw(layout: Any, context: Any) -> None:
    """Draw both sections."""
    if body := section(layout, "Sun"):
        _draw_sun(body, context)
    if body := section(layout, "Overlays"):
        _draw_overlays(body, context)


def on_change(_settings: Any, context: Any) -> None:
    """Have the sun and the overlay follow a change of the sidebar's values, unless code is making it."""
    if is_suspended():
        return
    try:
        sun.follow_sidebar(context)
    except RidgeliftError as error:
        errors.show(context, "The Sun Was Not Moved", error)
    if overlays.skin_in(context.scene):
        following.request(context)


def _draw_sun(layout: Any, context: Any) -> None:
    """Draw the date and time, the button, and where the sun was last set."""
    settings = context.scene.ridgelift.sun
    _draw_day(layout, context)
    layout.prop(settings, "time")
    layout.prop(settings, "time_zone", placeholder="Nearest city's")
    button(layout, "ridgelift.set_sun", "LIGHT_SUN")
    for line in sun.summary(context.scene):
        hint(layout, line)


def _draw_day(layout: Any, context: Any) -> None:
    """Draw the date, and the latitude and longitude unless the terrain has a coordinate system."""
    settings = context.scene.ridgelift.sun
    surveyed = georeference.stored(sun.chosen_terrain(context)) or georeference.of_scene(context.scene)
    if not (surveyed.crs and "PROJ" in surveyed.crs):  # The WKT of every map projection has this.
        column = layout.column(align=True)
        column.prop(settings, "latitude")
        column.prop(settings, "longitude")
    layout.prop(settings, "date", placeholder="YYYY-MM-DD")


def _draw_overlays(layout: Any, context: Any) -> None:
    """Draw a button for each overlay, and the legend and the settings of the one that is shown."""
    skin = overlays.skin_in(context.scene)
    record = records.read(skin) if skin else {}
    grid = layout.grid_flow(columns=2, even_columns=True, row_major=True, align=True)
    for kind, label in OVERLAYS.items():
        if kind == record.get("overlay"):
            grid.operator("ridgelift.hide_overlay", text=label, depress=True)
        else:
            grid.operator("ridgelift.show_overlay", text=label).overlay = kind
    if not skin:
        if not sun.chosen_terrain(context):
            hint(layout, "Select a terrain")
        return
    if "problem" in record:
        paragraph(layout.box(), context, f"The overlay is out of date: {record['problem']}", "ERROR")
    legend = layout.box().column(align=True)
    legend.label(text=record["title"])
    for line in record["legend"].splitlines():
        color, label = line.split(" ", 1)
        row = legend.row()
        row.template_node_socket(color=(*(byte / 255 for byte in bytes.fromhex(color)), 1))
        row.label(text=label)
    settings = context.scene.ridgelift.sun
    if record["overlay"] == "SUN_HOURS":
        _draw_day(layout, context)
    if record["overlay"] != "CONTOURS":
        layout.prop(settings, "with_contours")
    if record["overlay"] == "CONTOURS" or settings.with_contours:
        layout.prop(settings, "interval")
    layout.prop(settings, "opacity")
    layout.prop(settings, "hide_plants")
    layout.prop(settings, "legend")
