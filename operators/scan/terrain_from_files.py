"""Terrain from Files: a terrain from scans that are too large to import, which are read a tile at a time.

Survey coordinates are map positions in metres, and the survey origin is that of the world's origin. Regions
are areas that get more faces. To dress a terrain is to give it materials, plants, water and light.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, georeference, objects, viewport
from ...addon.site import dress
from ...addon.site.dressing import ground_material
from ...addon.terrain import regions, survey_origin, terrains
from ...core import tasks
from ...core.formats.settings import ScanSettings
from ...core.runtime.arrays import Floats
from ...core.terrain.reconstruction.request import TerrainRequest
from ...core.terrain.regions import Region
from ...core.terrain.settings import DressSettings, StreamSettings, TerrainSettings
from ...core.terrain.terrain_mesh import Terrain
from .import_scan import FromFiles


@with_settings(TerrainSettings)
@with_settings(ScanSettings, options={"SKIP_SAVE"})
@with_settings(StreamSettings)
@with_settings(DressSettings, options={"HIDDEN"})
class RIDGELIFT_OT_terrain_from_files(FromFiles):
    """Build one terrain from files of any size, a tile at a time, without importing their points"""

    bl_idname = "ridgelift.terrain_from_files"
    bl_label = "Terrain from Files"
    bl_options = {"UNDO"}  # The redo panel would build it again at every touch.

    dress: BoolProperty(name="Dress", description="Give the terrain a material, a sky and a camera")
    regions: StringProperty(
        description="Important regions, each as X Y RADIUS in survey metres, with semicolons between them",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def begin(self, context: Any) -> Job[tuple[Terrain, str | None]]:
        """Return the job that builds the terrain, in survey coordinates, and gives their system."""
        in_use = survey_origin.in_use(context.scene)
        origin = np.array(in_use.origin) if in_use else coordinates.survey_origin_of(context.scene)
        important = self._typed_regions() + _marked_regions(context, origin)
        request = TerrainRequest(
            self.paths(),
            self.scan_settings(context),
            TerrainSettings.taken_from(self),
            StreamSettings.taken_from(self),
            scratch=Path(bpy.app.tempdir),
            regions=important,
            survey=in_use,
        )
        return Job(tasks.build_from_files, request)

    def _typed_regions(self) -> list[Region]:
        """Return the circles that the `regions` property lists."""
        circles = (map(float, text.split()) for text in self.regions.split(";") if text)
        return [Region((x, y), (radius, radius)) for x, y, radius in circles]

    def finish(self, context: Any, result: tuple[Terrain, str | None]) -> None:
        """Add the terrain, with its origin under its middle at whole metres, and dress it.

        `result` is the terrain and its coordinate system. A scene with no survey origin gets one.
        """
        built, crs = result
        look = DressSettings.taken_from(self)
        if self.dress:
            # This raises an error if the look asks for scan colours that the terrain lacks.
            ground_material.check(look, has_scan_colors=built.picture is not None or built.colors is not None)
        terrain = add_terrain(context, built, crs, f"{self.paths()[0].stem} Terrain")
        if self.dress:
            dress.dress_new(context, terrain, look)
        self.report({"INFO"}, built.summary)
        for note in built.notes:
            self.report({"WARNING"}, note)


def add_terrain(context: Any, built: Terrain, crs: str | None, name: str) -> Any:
    """Add, select and frame a terrain that is in survey coordinates, and return its object."""
    anchor = np.floor([*np.median(built.vertices[:, :2], axis=0), built.vertices[:, 2].min()]).tolist()
    survey_origin.adopt(context.scene, anchor, crs)
    matrix = coordinates.frame_at(context.scene, coordinates.offset_of(context.scene, anchor))
    built = replace(built, vertices=built.vertices - anchor)
    terrain, _ = terrains.add_or_replace(
        context, built, scans=[], matrix=matrix, surveyed=georeference.at(anchor, crs), name=name
    )
    objects.select_only(context, [terrain])
    viewport.frame(context, objects.world_sample(terrain, built.vertices))
    return terrain


def _marked_regions(context: Any, origin: Floats | None) -> list[Region]:
    """Return the regions marked in the scene, in survey coordinates, given those of the world's origin."""
    if origin is None:
        return []
    to_metres = coordinates.frame_at(context.scene, (0, 0, 0)).inverted()
    return [
        replace(region, centre=tuple(origin[:2] + region.centre))
        for region in regions.regions_in(context, to_metres)
    ]
