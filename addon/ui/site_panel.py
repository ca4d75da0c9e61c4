"""The parts of the sidebar that show a site: its pistes and lifts, its earthworks, and its problems.

A site is a terrain with what stands on it. `fields` draws a group of settings, and `passing` copies the
sidebar's values to a button's operator.
"""

from typing import Any

from ...core.site.lift.settings import LiftSettings
from ...core.site.resort.settings import LandSettings, PisteSettings
from ..scene import records
from ..site import following, members, site_records, updates
from .widgets import fields, hint, paragraph, passing

_ROUTES = {"piste": PisteSettings, "lift": LiftSettings, "land": LandSettings}
_MAX_ROWS = 8  # of the table of volumes


def draw_state(layout: Any, context: Any) -> None:
    """Draw whether the sites are being updated, their last notes, and the problems of the active one."""
    if following.is_busy():
        layout.label(text="Updating the site...", icon="FILE_REFRESH")
    for note in following.notes():
        paragraph(layout, context, note, "INFO")
    terrain = members.terrain_of(context.view_layer.objects.active)
    for problem in site_records.read(terrain).get("problems", "").splitlines() if terrain else ():
        paragraph(layout.box(), context, problem, "ERROR")


def draw_routes(layout: Any, context: Any) -> None:
    """Draw the settings of the active curve's piste or lift, or else those that a new one will get."""
    active = context.view_layer.objects.active
    curve = _curve_of(active)
    if curve and members.is_route(curve) and curve.ridgelift.set_into:
        layout.label(text=curve.name, icon="CURVE_DATA", translate=False)
        for kind, group in _ROUTES.items():
            on_curve = members.settings_of(curve, kind)
            layout.prop(on_curve, "enabled")
            if on_curve.enabled:
                fields(layout.column(), on_curve, group)
        layout.prop(curve.ridgelift, "set_into", text="Terrain")
        return
    sidebar = context.scene.ridgelift
    for kind in ("piste", "lift"):
        fields(layout.column(), sidebar, _ROUTES[kind])
        passing(layout.operator(f"ridgelift.add_{kind}", icon="CURVE_PATH"), sidebar, _ROUTES[kind])
    layout.operator_menu_enum("ridgelift.add_land", "kind", icon="CURVE_PATH")


def _curve_of(target: Any) -> Any:
    """Return the curve that an object is, or that it was built along, or None."""
    if records.is_a(target, "hill part"):
        target = target.parent
    if records.is_a(target, *members.ROUTE_KINDS):
        return records.read(target).get("curve")
    return target if target and target.type == "CURVE" else None


def draw_earthworks(layout: Any, context: Any) -> None:
    """Draw the cut and the fill of the active site's largest features, and the button for its report."""
    active = context.view_layer.objects.active
    terrain = members.terrain_of(active)
    volumes = updates.volumes_of(terrain) if terrain else {}
    if volumes:
        rows = sorted(volumes.items(), key=lambda row: -sum(row[1]))[:_MAX_ROWS]
        if len(volumes) > 1:
            cuts, fills = zip(*volumes.values(), strict=True)
            rows.append((f"All {len(volumes)}", (sum(cuts), sum(fills))))
        table = layout.column(align=True)
        _draw_row(table, "m³", "Cut", "Fill")
        for name, (cut, fill) in rows:
            _draw_row(table, name, f"{cut:,.0f}", f"{fill:,.0f}")
    else:
        hint(layout, "Pistes and hills are listed here")
    layout.operator("ridgelift.report_earthworks", text="Report Earthworks...", icon="FILE_TEXT")
    if (
        active
        and active.type == "MESH"
        and not records.is_a(active, "hill", "hill part", *members.ROUTE_KINDS)
    ):
        layout.prop(active.ridgelift, "set_into")
    layout.operator("ridgelift.update_site", icon="FILE_REFRESH")


def _draw_row(table: Any, name: str, *numbers: str) -> None:
    row = table.split()
    row.label(text=name, translate=False)
    for number in numbers:
        cell = row.row()
        cell.alignment = "RIGHT"
        cell.label(text=number)


def draw_volumes_of(layout: Any, hill: Any) -> None:
    """Draw the cut and the fill of a ski hill, if it is on a terrain."""
    terrain = members.chosen_terrain(hill)
    if terrain and (volumes := updates.volumes_of(terrain).get(hill.name)):
        cut, fill = volumes
        layout.label(text=f"Cut {cut:,.0f} m³, fill {fill:,.0f} m³")
