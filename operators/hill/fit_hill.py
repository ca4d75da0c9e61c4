"""The Fit to Scan operator, which gives a ski hill the position and the dimensions of a scanned one.

A certificate is the set of figures that define a hill's shape, among them HS, the hill size. The hill's frame
has its origin at the edge of the table (the take-off ramp), with +X downhill.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...addon.pointcloud import scans
from ...addon.runtime.jobs import Job
from ...addon.scene import objects
from ...addon.site import updates
from ...addon.site.hill import building, fits, hills, seating, siting
from ...core import tasks
from ...core.runtime.errors import RidgeliftError
from ...core.site.hill.frames import into_frame, out_of_frame
from ..base import JobOperator

if TYPE_CHECKING:
    from ...core.site.hill.fitting import Fit

# The X and Y of the points that are used, in metres from the table's edge with +X downhill. That is room for
# the largest hill, with its heading 20 degrees off.
_SEARCH_LOW, _SEARCH_HIGH = (-190, -170), (480, 170)
_MIN_REPORTED_INRUN = 1  # metres that the scan lacks


class RIDGELIFT_OT_fit_hill(JobOperator):
    """Fit the hill to the scans. First put its table within 12 m and 20° of the real one"""

    bl_idname = "ridgelift.fit_hill"
    bl_label = "Fit to Scan"

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None."""
        if not hills.chosen(context):
            return hills.NONE_CHOSEN
        if not any(map(scans.is_scan, context.scene.objects)):
            return "Import a scan of the hill first"
        return objects.linked_data_message([hills.chosen(context)])

    def begin(self, context: Any) -> Job[Any]:
        """Return the job that fits the scans' points near the hill, in the hill's present frame."""
        context.view_layer.update()
        hill = hills.required(context)
        self._hill_name = hill.name
        self._rough_origin, self._rough_heading = hills.placement(hill, context.scene)
        near = []
        for scan in filter(scans.is_scan, context.scene.objects):
            world_points = objects.positions_in_metres(scan, context.scene)
            points = into_frame(world_points, self._rough_origin, self._rough_heading)
            xy = points[:, :2]
            near.append(points[((xy > _SEARCH_LOW) & (xy < _SEARCH_HIGH)).all(axis=1)])
        return Job(tasks.fit_hill, np.vstack(near), hills.certificate_of(hill))

    def finish(self, context: Any, result: "Fit") -> None:
        """Move and rebuild the hill to match the fit, and report how close that is.

        The fit's origin and heading are in the frame that the hill had when the job began.
        """
        if not (hill := context.scene.objects.get(self._hill_name)):
            raise RidgeliftError(f"{self._hill_name} was renamed or deleted during the fit")
        origin = out_of_frame(result.origin, self._rough_origin, self._rough_heading)
        terrain = hill.ridgelift_hill.terrain or siting.terrain_under(context, origin)
        hills.set_properties(hill, result.certificate, terrain=terrain)
        hills.move_to(hill, context.scene, origin, self._rough_heading + result.heading)
        fits.store(hill, result)  # The hill keeps what the fit saw of the scan.
        building.rebuild(context, hill)
        seating.forget_seat(hill)
        updates.update(context)  # This redoes the terrain's earthworks.
        message = f"Fitted HS{result.certificate.HS:g} to within {result.rms_error:.2f} m"
        if result.unseen > _MIN_REPORTED_INRUN:
            message += f", and rebuilt {result.unseen:.0f} m of in-run"
        self.report({"INFO"}, message)
        for note in result.notes:
            self.report({"WARNING"}, note)
