"""Clean Scan and Find Ground. Neither deletes a point."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.props import StringProperty

from ...addon.pointcloud import scans
from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import attributes, curves, objects
from ...addon.terrain import survey_origin
from ...core import tasks
from ...core.formats.settings import CleanSettings
from ...core.geometry.point_cloud import GROUND
from ...core.runtime.arrays import Integers, Mask
from ...core.runtime.errors import RidgeliftError
from ..base import JobOperator


class OnScans(JobOperator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        chosen = scans.chosen(context)
        return objects.first_linked(chosen, with_data=True) if chosen else scans.NONE_CHOSEN

    def placed(self, context: Any, in_survey: bool = False) -> Any:
        self._scans = [each.session_uid for each in scans.chosen(context)]
        survey_origin.upgrade(context.scene)
        return scans.placed(context, scans.chosen(context), in_survey)

    def paired(self, result: Any) -> Any:
        return list(zip(objects.still_as_read(self._scans, list(map(len, result))), result, strict=True))


@with_settings(CleanSettings)
class RIDGELIFT_OT_clean_scan(OnScans):
    """Set points of the selected scans aside, undrawn and unused. With nothing chosen, all come back"""

    bl_idname = "ridgelift.clean_scan"
    bl_label = "Clean Scan"

    outline: StringProperty(name="Outline", description="A closed curve to keep the points within")

    def begin(self, context: Any) -> Job[list[Mask]]:
        settings = curves.cropped(context, CleanSettings.taken_from(self), self.outline, (0, 0))
        # A curve is drawn over the scans where they stand, and a typed crop is in their own survey.
        in_survey = bool(settings.crop and not self.outline)
        placed = [
            (replace(cloud, withheld=scans.withheld_by_file(scan)), matrix)
            for (cloud, matrix), scan in zip(
                self.placed(context, in_survey), scans.chosen(context), strict=True
            )
        ]
        return Job(tasks.clean_scans, placed, settings)

    def finish(self, context: Any, result: list[Mask]) -> None:
        if not (kept := sum(map(np.count_nonzero, result))):
            raise RidgeliftError("no point is within the crop, which is in survey metres, and the classes")
        for scan, is_kept in self.paired(result):
            scans.set_aside(scan, ~is_kept & ~scans.withheld_by_file(scan))
        self.report({"INFO"}, f"Kept {kept:,} of {sum(map(len, result)):,} points")


class RIDGELIFT_OT_find_ground(OnScans):
    """Give the ground of the selected scans class 2. Build Terrain does this itself where there is none"""

    bl_idname = "ridgelift.find_ground"
    bl_label = "Find Ground"

    def begin(self, context: Any) -> Job[list[Integers]]:
        return Job(tasks.classify_scans, self.placed(context))

    def finish(self, context: Any, result: list[Integers]) -> None:
        for scan, classes in self.paired(result):
            if "classification" in scan.data.attributes and "original_class" not in scan.data.attributes:
                attributes.write(
                    scan.data, "original_class", "INT", attributes.read(scan.data, "classification")
                )
            attributes.write(scan.data, "classification", "INT", classes)
            scan.ridgelift.colour_by = "CLASS"
            scan.data.update()
        found = sum(np.count_nonzero(each == GROUND) for each in result)
        self.report({"INFO"}, f"{found:,} of {sum(map(len, result)):,} points are ground")
