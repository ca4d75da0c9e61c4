"""Opening a recorded flight, visiting its moments, and writing its report.

A flight has `RATE` steps a second, and a row of `body` and `player` for each, in metres. A marker is a moment
that the player flagged, with the position ("eye") and rotation ("gaze") of the head.
"""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import FloatProperty, StringProperty
from mathutils import Euler, Quaternion, Vector

from ...addon.live.animation import colliders_as_flown
from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.runtime.jobs import Job
from ...addon.scene import coordinates, viewport
from ...addon.session import flight_files
from ...addon.ui import flight_review
from ...core import tasks
from ...core.session.recording.flight_file import SUFFIX
from ...core.session.recording.flight_file import read as read_flight
from ...core.sports.flight.state import RATE
from ..base import JobOperator, ViewOperator

NO_FLIGHT = "Fly, or open a flight"
_VIEW_DISTANCE = 15  # metres
_VIEW_TILT = 1.2  # radians from straight down


def flight_file() -> Any:
    """Return an operator's property for the path of a recorded flight."""
    description = "A recorded flight. By default, the one in the sidebar"
    options = {"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH
    return StringProperty(name="Flight", description=description, subtype="FILE_PATH", options=options)


class RIDGELIFT_OT_open_flight(ViewOperator):
    """Open a recorded flight, to see its route and markers"""

    bl_idname = "ridgelift.open_flight"
    bl_label = "Open Flight"
    bl_options = set()

    filepath: flight_file()
    filter_glob: StringProperty(default=f"*{SUFFIX}", options={"HIDDEN"})

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        if self.filepath:  # Dropped on the window.
            return self.execute(context)
        folder = next(filter(Path.is_dir, flight_files.folders()), Path.home())
        self.filepath = f"{folder}/"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: flight_review.show(flight_review.chosen(self.filepath)))


class RIDGELIFT_FH_flight(bpy.types.FileHandler):
    bl_label = "Ridgelift Flight"
    bl_import_operator = RIDGELIFT_OT_open_flight.bl_idname
    bl_file_extensions = SUFFIX

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")


class RIDGELIFT_OT_show_moment(ViewOperator):
    """Show in the viewport what the player saw"""

    bl_idname = "ridgelift.show_moment"
    bl_label = "Show Moment"
    bl_options = set()

    seconds: FloatProperty(name="Time (s)", description="From the start of the flight", min=0)

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if flight_review.current else NO_FLIGHT

    def execute(self, context: Any) -> Any:
        """Move the viewport to the player's view at a marker, or to behind the player at any other time."""
        flight = flight_review.current.flight
        step = round(self.seconds * RATE)
        units = coordinates.units_per_metre(context.scene)
        marker = next((note.details for note in flight_review.current.markers if note.step == step), None)
        if marker:
            position = Vector(marker["eye"])
            rotation = Quaternion(marker["gaze"])
        else:  # From a little behind and above, since a contact is too near to see.
            row = flight.row_at(step)
            rotation = Euler((_VIEW_TILT, 0, flight.player["heading"][row])).to_quaternion()
            position = Vector(flight.body["place"][row]) + rotation @ Vector((0, 0, _VIEW_DISTANCE))
        viewport.look_from(context, position * units, rotation, _VIEW_DISTANCE * units)
        return {"FINISHED"}


class RIDGELIFT_OT_report_flight(ViewOperator, JobOperator):
    """Write a page with the route on a map, the markers, the contacts and the slow frames, and open it"""

    bl_idname = "ridgelift.report_flight"
    bl_label = "Report"
    bl_options = set()

    filepath: flight_file()

    def begin(self, context: Any) -> Job[Any]:
        """Return the job that writes the report beside the recording, given the scene's colliders."""
        path = flight_review.chosen(self.filepath)
        self._page = path.with_suffix(".html")
        shapes, animation = colliders_as_flown(context, read_flight(path).loop)
        return Job(tasks.write_flight_report, path, shapes, self._page, animation)

    def finish(self, context: Any, result: Any) -> None:
        """Report the page's path, and open it in a browser if a button started this."""
        self.report({"INFO"}, f"Saved {self._page}")
        if self.options.is_invoke:
            bpy.ops.wm.url_open(url=self._page.resolve().as_uri())
