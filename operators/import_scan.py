"""File > Import, drag and drop, and `import_scan`."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import CollectionProperty, StringProperty

from ..addon.compat import RELATIVE_PATH
from ..addon.jobs import Job
from ..addon.properties import with_settings
from ..addon.scene import objects, scans, survey, viewport
from ..core.errors import RidgeliftError
from ..core.scan.cloud import AnchoredCloud
from ..core.scan.settings import ScanSettings
from .base import JobOperator


@with_settings(ScanSettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_import_scan(JobOperator):
    """Import LAS or LAZ files as point clouds, in metres and beside any earlier scans"""

    bl_idname = "ridgelift.import_scan"
    bl_label = "Import Scan"

    filepath: StringProperty(
        name="File", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH
    )
    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH)
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default="*.las;*.laz", options={"HIDDEN"})

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        if self._chosen():  # Dropped on the window.
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def _chosen(self) -> list[Path]:
        listed = [Path(bpy.path.abspath(self.directory), each.name) for each in self.files if each.name]
        return listed or ([Path(bpy.path.abspath(self.filepath))] if self.filepath else [])

    def begin(self, context: Any) -> Job:
        if not self._chosen():
            raise RidgeliftError("no file was chosen")
        settings = ScanSettings.taken_from(self)
        return Job(
            "scan.anchoring.read_anchored", self._chosen(), settings, survey.crs_to_read_in(context.scene)
        )

    def finish(self, context: Any, result: list[AnchoredCloud]) -> None:
        added = [
            scans.add_scan(context, path.stem, each)
            for path, each in zip(self._chosen(), result, strict=True)
        ]
        objects.select_only(context, added)
        if self.options.is_invoke and len(added) == 1:
            added[0].select_set(False)  # The outline round every point would hide the colours.
        clouds = [each.cloud for each in result]
        places = [
            objects.world_sample(scan, cloud.positions) for scan, cloud in zip(added, clouds, strict=True)
        ]
        viewport.frame(context, np.concatenate(places))
        viewport.show_materials(context)
        self.report({"INFO"}, f"Imported {sum(len(cloud.positions) for cloud in clouds):,} points")
        farthest = max(np.linalg.norm(survey.offset_of(context.scene, each.anchor)) for each in result)
        if farthest > survey.FAR:
            self.report(
                {"WARNING"},
                f"A scan lies {farthest / 1000:,.0f} km from the others; give it a scene of its own",
            )
        for note in (note for cloud in clouds for note in cloud.notes):
            self.report({"WARNING"}, note)


class RIDGELIFT_FH_scan(bpy.types.FileHandler):
    bl_label = "LIDAR Scan"
    bl_import_operator = RIDGELIFT_OT_import_scan.bl_idname
    bl_file_extensions = ".las;.laz"

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(context.area and context.area.type in ("VIEW_3D", "OUTLINER"))


def draw_menu_item(menu: Any, _context: Any) -> None:
    menu.layout.operator(RIDGELIFT_OT_import_scan.bl_idname, text="LIDAR Scan (.las/.laz)")
