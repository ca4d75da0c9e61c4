"""Keep, Discard and Back to Original, for each of the bake buttons' selections.

A preview is a bake that the user has yet to keep or discard.
"""

from typing import Any

import bpy

from ...addon.physics.world import previews, selections
from ...addon.physics.world.selections import Selection
from ...addon.scene import objects
from .base import InPoseMode


def _stop_playing(context: Any) -> None:
    if context.screen and context.screen.is_animation_playing:
        bpy.ops.screen.animation_cancel()


class _Keep(InPoseMode):
    bl_label = "Keep"

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        previewed = previews.previewed(context)
        return objects.linked_data_message(previewed) if previewed else "Nothing is being previewed"

    def execute(self, context: Any) -> Any:
        _stop_playing(context)
        return self.change_scene(context, lambda: previews.keep(previews.previewed(context)))


class RIDGELIFT_OT_keep_physics(_Keep):
    """Keep the previewed bake"""

    bl_idname = "ridgelift.keep_physics"


class RIDGELIFT_OT_keep_ragdoll(_Keep):
    """Keep the previewed bake"""

    bl_idname = "ridgelift.keep_ragdoll"


class _Discard(InPoseMode):
    """An operator that drops the preview if there is one, and otherwise the bakes of its `selection`."""

    bl_label = "Discard"
    nothing_baked = ""  # why it is disabled

    @staticmethod
    def selection(context: Any) -> Selection:
        raise NotImplementedError

    @classmethod
    def baked(cls, context: Any) -> Selection:
        """Return the objects that it acts on."""
        if previewed := previews.previewed(context):
            return previews.of_previews(previewed)
        return previews.baked_in(cls.selection(context))

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        baked = cls.baked(context).objects
        return objects.linked_data_message(baked) if baked else cls.nothing_baked

    def execute(self, context: Any) -> Any:
        def discard() -> None:
            for note in previews.discard(context, self.baked(context)):
                self.report({"WARNING"}, note)

        _stop_playing(context)
        return self.change_scene(context, discard)


class RIDGELIFT_OT_discard_physics(_Discard):
    """Drop the preview. Without one, give all that Bake Physics acts on its original animation and mesh"""

    bl_idname = "ridgelift.discard_physics"
    selection = staticmethod(selections.for_physics)
    nothing_baked = "Nothing selected has a bake"


class RIDGELIFT_OT_discard_ragdoll(_Discard):
    """Drop the preview. Without one, play the original animation again. The bake stays in the file"""

    bl_idname = "ridgelift.discard_ragdoll"
    selection = staticmethod(selections.for_ragdolls)
    nothing_baked = "Nothing selected has a ragdoll bake or a walk"


class RIDGELIFT_OT_discard_soft_body(_Discard):
    """Give the selected meshes back their original shape and modifiers, or drop their preview"""

    bl_idname = "ridgelift.discard_soft_body"
    bl_label = "Back to Original"
    selection = staticmethod(selections.for_soft_bodies)
    nothing_baked = "Nothing selected has a soft bake"

    @classmethod
    def baked(cls, context: Any) -> Selection:
        """Return the selected soft bakes, or the whole preview if one of them is a part of it."""
        chosen = previews.baked_in(cls.selection(context))
        return super().baked(context) if previews.of_previews(chosen.objects).soft_bodies else chosen
