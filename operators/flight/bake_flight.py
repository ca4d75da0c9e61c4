"""Bake Flight."""

from typing import Any

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import baked_objects, objects
from ...addon.session import flight_files
from ...addon.ui import flight_review
from ...core import tasks
from ...core.sports.flight import models
from ...core.sports.flight.settings import ClipSettings
from ..base import JobOperator
from .review_flight import flight_file


@with_settings(ClipSettings)
class RIDGELIFT_OT_bake_flight(JobOperator):
    """Turn a recorded flight into a new camera or rigged hawk, animated from the scene's first frame"""

    bl_idname = "ridgelift.bake_flight"
    bl_label = "Bake Flight"

    filepath: flight_file()

    def begin(self, context: Any) -> Job[Any]:
        self._chosen = chosen = ClipSettings.taken_from(self)
        fps = context.scene.render.fps / context.scene.render.fps_base
        self._path = path = flight_review.chosen(self.filepath)
        return Job(tasks.hawk_clip if chosen.clip == "HAWK" else tasks.camera_clip, path, chosen.flyer, fps)

    def finish(self, context: Any, result: Any) -> None:
        flyer = self._chosen.flyer
        flight = flight_files.identity(self._path)
        who = f"Hawk {flyer}" if flyer else "Flight"
        if self._chosen.clip == "CAMERA":
            added = baked_objects.bake_camera(context, flight, f"{who} Camera", *result)
        else:
            added = baked_objects.bake_figure(
                context, flight, who if flyer else "Flight Hawk", models.hawk(), models.SKELETON, result
            )
        objects.select_only(context, [added])
