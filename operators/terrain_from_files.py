"""Terrain from Files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty

from ..addon.dressing import cover, dress
from ..addon.jobs import Job
from ..addon.scene import georeference, objects, regions, survey, survey_origin, terrains, viewport
from ..addon.settings import with_settings
from ..core import tasks
from ..core.scan.settings import ScanSettings
from ..core.surface.order import Order
from ..core.surface.regions import Region
from ..core.surface.result import Terrain
from ..core.surface.settings import DressSettings, StreamSettings, TerrainSettings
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
        origin = np.array(current.origin) if current else survey.origin_of(context.scene)
        for x, y, radius in (map(float, each.split()) for each in self.regions.split(";") if each):
            marked.append(Region((x, y), (radius, radius)))
        if origin is not None:
            for each in regions.regions_in(context, survey.frame_at(context.scene, (0, 0, 0)).inverted()):
                marked.append(replace(each, centre=tuple(origin[:2] + each.centre)))
        groups = self.reading(context), TerrainSettings.taken_from(self), StreamSettings.taken_from(self)
        order = Order(self.paths(), *groups, Path(bpy.app.tempdir), marked, current)
        return Job(tasks.build_from_files, order)

    def finish(self, context: Any, result: tuple[Terrain, str | None]) -> None:
        (made, crs), look = result, DressSettings.taken_from(self)
        if self.dress:
            cover.check(look, has_picture=made.picture is not None or made.colours is not None)
        anchor = np.floor([*np.median(made.vertices[:, :2], axis=0), made.vertices[:, 2].min()]).tolist()
        survey_origin.adopt(context.scene, anchor, crs)
        frame = survey.frame_at(context.scene, survey.offset_of(context.scene, anchor))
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
