"""Add Mountains."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty

from ...addon.runtime import jobs
from ...addon.runtime.settings import with_settings
from ...addon.scene import attributes, coordinates, curves, objects, records, viewport
from ...addon.site import mountain_guides
from ...addon.site.dressing import dress
from ...addon.site.hill import building, grading
from ...addon.terrain import landscapes
from ...core import tasks
from ...core.terrain.mountains.ranges import RANGES
from ...core.terrain.mountains.settings import DIRECTIONS, Direction, OutputSettings, RangeSettings
from ...core.terrain.settings import DressSettings
from ..base import JobOperator


@with_settings(RangeSettings)
@with_settings(OutputSettings)
class RIDGELIFT_OT_add_mountains(JobOperator):
    """Generate a dressed mountain range at the 3D cursor, with the statistics of a real one"""

    bl_idname = "ridgelift.add_mountains"
    bl_label = "Add Mountains"

    preview: BoolProperty(
        name="Preview",
        description="A quick, coarse one, which the next range replaces",
        options={"SKIP_SAVE"},
    )
    dress: BoolProperty(
        name="Dress",
        description="With the sidebar's Look, and the range's own snow and tree lines",
        default=True,
    )
    where: StringProperty(name="Where", description=DIRECTIONS["where"], options={"SKIP_SAVE"})
    height: StringProperty(name="How High", description=DIRECTIONS["height"], options={"SKIP_SAVE"})
    ridge: StringProperty(name="Ridge", description=DIRECTIONS["ridge"], options={"SKIP_SAVE"})
    like: StringProperty(name="Like", description=DIRECTIONS["like"], options={"SKIP_SAVE"})
    around: StringProperty(name="Around", description=DIRECTIONS["around"], options={"SKIP_SAVE"})

    def begin(self, context: Any) -> jobs.Job[Any]:
        settings, output = RangeSettings.taken_from(self), OutputSettings.taken_from(self)
        context.view_layer.update()
        self._origin = np.array(context.scene.cursor.location) / coordinates.units_per_metre(context.scene)
        curve = objects.named(context, self.ridge, "CURVE")
        lines = (
            [(each - self._origin)[:, :2] / output.scale for each in curves.lines_of(context, curve)]
            if curve
            else []
        )
        given = Direction(
            mountain_guides.brightness_of(self.where), mountain_guides.brightness_of(self.height), lines
        )
        like, around = (objects.named(context, name, "MESH") for name in (self.like, self.around))
        model = like and (
            like.name,
            mountain_guides.surface_of(context, like),
            landscapes.facts_of(like).get("scale", 1.0),
        )
        inset = around and mountain_guides.surface_of(context, around)
        return jobs.Job(tasks.build_mountains, settings, output, given, self.preview, model, inset)

    def finish(self, context: Any, result: Any) -> None:
        (made, origin), values = result, context.scene.ridgelift
        label, scale = (
            RANGES[RangeSettings.taken_from(self).range].label,
            OutputSettings.taken_from(self).scale,
        )
        name = landscapes.PREVIEW if self.preview else "Mountains" if self.like else label
        origin = self._origin if origin is None else origin
        around = objects.named(context, self.around, "MESH")
        previews = landscapes.untouched_previews(context)
        terrain = landscapes.add(context, name, made, origin, scale, is_range=True, is_preview=self.preview)
        objects.select_only(context, [terrain])
        if around and not self.preview:
            _join(context, around, terrain)
        if self.dress and not self.preview:
            values.snow, values.tree_line = made.snow, made.tree_line
            look = replace(DressSettings.taken_from(values), cover="AUTO")
            has_camera = bool(around and context.scene.camera)
            for note in dress.now(context, terrain, replace(look, camera=look.camera and not has_camera)):
                self.report({"WARNING"}, note)
        bpy.data.batch_remove([block for each in previews for block in (each, each.data)])
        terrain.name = terrain.data.name = name
        viewport.frame(context, objects.world_sample(terrain, attributes.read(terrain.data, "position")))
        self.report(
            {"INFO"},
            f"{len(terrain.data.polygons):,} faces, with {np.ptp(made.vertices[:, 2]):,.0f} m of relief",
        )


def _join(context: Any, inset: Any, terrain: Any) -> None:
    building.set_into(context, inset, terrain)
    if base := records.find(inset.children, "plinth"):
        objects.set_hidden(context, base, True)
    grading.regrade(context)
    if camera := context.scene.camera:
        camera.data.clip_end = max(camera.data.clip_end, 2 * terrain.dimensions.length)
