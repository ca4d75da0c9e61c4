"""Terrain from Files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, georeference, objects, viewport
from ...addon.site.dressing import dress, ground_material
from ...addon.terrain import regions, survey_origin, terrains
from ...core import tasks
from ...core.formats.settings import ScanSettings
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

    dress: BoolProperty(name="Dress", description="Give it a material, a sky and a camera")
    regions: StringProperty(
        description="X Y RADIUS in survey metres; and so on", options={"HIDDEN", "SKIP_SAVE"}
    )

    def begin(self, context: Any) -> Job[tuple[Terrain, str | None]]:
        current, marked = survey_origin.in_use(context.scene), []
        origin = np.array(current.origin) if current else coordinates.origin_of(context.scene)
        for x, y, radius in (map(float, each.split()) for each in self.regions.split(";") if each):
            marked.append(Region((x, y), (radius, radius)))
        if origin is not None:
            for each in regions.regions_in(
                context, coordinates.frame_at(context.scene, (0, 0, 0)).inverted()
            ):
                marked.append(replace(each, centre=tuple(origin[:2] + each.centre)))
        groups = self.reading(context), TerrainSettings.taken_from(self), StreamSettings.taken_from(self)
        order = TerrainRequest(self.paths(), *groups, Path(bpy.app.tempdir), marked, current)
        return Job(tasks.build_from_files, order)

    def finish(self, context: Any, result: tuple[Terrain, str | None]) -> None:
        (made, crs), look = result, DressSettings.taken_from(self)
        if self.dress:
            ground_material.check(look, has_picture=made.picture is not None or made.colours is not None)
        anchor = np.floor([*np.median(made.vertices[:, :2], axis=0), made.vertices[:, 2].min()]).tolist()
        survey_origin.adopt(context.scene, anchor, crs)
        frame = coordinates.frame_at(context.scene, coordinates.offset_of(context.scene, anchor))
        made = replace(made, vertices=made.vertices - anchor)
        name = f"{self.paths()[0].stem} Terrain"
        terrain, _ = terrains.place_terrain(context, made, [], frame, georeference.at(anchor, crs), name)
        objects.select_only(context, [terrain])
        viewport.frame(context, objects.world_sample(terrain, made.vertices))
        if self.dress:
            dress.built(context, terrain, look)
        self.report({"INFO"}, made.summary)
        for note in made.notes:
            self.report({"WARNING"}, note)
