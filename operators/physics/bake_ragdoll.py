"""Bake Ragdoll, and keeping or discarding what it made."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty

from ...addon.physics.rigid import finished_props, keying, performers, sampling, takes, walks
from ...addon.physics.soft import followers
from ...addon.runtime import jobs
from ...addon.runtime.settings import with_settings
from ...addon.scene import objects, timeline
from ...core import tasks
from ...core.physics.rigid.engine import missing_engine
from ...core.physics.skeleton.settings import BakeSettings
from ...core.runtime.arrays import Floats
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

    def write_keys(
        self,
        context: Any,
        cast: list[performers.SimulatedObject],
        motions: dict[int, Floats],
        frames: range,
        settings: BakeSettings,
        preview: bool = False,
    ) -> dict[int, performers.SimulatedObject]:
        """Key the motions, except those of props that keep their clips. Return who was keyed, by index."""
        props = finished_props.FinishedProps(cast, motions, frames)
        keyed = {index: cast[index] for index in motions if index not in props.kept}
        keying.write(
            context, list(keyed.values()), [motions[index] for index in keyed], frames, settings, preview
        )
        props.record()
        return keyed

    def conclude(
        self,
        context: Any,
        keyed: list[performers.SimulatedObject],
        frames: range,
        notes: list[str],
        hint: str = "",
    ) -> None:
        """Take back the soft bakes that are now out of date, and report."""
        for note in (*notes, *followers.take_back(context, [each.target for each in keyed])):
            self.report({"WARNING"}, note)
        who = keyed[0].name if len(keyed) == 1 else f"{len(keyed)} objects"
        self.report({"INFO"}, f"Baked {who} from frame {frames[0]} to {frames[-1]}{hint}")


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
    if TYPE_CHECKING:
        start: int
        from_here: bool
    else:
        from_here: BoolProperty(
            name="From Here",
            description="Keep an earlier bake up to Start and carry on from it, instead of moving the fall to Start",
            options={"SKIP_SAVE"},
        )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        has_cast = performers.chosen_rigs(context) or performers.props_to_bake(context)
        return None if has_cast else performers.NONE_CHOSEN

    def begin(self, context: Any) -> jobs.Job[Any]:
        self._settings = settings = BakeSettings.taken_from(self)
        self.get_ready(context, settings, tasks.warm_up_ragdolls)
        rigs = performers.chosen_rigs(context)
        with followers.unbaked(context, rigs):
            cast = performers.SimulatedObject.all_of(context, rigs, performers.props_to_bake(context))
            self._hint = self._retime_or_carry_on(context.scene, cast)
            shot = sampling.gather(context, cast, settings)
        job = jobs.Job(tasks.bake_ragdolls, shot.actors, shot.environment, settings)
        self._cast, self._frames, self._notes = cast, shot.frames, shot.notes
        self._actors = shot.actors
        return job

    def _retime_or_carry_on(self, scene: Any, cast: list[performers.SimulatedObject]) -> str:
        """Decide what becomes of falls that began before this bake's start. Return a hint if they stay."""
        start = sampling.frames_of(scene, self._settings).start
        earlier = [
            (each, takes.record_of(target)["start"])
            for each in cast
            if takes.has_keys_before(target := each.target, start)
        ]
        rigs = [each for each in cast if each.shown_by]
        # A prop's bake may be from a walk, so props go back only with the fall that they were baked with.
        fall_starts = {
            first
            for each, first in earlier
            if each.shown_by or not (rigs or takes.record_of(each.target).get("characters"))
        }
        if not fall_starts:
            return ""
        if not self.properties.is_property_set("from_here"):
            # Of the panel's buttons, only From Here passes another frame than the Start setting.
            is_button = self.options.is_invoke
            is_whole_scene = min(fall_starts) <= timeline.first_frame(scene)
            self.from_here = self.start != scene.ridgelift.start if is_button else is_whole_scene
        if self.from_here:
            return f", carrying on from the bake that began at {min(fall_starts)}. To fall later instead, set Start and bake"
        for each, first in earlier:
            each.is_retimed = first in fall_starts
        return ""

    def finish(self, context: Any, result: Any) -> None:
        ((motions, hits), notes), cast, frames = result, self._cast, self._frames
        actors, settings = self._actors, self._settings
        del self._cast, self._actors
        keyed = self.write_keys(context, cast, dict(enumerate(motions)), frames, settings, self.preview)
        for index, performer in keyed.items():
            target = performer.target
            takes.note_hits(target, hits[index])
            walks.update_footfalls(target, actors[index], motions[index], frames, settings.blend_out > 0)
            takes.finish(target)
        self.conclude(context, list(keyed.values()), frames, [*self._notes, *notes], self._hint)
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
        if previewed := _previewed(context):
            return previewed
        rigs, props = performers.chosen_rigs(context), performers.props_to_bake(context)
        return [
            *rigs,
            *(each for each in props if not (rigs and finished_props.belongs_to_others(each, rigs))),
        ]

    def execute(self, context: Any) -> Any:
        def discard() -> None:
            baked = takes.baked_among(self._candidates(context))
            for each in baked:
                takes.discard(each)
            for note in followers.take_back(context, baked):
                self.report({"WARNING"}, note)
            context.scene.frame_set(context.scene.frame_current)

        _stop_playing(context)
        return self.change_scene(context, discard)
