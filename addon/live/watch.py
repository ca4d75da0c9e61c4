"""Keeping a flight's colliders true to a scene that is edited, or undone, under it."""

import hashlib
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import bpy

from ...core import tasks
from ...core.physics.collision.collider import StaticCollider
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from ..runtime.jobs import Job
from ..scene import colliders
from ..sports import airspace

_SETTLE = 0.5  # seconds without an edit

if TYPE_CHECKING:
    from ...core.sports.flight.arena import Arena


class SceneSnapshot:
    """What a scene gives a flight."""

    def __init__(self, context: Any, stand_ins: Collection[int] = ()) -> None:
        """`stand_ins` are the session_uids of objects that the flight hides, which counts as no edit."""
        self.stand_ins = stand_ins
        self.frame: int = context.scene.frame_current
        owned = colliders.with_owners(context, None)
        self.shapes: list[StaticCollider] = [shape for _, shape in owned]
        self.thermals: Floats = airspace.thermals(context)
        self.gates: Floats = airspace.gates(context)
        self.names = [shape.name for shape in self.shapes]
        digest = hashlib.sha256(self.thermals.tobytes() + self.gates.tobytes())
        watched = [shape for owner, shape in owned if owner.session_uid not in stand_ins]
        for shape in sorted(watched, key=lambda shape: shape.name):
            for array in (shape.vertices, shape.faces, shape.matrices):
                digest.update(array.tobytes())
        self.fingerprint = digest.digest()

    def start_job(
        self, function: "Callable[[list[StaticCollider], Floats, Floats, float], Arena]", start_height: float
    ) -> "Job[Arena]":
        shapes, self.shapes = self.shapes, []  # The arena will hold them.
        return Job(function, shapes, self.thermals, self.gates, start_height)


class SceneWatch:
    def __init__(self, survey: SceneSnapshot, start_height: float) -> None:
        self.survey, self._start_height = survey, start_height
        self._quiet_for: float | None = None
        self._job: Job[Arena] | None = None
        handlers = bpy.app.handlers
        self._lists: list[Any] = [handlers.depsgraph_update_post, handlers.undo_post, handlers.redo_post]
        for each in self._lists:
            each.append(self.touch)

    def touch(self, *_: object) -> None:
        self._quiet_for = 0.0

    @property
    def is_busy(self) -> bool:
        return self._quiet_for is not None or self._job is not None

    def new_arena(self, context: Any, seconds: float) -> Any:
        """The edited scene's, once the worker has built it. Until then the flight keeps the one it has."""
        if self._job:
            if not self._job.is_done:
                return None
            job, self._job = self._job, None
            try:
                return job.result()
            except RidgeliftError as error:
                print(f"Ridgelift flies on with the scene as it was: {error}")
        elif self._quiet_for is None:
            # A change of frame is no update of the depsgraph. Playback is followed once it stops.
            if context.scene.frame_current != self.survey.frame and not context.screen.is_animation_playing:
                self.touch()
        else:
            self._quiet_for += seconds
            if self._quiet_for > _SETTLE:
                survey, self._quiet_for = SceneSnapshot(context, self.survey.stand_ins), None
                self.survey.frame = survey.frame
                if survey.fingerprint != self.survey.fingerprint:
                    self.survey, self._job = survey, survey.start_job(tasks.build_arena, self._start_height)
        return None

    def stop(self) -> None:
        for each in self._lists:
            each.remove(self.touch)
        if self._job:
            self._job.cancel()
