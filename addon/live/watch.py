"""Rebuilding a flight's colliders when the scene is edited, or an edit is undone, during the flight.

The arena is the scene as a flight needs it: colliders, air and gates. The worker is the background process
that runs jobs. `start_height` is the Z at which the flight started, in metres.
"""

import hashlib
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import bpy

from ...core import tasks
from ...core.physics.collision.animation import Loop
from ...core.physics.collision.collider import StaticCollider
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from ..runtime.jobs import Job
from ..site.dressing import live_plants
from ..sports import airspace
from .animation import SampledAnimation

_DEBOUNCE_SECONDS = 0.5  # without an edit, before the scene is read again

if TYPE_CHECKING:
    from ...core.sports.flight.arena import Arena


class SceneSnapshot:
    """The colliders, thermals and gates of a scene at one frame, with a hash to tell when they change."""

    def __init__(self, context: Any, stand_ins: Collection[int], loop: Loop | None) -> None:
        """Read the scene at its current frame, and what moves in it through any loop.

        `stand_ins` are the session_uids of objects that the flight hides. They are left out of the hash, so
        that hiding them is not taken for an edit.
        """
        self.stand_ins = stand_ins
        self.frame: int = context.scene.frame_current
        self.loop = loop
        hidden = [each for each in context.view_layer.objects if each.session_uid in stand_ins]
        sampled = SampledAnimation.of(context, loop, left_out=hidden)
        self.notes = sampled.notes
        self.is_animated = sampled.animation is not None
        self._animation = sampled.animation
        owned = sampled.still_colliders(context)
        self.shapes: list[StaticCollider] = [shape for _, shape in owned]
        self.thermals: Floats = airspace.thermals(context)
        self.gates: Floats = airspace.gates(context)
        self.names = [shape.name for shape in self.shapes]
        digest = hashlib.sha256(self.thermals.tobytes() + self.gates.tobytes() + bytes(self.is_animated))
        watched: list[Any] = [shape for owner, shape in owned if owner.session_uid not in stand_ins]
        if sampled.animation:
            self.names += sampled.animation.names
            watched += sampled.animation.colliders
        for shape in sorted(watched, key=lambda shape: shape.name):
            for array in (shape.vertices, shape.faces, shape.matrices):
                digest.update(array.tobytes())
        self.fingerprint = digest.digest()

    def start_job(self, function: "Callable[..., Arena]", start_height: float) -> "Job[Arena]":
        """Return a job in which the worker builds the arena with `function`. Call it only once."""
        job = Job(function, self.shapes, self.thermals, self.gates, start_height, self._animation)
        self.shapes, self._animation = [], None  # The arena will hold them, and they are large.
        return job


class SceneWatch:
    """Waits for edits to stop, and then has the worker build a new arena if anything solid has changed."""

    def __init__(self, snapshot: SceneSnapshot, start_height: float) -> None:
        self.snapshot = snapshot
        self._start_height = start_height
        self._since_edit: float | None = None  # seconds, or None if no edit is waiting
        self._job: Job[Arena] | None = None
        handlers = bpy.app.handlers
        self._handler_lists: list[Any] = [
            handlers.depsgraph_update_post,
            handlers.undo_post,
            handlers.redo_post,
        ]
        for handler_list in self._handler_lists:
            handler_list.append(self._note_edit)

    def _note_edit(self, _scene: Any = None, depsgraph: Any = None) -> None:
        """Restart the wait for edits to stop. Blender calls this after an update, an undo or a redo."""
        if not (depsgraph and live_plants.are_all_that_changed(depsgraph)):
            self._since_edit = 0.0

    @property
    def is_busy(self) -> bool:
        """Whether an edit has yet to reach the flight."""
        return self._since_edit is not None or self._job is not None

    def new_arena(self, context: Any, dt: float) -> Any:
        """Return the edited scene's arena in the frame in which it is ready, and otherwise None.

        Call it in each frame, of `dt` seconds. Once edits have stopped, it reads the scene and starts the
        job.
        """
        if self._job:
            if not self._job.is_done:
                return None
            job = self._job
            self._job = None
            try:
                return job.result()
            except RidgeliftError as error:
                print(f"Ridgelift flies on with the scene as it was: {error}")
        elif self._since_edit is None:
            # A change of frame is no update of the depsgraph. Playback is followed once it stops.
            has_moved = context.scene.frame_current != self.snapshot.frame and not self.snapshot.is_animated
            if has_moved and not context.screen.is_animation_playing:
                self._note_edit()
        else:
            self._since_edit += dt
            if self._since_edit > _DEBOUNCE_SECONDS:
                snapshot = SceneSnapshot(context, self.snapshot.stand_ins, self.snapshot.loop)
                context.evaluated_depsgraph_get()  # What the reading has put back is no edit.
                self._since_edit = None
                self.snapshot.frame = snapshot.frame
                if snapshot.fingerprint != self.snapshot.fingerprint:
                    self.snapshot = snapshot
                    self._job = snapshot.start_job(tasks.prepare_flight, self._start_height)
        return None

    def stop(self) -> None:
        """Remove the handlers, and cancel any job."""
        for handler_list in self._handler_lists:
            handler_list.remove(self._note_edit)
        if self._job:
            self._job.cancel()
