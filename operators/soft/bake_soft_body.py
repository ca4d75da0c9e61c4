"""Bake Soft Body, and the way back."""

from typing import Any

import bpy

from ...addon.physics.rigid import sampling
from ...addon.physics.soft import originals, reading, writing
from ...addon.runtime import jobs
from ...addon.runtime.settings import with_settings
from ...addon.runtime.transaction import Transaction
from ...addon.scene import objects
from ...core import tasks
from ...core.physics.soft import loops
from ...core.physics.soft.settings import SoftBakeSettings
from ..base import JobOperator, Operator

NONE_CHOSEN = "Select the meshes to make soft"


@with_settings(SoftBakeSettings)
class RIDGELIFT_OT_bake_soft_body(JobOperator):
    """Simulate the selected meshes together, as jelly or as wobble. Their original meshes are kept"""

    bl_idname = "ridgelift.bake_soft_body"
    bl_label = "Bake Soft Body"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if reading.chosen(context) else NONE_CHOSEN

    def begin(self, context: Any) -> jobs.Job[Any]:
        settings = SoftBakeSettings.taken_from(self)
        self._frames = frames = sampling.frames_of(context.scene, settings)
        jobs.stand_by(tasks.warm_up_soft_bodies)
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        played = range(frames.start, frames.stop + loops.overrun(len(frames), settings.loop))
        shot = reading.gather(context, reading.chosen(context), played, settings.subdivide, not settings.loop)
        self._parts, self._notes = shot.parts, shot.notes
        return jobs.Job(
            tasks.bake_soft_bodies, shot.bodies, shot.environment, shot.waters, len(frames), settings
        )

    def finish(self, context: Any, result: Any) -> None:
        (clips, notes), parts, frames = result, self._parts, self._frames
        for note in (*self._notes, *notes, *writing.write(context, parts, clips, frames.start)):
            self.report({"WARNING"}, note)
        who = parts[0].name if len(parts) == 1 else f"{len(parts)} soft bodies"
        self.report({"INFO"}, f"Baked {who} from frame {frames[0]} to {frames[-1]}")


class RIDGELIFT_OT_discard_soft_body(Operator):
    """Give the selected meshes back their original shape and modifiers"""

    bl_idname = "ridgelift.discard_soft_body"
    bl_label = "Back to Original"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        baked = list(filter(originals.is_baked, reading.chosen(context)))
        return objects.first_linked(baked) if baked else "Nothing selected has a soft bake"

    def execute(self, context: Any) -> Any:
        def discard() -> None:
            with Transaction() as changes:
                for note in originals.step_back(changes, reading.chosen(context)):
                    self.report({"WARNING"}, note)
                changes.commit()

        return self.change_scene(context, discard)
