"""The operators that bake the selected meshes as soft bodies, and that undo such a bake."""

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
from ...core.physics.soft.clips import Clip
from ...core.physics.soft.settings import SoftBakeSettings
from ..base import JobOperator, Operator

NONE_CHOSEN = "Select the meshes to make soft"


@with_settings(SoftBakeSettings)
class RIDGELIFT_OT_bake_soft_body(JobOperator):
    """Simulate the selected meshes together, as jelly or as wobble. Their original meshes are kept"""

    bl_idname = "ridgelift.bake_soft_body"
    bl_label = "Bake Soft Body"
    reads_sites = True

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if reading.selected_meshes(context) else NONE_CHOSEN

    def begin(self, context: Any) -> jobs.Job[Any]:
        """Switch to Object Mode, read the scene, and return the job that simulates it."""
        settings = SoftBakeSettings.taken_from(self)
        frames = sampling.frames_of(context.scene, settings)
        jobs.stand_by(tasks.warm_up_soft_bodies)  # The worker loads while the scene is read.
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        # A loop is simulated past its end, and its start is faded in from there.
        simulated = range(frames.start, frames.stop + loops.overrun(len(frames), settings.loop))
        sampled = reading.gather(
            context,
            reading.selected_meshes(context),
            simulated,
            settings.subdivide,
            hold_at_end=not settings.loop,
        )
        self._frames = frames
        self._parts = sampled.parts  # the Blender side of each body, in the same order
        self._notes = sampled.notes
        return jobs.Job(
            tasks.bake_soft_bodies, sampled.bodies, sampled.environment, sampled.waters, len(frames), settings
        )

    def finish(self, context: Any, result: tuple[list[Clip], list[str]]) -> None:
        """Write each body's motion into its mesh, and report the warnings of every stage.

        `result` has a clip, which is the stored motion, for each body, and the simulation's warnings.
        """
        clips, simulation_notes = result
        writing_notes = writing.write(context, self._parts, clips, self._frames.start)
        for note in (*self._notes, *simulation_notes, *writing_notes):
            self.report({"WARNING"}, note)
        subject = self._parts[0].name if len(self._parts) == 1 else f"{len(self._parts)} soft bodies"
        self.report({"INFO"}, f"Baked {subject} from frame {self._frames[0]} to {self._frames[-1]}")


class RIDGELIFT_OT_discard_soft_body(Operator):
    """Give the selected meshes back their original shape and modifiers"""

    bl_idname = "ridgelift.discard_soft_body"
    bl_label = "Back to Original"

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None."""
        baked = list(filter(originals.is_baked, reading.selected_meshes(context)))
        return objects.linked_data_message(baked) if baked else "Nothing selected has a soft bake"

    def execute(self, context: Any) -> Any:
        def discard() -> None:
            with Transaction() as changes:
                for note in originals.undo_bakes(changes, reading.selected_meshes(context)):
                    self.report({"WARNING"}, note)
                changes.commit()

        return self.change_scene(context, discard)
