"""What Bake Ragdoll, Bake Walk and their companions share.

A performer is a Blender object that is simulated: a character's armature, or a prop (a loose rigid object). A
clip is the animation that an earlier bake gave a prop. Notes are warnings for the user.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import bpy

from ...addon.physics.rigid import finished_props, keying, sampling
from ...addon.physics.rigid.simulated_objects import SimulatedObject
from ...addon.physics.soft import followers
from ...addon.runtime import jobs
from ...addon.scene import objects
from ...core.physics.rigid.engine import missing_engine
from ...core.physics.skeleton.settings import BakeSettings
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from ..base import JobOperator, Operator


class InPoseMode(Operator):
    """An operator after which an animator who was in Pose Mode is still in it."""

    def change_scene(self, context: Any, change: Any) -> Any:
        """Make the change in Object Mode, and return the operator's status."""
        was_posing = context.mode == "POSE"
        try:
            return super().change_scene(context, change)
        finally:
            if was_posing:
                bpy.ops.object.mode_set(mode="POSE")


class BodyBake(InPoseMode, JobOperator):
    """An operator that simulates characters and props in the worker, and then keys their motion."""

    def get_ready(self, context: Any, settings: BakeSettings, warm_up: Callable[[], None]) -> None:
        """Refuse a bake that cannot run. Otherwise have the worker start `warm_up`, and leave Edit Mode."""
        if reason := missing_engine():
            raise RidgeliftError(reason)
        sampling.frames_of(context.scene, settings)  # It checks Start and End.
        jobs.stand_by(warm_up)
        objects.leave_edit_mode(context)

    def write_keys(
        self,
        context: Any,
        performers: Sequence[SimulatedObject],
        motions: Mapping[int, Floats],
        frames: range,
        settings: BakeSettings,
        preview: bool = False,
    ) -> dict[int, SimulatedObject]:
        """Key the motions, and return the performers that were keyed, by index.

        `motions` has world matrices, (frames, bones, 4, 4), by each performer's index. A prop that this bake
        has nothing to do with keeps its clip.
        """
        props = finished_props.FinishedProps(performers, motions, frames)
        keyed = {index: performers[index] for index in motions if index not in props.kept}
        keying.write(
            context, list(keyed.values()), [motions[index] for index in keyed], frames, settings, preview
        )
        props.record()  # Each prop's new bake notes what a later one needs in order to keep it.
        return keyed

    def conclude(
        self, context: Any, keyed: Sequence[SimulatedObject], notes: Sequence[str], summary: str
    ) -> None:
        """Undo the soft-body bakes that followed the old motion, and report the notes and summary."""
        soft_body_notes = followers.take_back(context, [performer.target for performer in keyed])
        for note in (*notes, *soft_body_notes):
            self.report({"WARNING"}, note)
        self.report({"INFO"}, summary)


def summary_of(keyed: Sequence[SimulatedObject], frames: range) -> str:
    """Return the report of a finished bake."""
    subject = keyed[0].name if len(keyed) == 1 else f"{len(keyed)} objects"
    return f"Baked {subject} from frame {frames[0]} to {frames[-1]}"
