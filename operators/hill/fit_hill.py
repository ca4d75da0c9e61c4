"""Fit Hill to Scan."""

from typing import Any

import numpy as np

from ...addon.pointcloud import scans
from ...addon.runtime.jobs import Job
from ...addon.scene import objects
from ...addon.site.hill import building, fits, grading, hills, siting
from ...core import tasks
from ...core.runtime.errors import RidgeliftError
from ...core.site.hill.frames import into_frame, out_of_frame
from ..base import JobOperator

_CORRIDOR = np.array([(-190, -170), (480, 170)])  # Wide enough for a flying hill, 20 degrees off.


class RIDGELIFT_OT_fit_hill(JobOperator):
    """Fit the hill to the scans. First put its table within 12 m and 20° of the real one"""

    bl_idname = "ridgelift.fit_hill"
    bl_label = "Fit to Scan"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if not hills.chosen(context):
            return hills.NONE_CHOSEN
        if not any(map(scans.is_scan, context.scene.objects)):
            return "Import a scan of the hill first"
        return objects.first_linked([hills.chosen(context)])

    def begin(self, context: Any) -> Job[Any]:
        context.view_layer.update()
        hill, near = hills.required(context), []
        self._name, self._stance = hill.name, hills.stance(hill, context.scene)
        for scan in filter(scans.is_scan, context.scene.objects):
            points = into_frame(objects.positions_in_metres(scan, context.scene), *self._stance)
            near.append(points[((_CORRIDOR[0] < points[:, :2]) & (points[:, :2] < _CORRIDOR[1])).all(axis=1)])
        return Job(tasks.fit_hill, np.vstack(near), hills.certificate_of(hill))

    def finish(self, context: Any, result: Any) -> None:
        if not (hill := context.scene.objects.get(self._name)):
            raise RidgeliftError(f"{self._name} was renamed or deleted during the fit")
        origin, heading = out_of_frame(result.origin, *self._stance), self._stance[1] + result.heading
        terrain = hill.ridgelift_hill.terrain or siting.terrain_under(context, origin)
        hills.fill(hill, result.certificate, terrain=terrain)
        hills.place(hill, context.scene, origin, heading)
        fits.keep(hill, result)
        building.rebuild(context, hill)
        grading.regrade(context)
        rebuilt = f", and rebuilt {result.unseen:.0f} m of in-run" if result.unseen > 1 else ""
        self.report(
            {"INFO"}, f"Fitted HS{result.certificate.HS:g} to within {result.rms_error:.2f} m{rebuilt}"
        )
        for note in result.notes:
            self.report({"WARNING"}, note)
