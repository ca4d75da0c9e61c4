"""The modal operator that drives a flight, and all the ways in which one ends.

`live.current` is the running session: a flight, or a play in the playground. What a play records is a take.

A session's `noun` is "flight" or "play", and its `ending` is the reason why it must stop, once there is one.
Its overrides are its temporary changes to Blender's settings. `unbaked` holds the takes that are not yet
animation.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ...addon import live
from ...addon.live import unbaked
from ...addon.runtime import overrides
from ...addon.scene import viewport
from ...addon.session import flight_files
from ...addon.site import following
from ...addon.site.dressing import live_plants
from ...addon.ui import flight_review
from ...core.runtime.errors import RidgeliftError
from ..base import Operator, ViewOperator


class RIDGELIFT_OT_flying(bpy.types.Operator):
    """Drive the flight that Fly has prepared"""

    # Timers of `bpy.app` would be simpler, but crash Blender 4.3 once anything has drawn in the headset.
    bl_idname = "ridgelift.flying"
    bl_label = "Flying"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return live.current is not None

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        self._session = live.current
        self._last_timer_time = -1.0
        self._timer = context.window_manager.event_timer_add(
            self._session.device.frame_seconds, window=context.window
        )
        context.window_manager.modal_handler_add(self)
        context.workspace.status_text_set(f"Esc ends the {self._session.noun}")
        viewport.redraw(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: bpy.types.Event) -> Any:
        """Step the session on each tick of the timer, pass input to its device, and end it if it is over."""
        session = self._session
        if session is not live.current:
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "ESC" and event.value == "PRESS":
            session.ending = "it was ended"
        elif event.type != "TIMER":
            return {"RUNNING_MODAL" if session.device.handle(event) else "PASS_THROUGH"}
        elif self._timer.time_duration != self._last_timer_time:  # Other timers' events come here too.
            self._last_timer_time = self._timer.time_duration
            try:
                session.tick(context)
            except BaseException:
                self.cancel(context)
                raise
        if not session.ending:
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self._timer)
        self.report(*end(context, session.ending, bakes=True))
        return {"FINISHED"}

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if self._session is live.current:
            _, message = end(context, "it was interrupted", can_call_operators=False)
            print(message)


class RIDGELIFT_OT_end_flight(ViewOperator):
    """End the flight, and save its recording"""

    bl_idname = "ridgelift.end_flight"
    bl_label = "End Flight"
    bl_options = set()

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if live.current else "No flight is under way"

    def execute(self, context: Any) -> Any:
        self.report(*end(context, "it was ended", bakes=True))
        return {"FINISHED"}


class _TakeOperator(Operator):
    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if unbaked.waiting() and not live.current else "No take is waiting to be baked"


class RIDGELIFT_OT_bake_take(_TakeOperator):
    """Turn the newest take from the playground into animation. The old actions and meshes are kept"""

    bl_idname = "ridgelift.bake_take"
    bl_label = "Bake Take"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> Any:
        def bake() -> None:
            frames = unbaked.waiting()[-1].bake(context)
            self.report({"INFO"}, f"Baked the take from frame {frames[0]} to {frames[-1]}")

        return self.change_scene(context, bake)


class RIDGELIFT_OT_discard_take(_TakeOperator):
    """Delete the newest take that has not been baked. This cannot be undone"""

    bl_idname = "ridgelift.discard_take"
    bl_label = "Discard Take"
    bl_options = set()

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        return context.window_manager.invoke_confirm(self, event)

    def execute(self, context: Any) -> Any:
        unbaked.waiting()[-1].discard()
        return {"FINISHED"}


def end(context: Any, reason: str, can_call_operators: bool = True, bakes: bool = False) -> tuple[Any, str]:
    """End the running session, keep its flight or take, and return the type and text of a report.

    `can_call_operators` is false while Blender is cancelling the modal operator. With `bakes`, a take is
    turned into animation at once.
    """
    session = live.current
    live.current = None
    following.pause(False)
    session.ending = reason
    if context.workspace:
        context.workspace.status_text_set(None)
    cause = "" if reason == "it was ended" else f"The {session.noun} is over: {reason}. "
    try:
        path = session.stop(context, can_call_operators)
        if path:
            flight_review.show(path)
        flight_review.follow_first_save()  # The file may have been saved during the flight.
        is_take_waiting = session.take and _keep_take(session, bakes)
    except RidgeliftError as error:
        return {"ERROR"}, f"{cause}{error}"
    viewport.redraw(context)
    if is_take_waiting:
        blend = Path(bpy.data.filepath).name or "this or any other unsaved file"
        return {"WARNING"}, f"{cause}The take is stored: to get it back, press Bake Take under Fly in {blend}"
    outcome = f"Saved {flight_review.current.flight.path}" if path else ""
    return {"WARNING" if cause else "INFO"}, cause + outcome or f"{session.noun.title()} ended"


def _keep_take(play: Any, bakes: bool) -> bool:
    """Store a stopped play's take, bake it if asked to, and return whether it still waits to be baked."""
    take = unbaked.add(play.take)
    storing_error = None
    try:
        take.store()
    except RidgeliftError as error:  # Then the bake is the only way to keep it.
        storing_error = error
    if bakes:
        with suppress(RuntimeError):  # It has reported why, and the panel offers it again.
            # True gives the bake an undo step of its own.
            bpy.ops.ridgelift.bake_take("EXEC_DEFAULT", True)  # type: ignore[attr-defined]
    if take.is_baked:
        return False
    if storing_error:
        raise storing_error
    play.remove_extras()  # the objects that the play added to the scene
    return True


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def leave_file(*_: object) -> None:
    """End any session, and drop what belongs to the file that is being closed."""
    if live.current:
        _, message = end(bpy.context, "another file was opened")
        print(message)
    flight_review.show(None)
    live.hide_air()
    unbaked.forget()
    flight_files.forget_unsaved_flights()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def enter_file(*_: object) -> None:
    """Show the last flight of the file that has been opened."""
    live_plants.remove_leftovers()  # An autosave may have been made during a session.
    flight_review.show_newest()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def before_saving(*_: object) -> None:
    """Restore what a session has overridden, so that it does not get into the file."""
    if live.current:
        live.current.restore_overrides()
    unbaked.before_saving()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def resume_session(*_: object) -> None:
    """Apply a session's overrides again, whether or not the file could be saved."""
    if live.current:
        live.current.apply_overrides()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def after_saving(filepath: str, *_: object) -> None:
    """Make the takes and flights follow the file, unless only a copy or the startup file was saved."""
    if not filepath or Path(filepath) != Path(bpy.data.filepath):
        return
    unbaked.after_saving()
    if not live.current:  # A flight's file is open until it ends.
        flight_review.follow_first_save()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def before_undo(*_: object) -> None:
    """End a session whose objects an undo would replace. Any other gives up its plants meanwhile."""
    if live.current and not live.current.survives_undo:
        _, message = end(bpy.context, "a step was undone")
        print(message)
    elif live.current:
        live.current.plants.stop()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def after_undo(*_: object) -> None:
    """Show the objects that a session had hidden when the undo step was stored."""
    if live.current:
        live.current.plants.start(bpy.context)
    else:
        overrides.unhide()
        live_plants.remove_leftovers()
