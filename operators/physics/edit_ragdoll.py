"""Showing a ragdoll's shapes, its presets, and pushes."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import StringProperty
from mathutils import Vector

from ...addon.physics.rigid import performers, presets
from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.scene import clips, coordinates, objects, timeline
from ...addon.ui import ragdoll_overlay
from ...core.geometry.transforms import decompose, transform_points
from ..base import Operator, Viewing
from .bake_ragdoll import InPoseMode

_SHOVE = 12.0  # m/s², for a fifth of a second


class _OnCharacter(Operator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if performers.chosen_rigs(context) else performers.NONE_CHOSEN


class RIDGELIFT_OT_show_ragdoll(Viewing, _OnCharacter):
    """Draw the selected characters' shapes and limits. In Pose Mode, each bone can then be edited"""

    bl_idname = "ridgelift.show_ragdoll"
    bl_label = "Show Shapes"
    bl_options = set()

    def execute(self, context: Any) -> Any:
        objects.leave_edit_mode(context)
        return self.change_scene(
            context, lambda: ragdoll_overlay.show(context, performers.chosen_rigs(context))
        )


class RIDGELIFT_OT_hide_ragdoll(Viewing):
    """Stop drawing the shapes and limits"""

    bl_idname = "ridgelift.hide_ragdoll"
    bl_label = "Hide Shapes"
    bl_options = set()

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, ragdoll_overlay.hide)


class _WithPresetFile(_OnCharacter):
    def path(self) -> Path:
        return Path(bpy.path.abspath(self.filepath))

    def invoke(self, context: Any, _event: Any) -> Any:
        if self.properties.is_property_set("filepath"):
            return self.execute(context)
        self.filepath = str(
            presets.folder() / f"{bpy.path.clean_name(performers.chosen_rigs(context)[0].name)}.json"
        )
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class RIDGELIFT_OT_save_ragdoll_preset(Viewing, _WithPresetFile):
    """Save the character's masses, surface, shapes and limits"""

    bl_idname = "ridgelift.save_ragdoll_preset"
    bl_label = "Save Preset"
    bl_options = set()

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"} | RELATIVE_PATH)
    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})

    def execute(self, context: Any) -> Any:
        objects.leave_edit_mode(context)
        return self.change_scene(
            context,
            lambda: presets.taken_from(context, performers.chosen_rigs(context)[0]).write(self.path()),
        )


class RIDGELIFT_OT_load_ragdoll_preset(InPoseMode, _WithPresetFile):
    """Give the selected characters these masses, surfaces, shapes and limits"""

    bl_idname = "ridgelift.load_ragdoll_preset"
    bl_label = "Load Preset"

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"} | RELATIVE_PATH)

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or objects.first_linked(performers.chosen_rigs(context))

    def execute(self, context: Any) -> Any:
        def load() -> None:
            for note in presets.apply(context, performers.chosen_rigs(context), self.path()):
                self.report({"WARNING"}, note)

        return self.change_scene(context, load)


class RIDGELIFT_OT_add_push(_OnCharacter):
    """Add an arrow that shoves the active bone, or the chest, for a fifth of a second from this frame"""

    bl_idname = "ridgelift.add_push"
    bl_label = "Add Push"

    def execute(self, context: Any) -> Any:
        bone = ragdoll_overlay.edited_bone(context)
        armature = bone.id_data if bone else performers.chosen_rigs(context)[0]
        return self.change_scene(context, lambda: self._add(context, armature, bone and bone.name))

    def _add(self, context: Any, armature: Any, bone_name: str | None) -> None:
        scene, units = context.scene, coordinates.units_per_metre(context.scene)
        (performer,) = performers.SimulatedObject.all_of(context, [armature], [])
        doll, links = performer.ragdoll, performer.links_now(context)
        body = max(
            doll.bodies,
            key=lambda each: (doll.names[each.link] == bone_name, each.role == "Chest", each.mass_fraction),
        )
        scale = abs(float(decompose(links[0])[1]))
        arrow: Any = objects.add(context, "Push", None)
        arrow.empty_display_type, arrow.empty_display_size = "SINGLE_ARROW", 0.4 * doll.size * scale * units
        arrow.location, arrow.show_in_front = (
            transform_points(links[body.link], body.shape.centre) * units,
            True,
        )
        backwards = (
            -(links[0] @ np.linalg.inv(doll.rest[0]))[:3, :3] @ doll.axes[:, 1]
            if doll.axes is not None
            else (1, 0, 0)
        )
        arrow.rotation_euler = Vector(backwards).to_track_quat("Z", "Y").to_euler()
        arrow.ridgelift_reach = 0.15 * doll.size * scale
        force = _SHOVE * (armature.ridgelift_mass or armature.ridgelift_density * doll.volume * scale**3)
        forces = np.pad(
            np.full(max(round(0.2 * scene.render.fps / scene.render.fps_base), 1), round(force)), 1
        )
        clips.assign(arrow, bpy.data.actions.new(arrow.name))
        now = timeline.animation_frame(scene, scene.frame_current)
        clips.overwrite(arrow, "ridgelift_force", clips.Channel(now - 1, forces[:, None], 1e-9))
        objects.select_only(context, [arrow, armature])
