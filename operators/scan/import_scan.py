"""File > Import, drag and drop, and `import_scan`."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import CollectionProperty, StringProperty

from ...addon.pointcloud import scans
from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.runtime.jobs import Job, stand_by
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, curves, objects, viewport
from ...addon.terrain import survey_origin
from ...core import tasks
from ...core.formats.settings import SAME_SITE, SUFFIXES, ScanSettings
from ...core.geometry.point_cloud import AnchoredCloud
from ...core.runtime.errors import RidgeliftError
from ..base import JobOperator


class FromFiles(JobOperator):
    """Files of points, chosen in the browser, dropped, or given by a script."""

    outline: StringProperty(
        name="Outline", description="A closed curve to keep the points within", options={"SKIP_SAVE"}
    )
    filepath: StringProperty(
        name="File", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH
    )
    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH)
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{each}" for each in SUFFIXES), options={"HIDDEN"})

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        if self.paths():  # Dropped on the window.
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def paths(self) -> list[Path]:
        listed = [Path(bpy.path.abspath(self.directory), each.name) for each in self.files if each.name]
        return listed or ([Path(bpy.path.abspath(self.filepath))] if self.filepath else [])

    def reading(self, context: Any) -> ScanSettings:
        if not self.paths():
            raise RidgeliftError("no file was chosen")
        current, remembered = survey_origin.in_use(context.scene), coordinates.origin_of(context.scene)
        origin = current.origin if current else None if remembered is None else remembered.tolist()
        return curves.cropped(context, ScanSettings.taken_from(self), self.outline, origin)


class Importing(JobOperator):
    """Makes a scan of each of its `paths`."""

    def paths(self) -> list[Path]:
        raise NotImplementedError

    def finish(self, context: Any, found: dict[int, AnchoredCloud]) -> None:
        if self.options.is_invoke:
            stand_by()  # A build usually follows.
        first = next(iter(found.values()))
        systems = (each.cloud.crs for each in found.values())
        survey_origin.adopt(context.scene, first.anchor, next(filter(None, systems), None), first.height_unit)
        added = [scans.add_scan(context, self.paths()[number].stem, each) for number, each in found.items()]
        result = list(found.values())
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
        farthest = max(np.linalg.norm(coordinates.offset_of(context.scene, each.anchor)) for each in result)
        if farthest > SAME_SITE:
            self.report(
                {"WARNING"},
                f"A scan lies {farthest / 1000:,.0f} km from the others; give it a scene of its own",
            )
        for note in (note for cloud in clouds for note in cloud.notes):
            self.report({"WARNING"}, note)


@with_settings(ScanSettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_import_scan(FromFiles, Importing):
    """Import scans or elevation models as point clouds, in metres and beside any earlier scans"""

    bl_idname = "ridgelift.import_scan"
    bl_label = "Import Scan"

    def begin(self, context: Any) -> Job[Any]:
        origin = survey_origin.in_use(context.scene)
        return Job(tasks.read_anchored, self.paths(), self.reading(context), origin)


class RIDGELIFT_FH_scan(bpy.types.FileHandler):
    bl_label = "LIDAR Scan"
    bl_import_operator = RIDGELIFT_OT_import_scan.bl_idname
    bl_file_extensions = ";".join(
        each for each in SUFFIXES if each not in (".txt", ".tif", ".tiff")
    )  # Blender's own drops

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(context.area and context.area.type in ("VIEW_3D", "OUTLINER"))


def draw_menu_item(menu: Any, _context: Any) -> None:
    menu.layout.operator(RIDGELIFT_OT_import_scan.bl_idname, text="LIDAR Scan or Elevation Model")
