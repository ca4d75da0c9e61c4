"""Export Terrain."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty

from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.runtime.jobs import Job
from ...addon.site import export
from ...core import tasks
from ...core.runtime.files import check_output
from ...core.terrain.mountains.settings import EXPORTS
from ..base import Viewing
from .dress_terrain import OnTerrain

_KINDS = *EXPORTS, ".ply"


class RIDGELIFT_OT_export_terrain(Viewing, OnTerrain):
    """Write the active terrain as a .glb with all that is on it, a .ply, a .tif, or .png and masks"""

    bl_idname = "ridgelift.export_terrain"
    bl_label = "Export Terrain"
    bl_options = set()

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"} | RELATIVE_PATH)
    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{each}" for each in _KINDS), options={"HIDDEN"})
    texture: IntProperty(
        name="Texture",
        description="Pixels along each side of a .glb's colours",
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

    def begin(self, context: Any) -> Job[Any]:
        path = Path(bpy.path.abspath(self.filepath))
        check_output(path, _KINDS)
        found = export.gather(context, context.view_layer.objects.active, path.suffix.lower(), self.texture)
        return Job(tasks.write_scenery, path, found)

    def finish(self, context: Any, result: Any) -> None:
        self.report({"INFO"}, f"Wrote {bpy.path.abspath(self.filepath)}")
