"""The base classes of all operators, which give them clear errors, one undo step, and background jobs.

A job is a call of a core function in a worker process. A `RidgeliftError` is an error that the user can put
right, and is reported as the operator's own.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

from ..addon.runtime import status
from ..addon.runtime.jobs import Job
from ..addon.runtime.transaction import all_or_nothing
from ..addon.site import updates
from ..addon.site.suspension import updates_suspended
from ..core.runtime.errors import RidgeliftError

_POLL_SECONDS = 0.05  # between checks on a background job


class Operator(bpy.types.Operator):
    """An operator that changes the scene in one undo step, and says why when it is disabled."""

    bl_options = {"REGISTER", "UNDO"}
    reads_sites = (
        False  # A bake, an export or a flight first brings the terrains' pistes and plants up to date.
    )

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return the reason why the operator cannot run now, for its tooltip, or None if it can."""
        return None

    @staticmethod
    def job_in_the_way() -> str | None:
        """Return why the operator cannot run if a background job is running, and otherwise None."""
        return "Another job is running: wait for it, or press Esc" if status.running else None

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = cls.disabled_reason(context)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    def change_scene(self, context: Any, change: Callable[[], None]) -> Any:
        """Call `change` in Object Mode, and return the operator's status.

        If it raises an error, the data-blocks that it has made are removed.
        """
        try:
            with updates_suspended(), all_or_nothing(context):
                change()
        except RidgeliftError as error:
            return self.fail(error)
        return {"FINISHED"}

    def update_sites(self, context: Any) -> None:
        """Update the scene's sites if this operator reads them, and warn of anything that is left out."""
        if self.reads_sites:
            for note in (*updates.update(context), *updates.problems_in(context.scene)):
                self.report({"WARNING"}, note)

    def fail(self, error: RidgeliftError) -> Any:
        """Report an error to the user, and return the status of a cancelled operator."""
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class ViewOperator(Operator):
    """An operator that leaves the scene alone, and so has no undo step and keeps the mode."""

    bl_options = {"REGISTER"}

    def change_scene(self, context: Any, change: Callable[[], None]) -> Any:
        """Call `change` in the present mode with no rollback, and return the operator's status."""
        try:
            with updates_suspended():
                change()
        except RidgeliftError as error:
            return self.fail(error)
        return {"FINISHED"}


class JobOperator(Operator):
    """An operator whose work is a job. A subclass defines `begin` and `finish`.

    From a button, the job runs in the background while the operator is modal, and Esc or a change of scene
    cancels it. From a script or the redo panel, the operator waits for it.
    """

    def begin(self, context: Any) -> Job[Any]:
        """Gather the inputs without changing the scene, and return the started job."""
        raise NotImplementedError

    def finish(self, context: Any, result: Any) -> None:
        """Put the job's result in the scene."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        if reason := cls.job_in_the_way():
            cls.poll_message_set(reason)
        return not reason and super().poll(context)

    def execute(self, context: Any) -> Any:
        """Start the job. Return at once and go modal if a button was pressed, and otherwise wait for it."""
        try:
            with updates_suspended():
                self.update_sites(context)
                self._job = self.begin(context)
        except RidgeliftError as error:
            return self.fail(error)
        is_from_button = self.options.is_invoke and not self.options.is_repeat
        if bpy.app.background or not is_from_button:
            return self._apply_result(context)
        self._scene_uid = context.scene.session_uid
        self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        self._show_progress(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: bpy.types.Event) -> Any:
        is_escape = event.type == "ESC" and event.value == "PRESS"
        if is_escape or context.scene.session_uid != self._scene_uid:
            self.cancel(context)
            self.report({"WARNING"}, f"{self.bl_label} was cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        if not self._job.is_done:
            self._show_progress(context)
            return {"PASS_THROUGH"}
        self._stop_polling(context)
        return self._apply_result(context)

    def cancel(self, context: Any) -> None:
        self._job.cancel()
        self._stop_polling(context)

    def _stop_polling(self, context: Any) -> None:
        """Remove the timer and the progress bar."""
        context.window_manager.event_timer_remove(self._timer)
        status.show(context, None)

    def _show_progress(self, context: Any) -> None:
        """Redraw the progress bar, in the status bar and in the sidebar panel that has this operator."""
        *_, panel, _module = type(self).__module__.split(".")  # Its folder is named for the panel.
        status.show(context, self._job, panel)

    def _apply_result(self, context: Any) -> Any:
        """Wait for the job, hand its result to `finish`, and return the operator's status."""
        try:
            result = self._job.result()
        except RidgeliftError as error:
            return self.fail(error)
        finally:
            del self._job  # The redo panel keeps the operator, which must not keep the result.
        return self.change_scene(context, partial(self.finish, context, result))
