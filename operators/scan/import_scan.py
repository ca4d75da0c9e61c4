"""Import Scan, from the File menu, a dropped file or a script, and the base classes of other file readers.

The *survey origin* is the map position of the world's origin, and a cloud's *anchor* is that of its own.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import StringProperty

from ...addon.pointcloud import scans
from ...addon.runtime.jobs import Job, stand_by
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, curves, objects, viewport
from ...addon.terrain import survey_origin
from ...core import tasks
from ...core.formats.settings import SAME_SITE_METRES, SUFFIXES, ScanSettings
from ...core.geometry.point_cloud import AnchoredCloud
from ...core.runtime.errors import RidgeliftError
from ...core.site.maps.settings import AreaSettings, ImportSettings
from ..base import JobOperator
from ..on_files import OnFiles

_DROPPED_BY_BLENDER = ".txt", ".tif", ".tiff"  # Blender opens these itself, as text or images.


@with_settings(AreaSettings, options={"SKIP_SAVE"})
class FromFiles(OnFiles):
    """A job on files of points."""

    outline: StringProperty(
        name="Outline",
        description="A closed curve. Only the points inside it are kept",
        options={"SKIP_SAVE"},
    )
    crop_map: StringProperty(
        name="Crop to Map",
        description="The path of a map file. Only the points round its ski area, or its lines, are kept",
        options={"SKIP_SAVE"},
    )
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in SUFFIXES), options={"HIDDEN"})

    def scan_settings(self, context: Any) -> ScanSettings:
        """Return the settings for reading the files, with any Outline or map as their crop."""
        if not self.paths():
            raise RidgeliftError("no file was chosen")
        if self.crop_map:
            return self._cropped_to_map(context)
        origin = None
        if in_use := survey_origin.in_use(context.scene):
            origin = in_use.origin
        elif (stored := coordinates.survey_origin_of(context.scene)) is not None:
            # The scene keeps an origin, but its scans have been deleted.
            origin = stored.tolist()
        return curves.with_crop(context, ScanSettings.taken_from(self), self.outline, origin)

    def _cropped_to_map(self, context: Any) -> ScanSettings:
        """Return the settings for reading the files, with the crop that `crop_map` needs."""
        settings = ScanSettings.taken_from(self)
        if settings.crop or self.outline:
            raise RidgeliftError("give only one of Crop, Outline and Crop to Map")
        maps = [Path(bpy.path.abspath(self.crop_map))]
        survey = survey_origin.in_use(context.scene)
        area = AreaSettings.taken_from(self)
        extent = Job(
            tasks.terrain_for_map, maps, ImportSettings(), area, self.paths(), settings, survey
        ).result()
        for note in extent.notes:
            self.report({"WARNING"}, note)
        return replace(settings, crop=extent.crop)


class Importing(JobOperator):
    """A job that reads a point cloud from each of its `paths`, and adds them to the scene as scans."""

    def paths(self) -> list[Path]:
        raise NotImplementedError

    def finish(self, context: Any, result: dict[int, AnchoredCloud]) -> None:
        """Add, select and frame a scan for each cloud. The keys are indices into `paths`."""
        if self.options.is_invoke:
            stand_by()  # A build usually follows, so a worker process is started for it now.
        clouds = list(result.values())
        crs = next(filter(None, (anchored.cloud.crs for anchored in clouds)), None)
        # A scene with no survey origin in use gets one at or near the first anchor.
        survey_origin.adopt(context.scene, clouds[0].anchor, crs, clouds[0].height_unit)
        added = [
            scans.add_scan(context, self.paths()[index].stem, anchored) for index, anchored in result.items()
        ]
        objects.select_only(context, added)
        if self.options.is_invoke and len(added) == 1:
            added[0].select_set(False)  # The selection outline around every point would hide the colours.
        samples = [
            objects.world_sample(scan, anchored.cloud.positions)
            for scan, anchored in zip(added, clouds, strict=True)
        ]
        viewport.frame(context, np.concatenate(samples))
        viewport.show_materials(context)
        self._report_import(context, clouds)

    def _report_import(self, context: Any, clouds: list[AnchoredCloud]) -> None:
        """Report the number of points, any scan that belongs to another site, and the readers' warnings."""
        self.report(
            {"INFO"}, f"Imported {sum(len(anchored.cloud.positions) for anchored in clouds):,} points"
        )
        farthest = max(
            np.linalg.norm(coordinates.offset_of(context.scene, anchored.anchor)) for anchored in clouds
        )
        if farthest > SAME_SITE_METRES:
            self.report(
                {"WARNING"},
                f"A scan lies {farthest / 1000:,.0f} km from the others; give it a scene of its own",
            )
        for anchored in clouds:
            for note in anchored.cloud.notes:
                self.report({"WARNING"}, note)


@with_settings(ScanSettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_import_scan(FromFiles, Importing):
    """Import scans or elevation models as point clouds, in metres and aligned with any earlier scans"""

    bl_idname = "ridgelift.import_scan"
    bl_label = "Import Scan"

    def begin(self, context: Any) -> Job[dict[int, AnchoredCloud]]:
        """Return the job that reads the files, into the scene's coordinate system if it has one."""
        origin = survey_origin.in_use(context.scene)
        return Job(tasks.read_anchored, self.paths(), self.scan_settings(context), origin)


class RIDGELIFT_FH_scan(bpy.types.FileHandler):
    bl_label = "LIDAR Scan"
    bl_import_operator = RIDGELIFT_OT_import_scan.bl_idname
    bl_file_extensions = ";".join(suffix for suffix in SUFFIXES if suffix not in _DROPPED_BY_BLENDER)

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(context.area and context.area.type in ("VIEW_3D", "OUTLINER"))


def draw_menu_item(menu: Any, _context: Any) -> None:
    """Draw the entry in File > Import."""
    menu.layout.operator(RIDGELIFT_OT_import_scan.bl_idname, text="LIDAR Scan or Elevation Model")
