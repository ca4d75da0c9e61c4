"""The Resort panel's section for buildings."""

from typing import Any

from ...core.site.building.settings import BuildingSettings
from .widgets import button, fields, section


def draw(layout: Any, context: Any) -> None:
    """Draw the buildings' settings, and the button that adds or updates them."""
    if body := section(layout, "Buildings"):
        settings = context.scene.ridgelift.buildings
        fields(body.column(), settings, BuildingSettings)
        button(body, "ridgelift.add_buildings", "HOME", settings, BuildingSettings)
