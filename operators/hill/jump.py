"""Baking a jump, and reporting on one."""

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
from ...addon.scene.animated_colliders import ColliderSampler, keeping_frame
from ...addon.session import flight_files
from ...addon.site.hill import hills
from ...addon.sports import jumpers
from ...core import tasks
from ...core.physics.rigid.actor import Environment
from ...core.runtime.errors import RidgeliftError
from ...core.runtime.files import check_output
from ...core.sports.ski_jump import figure
from ...core.sports.ski_jump.settings import JumpSettings
from ..base import JobOperator, Viewing


class _OnHill(JobOperator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if hills.chosen(context) else hills.NONE_CHOSEN

    def tell(self, facts: dict[str, Any], notes: list[str]) -> None:
        jump = f"{facts['score']['distance']:.1f} m from gate {facts['gate']}, {facts['landing']}"
        self.report({"INFO"}, f"{jump}: {facts['score']['total']:.1f} points")
        for note in notes:
            self.report({"WARNING"}, note)


@with_settings(JumpSettings)
class RIDGELIFT_OT_bake_jump(_OnHill):
    """Animate a jumper down the hill, with a camera behind and one beside"""

    bl_idname = "ridgelift.bake_jump"
    bl_label = "Bake Jump"

    rig: StringProperty(
        name="Jumper", description="The name of a humanoid's armature. Without one, a jumper is added"
    )

    def begin(self, context: Any) -> Job[Any]:
        context.view_layer.update()
        hill, scene = hills.required(context), context.scene
        self._hill = hill.session_uid
        self._rider = jumpers.performer_named(context, self.rig) if self.rig else None
        humanoid = jumpers.humanoid_of(context, self._rider) if self._rider else None
        self._jump = hills.profile_of(hill), JumpSettings.taken_from(self), *hills.stance(hill, scene)
        self._humanoid = humanoid
        return self._job_among_colliders(context)

    def _job_among_colliders(self, context: Any, least_frames: int = 0) -> Job[Any]:
        """Only a fall needs the colliders, but only the worker can tell a fall."""
        scene, carried = context.scene, [self._rider.target] if self._rider else []
        with keeping_frame(scene), followers.unbaked(context, carried):
            frames = range(scene.frame_start, max(scene.frame_end + 1, scene.frame_start + least_frames))
            scenery = ColliderSampler.of(context, attachments.apart_from(context, carried), frames)
            for frame in frames if scenery.tracked else ():
                scene.frame_set(frame)
                scenery.sample(context)
        self._frames_known = len(frames) if scenery.tracked else inf
        stage = replace(
            scenery.environment(scene, frames.start), gravity=Environment.gravity
        )  # as in the flight
        return Job(tasks.bake_jump, *self._jump, stage, self._humanoid)

    def finish(self, context: Any, result: Any) -> None:
        (motion, *_, facts), _ = result
        if facts["landing"] == "fall" and len(motion) > self._frames_known:
            # The fall outlasts the scene's range, and the colliders go on moving.
            result = self._job_among_colliders(context, len(motion)).result()
        (motion, (places, turns), follow, side, facts), notes = result
        if self._rider:
            jumper = jumpers.animate(context, self._rider, motion)
            notes = [*notes, *followers.take_back(context, [jumper])]
            subject, name = jumper, jumper.name
            for index, hand in enumerate(("Left", "Right")):
                ski = places[:, index], turns[:, index]
                baked_objects.bake_prop(context, subject, f"{name} {hand} Ski", figure.ski(), *ski)
        else:
            subject, name = objects.by_uid().get(self._hill), "Jumper"
            if not subject:
                raise RidgeliftError("the hill was deleted during the bake")
            cameras = [f"{name} Follow Camera", f"{name} Side Camera"]
            baked_objects.leave_with_kept_figure(context, subject, name, figure.SKELETON, cameras)
            jumper = baked_objects.bake_figure(
                context, subject, name, figure.jumper(), figure.SKELETON, motion
            )
        baked_objects.bake_camera(context, subject, f"{name} Follow Camera", follow[0], follow[1], 26)
        baked_objects.bake_camera(context, subject, f"{name} Side Camera", side[0], side[1], 32)
        objects.select_only(context, [jumper])
        self.tell(facts, notes)


@with_settings(JumpSettings)
class RIDGELIFT_OT_report_jump(Viewing, _OnHill):
    """Plot the flight and the landings, and sweep 10,000 jumps for where the hill is dangerous"""

    bl_idname = "ridgelift.report_jump"
    bl_label = "Plot and Sweep"
    bl_options = set()

    filepath: StringProperty(
        name="Page",
        description="By default, among the flights",
        subtype="FILE_PATH",
        options={"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH,
    )

    def begin(self, context: Any) -> Job[Any]:
        hill = hills.required(context)
        self._page = Path(bpy.path.abspath(self.filepath)) if self.filepath else flight_files.new_page()
        check_output(self._page, (".html",))
        return Job(
            tasks.report_jump,
            hill.name,
            hills.profile_of(hill),
            JumpSettings.taken_from(self),
            0,
            self._page,
        )

    def finish(self, context: Any, result: Any) -> None:
        self.tell(*result)
        if self.options.is_invoke:
            bpy.ops.wm.url_open(url=self._page.resolve().as_uri())
