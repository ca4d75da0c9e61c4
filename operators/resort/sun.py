"""Set Sun, and the overlays for hours of sun, slope, aspect and contours.

A setting that is not passed to one of these operators is taken from the sidebar, and those that are passed
are shown there afterwards.
"""

from types import SimpleNamespace
from typing import Any, TypeVar

from bpy.props import EnumProperty

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import objects, records, viewport
from ...addon.site import overlays, sun
from ...addon.site.overlays_hours import HoursInputs
from ...addon.site.overlays_objects import SKIN
from ...core.runtime.errors import RidgeliftError
from ...core.runtime.settings import Settings
from ...core.site.sun.results import Place, SunHours, SunPosition
from ...core.site.sun.settings import OVERLAYS, OverlaySettings, TimeSettings
from ..base import JobOperator, Operator

Group = TypeVar("Group", bound=Settings)


class _OverTerrain(JobOperator):
    """A job on the terrain that the active object belongs to, or else on the scene's only terrain."""

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        terrain = sun.chosen_terrain(context)
        return objects.linked_data_message([terrain]) if terrain else "Select a terrain"

    def execute(self, context: Any) -> Any:
        """Leave Edit Mode, so that the mesh is up to date, and then run the job."""
        objects.leave_edit_mode(context)
        self._terrain_uid = sun.chosen_terrain(context).session_uid  # An undo would invalidate a reference.
        return super().execute(context)

    def terrain(self, context: Any) -> Any:
        """Return the terrain that the operator began on."""
        if terrain := objects.by_uid(context.scene).get(self._terrain_uid):
            return terrain
        raise RidgeliftError("the terrain was deleted meanwhile")

    def settings(self, context: Any, group: type[Group]) -> Group:
        """Return a group's settings: the operator's own where they are set, and otherwise the sidebar's."""
        values = SimpleNamespace()
        for name in group.declared():
            holder = self if self.properties.is_property_set(name) else context.scene.ridgelift.sun
            setattr(values, name, getattr(holder, name))
            setattr(self, name, getattr(values, name))  # The redo panel shows it.
        return group.taken_from(values)


@with_settings(TimeSettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_set_sun(_OverTerrain):
    """Stand the scene's sun where it is at this date and time, at the terrain's place"""

    bl_idname = "ridgelift.set_sun"
    bl_label = "Set Sun"

    def begin(self, context: Any) -> Job[SunPosition]:
        self._settings = self.settings(context, TimeSettings)
        return sun.start(context, self.terrain(context), self._settings)

    def finish(self, context: Any, result: SunPosition) -> None:
        terrain = self.terrain(context)
        sun.write(context, terrain, result, self._settings)
        overlays.follow(context)
        viewport.show_materials(context, scene_light=True)
        self.report({"INFO"}, result.summary.replace("\n", "; "))
        if not result.place.is_surveyed:
            self.report({"INFO"}, f"{terrain.name} has no coordinate system, so it is put at {result.place}")


@with_settings(OverlaySettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_show_overlay(_OverTerrain):
    """Colour the terrain and its pistes by hours of sun, slope, aspect or height. Its materials are kept"""

    bl_idname = "ridgelift.show_overlay"
    bl_label = "Show Overlay"
    reads_sites = True

    overlay: EnumProperty(
        name="Overlay",
        description="What the colours show",
        items=[(identifier, label, "") for identifier, label in OVERLAYS.items()],
    )

    def begin(self, context: Any) -> Job[Any]:
        """Return the job that counts the hours of sun, or else the one that finds true north."""
        self._settings = self.settings(context, OverlaySettings)
        self._stamp = ""
        if self.overlay != "SUN_HOURS":
            return overlays.start_locating(context.scene, self.terrain(context), self._settings)
        inputs = HoursInputs.of(context, self.terrain(context), self._settings)
        self._stamp = inputs.stamp()
        return inputs.start()

    def finish(self, context: Any, result: SunHours | Place) -> None:
        terrain = self.terrain(context)
        sun.show_in_sidebar(context.scene, self._settings)
        before = sun.summary(context.scene)
        try:
            sun.follow_sidebar(context)  # The date may have changed.
        except RidgeliftError as error:
            self.report({"WARNING"}, f"The sun was not moved: {error}")
        if sun.summary(context.scene) != before:
            self.report({"INFO"}, "The sun has moved to the same date")
        overlays.show(context, terrain, self.overlay, result, self._stamp)
        viewport.show_materials(context)
        self.report({"INFO"}, f"{terrain.name}: {records.read(overlays.skin_in(context.scene))['title']}")


class RIDGELIFT_OT_hide_overlay(Operator):
    """Remove the overlay and its legend, so that the terrain's own materials show again"""

    bl_idname = "ridgelift.hide_overlay"
    bl_label = "Hide Overlay"

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        if overlays.skin_in(context.scene):
            return None
        skins = (target for target in context.scene.objects if records.is_a(target, SKIN))
        return objects.linked_data_message(skins) or "No overlay is shown"

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: overlays.hide(context.scene))
