"""Add Buildings: closed meshes from the active terrain's scans and maps."""

from typing import Any

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import objects, records
from ...addon.site import buildings, updates
from ...core import tasks
from ...core.runtime.errors import RidgeliftError
from ...core.site.building.results import Building
from ...core.site.building.settings import BuildingSettings
from ..terrain.on_terrain import OnTerrain


@with_settings(BuildingSettings)
class RIDGELIFT_OT_add_buildings(OnTerrain):
    """Model the buildings of the active terrain's scans and maps. Those that you have edited are kept"""

    bl_idname = "ridgelift.add_buildings"
    bl_label = "Add Buildings"
    reads_sites = True

    def begin(self, context: Any) -> Job[list[Building]]:
        """Return the job that models the buildings. An active building stands for its terrain."""
        terrain = context.view_layer.objects.active
        if records.is_a(terrain, "building") and terrain.parent:
            terrain = terrain.parent
        settings = BuildingSettings.taken_from(self)
        sources = buildings.read(context, terrain, settings)
        if not sources.footprints and not len(sources.points):
            raise RidgeliftError(
                f"{terrain.name} has no buildings: import a map with their footprints,"
                " or a scan with points of class 6"
            )
        self._uid, self._vertex_count = terrain.session_uid, len(terrain.data.vertices)
        self._has_reserved = bool(sources.reserved)
        return Job(tasks.model_buildings, sources, settings)

    def finish(self, context: Any, result: list[Building]) -> None:
        """Put the buildings in the scene, and clear the plants from under them."""
        (terrain,) = objects.unchanged_meshes([self._uid], [self._vertex_count])
        if not result and not self._has_reserved:
            raise RidgeliftError(
                f"no building stands on {terrain.name}: the footprints and the points of class 6 lie off it,"
                " or cover less than Smallest Building"
            )
        notes = buildings.write(context, terrain, result, BuildingSettings.taken_from(self))
        for note in (*notes, *updates.update(context)):
            self.report({"WARNING"}, note)
        scanned = sum(building.is_scanned for building in result)
        self.report(
            {"INFO"},
            f"Buildings: {scanned:,} fitted to points, and {len(result) - scanned:,} from the map alone",
        )
