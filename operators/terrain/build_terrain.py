"""Build Terrain: a mesh of the ground from the selected scans, which replaces any earlier one from them.

To dress a terrain is to give it materials, plants, water and light. Regions are areas that get more faces,
and a georeference has a matrix from a mesh's coordinates to the map.
"""

from typing import Any

import numpy as np
from bpy.props import BoolProperty
from mathutils import Matrix

from ...addon.pointcloud import scans
from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, objects
from ...addon.site import dress, frames, updates
from ...addon.site.dressing import ground_material, outputs, paint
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
    def disabled_reason(cls, context: Any) -> str | None:
        return None if scans.selected_scans(context) else scans.NONE_CHOSEN

    def begin(self, context: Any) -> Job[Terrain]:
        """Return the job that builds the terrain, in metres along the world's axes from the first scan."""
        settings = TerrainSettings.taken_from(self)
        sources = scans.selected_scans(context)
        context.view_layer.update()
        scale = Matrix.Scale(coordinates.units_per_metre(context.scene), 4)
        self._matrix = Matrix.Translation(sources[0].matrix_world.translation[:]) @ scale
        self._scan_uids = [scan.session_uid for scan in sources]  # An undo would invalidate references.
        survey_origin.upgrade(context.scene)  # Scans from an old version get their georeferences.
        self._georeference = scans.georeference_for_terrain(context.scene, sources[0], self._matrix)
        from_world = np.linalg.inv(np.array(self._matrix))
        clouds = [(scans.cloud_of(scan), from_world @ np.array(scan.matrix_world)) for scan in sources]
        # Regions are marked over the terrain, which the user may have moved away from its scans.
        moved_matrix = terrains.user_offset(context, sources) @ self._matrix
        important = regions.regions_in(context, moved_matrix.inverted_safe())
        return Job(tasks.build_from_scans, clouds, [scan.name for scan in sources], settings, important)

    def finish(self, context: Any, result: Terrain) -> None:
        """Add or replace the terrain, hide its scans, and dress it."""
        look = DressSettings.taken_from(self)
        if self.dress:
            # This raises an error if the look asks for scan colours that the terrain lacks.
            ground_material.check(
                look, has_scan_colors=result.picture is not None or result.colors is not None
            )
        sources = list(filter(None, map(objects.by_uid().get, self._scan_uids)))
        updates.prepare(context)
        # Paint is kept in the space that the last mesh was built in, which is the new one's too.
        earlier = terrains.earlier_terrains(context, sources)
        painted = paint.lift_off(earlier[0], frames.to_anchor(earlier[0])) if earlier else None
        terrain, superseded = terrains.add_or_replace(
            context, result, sources, self._matrix, self._georeference
        )
        frames.forget_anchor(terrain)
        paint.lay_on(terrain, painted, np.eye(4))
        for scan in sources:  # This comes first, or their points would use up the plants' VR budget.
            objects.set_hidden(context, scan, hidden=True)
        try:  # The earlier mesh is gone by now, so an error must not cancel the build.
            for old in superseded:
                updates.transfer(context, old, terrain)  # its pistes, lifts and ski hills
                if terrains.is_solid(old) == terrains.is_solid(terrain):
                    outputs.transfer(old, terrain)  # its dressing
            for note in dress.after_building(context, terrain, look if self.dress else None):
                self.report({"WARNING"}, note)
        except RidgeliftError as error:
            self.report({"WARNING"}, f"The terrain is built, but not dressed: {error}")
        objects.select_only(context, [terrain])
        self.report({"INFO"}, result.summary)
        for note in result.notes:
            self.report({"WARNING"}, note)
        for old in superseded:
            self.report({"WARNING"}, f"{old.name} is kept as you left it, hidden beside the new terrain")
