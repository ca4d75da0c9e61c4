"""Add Ski Hill."""

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty, StringProperty

from ...addon.runtime.errors import blender_errors
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, objects, records
from ...addon.site.hill import building, grading, hills, siting
from ...core.site.hill.presets import PRESETS
from ...core.site.hill.profile import Profile, unusual
from ...core.site.hill.reading import find_hill
from ...core.site.hill.settings import LookSettings
from ..base import Operator


@with_settings(LookSettings)
class RIDGELIFT_OT_add_ski_hill(Operator):
    """Add a ski hill with its table's edge at the 3D cursor. Over a terrain, it is set into the ground"""

    bl_idname = "ridgelift.add_ski_hill"
    bl_label = "Add Ski Hill"

    hill: StringProperty(
        name="Hill",
        description="A preset, a size such as HS120, or a certificate's TOML file",
        default="granasen_hs140",
        search=lambda _self, _context, _text: [(key, name) for key, (name, _) in PRESETS.items()],
    )
    heading: FloatProperty(
        name="Heading (°)",
        description="Downhill, anticlockwise from +X. Unless set, the one that moves the least earth",
        options={"SKIP_SAVE"},
    )
    on_terrain: BoolProperty(
        name="On Terrain", description="Set it into a terrain under the cursor", default=True
    )

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._add(context))

    def _add(self, context: Any) -> None:
        name, certificate = find_hill(bpy.path.abspath(self.hill))
        profile, scene, look = Profile(certificate), context.scene, LookSettings.taken_from(self).look
        place, heading = (
            np.array(scene.cursor.location) / coordinates.units_per_metre(scene),
            np.radians(self.heading),
        )
        if terrain := self.on_terrain and siting.terrain_under(context, place):
            headings = (
                [heading] if self.properties.is_property_set("heading") else np.radians(range(0, 360, 5))
            )
            place, heading = siting.best_stance(context, terrain, profile, place, headings)
            self.heading = np.degrees(heading)
        hill = building.add_hill(context, name, certificate)
        hills.place(hill, scene, place, heading)
        hills.fill(hill, terrain=terrain or None, surroundings=len(hills.in_scene(scene)) == 1)
        siting.present(context, hill, profile)
        hills.fill(hill, look=look)
        building.rebuild(context, hill)
        grading.regrade(context)
        hills.light_the_scene(context)
        objects.select_only(context, [hill])
        if terrain and siting.overhangs(context, terrain, profile, place, heading):
            length = profile.x[-1] - profile.inrun[-1, 0]
            self.report(
                {"WARNING"}, f"The hill is {length:.0f} m long, and runs off the edge of {terrain.name}"
            )
        for note in unusual(certificate):
            self.report({"WARNING"}, note)


class RIDGELIFT_OT_remove_hill(Operator):
    """Delete the hill with all its parts, and restore the ground"""

    bl_idname = "ridgelift.remove_hill"
    bl_label = "Remove Hill"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return objects.first_linked([hill]) if (hill := hills.chosen(context)) else hills.NONE_CHOSEN

    def execute(self, context: Any) -> Any:
        def remove() -> None:
            hill = hills.required(context)
            parts = [each for each in hill.children if records.is_a(each, "hill part")]
            for kept in set(hill.children) - set(parts):
                kept.parent, kept.matrix_world = None, kept.matrix_world.copy()
            bpy.data.batch_remove([hill, *parts])
            grading.regrade(context)
            hills.light_the_scene(context)

        return self.change_scene(context, remove)


class RIDGELIFT_OT_open_certificate(Operator):
    """Add a ski hill from a certificate in a TOML file"""

    bl_idname = "ridgelift.open_certificate"
    bl_label = "Open Certificate"
    bl_options = {"UNDO"}

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default="*.toml", options={"HIDDEN"})

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> Any:
        def add() -> None:
            with blender_errors():
                bpy.ops.ridgelift.add_ski_hill(hill=self.filepath)  # type: ignore[attr-defined]

        return self.change_scene(context, add)
