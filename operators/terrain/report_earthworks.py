"""Report Earthworks: the cut and fill of a terrain's pistes, hills and set-in meshes, with drawings."""

from typing import Any

import bpy
from bpy.props import StringProperty

from ...addon.runtime.jobs import Job
from ...addon.scene import coordinates, georeference
from ...addon.site import frames, members, reading
from ...addon.site.hill import hills
from ...addon.terrain import survey_origin
from ...core import tasks
from ...core.runtime.errors import RidgeliftError
from .on_terrain import SiteWriter

_SUFFIXES = ".html", ".dxf", ".csv"


class RIDGELIFT_OT_report_earthworks(SiteWriter):
    """Write the active terrain's cut and fill as a .csv, or with a plan and sections as .html or .dxf"""

    bl_idname = "ridgelift.report_earthworks"
    bl_label = "Report Earthworks"
    suffixes = _SUFFIXES

    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in _SUFFIXES), options={"HIDDEN"})

    def suggested_name(self, context: Any) -> str:
        return "earthworks.html"

    def begin(self, context: Any) -> Job[None]:
        """Return the job that writes the report, in the terrain's survey coordinates."""
        path = self.checked_path()
        terrain = self.terrain_in(context)
        site_members = members.sites_in(context.scene).get(terrain)
        if not site_members or not any(site_members):
            raise RidgeliftError(f"{terrain.name} has no earthworks: add a piste or a ski hill to it first")
        sources = reading.read(context, terrain, site_members).sources
        survey_origin.upgrade(context.scene)  # Terrains from an old version get their georeferences.
        world = georeference.of_world_around(context.scene, terrain)
        to_survey = coordinates.in_metres(context.scene, frames.site_to_world(terrain))
        crs_name = ""
        # A terrain that has been scaled or tilted is no longer a survey, and is drawn as it is shown.
        if world and hills.is_upright(surveyed := world.after(frames.site_to_world(terrain)).matrix):
            to_survey = surveyed
            crs_name = world.system_name if world.crs else ""
        return Job(tasks.report_earthworks, path, terrain.name, sources, to_survey, crs_name)

    def finish(self, context: Any, result: None) -> None:
        self.report({"INFO"}, f"Wrote {bpy.path.abspath(self.filepath)}")
