"""Export Terrain: the active terrain as a file for a game engine or a GIS, chosen by its suffix."""

import shutil
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.runtime.jobs import Job
from ...addon.runtime.overrides import all_overridden
from ...addon.runtime.settings import with_settings
from ...addon.site import members, natural
from ...addon.site.export.gather import gather
from ...core import tasks
from ...core.runtime.files import check_output
from ...core.site.export.settings import ExportSettings
from ...core.terrain.mountains.settings import EXPORTS
from ..base import ViewOperator
from .on_terrain import OnTerrain

_SUFFIXES = *EXPORTS, ".ply"


@with_settings(ExportSettings)
class RIDGELIFT_OT_export_terrain(ViewOperator, OnTerrain):
    """Write the active terrain as a heightmap, a .ply, or a .glb or Godot scene with what stands on it"""

    bl_idname = "ridgelift.export_terrain"
    bl_label = "Export Terrain"
    bl_options = set()
    reads_sites = True

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"} | RELATIVE_PATH)
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in _SUFFIXES), options={"HIDDEN"})

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None. A piste's or a lift's curve stands for its terrain."""
        active = context.view_layer.objects.active
        is_route = active and members.is_route(active) and members.terrain_of(active)
        return None if is_route else super().disabled_reason(context)

    def invoke(self, context: Any, _event: Any) -> Any:
        if self.properties.is_property_set("filepath"):
            return self.execute(context)
        self.filepath = f"{bpy.path.clean_name(context.object.name)}.glb"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def begin(self, context: Any) -> Job[str]:
        """Gather the terrain from the scene, and return the job that writes the file."""
        path = Path(bpy.path.abspath(self.filepath))
        check_output(path, _SUFFIXES)
        settings = ExportSettings.taken_from(self)
        self._scratch = Path(bpy.app.tempdir, "ridgelift-export")
        shutil.rmtree(self._scratch, ignore_errors=True)  # A cancelled bake leaves its files.
        active = context.view_layer.objects.active
        terrain = members.terrain_of(active) if members.is_route(active) else active
        # Pistes and hills fill holes in the earthworks, so those are exported even if they are hidden.
        hidden = [each for each in filter(natural.is_earthworks, terrain.modifiers) if not each.show_viewport]
        with all_overridden(hidden, "show_viewport", True):
            level = gather(context, terrain, path.suffix.lower(), settings, self._scratch)
        return Job(tasks.write_level, path, level, settings)

    def finish(self, context: Any, result: str) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self.report({"INFO"}, f"Wrote {bpy.path.abspath(self.filepath)}: {result}")
