"""Bake Flight, which turns a recording into keyframes on a camera or a rigged hawk."""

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
        """Return the job that resamples the recording at the scene's frame rate."""
        self._settings = ClipSettings.taken_from(self)
        fps = context.scene.render.fps / context.scene.render.fps_base
        self._path = flight_review.chosen(self.filepath)
        resample = tasks.hawk_clip if self._settings.clip == "HAWK" else tasks.camera_clip
        return Job(resample, self._path, self._settings.flyer, fps)

    def finish(self, context: Any, result: Any) -> None:
        """Add the animated object. `result` is a camera's positions and rotations, or a hawk's poses."""
        flyer = self._settings.flyer  # 0 for the player, or the number of an AI hawk
        flight = flight_files.identity(self._path)  # A later bake of the same flight reuses its objects.
        name = f"Hawk {flyer}" if flyer else "Flight"
        if self._settings.clip == "CAMERA":
            added = baked_objects.bake_camera(context, flight, f"{name} Camera", *result)
        else:
            added = baked_objects.bake_figure(
                context, flight, name if flyer else "Flight Hawk", models.hawk(), models.SKELETON, result
            )
        objects.select_only(context, [added])
