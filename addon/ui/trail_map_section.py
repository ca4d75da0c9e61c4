"""The Resort panel's section for the trail map."""

from typing import Any

from ...core.site.trail_map.settings import TrailMapSettings
from . import widgets


def draw(layout: Any, context: Any) -> None:
    """Draw the trail map's settings, and the button that exports it."""
    if not (body := widgets.section(layout, "Trail Map")):
        return
    settings = context.scene.ridgelift.trail_map
    for name in TrailMapSettings.declared():
        if name == "camera":
            body.prop_search(settings, name, context.scene, "objects", icon="CAMERA_DATA")
        else:
            body.prop(settings, name)
    widgets.button(body, "ridgelift.export_trail_map", "EXPORT", settings, TrailMapSettings)
