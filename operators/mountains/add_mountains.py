"""Add Mountains: a generated range, which images, a curve and other terrains can steer.

To dress a terrain is to give it materials, plants, water and light, by the settings under the sidebar's Look.
A range's scale is its size over that of the real landscape, and an inset is a terrain that it surrounds.
"""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, curves, objects, records, viewport
from ...addon.site import dress, members, mountain_guides, updates
from ...addon.terrain import landscapes
from ...core import tasks
from ...core.runtime.arrays import Floats
from ...core.terrain.mountains.landscape import Landscape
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
        description="Make a quick, coarse range, which the next one replaces",
        options={"SKIP_SAVE"},
    )
    dress: BoolProperty(
        name="Dress",
        description="Dress the range with the sidebar's Look, and with its own snow line and tree line",
        default=True,
    )
    where: StringProperty(name="Where", description=DIRECTIONS["where"], options={"SKIP_SAVE"})
    height: StringProperty(name="How High", description=DIRECTIONS["height"], options={"SKIP_SAVE"})
    ridge: StringProperty(name="Ridge", description=DIRECTIONS["ridge"], options={"SKIP_SAVE"})
    like: StringProperty(name="Like", description=DIRECTIONS["like"], options={"SKIP_SAVE"})
    around: StringProperty(name="Around", description=DIRECTIONS["around"], options={"SKIP_SAVE"})

    def begin(self, context: Any) -> Job[tuple[Landscape, Floats | None]]:
        """Return the job that generates the range.

        `like` names a terrain whose statistics it copies, and `around` names one that it surrounds.
        """
        settings = RangeSettings.taken_from(self)
        output = OutputSettings.taken_from(self)
        context.view_layer.update()
        self._cursor = np.array(context.scene.cursor.location) / coordinates.units_per_metre(context.scene)
        ridges = self._ridge_lines(context, output.scale)
        where_map = mountain_guides.brightness_of(self.where)
        height_map = mountain_guides.brightness_of(self.height)
        guides = Direction(where_map, height_map, ridges)
        like = objects.named(context, self.like, "MESH")
        around = objects.named(context, self.around, "MESH")
        example = None
        if like:
            example_scale = landscapes.record_of(like).get("scale", 1.0)
            example = like.name, mountain_guides.surface_of(context, like), example_scale
        inset = mountain_guides.surface_of(context, around) if around else None
        return Job(tasks.build_mountains, settings, output, guides, self.preview, example, inset)

    def _ridge_lines(self, context: Any, scale: float) -> list[Floats]:
        """Return the Ridge curve's splines in plan, in metres of the real landscape from the 3D cursor."""
        curve = objects.named(context, self.ridge, "CURVE")
        lines = curves.lines_of(context, curve) if curve else []
        return [(line - self._cursor)[:, :2] / scale for line in lines]

    def finish(self, context: Any, result: tuple[Landscape, Floats | None]) -> None:
        """Add the range in place of any preview.

        `result` is its mesh, and its origin in world metres if it surrounds another terrain, or else None.
        """
        landscape, origin = result
        origin = self._cursor if origin is None else origin
        name = self._object_name()
        scale = OutputSettings.taken_from(self).scale
        around = objects.named(context, self.around, "MESH")
        previews = landscapes.untouched_previews(context)
        terrain = landscapes.add(
            context, name, landscape, origin, scale, is_range=True, is_preview=self.preview
        )
        objects.select_only(context, [terrain])
        if around and not self.preview:
            _set_into_range(context, around, terrain)
        if self.dress and not self.preview:
            self._dress(context, terrain, landscape, keeps_camera=bool(around and context.scene.camera))
        elif around:
            updates.update(context)
        bpy.data.batch_remove([block for preview in previews for block in (preview, preview.data)])
        terrain.name = terrain.data.name = name  # A preview may have had that name until now.
        viewport.frame(context, objects.vertex_sample(terrain))
        relief = np.ptp(landscape.vertices[:, 2])
        self.report({"INFO"}, f"{len(terrain.data.polygons):,} faces, with {relief:,.0f} m of relief")

    def _object_name(self) -> str:
        if self.preview:
            return landscapes.PREVIEW
        return "Mountains" if self.like else RANGES[RangeSettings.taken_from(self).range].label

    def _dress(self, context: Any, terrain: Any, landscape: Landscape, keeps_camera: bool) -> None:
        """Put the range's snow line and tree line in the sidebar, and dress it with the sidebar's Look."""
        sidebar = context.scene.ridgelift
        sidebar.snow = landscape.snow
        sidebar.tree_line = landscape.tree_line
        look = DressSettings.taken_from(sidebar)
        look = replace(look, cover="AUTO", camera=look.camera and not keeps_camera)
        for note in dress.dress_now(context, terrain, look):
            self.report({"WARNING"}, note)


def _set_into_range(context: Any, inset: Any, terrain: Any) -> None:
    """Join the range, `terrain`, to the `inset` that it surrounds, with earthworks.

    The block of earth under the inset is hidden, and the camera's far clipping is widened to show the range.
    """
    members.set_terrain(inset, terrain)
    if base := records.find(inset.children, "plinth"):
        objects.set_hidden(context, base, hidden=True)
    if camera := context.scene.camera:
        camera.data.clip_end = max(camera.data.clip_end, 2 * terrain.dimensions.length)
