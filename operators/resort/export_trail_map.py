"""Export Trail Map: the picture of the active terrain's runs and lifts, with a table of the runs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import objects
from ...addon.site import members
from ...addon.site.trail_map import read_resort
from ...addon.site.trail_map_glyphs import glyphs_for
from ...core import tasks
from ...core.runtime.files import check_output
from ...core.site.trail_map.settings import SUFFIXES, TrailMapSettings
from ..base import ViewOperator
from ..terrain.on_terrain import OnTerrain


@with_settings(TrailMapSettings)
class RIDGELIFT_OT_export_trail_map(ViewOperator, OnTerrain):
    """Draw the active terrain's runs and lifts as an .svg or .png panorama, with a .csv table of runs"""

    bl_idname = "ridgelift.export_trail_map"
    bl_label = "Export Trail Map"
    bl_options = set()
    reads_sites = True

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"} | RELATIVE_PATH)
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in SUFFIXES), options={"HIDDEN"})

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None. A terrain's run or lift stands for it."""
        if terrain := members.terrain_of(context.view_layer.objects.active):
            return objects.linked_data_message([terrain])
        return super().disabled_reason(context)

    def invoke(self, context: Any, _event: Any) -> Any:
        if self.properties.is_property_set("filepath"):
            return self.execute(context)
        self.filepath = "trail_map.svg"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def begin(self, context: Any) -> Job[list[str]]:
        """Read the resort from the scene, and return the job that writes its map and its table."""
        path = Path(bpy.path.abspath(self.filepath))
        check_output(path, SUFFIXES)
        settings = TrailMapSettings.taken_from(self)
        active = context.view_layer.objects.active
        resort = read_resort(context, members.terrain_of(active) or active, settings)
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
