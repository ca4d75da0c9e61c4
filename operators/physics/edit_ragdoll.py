"""The operators that show a ragdoll's shapes, save and load its presets, and add a push.

A character is a selected armature. A preset is a JSON file of its ragdoll's settings, and a push is an arrow
that shoves one of its bones.
"""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ...addon.physics.rigid import presets, pushes, selection
from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.scene import objects
from ...addon.ui import ragdoll_overlay
from ..base import Operator, ViewOperator
from .base import InPoseMode


class _OnCharacter(Operator):
    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if selection.chosen_rigs(context) else selection.NONE_CHOSEN


class RIDGELIFT_OT_show_ragdoll(ViewOperator, _OnCharacter):
    """Draw the selected characters' shapes and limits. In Pose Mode, each bone can then be edited"""

    bl_idname = "ridgelift.show_ragdoll"
    bl_label = "Show Shapes"
    bl_options = set()

    def execute(self, context: Any) -> Any:
        objects.leave_edit_mode(context)
        return self.change_scene(
            context, lambda: ragdoll_overlay.show(context, selection.chosen_rigs(context))
        )


class RIDGELIFT_OT_hide_ragdoll(ViewOperator):
    """Stop drawing the shapes and limits"""

    bl_idname = "ridgelift.hide_ragdoll"
    bl_label = "Hide Shapes"
    bl_options = set()

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, ragdoll_overlay.hide)


class _WithPresetFile(_OnCharacter):
    """An operator that opens the file browser in the presets' folder, unless it was given a file."""

    def path(self) -> Path:
        return Path(bpy.path.abspath(self.filepath))

    def invoke(self, context: Any, _event: Any) -> Any:
        if self.properties.is_property_set("filepath"):
            return self.execute(context)
        self.filepath = str(
            presets.folder() / f"{bpy.path.clean_name(selection.chosen_rigs(context)[0].name)}.json"
        )
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class RIDGELIFT_OT_save_ragdoll_preset(ViewOperator, _WithPresetFile):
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
            lambda: presets.taken_from(context, selection.chosen_rigs(context)[0]).write(self.path()),
        )


class RIDGELIFT_OT_load_ragdoll_preset(InPoseMode, _WithPresetFile):
    """Give the selected characters these masses, surfaces, shapes and limits"""

    bl_idname = "ridgelift.load_ragdoll_preset"
    bl_label = "Load Preset"

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"} | RELATIVE_PATH)

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return super().disabled_reason(context) or objects.linked_data_message(selection.chosen_rigs(context))

    def execute(self, context: Any) -> Any:
        def load() -> None:
            for note in presets.apply(context, selection.chosen_rigs(context), self.path()):
                self.report({"WARNING"}, note)

        return self.change_scene(context, load)


class RIDGELIFT_OT_add_push(_OnCharacter):
    """Add an arrow that pushes the active bone, or the chest, for a fifth of a second from this frame"""

    bl_idname = "ridgelift.add_push"
    bl_label = "Add Push"

    def execute(self, context: Any) -> Any:
        bone = ragdoll_overlay.edited_bone(context)
        armature = bone.id_data if bone else selection.chosen_rigs(context)[0]

        def add() -> None:
            arrow = pushes.add(context, armature, bone and bone.name)
            objects.select_only(context, [arrow, armature])

        return self.change_scene(context, add)
