"""Showing a terrain's slope, aspect, contours or hours of sun, and keeping that up to date.

A scene has at most one overlay. It is a *skin* just above the ground, so no material of the user's is
touched. The skin's record, a custom property, has its terrain and its kind, and *stamps*: digests of what its
parts were last made from. How it is drawn is in the sidebar's settings.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core import tasks
from ...core.runtime.digests import digest
from ...core.runtime.errors import RidgeliftError
from ...core.site.sun.legends import Legend
from ...core.site.sun.results import Place, SunHours
from ...core.site.sun.settings import DaySettings, OverlaySettings
from ..runtime.jobs import Job
from ..scene import records
from . import derived, frames, overlays_hours, overlays_material, overlays_objects, site_records, sun
from .export.members import scatters_of
from .overlays_hours import HoursInputs
from .overlays_objects import LEGEND, SKIN
from .overlays_shading import shading_of

_SAME_MATRIX = 1e-6  # as a fraction of each entry, or of 1


class _State:
    job: Job[SunHours] | None = None  # which counts the hours again, behind the window
    stamp = ""  # of its inputs
    failure: RidgeliftError | None = None  # of the last job


def skin_in(scene: Any) -> Any:
    """Return the skin of the scene's overlay, or None if none is shown."""
    return records.find(scene.objects, SKIN)


def show(context: Any, terrain: Any, kind: str, result: SunHours | Place, hours_stamp: str = "") -> None:
    """Show an overlay in place of any other. `result` is its hours of sun, or else the terrain's place."""
    hide(context.scene)
    skin = overlays_objects.add(context, "Overlay", SKIN)
    records.read(skin).update({"terrain": terrain, "overlay": kind})
    site_records.ensure(terrain)  # Its edits are then followed.
    if isinstance(result, SunHours):
        overlays_hours.store(skin, result, hours_stamp)
    else:
        _store_place(context.scene, skin, result)
    _refresh(context, skin)


def hide(scene: Any) -> None:
    """Remove the scene's overlay and its legend, if it has them."""
    stop()
    for kind in (SKIN, LEGEND):
        while target := records.find(scene.objects, kind):
            overlays_objects.remove(target)
    overlays_objects.hide_plants(scene, ())


def follow(context: Any) -> None:
    """Bring the overlay up to date with its terrain, the camera and the sidebar.

    In a window, hours of sun are left to `start_counting`. Any error is kept for the sidebar.
    """
    scene = context.scene
    skin = skin_in(scene)
    record = records.read(skin) if skin else {}
    terrain = record.get("terrain")
    is_gone = not terrain or derived.is_deleted(terrain, set(scene.objects))
    is_superseded = records.is_a(terrain, "terrain") and "superseded" in records.read(terrain)
    if is_gone or is_superseded or not overlays_objects.is_whole(skin):
        hide(scene)
        return
    try:
        if record["overlay"] == "ASPECT" and record["place_stamp"] != _place_stamp(scene, terrain):
            _store_place(scene, skin, start_locating(scene, terrain, scene.ridgelift.sun).result())
        if bpy.app.background and (inputs := _due_hours(context, skin)):
            overlays_hours.store(skin, inputs.start().result(), inputs.stamp())
        _refresh(context, skin)
    except RidgeliftError as error:
        record["problem"] = str(error)


def start_counting(context: Any) -> None:
    """Start a job for the hours of sun if they are out of date. This is for a window's timer."""
    skin = skin_in(context.scene)
    try:
        if skin and (inputs := _due_hours(context, skin)):
            stamp = inputs.stamp()
            if stamp == _State.stamp and _State.failure:  # Another try would fail too, without end.
                raise _State.failure
            _State.job, _State.stamp, _State.failure = inputs.start(), stamp, None
    except RidgeliftError as error:
        records.read(skin)["problem"] = str(error)


