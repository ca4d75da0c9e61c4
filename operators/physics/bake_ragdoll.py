"""Bake Ragdoll, and keeping or discarding what it made."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty

from ...addon.physics.rigid import keying, performers, sampling, takes
from ...addon.runtime import jobs
from ...addon.runtime.settings import with_settings
from ...addon.scene import objects, timeline
from ...core import tasks
from ...core.physics.rigid.engine import missing_engine
from ...core.physics.skeleton.settings import BakeSettings
from ...core.runtime.errors import RidgeliftError
from ..base import JobOperator, Operator


class InPoseMode(Operator):
    """An animator who was posing stays in Pose Mode."""

    def change_scene(self, context: Any, change: Any) -> Any:
        was_posing = context.mode == "POSE"
        try:
            return super().change_scene(context, change)
        finally:
            if was_posing:
                bpy.ops.object.mode_set(mode="POSE")


class BodyBake(InPoseMode, JobOperator):
    def get_ready(self, context: Any, settings: BakeSettings, warm_up: Callable[[], None]) -> None:
        if reason := missing_engine():
            raise RidgeliftError(reason)
        sampling.frames_of(context.scene, settings)
        jobs.stand_by(warm_up)
        objects.leave_edit_mode(context)

    def conclude(self, cast: list[performers.SimulatedObject], frames: range, notes: list[str]) -> None:
        for note in notes:
            self.report({"WARNING"}, note)
        who = cast[0].name if len(cast) == 1 else f"{len(cast)} objects"
        self.report({"INFO"}, f"Baked {who} from frame {frames[0]} to {frames[-1]}")


@with_settings(BakeSettings)
class RIDGELIFT_OT_bake_ragdoll(BodyBake):
    """Simulate the selected characters and every loose prop. Each gets a new action, and the old is kept"""

    bl_idname = "ridgelift.bake_ragdoll"
    bl_label = "Bake Ragdoll"

    preview: BoolProperty(
        name="Preview",
        description="Play it, to keep or discard. The next preview replaces it",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        has_cast = performers.chosen_rigs(context) or performers.props_to_bake(context)
        return None if has_cast else performers.NONE_CHOSEN

    def begin(self, context: Any) -> jobs.Job[Any]:
        self._settings = settings = BakeSettings.taken_from(self)
        self.get_ready(context, settings, tasks.warm_up_ragdolls)
        cast = performers.SimulatedObject.all_of(
            context, performers.chosen_rigs(context), performers.props_to_bake(context)
        )
        shot = sampling.gather(context, cast, settings)
        job = jobs.Job(tasks.bake_ragdolls, shot.actors, shot.environment, settings)
        self._cast, self._frames, self._notes = cast, shot.frames, shot.notes
        return job

    def finish(self, context: Any, result: Any) -> None:
        ((motions, hits), notes), cast, frames = result, self._cast, self._frames
        del self._cast
        keying.write(context, cast, motions, frames, self._settings, self.preview)
        for performer, felled_at in zip(cast, hits, strict=True):
            takes.note_hits(performer.target, felled_at)
            takes.finish(performer.target)
        self.conclude(cast, frames, [*self._notes, *notes])
        if self.preview and context.screen and not bpy.app.background:
            context.scene.frame_set(timeline.timeline_frame(context.scene, frames.start))
            if not context.screen.is_animation_playing:
                bpy.ops.screen.animation_play()


def _previewed(context: Any) -> list[Any]:
    return [each for each in context.view_layer.objects if takes.is_previewed(each)]


def _stop_playing(context: Any) -> None:
    if context.screen and context.screen.is_animation_playing:
        bpy.ops.screen.animation_cancel()


class RIDGELIFT_OT_keep_ragdoll(InPoseMode):
    """Keep the previewed bake"""

    bl_idname = "ridgelift.keep_ragdoll"
    bl_label = "Keep"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return objects.first_linked(shown) if (shown := _previewed(context)) else "Nothing is being previewed"

    def execute(self, context: Any) -> Any:
        def keep() -> None:
            for each in _previewed(context):
                takes.keep(each)

        _stop_playing(context)
        return self.change_scene(context, keep)


class RIDGELIFT_OT_discard_ragdoll(InPoseMode):
    """Drop the preview. Without one, play the original animation again. The bake stays in the file"""

    bl_idname = "ridgelift.discard_ragdoll"
    bl_label = "Discard"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        baked = takes.baked_among(cls._candidates(context))
        return objects.first_linked(baked) if baked else "Nothing selected has a ragdoll bake or a walk"

    @staticmethod
    def _candidates(context: Any) -> list[Any]:
        return _previewed(context) or [*performers.chosen_rigs(context), *performers.props_to_bake(context)]

    def execute(self, context: Any) -> Any:
        def discard() -> None:
            for each in takes.baked_among(self._candidates(context)):
                takes.discard(each)
            context.scene.frame_set(context.scene.frame_current)

        _stop_playing(context)
        return self.change_scene(context, discard)
