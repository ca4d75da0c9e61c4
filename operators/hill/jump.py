"""The operators that bake a ski jump and report on one.

The jumper is the user's own armature, which is the character, or else a generated figure. A jump's `facts`
are its gate, landing and score, and notes are warnings for the user. Followers are baked soft bodies that
ride on the character, and go out of date when its motion changes.
"""

from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ...addon.physics.skeleton import attachments
from ...addon.physics.soft import followers
from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import baked_objects, objects
from ...addon.scene.animated_colliders import ColliderSampler, restoring_frame
from ...addon.session import flight_files
from ...addon.site.hill import hills
from ...addon.sports import jumpers
from ...core import tasks
from ...core.physics.rigid.actor import Environment
from ...core.runtime.errors import RidgeliftError
from ...core.runtime.files import check_output
from ...core.sports.ski_jump import figure
from ...core.sports.ski_jump.settings import JumpSettings
from ..base import JobOperator, ViewOperator

_FOLLOW_FOCAL_LENGTH = 26  # mm
_SIDE_FOCAL_LENGTH = 32  # mm
_NO_TARGET_DISTANCE = 0  # The start gate then comes from the settings.


class _OnHill(JobOperator):
    """An operator that simulates a jump on the chosen hill."""

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if hills.chosen(context) else hills.NONE_CHOSEN

    def report_jump(self, facts: dict[str, Any], notes: list[str]) -> None:
        """Report the jump's distance, landing and score, and any warnings."""
        jump = f"{facts['score']['distance']:.1f} m from gate {facts['gate']}, {facts['landing']}"
        self.report({"INFO"}, f"{jump}: {facts['score']['total']:.1f} points")
        for note in notes:
            self.report({"WARNING"}, note)


@with_settings(JumpSettings)
class RIDGELIFT_OT_bake_jump(_OnHill):
    """Animate a jumper down the hill, with a camera behind and one beside"""

    bl_idname = "ridgelift.bake_jump"
    bl_label = "Bake Jump"
    reads_sites = True

    rig: StringProperty(
        name="Jumper", description="The name of a humanoid's armature. Without one, a jumper is added"
    )

    def begin(self, context: Any) -> Job[Any]:
        """Return the job that simulates the jump."""
        context.view_layer.update()
        hill = hills.required(context)
        self._hill_uid = hill.session_uid
        self._character = jumpers.performer_named(context, self.rig) if self.rig else None
        self._humanoid = jumpers.humanoid_of(context, self._character) if self._character else None
        self._jump = (
            hills.profile_of(hill),
            JumpSettings.taken_from(self),
            *hills.placement(hill, context.scene),
        )
        return self._job_among_colliders(context)

    def _job_among_colliders(self, context: Any, min_frames: int = 0) -> Job[Any]:
        """Return the job, with the colliders that a fall would hit, sampled for at least `min_frames`."""
        scene = context.scene
        rigs = [self._character.target] if self._character else []
        frames = range(scene.frame_start, max(scene.frame_end + 1, scene.frame_start + min_frames))
        with restoring_frame(scene), followers.unbaked(context, rigs):
            colliders = ColliderSampler.of(context, attachments.apart_from(context, rigs), frames)
            for frame in frames if colliders.tracked else ():  # Only animated colliders need the frames.
                scene.frame_set(frame)
                colliders.sample(context)
        self._sampled_frames = len(frames) if colliders.tracked else inf
        # A fall has the Earth's gravity whatever the scene's is, as the flight before it does.
        environment = replace(colliders.environment(scene, frames.start), gravity=Environment.gravity)
        return Job(tasks.bake_jump, *self._jump, environment, self._humanoid)

    def finish(self, context: Any, result: Any) -> None:
        """Key the jumper and the cameras. A long fall is first simulated again, with colliders for all of it.

        `result` is ((motion, skis, follow camera, side camera, facts), notes). The motion has a pose for each
        frame, and the skis and cameras are pairs of positions and rotations.
        """
        (motion, *_, facts), _ = result
        if facts["landing"] == "fall" and len(motion) > self._sampled_frames:
            # The fall outlasts the scene's range, and the colliders go on moving.
            result = self._job_among_colliders(context, len(motion)).result()
        (motion, (ski_positions, ski_rotations), follow, side, facts), notes = result
        # A later bake with the same `subject` uses the same cameras, skis and figure again.
        if self._character:
            subject = jumper = jumpers.animate(context, self._character, motion)
            name = jumper.name
            notes = [*notes, *followers.take_back(context, [jumper])]
            for index, foot in enumerate(("Left", "Right")):
                path = ski_positions[:, index], ski_rotations[:, index]
                baked_objects.bake_prop(context, subject, f"{name} {foot} Ski", figure.ski(), *path)
        else:
            subject = objects.by_uid().get(self._hill_uid)
            if not subject:
                raise RidgeliftError("the hill was deleted during the bake")
            name = "Jumper"
            cameras = [f"{name} Follow Camera", f"{name} Side Camera"]
            # If the user has kept the last bake's figure, its cameras keep their animation too.
            baked_objects.leave_with_kept_figure(context, subject, name, figure.SKELETON, cameras)
            jumper = baked_objects.bake_figure(
                context, subject, name, figure.jumper(), figure.SKELETON, motion
            )
        for view, (positions, rotations), focal_length in (
            ("Follow", follow, _FOLLOW_FOCAL_LENGTH),
            ("Side", side, _SIDE_FOCAL_LENGTH),
        ):
            baked_objects.bake_camera(
                context, subject, f"{name} {view} Camera", positions, rotations, focal_length
            )
        objects.select_only(context, [jumper])
        self.report_jump(facts, notes)


@with_settings(JumpSettings)
class RIDGELIFT_OT_report_jump(ViewOperator, _OnHill):
    """Plot the flight and the landings, and sweep 10,000 jumps for where the hill is dangerous"""

    bl_idname = "ridgelift.report_jump"
    bl_label = "Plot and Sweep"
    bl_options = set()

    filepath: StringProperty(
        name="Page",
        description="The .html file to write. By default it goes in the folder of flights",
        subtype="FILE_PATH",
        options={"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH,
    )

    def begin(self, context: Any) -> Job[Any]:
        """Return the job that writes the report."""
        hill = hills.required(context)
        self._page = Path(bpy.path.abspath(self.filepath)) if self.filepath else flight_files.new_page()
        check_output(self._page, (".html",))
        return Job(
            tasks.report_jump,
            hill.name,
            hills.profile_of(hill),
            JumpSettings.taken_from(self),
            _NO_TARGET_DISTANCE,
            self._page,
        )

    def finish(self, context: Any, result: Any) -> None:
        """Report the jump, and open the page if a button started this. `result` is (facts, notes)."""
        self.report_jump(*result)
        if self.options.is_invoke:
            bpy.ops.wm.url_open(url=self._page.resolve().as_uri())
