"""Import Map, from the sidebar, the File menu, a dropped file or a script."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.runtime.transaction import Transaction
from ...addon.scene import objects
from ...addon.site import buildings, maps, updates
from ...core import tasks
from ...core.formats.settings import MAP_SUFFIXES
from ...core.runtime.digests import digest
from ...core.runtime.errors import RidgeliftError
from ...core.site.maps.results import DrapedMap
from ...core.site.maps.settings import ImportSettings
from ..on_files import OnFiles

_NOT_DROPPED = ".zip", ".xml", ".json"  # Most files with these endings are not maps.
_SHAPEFILE_PARTS = ".shx", ".dbf", ".prj", ".cpg"
_MAX_PROBLEMS = 5  # The Terrain panel lists them all.


def problem_notes(context: Any) -> list[str]:
    """Return the first few messages about sources that could not be built, and the number of the rest."""
    problems = updates.problems_in(context.scene)
    rest = [f"{len(problems) - _MAX_PROBLEMS} more could not be built: see the Terrain panel"]
    return problems[:_MAX_PROBLEMS] + (rest if len(problems) > _MAX_PROBLEMS else [])


def add_map_buildings(context: Any, terrain: Any, draped: DrapedMap) -> list[str]:
    """Build on a map's footprints, clear the plants from them, and return notes.

    The site must be up to date, since a building's walls reach down to the graded ground.
    """
    return [*buildings.add_now(context, terrain), *updates.update(context)] if draped.footprints else []


@with_settings(ImportSettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_import_map(OnFiles):
    """Put a map's runs, lifts, roads, water, forests and buildings on the active terrain, ready to edit"""

    bl_idname = "ridgelift.import_map"
    bl_label = "Import Map"
    bl_options = {"UNDO"}  # The redo panel would build the site again at every touch.

    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in MAP_SUFFIXES), options={"HIDDEN"})

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None if there is a local terrain."""
        if terrain := maps.active_terrain(context):
            return objects.linked_data_message([terrain], with_data=True)
        return "Select the terrain to put the map on"

    def paths(self) -> list[Path]:
        """Return the chosen files, each once. A shapefile's parts stand for it."""
        paths = super().paths()
        return list(
            dict.fromkeys(
                path.with_suffix(".shp") if path.suffix in _SHAPEFILE_PARTS else path for path in paths
            )
        )

    def begin(self, context: Any) -> Job[DrapedMap]:
        """Return the job that reads the files, and lays their features on the terrain."""
        if not self.paths():
            raise RidgeliftError("no file was chosen")
        objects.leave_edit_mode(context)
        terrain = maps.active_terrain(context)
        target = maps.target_for(context, terrain)
        self._uid, self._digest = terrain.session_uid, digest(target.ground.vertices)
        return Job(tasks.read_map, self.paths(), target, ImportSettings.taken_from(self))

    def finish(self, context: Any, result: DrapedMap) -> None:
        """Add or update the curves and the buildings, build the site, and report what was found."""
        terrain = objects.by_uid(context.scene).get(self._uid)
        if not terrain or digest(maps.target_for(context, terrain).ground.vertices) != self._digest:
            raise RidgeliftError("the terrain was deleted or changed while the map was being read")
        notes = updates.prepare(context)
        with Transaction() as changes:
            notes += maps.write(context, terrain, result, ImportSettings.taken_from(self), changes)
            notes += updates.update(context)
            notes += add_map_buildings(context, terrain, result)
            changes.commit()
        self.report({"INFO"}, f"Imported {result.summary}")
        for note in (*notes, *problem_notes(context)):
            self.report({"WARNING"}, note)


class RIDGELIFT_FH_map(bpy.types.FileHandler):
    bl_label = "Map"
    bl_import_operator = RIDGELIFT_OT_import_map.bl_idname
    bl_file_extensions = ";".join(suffix for suffix in MAP_SUFFIXES if suffix not in _NOT_DROPPED)

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(context.area and context.area.type in ("VIEW_3D", "OUTLINER"))


def draw_menu_item(menu: Any, _context: Any) -> None:
    """Draw the entry in File > Import."""
    menu.layout.operator(RIDGELIFT_OT_import_map.bl_idname, text="Map of Runs, Lifts and Buildings")
