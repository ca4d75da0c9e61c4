"""Updating sites by themselves, once the user's edit has ended.

In a window, a timer waits for the end of a drag, and the job runs behind the window. With no window there are
no timers, so the update is done as soon as Blender evaluates the edit.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy

from ...core import tasks
from ...core.runtime.errors import RidgeliftError
from ...core.site.results import Site
from ..runtime import errors, status
from ..runtime.jobs import Job
from ..runtime.transaction import Transaction
from ..scene import records, sky, viewport
from . import derived, frames, members, overlays, site_records, updates, upgrade, writing
from .suspension import is_suspended, updates_suspended

_POLL_SECONDS = 0.02  # between checks on the job
_WAIT_SECONDS = 0.1  # between checks for the end of an edit
_TITLE = "The Site Was Not Updated"
_DRAGS = (
    "TRANSFORM",
    "PAINT",
    "SCULPT",
    "GIZMO",
    "OBJECT_OT_duplicate",
)  # the beginnings of modal operators' names
_MESH_MODES = "EDIT", "SCULPT", "VERTEX_PAINT", "WEIGHT_PAINT"  # in which Blender holds on to a mesh's arrays


@dataclass
class _Running:
    job: Job[Site]
    stamp: str  # of the site when the job began


class _State:
    running: _Running | None = None
    object_count = 0  # in the scene at the last check
    is_paused = False
    has_unstored_changes = False  # Blender stores an undo step after an edit, but not after a timer.
    during_undo = Transaction()
    notes: tuple[str, ...] = ()


def pause(is_paused: bool) -> None:
    """Hold back all updates, as during a flight, or let them go on."""
    _State.is_paused = is_paused


def request(context: Any) -> None:
    """Have the sites updated soon. Nothing happens while Ridgelift's own code is changing the scene."""
    if is_suspended():
        return
    if not bpy.app.background:
        if not bpy.app.timers.is_registered(_on_timer):
            bpy.app.timers.register(_on_timer, first_interval=_POLL_SECONDS)
    elif not _is_editing(context):
        try:
            _tell(updates.update(context, is_asked=False))
        except RidgeliftError as error:
            errors.show(context, _TITLE, error)


def stop() -> None:
    """Drop any update that is waiting or running."""
    if bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.unregister(_on_timer)
    if _State.running:
        _State.running.job.cancel()
    overlays.stop()
    _State.running = None


def notes() -> tuple[str, ...]:
    """Return what the last update had to tell the user, such as that a deleted curve's piste is gone."""
    return _State.notes


def is_busy() -> bool:
    """Return whether an update is running behind the window."""
    return bool(_State.running) or overlays.is_busy()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def follow_edits(scene: Any, depsgraph: Any) -> None:
    """Request an update if a site's object or paint has changed, or if any object has come or gone."""
    if is_suspended() or scene != bpy.context.scene:
        return
    has_changed = len(scene.objects) != _State.object_count
    _State.object_count = len(scene.objects)
    for update in depsgraph.updates:
        block = update.id.original
        if isinstance(block, bpy.types.Object) and not block.library:
            has_changed |= _is_of_a_site(block) or _is_sun_of_sky(scene, block)
            if "landmarks" in block.get(site_records.KEY, ()):
                frames.follow_applied_transform(block)
        else:
            has_changed |= records.is_a(block, "paint")
    if has_changed:
        request(bpy.context)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def before_undo(*_: object) -> None:
    """Have Blender load the whole undo step, if an update has changed the scene since a step was stored.

    It would otherwise keep each data-block that is the same in both steps, with the update's changes still in
    it. It loads them all when Global Undo is off, so that is switched off until the undo is over.
    """
    if _State.has_unstored_changes:
        _State.during_undo.set(bpy.context.preferences.edit, use_global_undo=False)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def after_undo(*_: object) -> None:
    """Check the sites again, since an undo step holds an edit, but not the update that followed it."""
    _State.during_undo.close()
    if bpy.context.mode == "OBJECT":  # Other modes have undo steps of their own, which load no data-blocks.
        _State.has_unstored_changes = False
    request(bpy.context)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def before_loading(*_: object) -> None:
    """Drop any update of the file that is being closed."""
    stop()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def after_loading(*_: object) -> None:
    """Make sites of what 0.7 saved in the scene that has opened, before anything can be edited."""
    site_records.follow_loading()
    with (
        updates_suspended(),
        suppress(RidgeliftError),
    ):  # A newer version's record is refused when it is used.
        upgrade.upgrade(bpy.context)
    _State.object_count = len(bpy.context.scene.objects)


def _is_of_a_site(target: Any) -> bool:
    """Return whether an object is a terrain with a site, a source, or something derived."""
    is_made = site_records.has(target) or records.is_a(target, "hill", *derived.KINDS)
    return is_made or bool(members.chosen_terrain(target))


def _is_sun_of_sky(scene: Any, target: Any) -> bool:
    """Return whether an object is a sun, in a scene whose sky follows that."""
    return bool(target.type == "LIGHT" and target.data.type == "SUN" and sky.has_weather(scene.world))


def _is_editing(context: Any) -> bool:
    """Return whether the user is dragging, or has a mesh of a site in a mode that must not be disturbed."""
    windows = context.window_manager.windows
    if any(
        operator.bl_idname.startswith(_DRAGS) for window in windows for operator in window.modal_operators
    ):
        return True
    return any(
        target.type == "MESH"
        and target.mode in _MESH_MODES
        and (members.terrain_of(target) or records.has(target))
        for target in context.scene.objects
    )


def _on_timer() -> float | None:
    """Take the next step of an update, and return the seconds until the one after, or None after the last."""
    context = bpy.context
    if (_State.running and not _State.running.job.is_done) or overlays.is_waiting():
        return _POLL_SECONDS
    if _State.is_paused or status.running or bpy.app.is_job_running("RENDER") or _is_editing(context):
        return _WAIT_SECONDS
    try:
        with updates_suspended():
            _step(context)
    except RidgeliftError as error:
        with context.temp_override(window=context.window_manager.windows[0]):
            errors.show(context, _TITLE, error)
    viewport.redraw(context)
    return _POLL_SECONDS if is_busy() else None


def _step(context: Any) -> None:
    """Write the finished job's site if its sources are the same, and start a job for the next stale one."""
    finished, _State.running = _State.running, None
    site = finished.job.result() if finished else None
    _State.has_unstored_changes |= overlays.finish_counting(context.scene)
    object_count = len(bpy.data.objects)
    new_notes = updates.prepare(context)
    if new_notes or not finished:
        _tell(new_notes)
    for stale in updates.out_of_date(context, is_asked=False):
        stamp = stale.stamp()
        if finished and site and stamp == finished.stamp:
            writing.write(context, stale, site)
        elif not _State.running:
            _State.running = _Running(Job(tasks.build_site, stale.sources), stamp)
    updates.finish(context)
    if not _State.running:
        overlays.start_counting(context)
    if finished or _State.running or new_notes or len(bpy.data.objects) != object_count:
        _State.has_unstored_changes = True


def _tell(notes: list[str]) -> None:
    """Print an update's notes, and keep them until the next update."""
    _State.notes = tuple(notes)
    for note in notes:
        print(note)
