"""Export Trail Map: the picture of the active terrain's runs and lifts, with a table of the runs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.site.trail_map import read_resort
from ...addon.site.trail_map_glyphs import glyphs_for
from ...core import tasks
from ...core.site.trail_map.settings import SUFFIXES, TrailMapSettings
from ..terrain.on_terrain import SiteWriter


@with_settings(TrailMapSettings)
class RIDGELIFT_OT_export_trail_map(SiteWriter):
    """Draw the active terrain's runs and lifts as an .svg or .png panorama, with a .csv table of runs"""

    bl_idname = "ridgelift.export_trail_map"
    bl_label = "Export Trail Map"
    suffixes = SUFFIXES

    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in SUFFIXES), options={"HIDDEN"})

    def suggested_name(self, context: Any) -> str:
        return "trail_map.svg"

    def begin(self, context: Any) -> Job[list[str]]:
        """Read the resort from the scene, and return the job that writes its map and its table."""
        path = self.checked_path()
        settings = TrailMapSettings.taken_from(self)
        resort = read_resort(context, self.terrain_in(context), settings)
        if path.suffix.lower() == ".png":
            names = [run.name for run in resort.runs] + [lift.name for lift in resort.lifts]
            resort = replace(resort, glyphs=glyphs_for([resort.title, resort.credit, *names]))
        return Job(tasks.write_trail_map, path, resort, settings)

    def finish(self, context: Any, result: list[str]) -> None:
        for warning in result:
            self.report({"WARNING"}, warning)
        path = Path(bpy.path.abspath(self.filepath))
        table = "" if path.suffix.lower() == ".csv" else f" and {path.with_suffix('.csv').name}"
        self.report({"INFO"}, f"Wrote {path}{table}")
