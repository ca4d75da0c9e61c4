"""What the bake buttons and their companions share.

Every bake is of one world, and the buttons differ in their selection. Notes are warnings for the user.
"""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty

from ...addon.physics.rigid import sampling
from ...addon.physics.rigid.carried_props import CarriedProps
from ...addon.physics.world import reading, writing
from ...addon.physics.world.selections import Selection
from ...addon.runtime import jobs
from ...addon.scene import objects, timeline
from ...core import tasks
from ...core.physics.rigid.engine import missing_engine
from ...core.physics.world.settings import WorldBakeSettings
from ...core.runtime.errors import RidgeliftError
from ..base import JobOperator, Operator

_WALK_BLEND = 0.25  # s over which a walk that is carried on fades into its new start, from standing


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


class WorldBakeOperator(InPoseMode, JobOperator):
    """An operator that simulates its `selection` as one world in the worker, and then writes the motion."""

    reads_sites = True
    nothing_chosen = ""  # why it is disabled when its selection is empty

    if TYPE_CHECKING:
        preview: bool
        from_here: bool
    else:
        preview: BoolProperty(
            name="Preview",
            description="Play it, to keep or discard. The next preview replaces it",
            options={"SKIP_SAVE"},
        )
        from_here: BoolProperty(
            name="From Here",
            description="Keep an earlier bake up to Start and carry on from it, instead of replacing it",
            options={"SKIP_SAVE"},
        )

    @staticmethod
    def selection(context: Any) -> Selection:
        """Return the objects that it bakes."""
        raise NotImplementedError

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if cls.selection(context).objects else cls.nothing_chosen

    def given(self, name: str, default: Any = None) -> Any:
        """Return a property's value if the caller has set it, and otherwise the default."""
        return getattr(self, name) if self.properties.is_property_set(name) else default

    def settings(self) -> WorldBakeSettings:
        """Return its own settings, with the defaults of those that it does not have."""
        defaults = asdict(WorldBakeSettings())
        return WorldBakeSettings(**{name: getattr(self, name, value) for name, value in defaults.items()})

    def begin(self, context: Any) -> jobs.Job[Any]:
        """Read the scene, and return the job that simulates it."""
        return self.start_job(context, self.given("from_here"))

    def start_job(self, context: Any, from_here: bool | None, speed: float | None = None) -> jobs.Job[Any]:
        """Do what `begin` does. The arguments are as the reader takes them."""
        selection, settings = self.selection(context), self.settings()
        self.get_ready(context, selection, settings)
        self._reading = read = reading.read(context, selection, settings, from_here, speed)
        if selection.walkers and self.given("from_here") and not settings.blend_in:
            frames = min(
                round(_WALK_BLEND * read.setup.environment.fps), len(read.frames) - settings.blend_out
            )
            settings = replace(settings, blend_in=frames)
        self._settings = settings
        self._carried = CarriedProps(read.performers, read.setup)
        return jobs.Job(tasks.bake_world, self._carried.setup_without(), settings)

    def get_ready(self, context: Any, selection: Selection, settings: WorldBakeSettings) -> None:
        """Refuse a bake that cannot run. Otherwise have the worker load its solvers, and leave Edit Mode."""
        is_rigid = selection.characters or selection.props
        if is_rigid and (reason := missing_engine()):
            raise RidgeliftError(reason)
        sampling.frames_of(context.scene, settings)  # It checks Start and End.
        if is_rigid:
            jobs.stand_by(tasks.warm_up_walks if selection.walkers else tasks.warm_up_ragdolls)
        else:
            jobs.stand_by(tasks.warm_up_soft_bodies)
        if selection.soft_bodies and context.mode not in ("OBJECT", "POSE"):
            bpy.ops.object.mode_set(mode="OBJECT")
        objects.leave_edit_mode(context)

    def finish(self, context: Any, result: Any) -> None:
        """Write the simulated motion, which is a `WorldBake`, and play it if it is a preview."""
        read, carried = self._reading, self._carried
        del self._reading, self._carried  # Blender keeps a finished operator, and these are large.
        baked, notes = writing.write(context, read, carried, result, self._settings, self.preview)
        subject = baked[0].name if len(baked) == 1 else f"{len(baked)} objects"
        summary = f"Baked {subject} from frame {read.frames[0]} to {read.frames[-1]}"
        if read.earlier_start is not None:
            summary += f", carrying on from the bake that began at {read.earlier_start}"
        self.conclude(context, notes, summary, read.frames.start)

    def conclude(self, context: Any, notes: list[str], summary: str, first_frame: int) -> None:
        """Report the notes and the summary, and play a preview from its first frame."""
        for note in notes:
            self.report({"WARNING"}, note)
        self.report({"INFO"}, summary)
        if self.preview and context.screen and not bpy.app.background:
            context.scene.frame_set(timeline.timeline_frame(context.scene, first_frame))
            if not context.screen.is_animation_playing:
                bpy.ops.screen.animation_play()
