"""Clean Scan, which withholds points, and Find Ground, which reclassifies them. Neither deletes any.

A scan is a mesh object of points. A withheld point stays in it, but is left out of display and builds. Survey
coordinates are map positions in metres.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.props import StringProperty

from ...addon.pointcloud import scans
from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import attributes, curves, georeference, objects
from ...addon.terrain import survey_origin
from ...core import tasks
from ...core.formats.settings import CleanSettings
from ...core.geometry.point_cloud import GROUND, PointCloud
from ...core.runtime.arrays import Floats, Integers, Mask
from ...core.runtime.errors import RidgeliftError
from ..base import JobOperator


class OnScans(JobOperator):
    """A job on the selected scans, whose result is an array for each scan, with a value for each point."""

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None if it is not."""
        chosen = scans.selected_scans(context)
        return objects.linked_data_message(chosen, with_data=True) if chosen else scans.NONE_CHOSEN

    def read_clouds(self, context: Any, in_survey: bool = False) -> list[tuple[PointCloud, Floats]]:
        """Return each selected scan's points with its matrix to world metres, or `in_survey`, to the map.

        The scans are remembered for `scans_with`, and a scene from an old version is upgraded in place.
        """
        chosen = scans.selected_scans(context)
        self._scan_uids = [scan.session_uid for scan in chosen]
        survey_origin.upgrade(context.scene)
        return scans.clouds_with_matrices(context, chosen, in_survey)

    def scans_with(self, arrays: list[Any]) -> list[tuple[Any, Any]]:
        """Return each scan that was read, with its array. Raise an error if one has changed since."""
        targets = objects.unchanged_meshes(self._scan_uids, [len(array) for array in arrays])
        return list(zip(targets, arrays, strict=True))


@with_settings(CleanSettings)
class RIDGELIFT_OT_clean_scan(OnScans):
    """Leave points of the selected scans out of display and builds. With no filter set, all come back"""

    bl_idname = "ridgelift.clean_scan"
    bl_label = "Clean Scan"

    outline: StringProperty(name="Outline", description="A closed curve. Only the points inside it are kept")

    def begin(self, context: Any) -> Job[list[Mask]]:
        """Return the job that finds the points to keep, of all those that the files did not withhold."""
        settings = curves.with_crop(context, CleanSettings.taken_from(self), self.outline, origin=(0, 0))
        # A curve is drawn over the scans where they stand, but a typed crop is in their survey coordinates.
        in_survey = bool(settings.crop and not self.outline)
        clouds = self.read_clouds(context, in_survey)
        uncleaned = [
            (
                replace(
                    cloud,
                    withheld=scans.withheld_by_file(scan),
                    crs=_system_of(context, scan) if in_survey else None,
                ),
                matrix,
            )
            for (cloud, matrix), scan in zip(clouds, scans.selected_scans(context), strict=True)
        ]
        return Job(tasks.clean_scans, uncleaned, settings)

    def finish(self, context: Any, result: list[Mask]) -> None:
        """Withhold the points that were not kept, unless that would leave none."""
        kept_count = sum(map(np.count_nonzero, result))
        if not kept_count:
            raise RidgeliftError("no point is within the crop, which is in survey metres, and the classes")
        for scan, is_kept in self.scans_with(result):
            scans.withhold(scan, ~is_kept & ~scans.withheld_by_file(scan))
        self.report({"INFO"}, f"Kept {kept_count:,} of {sum(map(len, result)):,} points")


def _system_of(context: Any, scan: Any) -> str | None:
    """Return a scan's coordinate system, which a crop in degrees needs."""
    return georeference.required(context.scene, scan).crs


class RIDGELIFT_OT_find_ground(OnScans):
    """Classify the selected scans' ground points as class 2. Build Terrain does this for a scan with none"""

    bl_idname = "ridgelift.find_ground"
    bl_label = "Find Ground"

    def begin(self, context: Any) -> Job[list[Integers]]:
        return Job(tasks.classify_scans, self.read_clouds(context))

    def finish(self, context: Any, result: list[Integers]) -> None:
        """Store and show the new classes. The first time, the old ones are kept as "original_class"."""
        for scan, classes in self.scans_with(result):
            mesh = scan.data
            if "classification" in mesh.attributes and "original_class" not in mesh.attributes:
                attributes.write(mesh, "original_class", "INT", attributes.read(mesh, "classification"))
            attributes.write(mesh, "classification", "INT", classes)
            scan.ridgelift.colour_by = "CLASS"
            mesh.update()
        ground_count = sum(np.count_nonzero(classes == GROUND) for classes in result)
        self.report({"INFO"}, f"{ground_count:,} of {sum(map(len, result)):,} points are ground")
