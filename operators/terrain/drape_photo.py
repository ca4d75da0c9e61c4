"""Drape Photo: an orthophoto as the material of a terrain that has a position on the map."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.runtime.jobs import Job
from ...addon.scene import attributes, coordinates, georeference, objects, viewport
from ...addon.site import updates
from ...addon.site.dressing import ground_material
from ...addon.terrain import survey_origin, terrains
from ...core import tasks
from ...core.formats.settings import PHOTO_SUFFIXES
from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Integers
from ...core.runtime.errors import RidgeliftError
from ...core.terrain.terrain_mesh import planar_uvs
from .on_terrain import OnTerrain


class RIDGELIFT_OT_drape_photo(OnTerrain):
    """Colour the active terrain with an orthophoto: a GeoTIFF, or an image with a world file"""

    bl_idname = "ridgelift.drape_photo"
    bl_label = "Drape Photo"

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH)
    filter_glob: StringProperty(
        default=";".join(f"*{suffix}" for suffix in PHOTO_SUFFIXES), options={"HIDDEN"}
    )

    def invoke(self, context: Any, _event: Any) -> Any:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def begin(self, context: Any) -> Job[tuple[Integers, list[str]]]:
        """Return the job that resamples the photo over the terrain's bounding box in survey coordinates."""
        context.view_layer.update()
        scene = context.scene
        terrain = context.view_layer.objects.active
        survey_origin.upgrade(scene)  # Terrains from an old version get their georeferences.
        surveyed = georeference.required(scene, terrain)  # Its matrix goes from the mesh to the map.
        if not georeference.stored(terrain) and coordinates.survey_origin_of(scene) is None:
            raise RidgeliftError(f"{terrain.name} is nowhere on a map: a photo needs a terrain from a scan")
        survey_positions = transform_points(surveyed.matrix, attributes.read(terrain.data, "position"))
        self._uid = terrain.session_uid
        self._uvs = planar_uvs(survey_positions)
        path = Path(bpy.path.abspath(self.filepath))
        return Job(tasks.drape_orthophoto, path, survey_positions, surveyed.crs)

    def finish(self, context: Any, result: tuple[Integers, list[str]]) -> None:
        """Give the terrain the photo's image, UV map and material. `result` is its pixels, and warnings."""
        colors, notes = result
        (terrain,) = objects.unchanged_meshes([self._uid], [len(self._uvs)])
        image = terrains.add_photo(terrain, Path(self.filepath).stem, colors, self._uvs)
        ground_material.apply_photo(terrain, image)
        notes += updates.update(context)  # Any earthworks take on the photo too.
        viewport.show_materials(context)
        for note in notes:
            self.report({"WARNING"}, note)
