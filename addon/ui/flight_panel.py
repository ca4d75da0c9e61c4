"""The panel for a recorded flight.

A flight's notes are its timed events: laps, contacts with objects, and the markers that the player dropped. A
slow stretch is a part of it with a low frame rate. `live.current` is the running session, if there is one.
"""

from typing import Any

from ...core.session.reports.findings import format_time
from ...core.sports.flight.settings import ClipSettings
from .. import live
from . import flight_review
from .widgets import Sidebar, button, fields, section

_MOST_LISTED = 12


class RIDGELIFT_PT_flight(Sidebar):
    bl_label = "Recorded Flight"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not live.current

    def draw(self, context: Any) -> None:
        layout = self.layout
        scene = context.scene.ridgelift
        shown = flight_review.current
        if not shown:
            layout.operator("ridgelift.open_flight", icon="FILEBROWSER")
            return
        flight = shown.flight
        row = layout.row(align=True)
        row.label(text=flight.path.stem, translate=False)
        row.prop(scene, "show_route", text="", icon="HIDE_OFF" if scene.show_route else "HIDE_ON")
        row.operator("ridgelift.open_flight", text="", icon="FILEBROWSER")
        figures = layout.column(align=True)
        figures.label(text=f"{format_time(flight.seconds)}, {shown.distance:,.0f} m", icon="TIME")
        figures.label(text=f"Contacts: {len(shown.contacts)}", icon="MOD_PHYSICS")
        figures.label(text=f"Slow stretches: {len(shown.slow_stretches)}", icon="SORTTIME")
        if laps := [note.details["seconds"] for note in flight.noted("lap")]:
            figures.label(text=f"Best lap: {format_time(min(laps), decimals=2)}", icon="MESH_CIRCLE")
        button(layout, "ridgelift.report_flight", "FILE_TEXT")
        replay = layout.operator("ridgelift.fly", text="Replay", icon="PLAY")
        replay.replay = str(flight.path)
        replay.device = scene.device
        replay.lighter_view = scene.lighter_view

        for number, note in enumerate(shown.markers, 1):
            box = layout.box().column(align=True)
            if number <= _MOST_LISTED and str(number) in shown.thumbnails:
                box.template_icon(shown.thumbnails[str(number)].icon_id, scale=5)
            _draw_moment(box, scene, f"Marker {number}", note.seconds)
        if shown.contacts and (body := section(layout, "Contacts")):
            for note in shown.contacts[:_MOST_LISTED]:
                _draw_moment(body, scene, str(note.details["object"]), note.seconds)
        if body := section(layout, "Bake"):
            fields(body.column(), scene, ClipSettings)
            button(body, "ridgelift.bake_flight", "ACTION", scene, ClipSettings)


def _draw_moment(layout: Any, scene: Any, title: str, seconds: float) -> None:
    """Draw a button that shows a moment of the flight, and one that flies again from just before it.

    `scene` is the scene's Ridgelift settings.
    """
    row = layout.row(align=True)
    show = row.operator("ridgelift.show_moment", text=f"{title}  {format_time(seconds)}", translate=False)
    show.seconds = seconds
    resume = row.operator("ridgelift.fly", text="", icon="PLAY")
    resume.resume = str(flight_review.current.flight.path)
    resume.resume_at = seconds
    resume.device = scene.device
    resume.lighter_view = scene.lighter_view
    resume.play_animation = scene.play_animation
