"""The operators that add and remove a ski hill.

A certificate is the set of figures that define a hill's shape. The table is the take-off ramp. The profile is
the hill's side view, in metres. To grade a terrain is to cut and fill it to meet what is built on it.
"""

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty, StringProperty

from ...addon.runtime.errors import blender_errors
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, objects
from ...addon.site import derived, updates
from ...addon.site.hill import building, hills, presentation, siting
from ...core.site.hill.presets import PRESETS
from ...core.site.hill.profile import Profile, unusual
from ...core.site.hill.reading import find_hill
from ...core.site.hill.settings import LookSettings
from ..base import Operator

_TRIED_HEADINGS = np.radians(range(0, 360, 5))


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
        description="Downhill direction, anticlockwise from +X. If unset, the one that moves least earth",
        options={"SKIP_SAVE"},
    )
    on_terrain: BoolProperty(
        name="On Terrain", description="Set the hill into the terrain under the 3D cursor", default=True
    )

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._add(context))

    def _add(self, context: Any) -> None:
        """Add and build the hill, grade the terrain under it, and report anything unusual."""
        scene = context.scene
        name, certificate = find_hill(bpy.path.abspath(self.hill))
        profile = Profile(certificate)
        look = LookSettings.taken_from(self).look
        origin = np.array(scene.cursor.location) / coordinates.units_per_metre(scene)
        heading = np.radians(self.heading)
        terrain = siting.terrain_under(context, origin) if self.on_terrain else None
        if terrain:
            headings = [heading] if self.properties.is_property_set("heading") else _TRIED_HEADINGS
            origin, heading = siting.best_placement(context, terrain, profile, origin, headings)
            self.heading = np.degrees(heading)

        hill = building.add_hill(context, name, certificate)
        hills.move_to(hill, scene, origin, heading)
        is_first_hill = len(hills.in_scene(scene)) == 1  # A second generated hillside would bury the first.
        hills.set_properties(hill, terrain=terrain, surroundings=is_first_hill)
        presentation.present(context, hill, profile)  # It frames the hill, and may add a sun and a camera.
        hills.set_properties(hill, look=look)
        building.rebuild(context, hill)
        updates.update(context, required=hill)
        hills.update_day_or_night(context)
        objects.select_only(context, [hill])

        if terrain and siting.overhangs(context, terrain, profile, origin, heading):
            length = profile.x[-1] - profile.inrun[-1, 0]  # from the top of the in-run to the outrun's end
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
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None."""
        return objects.linked_data_message([hill]) if (hill := hills.chosen(context)) else hills.NONE_CHOSEN

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._remove(context))

    def _remove(self, context: Any) -> None:
        """Delete the hill and its parts. Its other children stay where they are in the world."""
        derived.remove([hills.required(context)])
        updates.update(context)
        hills.update_day_or_night(context)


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
