"""Export Terrain: the active terrain as a file for a game engine or a GIS, chosen by its suffix."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.runtime.jobs import Job
from ...addon.site import export
from ...core import tasks
from ...core.runtime.files import check_output
from ...core.terrain.mountains.settings import EXPORTS
from ..base import ViewOperator
from .on_terrain import OnTerrain

_SUFFIXES = *EXPORTS, ".ply"


class RIDGELIFT_OT_export_terrain(ViewOperator, OnTerrain):
    """Write the active terrain as a .ply, a .tif, a .png heightmap, or a .glb with what stands on it"""

    bl_idname = "ridgelift.export_terrain"
    bl_label = "Export Terrain"
    bl_options = set()

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"} | RELATIVE_PATH)
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in _SUFFIXES), options={"HIDDEN"})
    texture: IntProperty(
        name="Texture",
        description="The width and height of a .glb's colour texture, in pixels",
        default=2048,
        min=64,
        max=8192,
    )

    def invoke(self, context: Any, _event: Any) -> Any:
        if self.properties.is_property_set("filepath"):
            return self.execute(context)
        self.filepath = f"{bpy.path.clean_name(context.object.name)}.glb"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def begin(self, context: Any) -> Job[None]:
        """Gather the terrain from the scene, and return the job that writes the file."""
        path = Path(bpy.path.abspath(self.filepath))
        check_output(path, _SUFFIXES)
        terrain = export.gather(context, context.view_layer.objects.active, path.suffix.lower(), self.texture)
        return Job(tasks.write_terrain_export, path, terrain)

    def finish(self, context: Any, result: None) -> None:
        self.report({"INFO"}, f"Wrote {bpy.path.abspath(self.filepath)}")