def finish_counting(scene: Any) -> bool:
    """Store the result of that job for `follow` to show, and return whether the scene has changed."""
    finished, _State.job = _State.job, None
    try:
        result = finished.result() if finished else None
    except RidgeliftError as error:
        _State.failure = error
        return False
    skin = skin_in(scene)
    if not (result and skin and records.read(skin)["overlay"] == "SUN_HOURS"):
        return False
    overlays_hours.store(skin, result, _State.stamp)
    return True


def is_busy() -> bool:
    """Return whether there is a job for `finish_counting`."""
    return bool(_State.job)


def is_waiting() -> bool:
    """Return whether that job is still running."""
    return bool(_State.job and not _State.job.is_done)


def stop() -> None:
    """Drop any job that is counting hours."""
    if _State.job:
        _State.job.cancel()
    _State.job = None


def start_locating(scene: Any, terrain: Any, settings: object) -> Job[Place]:
    """Return the started job that finds the terrain's place, and with it true north."""
    return Job(tasks.locate_site, sun.survey_position_of(scene, terrain), DaySettings.taken_from(settings))


def _place_stamp(scene: Any, terrain: Any) -> str:
    return digest(sun.survey_position_of(scene, terrain))


def _store_place(scene: Any, skin: Any, place: Place) -> None:
    record = records.read(skin)
    record.update(
        {"compass": [*place.east, *place.north], "place_stamp": _place_stamp(scene, record["terrain"])}
    )


def _due_hours(context: Any, skin: Any) -> HoursInputs | None:
    """Return the inputs for the overlay's hours of sun, or None if it has none or they are up to date."""
    record = records.read(skin)
    if record["overlay"] != "SUN_HOURS":
        return None
    inputs = HoursInputs.of(context, record["terrain"], context.scene.ridgelift.sun)
    return None if record.get("hours") and inputs.stamp() == record["hours_stamp"] else inputs


def _refresh(context: Any, skin: Any) -> None:
    """Remake those of the overlay's parts whose stamps have changed."""
    scene = context.scene
    record = records.read(skin)
    terrain = record["terrain"]
    settings = OverlaySettings.taken_from(scene.ridgelift.sun)
    record.pop("problem", None)
    to_world = frames.site_to_world(terrain)
    if not np.allclose(skin.matrix_world, to_world, rtol=_SAME_MATRIX, atol=_SAME_MATRIX):
        skin.matrix_world = Matrix(to_world.tolist())
    overlays_objects.cover(skin, overlays_hours.surfaces_of(scene, terrain))
    overlays_objects.hide_plants(scene, scatters_of(terrain) if settings.hide_plants else ())
    shading = shading_of(scene, record, settings)
    if _renews(record, "stamp", shading):
        overlays_material.build(skin.active_material, shading, record.get("hours"))
        record["legend"] = "\n".join(f"{color} {label}" for color, label in shading.legend.rows)
        record["title"] = shading.legend.title
    _show_legend(context, shading.legend if settings.legend else None)


def _show_legend(context: Any, wanted: Legend | None) -> None:
    """Have the scene's camera, if it has one, show this legend or none."""
    scene = context.scene
    legend = records.find(scene.objects, LEGEND)
    is_wanted = wanted and scene.camera and scene.camera.type == "CAMERA"
    if legend and not (is_wanted and overlays_objects.is_whole(legend)):
        overlays_objects.remove(legend)
        legend = None
    if wanted and is_wanted:
        legend = legend or overlays_objects.add(context, "Overlay Legend", LEGEND)
        frame = overlays_objects.legend_frame(scene)
        if _renews(records.read(legend), "stamp", (wanted, scene.camera.name, frame)):
            overlays_objects.draw_legend(legend, scene, wanted)


def _renews(record: Any, field: str, value: object) -> bool:
    """Store the value's digest in a field of a record, and return whether that has changed it."""
    old, record[field] = record.get(field), digest(value)
    return bool(old != record[field])
