"""Resort from Files: one button from an elevation model and a map to a dressed and lit winter resort.

A terrain's site record names the files and the crop that it was built from, so that a second press updates
that terrain from the map, and does not build another in the same place.
"""

import glob
from pathlib import Path
from typing import Any

import bpy

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.runtime.transaction import Transaction
from ...addon.scene import objects
from ...addon.site import dress, maps, maps_view, site_records, updates
from ...addon.terrain import survey_origin
from ...addon.ui.widgets import passing
from ...core import tasks
from ...core.formats.settings import ScanSettings
from ...core.runtime.digests import digest
from ...core.runtime.errors import RidgeliftError
from ...core.site.maps.look import winter_look
from ...core.site.maps.results import DrapedMap, MapExtent
from ...core.site.maps.settings import AreaSettings, ImportSettings, MapSettings, ResortFiles
from ...core.terrain.reconstruction.request import TerrainRequest
from ...core.terrain.settings import StreamSettings, TerrainSettings
from ...core.terrain.terrain_mesh import Terrain
from ..base import JobOperator
from ..scan.terrain_from_files import add_terrain
from .import_map import add_map_buildings, problem_notes


@with_settings(MapSettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_resort_from_files(JobOperator):
    """Build a ski area's terrain, put the map's runs, lifts and buildings on it, and dress it for winter"""

    bl_idname = "ridgelift.resort_from_files"
    bl_label = "Resort from Files"
    bl_options = {"UNDO"}  # The redo panel would build it again at every touch.

    def invoke(self, context: Any, _event: Any) -> Any:
        """Offer a menu of the map's ski areas if it has several and none is chosen, and otherwise build."""
        if self.area.strip() or bpy.app.background:
            return self.execute(context)
        try:
            self._extent = self._find_extent(context)
        except RidgeliftError as error:
            return self.fail(error)
        if len(self._extent.areas) < 2:
            return self.execute(context)
        areas, settings = self._extent.areas, MapSettings.taken_from(self)

        def draw(menu: Any, _context: Any) -> None:
            menu.layout.operator_context = "INVOKE_DEFAULT"
            for area in areas:
                entry = menu.layout.operator("ridgelift.resort_from_files", text=area.label, translate=False)
                passing(entry, settings, MapSettings).area = area.name

        context.window_manager.popup_menu(draw, title="Which Ski Area?")
        return {"INTERFACE"}

    def _paths(self, name: str) -> list[Path]:
        """Return the files that one of the two paths names, which are several if it has a * in it."""
        if not getattr(self, name).strip():
            raise RidgeliftError(f"no file is chosen under {ResortFiles.declared()[name].label}")
        path = Path(bpy.path.abspath(getattr(self, name)))
        return sorted(path.parent.glob(glob.escape(path.name).replace("[*]", "*"))) or [path]

    def _find_extent(self, context: Any) -> MapExtent:
        """Return the ground that the chosen ski area needs, waiting for the job."""
        elevation = (
            self._paths("elevation_file"),
            ScanSettings(crs=self.crs),
            survey_origin.in_use(context.scene),
        )
        on_map = self._paths("map_file"), ImportSettings.taken_from(self), AreaSettings.taken_from(self)
        return Job(tasks.terrain_for_map, *on_map, *elevation).result()

    def begin(self, context: Any) -> Job[Any]:
        """Return the job that builds the terrain, or that reads the map if the terrain is there already."""
        self._extent = getattr(self, "_extent", None) or self._find_extent(context)
        paths = self._paths("elevation_file")
        self._source = digest(
            [path.name for path in paths], self._extent.name, self.margin, self.relief, self.crs
        )
        if terrain := self._earlier_terrain(context):
            return self._read_map(context, terrain)
        request = TerrainRequest(
            paths,
            ScanSettings(crop=self._extent.crop, crs=self.crs),
            TerrainSettings(relief=self.relief),
            StreamSettings(),
            scratch=Path(bpy.app.tempdir),
            survey=survey_origin.in_use(context.scene),
        )
        return Job(tasks.build_from_files, request)

    def _earlier_terrain(self, context: Any) -> Any:
        """Return the local terrain that was built from the same files for the same ski area, or None."""
        built = (
            each
            for each in context.view_layer.objects
            if site_records.read(each).get("resort") == self._source
        )
        return next((each for each in built if not each.library), None)

    def _read_map(self, context: Any, terrain: Any) -> Job[DrapedMap]:
        """Return the job that lays the map on the terrain."""
        target = maps.target_for(context, terrain)
        return Job(tasks.read_map, self._paths("map_file"), target, ImportSettings.taken_from(self))

    def finish(self, context: Any, result: tuple[Terrain, str | None] | DrapedMap) -> None:
        """Add the terrain unless it is there, put the map on it, dress it, and report what was built."""
        notes = [*self._extent.notes, *updates.prepare(context)]
        if isinstance(result, DrapedMap):
            terrain, draped = self._earlier_terrain(context), result
            if not terrain:
                raise RidgeliftError("the terrain was deleted while the map was being read")
            objects.select_only(context, [terrain])
        else:
            built, crs = result
            terrain = add_terrain(context, built, crs, f"{self._extent.name} Terrain")
            site_records.ensure(terrain)["resort"] = self._source
            draped = self._read_map(context, terrain).result()
            notes += built.notes
        with Transaction() as changes:
            notes += maps.write(context, terrain, draped, ImportSettings.taken_from(self), changes)
            notes += self._dress(context, terrain, draped)
            notes += add_map_buildings(context, terrain, draped)
            changes.commit()
        self.report({"INFO"}, f"{terrain.name}: {draped.summary}")
        for note in (*notes, *problem_notes(context)):
            self.report({"WARNING"}, note)

    def _dress(self, context: Any, terrain: Any, draped: DrapedMap) -> list[str]:
        """Dress the terrain for winter, or only update it if it has a look already, and return notes."""
        if "dressing" in site_records.read(terrain):
            return updates.update(context)
        look = winter_look(maps.target_for(context, terrain), draped, self._extent.latitude, self.trees)
        notes = dress.dress_now(context, terrain, look)
        maps_view.face_slopes(context, terrain, draped)
        return notes


class RIDGELIFT_OT_write_sample_map(JobOperator):
    """Make up an elevation model and a map as temporary files, and choose them for Resort from Files"""

    bl_idname = "ridgelift.write_sample_map"
    bl_label = "Try Sample Files"

    @staticmethod
    def _paths() -> tuple[Path, Path]:
        """Return where the elevation model and the map are written."""
        return Path(bpy.app.tempdir, "Larch Peak.tif"), Path(bpy.app.tempdir, "Larch Peak.geojson")

    def begin(self, context: Any) -> Job[None]:
        """Return the job that writes the two files."""
        return Job(tasks.write_sample_map, *self._paths())

    def finish(self, context: Any, result: None) -> None:
        """Put the files' paths in the sidebar."""
        sidebar = context.scene.ridgelift.map
        sidebar.elevation_file, sidebar.map_file = map(str, self._paths())
