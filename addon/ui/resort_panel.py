"""The Resort panel."""

from typing import Any

from ..runtime import status
from . import buildings_section, map_section, sky_section, sun_section, trail_map_section
from .widgets import Sidebar


class RIDGELIFT_PT_resort(Sidebar):
    bl_label = "Resort"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        map_section.draw(self.layout, context)
        status.draw_progress(self.layout, "resort")
        for section in (buildings_section, sky_section, sun_section, trail_map_section):
            section.draw(self.layout, context)
