"""What every operator shares: clear errors, one undo step, and long work in the worker."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

from ..addon.runtime import status
from ..addon.runtime.jobs import Job
from ..addon.runtime.transaction import all_or_nothing
from ..core.runtime.errors import RidgeliftError


class Operator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        """Why the button is disabled, if it is."""
        return None

    @staticmethod
    def job_in_the_way() -> str | None:
        return "Another job is running: wait for it, or press Esc" if status.running else None

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = cls.obstacle(context)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    def change_scene(self, context: Any, change: Callable[[], None]) -> Any:
        try:
            with all_or_nothing(context):
                change()
        except RidgeliftError as error:
            return self.fail(error)
        return {"FINISHED"}

    def fail(self, error: RidgeliftError) -> Any:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class Viewing(Operator):
    """An operator that leaves the scene alone, and so has no undo step and keeps the mode."""

    bl_options = {"REGISTER"}

    def change_scene(self, context: Any, change: Callable[[], None]) -> Any:
        try:
            change()
        except RidgeliftError as error:
            return self.fail(error)
        return {"FINISHED"}


class JobOperator(Operator):
    """From a button, the job runs behind the window. From a script or the redo panel, it blocks."""

    def begin(self, context: Any) -> Job[Any]:
        """Gather the inputs, and change nothing."""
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
        try:
            self._job = self.begin(context)
        except RidgeliftError as error:
            return self.fail(error)
        if bpy.app.background or not self.options.is_invoke or self.options.is_repeat:
            return self._collect(context)
        self._scene = context.scene.session_uid
        self._timer = context.window_manager.event_timer_add(0.05, window=context.window)
        context.window_manager.modal_handler_add(self)
        self._show_progress(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: bpy.types.Event) -> Any:
        if (event.type == "ESC" and event.value == "PRESS") or context.scene.session_uid != self._scene:
            self.cancel(context)
            self.report({"WARNING"}, f"{self.bl_label} was cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        if not self._job.is_done:
            self._show_progress(context)
            return {"PASS_THROUGH"}
        self._leave_window(context)
        return self._collect(context)

    def cancel(self, context: Any) -> None:
        self._job.cancel()
        self._leave_window(context)

    def _leave_window(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        status.show(context, None)

    def _show_progress(self, context: Any) -> None:
        *_, panel, _module = type(self).__module__.split(".")  # Each panel's operators share a folder.
        status.show(context, self._job, panel)

    def _collect(self, context: Any) -> Any:
        try:
            result = self._job.result()
        except RidgeliftError as error:
            return self.fail(error)
        finally:
            del self._job  # The redo panel keeps the operator, which must not keep the result.
        return self.change_scene(context, partial(self.finish, context, result))
