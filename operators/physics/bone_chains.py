"""Making bone chains of the selected bones."""

from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, StringProperty

from ...addon.physics.rigid import chains, selection
from ...addon.physics.skeleton import rigify
from ...addon.scene import objects
from ...core.physics.skeleton.settings import CHAIN_PRESETS
from ...core.runtime.errors import RidgeliftError
from .base import InPoseMode

_REMOVE = "NONE"


class RIDGELIFT_OT_set_bone_chain(InPoseMode):
    """Let the selected bones and those below them swing, with the settings of a preset"""

    bl_idname = "ridgelift.set_bone_chain"
    bl_label = "Set Bone Chain"

    if TYPE_CHECKING:
        preset: str
    else:
        preset: EnumProperty(
            name="Preset",
            description="What the bones swing like. None makes them ordinary bones again",
            items=[(name, name.title(), "") for name in (*CHAIN_PRESETS, _REMOVE)],
        )

    bone: StringProperty(
        name="Bone",
        description="If given, the name of a bone of the selected characters, in place of the selected bones",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        armatures = selection.chosen_rigs(context)
        return objects.linked_data_message(armatures) if armatures else selection.NONE_CHOSEN

    def execute(self, context: Any) -> Any:
        named = (rig.pose.bones.get(self.bone) for rig in selection.chosen_rigs(context))
        bones = filter(None, named) if self.bone else context.selected_pose_bones or ()
        if not (selected := list(map(rigify.skeleton_bone_of, bones))):
            missing = f"no selected character has a bone {self.bone!r}"
            return self.fail(RidgeliftError(missing if self.bone else "select bones in Pose Mode first"))

        def set_chains() -> None:
            for bone in sorted(selected, key=lambda each: len(each.parent_recursive)):
                if self.preset != _REMOVE:
                    chains.mark(chains.first_of(bone) or bone, self.preset)
                while self.preset == _REMOVE and (first := chains.first_of(bone)):
                    first.ridgelift_chain = False

        return self.change_scene(context, set_chains)
