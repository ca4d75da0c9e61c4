"""The Resort panel's section for maps: Resort from Files, and Import Map."""

from typing import Any

from ...core.site.maps.settings import AreaSettings, ImportSettings, MapSettings, ResortFiles, ResortSettings
from ..site import maps, site_records
from .widgets import button, fields, folded, hint, passing


def draw(layout: Any, context: Any) -> None:
    """Draw the two files and their button, the button for one more map, and the maps' credit."""
    settings = context.scene.ridgelift.map
    fields(layout.column(), settings, ResortFiles)
    column = layout.column()
    column.enabled = bool(settings.elevation_file and settings.map_file)
    button(column, "ridgelift.resort_from_files", "WORLD", settings, MapSettings)
    if not column.enabled:
        hint(layout, "Choose an elevation model and a map")
        layout.operator("ridgelift.write_sample_map", icon="FILE_NEW")
    if body := folded(layout, "Area and Terrain", settings, AreaSettings):
        fields(body.column(), settings, ResortSettings)
        if settings.map_file:
            scan = body.operator(
                "ridgelift.import_scan", text="Import Scan, Cropped to Map...", icon="IMPORT"
            )
            passing(scan, settings, AreaSettings).crop_map = settings.map_file
    passing(
        layout.operator("ridgelift.import_map", text="Import Map...", icon="IMPORT"), settings, ImportSettings
    )
    terrain = maps.active_terrain(context)
    if not terrain:
        hint(layout, "Select a terrain to put a map on")
    else:
        hint(layout, site_records.read(terrain).get("map_credit") or "Or drop its file on the viewport")
    folded(layout, "Map Features", settings, ImportSettings)
