"""Bake Walk."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bpy.props import FloatProperty

from ...addon.physics.rigid import goals, performers, sampling, takes, walks
from ...addon.physics.rigid.carried_props import CarriedProps
from ...addon.physics.soft import followers
from ...addon.runtime import jobs
from ...addon.runtime.settings import with_settings
from ...core import tasks
from ...core.physics.locomotion.settings import GaitSettings, WalkBakeSettings
from ..physics.bake_ragdoll import BodyBake

_SPEED = GaitSettings.declared()["speed"]


@with_settings(WalkBakeSettings)
class RIDGELIFT_OT_bake_walk(BodyBake):
    """Let the selected characters walk, along their paths or the way they face. The old actions are kept"""

    bl_idname = "ridgelift.bake_walk"
    bl_label = "Bake Walk"

    if TYPE_CHECKING:
        cycle: bool
    speed: FloatProperty(
        name=_SPEED.label_with_unit,
        description="If given, it holds in place of each character's own speed and its keys",
        default=_SPEED.default,
        min=_SPEED.minimum,
        max=_SPEED.maximum,
        options={"SKIP_SAVE"},
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if performers.walkers(context) else performers.NONE_CHOSEN

    def begin(self, context: Any) -> jobs.Job[Any]:
        self._settings = settings = WalkBakeSettings.taken_from(self)
        self.get_ready(context, settings, tasks.warm_up_walks)
        rigs, speed = (
            performers.walkers(context),
            self.speed if self.properties.is_property_set("speed") else None,
        )
        targets = rigs[:1] if settings.cycle else [*rigs, *performers.props_to_bake(context)]
        rigs = rigs[: len(targets)]
        dispatchers = [goals.GoalSampler(context, each, targets, speed) for each in rigs]
        if settings.cycle:
            first = settings.start or context.scene.frame_start
            settings = self._settings = replace(settings, start=first, end=first + 1, blend_in=0, blend_out=0)
        with followers.unbaked(context, rigs):
            self._cast = performers.SimulatedObject.all_of(context, rigs, targets[len(rigs) :])
            shot = sampling.gather(
                context, self._cast, settings, [each.note for each in dispatchers], needs_floor=False
            )
        self._frames, self._notes = shot.frames, shot.notes
        orders = dict(enumerate(each.goal() for each in dispatchers))
        if settings.cycle:
            return jobs.Job(
                tasks.bake_walk_cycle,
                shot.actors[0],
                orders[0].gait[0],
                replace(shot.environment, static_colliders=(), moving_colliders=()),
            )
        self._carried = CarriedProps(self._cast, shot, orders)
        return jobs.Job(tasks.bake_walks, shot.actors, orders, self._carried.environment_without(), settings)

    def finish(self, context: Any, result: Any) -> None:
        cast, frames = self._cast, self._frames
        del self._cast
        if self._settings.cycle:
            walks.write_cycle(context, cast[0], result, frames.start, self._settings)
            takes.finish(cast[0].target, "Walk Cycle")
            for note in followers.take_back(context, [cast[0].target]):
                self.report({"WARNING"}, note)
            motion, _, speed = result
            self.report({"INFO"}, f"Baked a cycle of {len(motion) - 1} frames: carry it at {speed:.2f} m/s")
            return
        motions, footfalls, notes = result
        motions = self._carried.add_to(motions, notes, self._settings)
        del self._carried
        keyed = self.write_keys(context, cast, motions, frames, self._settings)
        for still_held in (each.target for index, each in enumerate(cast) if index not in motions):
            if takes.record_of(still_held):
                takes.discard(still_held)  # An earlier fall dropped it.
                context.scene.frame_set(context.scene.frame_current)
        for number, own in footfalls.items():
            walks.name_walk(cast[number].target, own, frames)
        for number, performer in keyed.items():
            takes.finish(performer.target, "Walk" if number in footfalls else takes.RAGDOLL)
        self.conclude(context, list(keyed.values()), frames, [*self._notes, *notes])
