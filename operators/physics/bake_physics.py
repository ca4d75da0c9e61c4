"""Bake Physics, and the three operators that bake the same world with a narrower selection.

A prop is a loose rigid object, and a cycle is one looping stride of a walk.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bpy.props import FloatProperty

from ...addon.physics.rigid import selection, walks
from ...addon.physics.rigid.selection import NONE_CHOSEN as NO_CHARACTER
from ...addon.physics.soft import followers
from ...addon.physics.world import reading, selections
from ...addon.physics.world.selections import Selection
from ...addon.runtime import jobs
from ...addon.runtime.settings import with_settings
from ...core import tasks
from ...core.physics.locomotion.settings import GaitSettings, WalkBakeSettings
from ...core.physics.skeleton.settings import BakeSettings
from ...core.physics.soft.settings import SoftBakeSettings
from ...core.physics.world.settings import WorldBakeSettings
from .base import WorldBakeOperator

NONE_CHOSEN = "Select the meshes to make soft"
_SPEED = GaitSettings.declared()["speed"]


@with_settings(WorldBakeSettings)
class RIDGELIFT_OT_bake_physics(WorldBakeOperator):
    """Simulate the selected characters, meshes and curves, with every loose prop. Originals are kept"""

    bl_idname = "ridgelift.bake_physics"
    bl_label = "Bake Physics"
    selection = staticmethod(selections.for_physics)
    nothing_chosen = "Select characters, meshes or curves"


@with_settings(BakeSettings)
class RIDGELIFT_OT_bake_ragdoll(WorldBakeOperator):
    """Simulate the selected characters and every loose prop. Each gets a new action, and the old is kept"""

    bl_idname = "ridgelift.bake_ragdoll"
    bl_label = "Bake Ragdoll"
    selection = staticmethod(selections.for_ragdolls)
    nothing_chosen = NO_CHARACTER


@with_settings(SoftBakeSettings)
class RIDGELIFT_OT_bake_soft_body(WorldBakeOperator):
    """Simulate the selected meshes together, as jelly, cloth, rope or wobble. Their originals are kept"""

    bl_idname = "ridgelift.bake_soft_body"
    bl_label = "Bake Soft Body"
    selection = staticmethod(selections.for_soft_bodies)
    nothing_chosen = NONE_CHOSEN

    def begin(self, context: Any) -> jobs.Job[Any]:
        """Return the job. Unless From Here is asked for, every soft body starts from its original."""
        return self.start_job(context, self.from_here)


@with_settings(WalkBakeSettings)
class RIDGELIFT_OT_bake_walk(WorldBakeOperator):
    """Let the selected characters walk, along their paths or the way they face. The old actions are kept"""

    bl_idname = "ridgelift.bake_walk"
    bl_label = "Bake Walk"
    selection = staticmethod(selections.for_walks)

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
        return None if selection.walkers(context) else NO_CHARACTER

    def begin(self, context: Any) -> jobs.Job[Any]:
        """Return the job that simulates the walks or the cycle. What played before Start is kept."""
        settings = self.settings()
        if not self.cycle:
            return self.start_job(context, self.given("from_here", not settings.loop), self.given("speed"))
        # A cycle is of one character alone, and needs only its first pose.
        walker = selection.walkers(context)[:1]
        self.get_ready(context, Selection(walker, walker), settings)
        first = settings.start or context.scene.frame_start
        self._settings = replace(settings, start=first, end=first + 1, blend_in=0, blend_out=0, loop=False)
        self._reading = reading.read(
            context, Selection(walker, walker), self._settings, from_here=True, speed=self.given("speed")
        )
        # It is walked on level ground, with the gait settings of the first frame.
        setup = self._reading.setup
        no_colliders = replace(setup.environment, static_colliders=(), moving_colliders=())
        return jobs.Job(tasks.bake_walk_cycle, setup.actors[0], setup.goals[0].gait[0], no_colliders)

    def finish(self, context: Any, result: Any) -> None:
        """Key the motion. For a cycle, `result` is its bones' world matrices, its footfalls and its speed."""
        if not self.cycle:
            super().finish(context, result)
            return
        (walker,), first = self._reading.performers, self._reading.frames.start
        del self._reading  # Blender keeps a finished operator, and this is large.
        motion, footfalls, speed = result
        walks.write_cycle(context, walker, motion, footfalls, first, self._settings, self.preview)
        summary = f"Baked a cycle of {len(motion) - 1} frames: move the armature at {speed:.2f} m/s"
        self.conclude(context, followers.take_back(context, [walker.target]), summary, first)
