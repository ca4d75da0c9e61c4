"""Export Terrain: the active terrain as a file for a game engine or a GIS, chosen by its suffix."""

import shutil
from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ...addon.runtime.jobs import Job
from ...addon.runtime.overrides import all_overridden
from ...addon.runtime.settings import with_settings
from ...addon.site import members, natural
from ...addon.site.export.gather import gather
from ...core import tasks
from ...core.site.export.settings import ExportSettings
from ...core.terrain.mountains.settings import EXPORTS
from .on_terrain import SiteWriter

_SUFFIXES = *EXPORTS, ".ply"


@with_settings(ExportSettings)
class RIDGELIFT_OT_export_terrain(SiteWriter):
    """Write the active terrain as a heightmap, a .ply, or a .glb or Godot scene with what stands on it"""

    bl_idname = "ridgelift.export_terrain"
    bl_label = "Export Terrain"
    suffixes = _SUFFIXES

    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in _SUFFIXES), options={"HIDDEN"})

    @classmethod
    def terrain_in(cls, context: Any) -> Any:
        """Return the active object, or a curve's terrain. A mesh that is set in is exported itself."""
        active = context.view_layer.objects.active
        return super().terrain_in(context) if active and members.is_route(active) else active

    def suggested_name(self, context: Any) -> str:
        return f"{bpy.path.clean_name(context.object.name)}.glb"

    def begin(self, context: Any) -> Job[str]:
        """Gather the terrain from the scene, and return the job that writes the file."""
        path = self.checked_path()
        settings = ExportSettings.taken_from(self)
        self._scratch = Path(bpy.app.tempdir, "ridgelift-export")
        shutil.rmtree(self._scratch, ignore_errors=True)  # A cancelled bake leaves its files.
        terrain = self.terrain_in(context)
        # Pistes and hills fill holes in the earthworks, so those are exported even if they are hidden.
        hidden = [each for each in filter(natural.is_earthworks, terrain.modifiers) if not each.show_viewport]
        with all_overridden(hidden, "show_viewport", True):
            level = gather(context, terrain, path.suffix.lower(), settings, self._scratch)
        return Job(tasks.write_level, path, level, settings)

    def finish(self, context: Any, result: str) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self.report({"INFO"}, f"Wrote {bpy.path.abspath(self.filepath)}: {result}")
