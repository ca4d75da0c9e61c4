"""Bake Walk, which simulates characters that walk, and keys their motion.

A performer is a Blender object that is simulated: a walker's armature, or a prop (a loose rigid object). Its
actor is the same as arrays, for the worker. A goal is a walker's path or target, with its gait settings at
each frame. A cycle is one looping walk, and footfalls are the moments at which feet land.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bpy.props import FloatProperty

from ...addon.physics.rigid import bake_actions, goals, sampling, selection, walks
from ...addon.physics.rigid.carried_props import CarriedProps
from ...addon.physics.rigid.simulated_objects import SimulatedObject
from ...addon.physics.soft import followers
from ...addon.runtime import jobs
from ...addon.runtime.settings import with_settings
from ...core import tasks
from ...core.physics.locomotion.settings import GaitSettings, WalkBakeSettings
from .base import BodyBake, summary_of

_SPEED = GaitSettings.declared()["speed"]


@with_settings(WalkBakeSettings)
class RIDGELIFT_OT_bake_walk(BodyBake):
    """Let the selected characters walk, along their paths or the way they face. The old actions are kept"""

    bl_idname = "ridgelift.bake_walk"
    bl_label = "Bake Walk"
    reads_sites = True

    if TYPE_CHECKING:
        cycle: bool
    speed: FloatProperty(
        name=_SPEED.label_with_unit,
        description="If given, it overrides each character's own Speed, and any keys on that",
        default=_SPEED.default,
        min=_SPEED.minimum,
        max=_SPEED.maximum,
        options={"SKIP_SAVE"},
    )

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if selection.walkers(context) else selection.NONE_CHOSEN

    def begin(self, context: Any) -> jobs.Job[Any]:
        """Sample the scene, and return the job that simulates the walks or the cycle."""
        settings = WalkBakeSettings.taken_from(self)
        self.get_ready(context, settings, tasks.warm_up_walks)
        rigs = selection.walkers(context)
        props = selection.props_to_bake(context)
        if settings.cycle:  # A cycle is of one character alone, and needs only its first pose.
            rigs, props = rigs[:1], []
            first = settings.start or context.scene.frame_start
            settings = replace(settings, start=first, end=first + 1, blend_in=0, blend_out=0)
        self._settings = settings
        speed = self.speed if self.properties.is_property_set("speed") else None
        samplers = [goals.GoalSampler(context, rig, [*rigs, *props], speed) for rig in rigs]
        # A baked soft body on a rig has replaced its skin, which the ragdoll must be fitted to.
        with followers.unbaked(context, rigs):
            self._performers = SimulatedObject.all_of(context, rigs, props)
            sampled = sampling.gather(
                context,
                self._performers,
                settings,
                [sampler.sample for sampler in samplers],
                needs_floor=False,
            )
        self._frames, self._notes = sampled.frames, sampled.notes
        walker_goals = {index: sampler.goal() for index, sampler in enumerate(samplers)}
        if settings.cycle:
            # A cycle is walked on level ground, with the gait settings of the first frame.
            no_colliders = replace(sampled.environment, static_colliders=(), moving_colliders=())
            return jobs.Job(tasks.bake_walk_cycle, sampled.actors[0], walker_goals[0].gait[0], no_colliders)
        self._carried = CarriedProps(self._performers, sampled, walker_goals)
        environment = self._carried.environment_without()  # It hides the props that the walkers hold.
        return jobs.Job(tasks.bake_walks, sampled.actors, walker_goals, environment, settings)

    def finish(self, context: Any, result: Any) -> None:
        """Key the simulated motion. `result` is as `_finish_cycle` or `_finish_walks` takes it."""
        simulated = self._performers
        del self._performers  # Blender keeps a finished operator, and these are large.
        if self._settings.cycle:
            self._finish_cycle(context, simulated[0], result)
        else:
            self._finish_walks(context, simulated, result)

    def _finish_cycle(self, context: Any, walker: SimulatedObject, result: Any) -> None:
        """Key a looping walk, from its bones' world matrices, its footfalls and its speed."""
        motion, footfalls, speed = result
        walks.write_cycle(context, walker, motion, footfalls, self._frames.start, self._settings)
        bake_actions.finish(walker.target, "Walk Cycle")
        summary = f"Baked a cycle of {len(motion) - 1} frames: move the armature at {speed:.2f} m/s"
        self.conclude(context, [walker], [], summary)

    def _finish_walks(self, context: Any, simulated: list[SimulatedObject], result: Any) -> None:
        """Key the walkers and the props.

        `result` is (motions, footfalls, falls, notes). Each actor's motion is its bones' world matrices at
        each frame. The footfalls and the frame of any fall are keyed by walker, and the notes are warnings.
        """
        frames = self._frames
        motions, footfalls, falls, notes = result
        motions = self._carried.add_to(motions, falls, self._settings)
        del self._carried
        keyed = self.write_keys(context, simulated, motions, frames, self._settings)
        # A prop that is held throughout gets no motion, since its parent bone carries it.
        still_carried = (prop.target for index, prop in enumerate(simulated) if index not in motions)
        for prop in still_carried:
            if bake_actions.record_of(prop):
                bake_actions.discard(prop)  # An earlier fall dropped it.
                context.scene.frame_set(context.scene.frame_current)
        for index, steps in footfalls.items():
            walks.finish_walk(simulated[index].target, steps, frames)
        for index, performer in keyed.items():
            # The new action replaces the last one that has the same label.
            bake_actions.finish(performer.target, "Walk" if index in footfalls else bake_actions.RAGDOLL)
        baked = list(keyed.values())
        self.conclude(context, baked, [*self._notes, *notes], summary_of(baked, frames))
