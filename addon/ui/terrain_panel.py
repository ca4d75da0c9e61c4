"""The Scan and Terrain panels.

`records.is_a` tells what Ridgelift made an object as. The survey origin is the map position of the world's
origin. To dress a terrain is to give it materials, plants, water and light.

`section` and `folded` draw a subpanel, and return its layout, or None while it is closed. `button` and
`passing` copy the sidebar's settings to an operator's properties, and return those.
"""

from typing import Any

from ...core.formats.settings import CleanSettings, DisplaySettings
from ...core.terrain.mountains.settings import ErosionSettings
from ...core.terrain.settings import DecimateSettings, DressSettings, TerrainSettings
from ..runtime import status
from ..scene import coordinates, georeference, records
from ..terrain import terrains
from . import ground_section, plants_section, site_panel
from .widgets import Sidebar, button, fields, folded, hint, paragraph, passing, section

_AXES = "East", "North", "Height"


def _draw_origin(layout: Any, name: str, surveyed: georeference.Georeference) -> None:
    """Draw the coordinate system of an object or a scene, and where its origin lies in it."""
    column = layout.box().column(align=True)
    column.label(text=name, icon="WORLD")
    column.label(text=surveyed.system_name)
    for axis, metres in zip(_AXES, surveyed.matrix[:3, 3], strict=True):
        column.label(text=f"{axis}: {metres:,.0f} m")


class RIDGELIFT_PT_scan(Sidebar):
    bl_label = "Scan"

    def draw(self, context: Any) -> None:
        layout = self.layout
        settings = context.scene.ridgelift
        active = context.view_layer.objects.active
        button(layout, "ridgelift.import_scan", "IMPORT")
        status.draw_progress(layout, "scan")
        origin = coordinates.survey_origin_of(context.scene)
        if records.is_a(active, "scan"):
            layout.label(text=f"{len(active.data.vertices):,} points", icon="OUTLINER_OB_POINTCLOUD")
            fields(layout.column(), active.ridgelift, DisplaySettings)
        if origin is None:
            hint(layout, "Or drop its file on the viewport")
            layout.operator(
                "ridgelift.add_sample_scan", text="Try a Sample Scan", icon="OUTLINER_OB_POINTCLOUD"
            )
        if body := section(layout, "Very Large Surveys"):
            paragraph(body, context, "Build straight from the files, without importing their points.", "INFO")
            build = body.operator("ridgelift.terrain_from_files", icon="FILEBROWSER")
            passing(build, settings, TerrainSettings, DressSettings).dress = settings.dress
        active_origin = georeference.stored(active)
        if origin is None and not active_origin:
            return
        if body := folded(layout, "Crop and Clean", settings.cleaning, CleanSettings):
            body.prop(settings.cleaning, "outline")
            clean = passing(
                body.operator("ridgelift.clean_scan", icon="BRUSH_DATA"), settings.cleaning, CleanSettings
            )
            clean.outline = getattr(settings.cleaning.outline, "name", "")
            body.operator("ridgelift.find_ground", icon="IPO_EASE_IN_OUT")
        if body := section(layout, "Survey Origin"):
            if active_origin:
                _draw_origin(body, active.name, active_origin)
            if origin is not None:
                _draw_origin(body, "Scene", georeference.of_scene(context.scene))
            body.operator("ridgelift.move_in_survey", icon="OBJECT_ORIGIN")


class RIDGELIFT_PT_terrain(Sidebar):
    bl_label = "Terrain"

    def draw(self, context: Any) -> None:
        layout = self.layout
        settings = context.scene.ridgelift
        active = context.view_layer.objects.active
        build = button(
            layout, "ridgelift.build_terrain", "RNDCURVE", settings, TerrainSettings, DressSettings
        )
        build.dress = settings.dress
        status.draw_progress(layout, "terrain")
        site_panel.draw_state(layout, context)
        if records.is_a(active, "terrain"):
            size, error = terrains.summary_labels(active)
            column = layout.column(align=True)
            column.label(text=size, icon="MESH_DATA")
            column.label(text=error)
        if records.is_a(active, "region"):
            layout.prop(active.ridgelift, "detail", text="Region Detail")
        if body := folded(layout, "Shape", settings, TerrainSettings, "ridgelift.shape_preset"):
            hint(body, "0 is automatic")
            body.operator("ridgelift.mark_region", icon="SPHERE")
        if body := folded(layout, "Look", settings, DressSettings, "ridgelift.look_preset"):
            body.prop(settings, "dress")
            button(body, "ridgelift.dress_terrain", "MATERIAL", settings, DressSettings)
            body.operator("ridgelift.drape_photo", text="Drape Photo...", icon="IMAGE_DATA")
            body.operator_menu_enum("ridgelift.paint_cover", "mask", icon="BRUSH_DATA")
        if body := section(layout, "Ground"):
            ground_section.draw(body, context)
        if body := section(layout, "Plants"):
            plants_section.draw(body, context)
        if body := folded(layout, "Erosion", settings.erosion, ErosionSettings):
            button(body, "ridgelift.erode_terrain", "MOD_SMOOTH", settings.erosion, ErosionSettings)
        if body := folded(layout, "Decimate Any Mesh", settings.decimation, DecimateSettings):
            passing(
                body.operator("ridgelift.decimate_mesh", icon="MOD_DECIM"),
                settings.decimation,
                DecimateSettings,
            )
        if body := section(layout, "Pistes and Lifts"):
            site_panel.draw_routes(body, context)
        if body := section(layout, "Earthworks"):
            site_panel.draw_earthworks(body, context)
        layout.operator("ridgelift.export_terrain", text="Export...", icon="EXPORT")
