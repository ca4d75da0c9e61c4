"""Build Terrain."""

from typing import Any

import numpy as np
from bpy.props import BoolProperty
from mathutils import Matrix

from ...addon.pointcloud import scans
from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, objects
from ...addon.site import resort
from ...addon.site.dressing import dress, ground_material
from ...addon.terrain import regions, survey_origin, terrains
from ...core import tasks
from ...core.runtime.errors import RidgeliftError
from ...core.terrain.settings import DressSettings, TerrainSettings
from ...core.terrain.terrain_mesh import Terrain
from ..base import JobOperator


@with_settings(TerrainSettings)
@with_settings(DressSettings, options={"HIDDEN"})
class RIDGELIFT_OT_build_terrain(JobOperator):
    """Reconstruct the ground of the selected scans as one light mesh"""

    bl_idname = "ridgelift.build_terrain"
    bl_label = "Build Terrain"

    dress: BoolProperty(name="Dress", description="Give a new terrain a material, a sky and a camera")

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if scans.chosen(context) else scans.NONE_CHOSEN

    def begin(self, context: Any) -> Job[Terrain]:
        settings, chosen = TerrainSettings.taken_from(self), scans.chosen(context)
        context.view_layer.update()
        # The terrain's own frame: upright, in metres, at the first scan.
        scale = Matrix.Scale(coordinates.units_per_metre(context.scene), 4)
        self._matrix = Matrix.Translation(chosen[0].matrix_world.translation[:]) @ scale
        self._scans = [scan.session_uid for scan in chosen]  # Undo would leave references dangling.
        survey_origin.upgrade(context.scene)
        self._surveyed = scans.georeference_of_frame(context.scene, chosen[0], self._matrix)
        from_world = np.linalg.inv(np.array(self._matrix))
        placed = [(scans.cloud_of(scan), from_world @ np.array(scan.matrix_world)) for scan in chosen]
        marked = regions.regions_in(
            context, (terrains.users_shift(context, chosen) @ self._matrix).inverted_safe()
        )
        return Job(tasks.build_from_scans, placed, [scan.name for scan in chosen], settings, marked)

    def finish(self, context: Any, result: Terrain) -> None:
        look = DressSettings.taken_from(self)
        if self.dress:
            ground_material.check(look, has_picture=result.picture is not None or result.colours is not None)
        sources = list(filter(None, map(objects.by_uid().get, self._scans)))
        terrain, replaced = terrains.place_terrain(context, result, sources, self._matrix, self._surveyed)
        for scan in sources:  # First, or their points would use up the plants' share of the VR budget.
            objects.set_hidden(context, scan, True)
        try:  # The earlier mesh is gone by now, so there is no way back.
            for each in replaced:
                resort.hand_over(context, each, terrain)
            for note in dress.after_building(context, terrain, look if self.dress else None):
                self.report({"WARNING"}, note)
        except RidgeliftError as error:
            self.report({"WARNING"}, f"The terrain is built, but not dressed: {error}")
        objects.select_only(context, [terrain])
        self.report({"INFO"}, result.summary)
        for note in result.notes:
            self.report({"WARNING"}, note)
        for each in replaced:
            self.report({"WARNING"}, f"{each.name} is kept as you left it, hidden beside the new terrain")
