"""The sidebar. Each panel has one obvious button, and the rest folds away."""

from typing import Any

import bpy

from ..core.scan.settings import DisplaySettings
from ..core.settings import Settings
from ..core.surface.settings import DressSettings, TerrainSettings
from . import status
from .scene import records, survey, terrains


class _Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Ridgelift"


def _button(layout: Any, operator: str, icon: str, holder: Any = None, *groups: type[Settings]) -> Any:
    """A large button that passes the sidebar's values to its operator."""
    row = layout.row()
    row.scale_y = 1.5
    properties = row.operator(operator, icon=icon)
    for group in groups:
        for name in group.declared():
            setattr(properties, name, getattr(holder, name))
    return properties


def _fields(layout: Any, holder: Any, group: type[Settings]) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    for name in group.declared():
        layout.prop(holder, name)


def _folded(layout: Any, title: str, holder: Any, group: type[Settings]) -> Any:
    header, body = layout.panel(f"ridgelift_{group.__name__}", default_closed=True)
    header.label(text=title)
    if body:
        _fields(body.column(), holder, group)
    return body


class RIDGELIFT_PT_scan(_Sidebar):
    bl_label = "Scan"

    def draw(self, context: Any) -> None:
        layout, active = self.layout, context.view_layer.objects.active
        _button(layout, "ridgelift.import_scan", "IMPORT")
        status.draw_progress(layout)
        origin = survey.origin_of(context.scene)
        if records.is_a(active, "scan"):
            layout.label(text=f"{len(active.data.vertices):,} points", icon="OUTLINER_OB_POINTCLOUD")
            _fields(layout.column(), active.ridgelift, DisplaySettings)
        if origin is None:
            layout.label(text="Or drop a LAS or LAZ file here")
            return
        header, body = layout.panel("ridgelift_origin", default_closed=True)
        header.label(text="Survey Origin")
        for name, metres in zip(("East", "North", "Height"), origin, strict=True) if body else ():
            body.label(text=f"{name}: {metres:,.0f} m")


class RIDGELIFT_PT_terrain(_Sidebar):
    bl_label = "Terrain"

    def draw(self, context: Any) -> None:
        layout, settings, active = self.layout, context.scene.ridgelift, context.view_layer.objects.active
        build = _button(
            layout, "ridgelift.build_terrain", "RNDCURVE", settings, TerrainSettings, DressSettings
        )
        build.dress = settings.dress
        if records.is_a(active, "terrain"):
            (size, error), column = terrains.figures_of(active), layout.column(align=True)
            column.label(text=size, icon="MESH_DATA")
            column.label(text=error)
        if records.is_a(active, "region"):
            layout.prop(active.ridgelift, "detail", text="Region Detail")
        if body := _folded(layout, "Shape", settings, TerrainSettings):
            body.operator("ridgelift.mark_region", icon="SPHERE")
        if body := _folded(layout, "Look", settings, DressSettings):
            body.prop(settings, "dress")
            _button(body, "ridgelift.dress_terrain", "MATERIAL", settings, DressSettings)


CLASSES = (RIDGELIFT_PT_scan, RIDGELIFT_PT_terrain)
