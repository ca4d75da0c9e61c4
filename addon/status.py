"""The one job that is running behind the window, and its progress bar."""

from typing import Any

import bpy

from .jobs import Job

running: Job | None = None


def show(context: bpy.types.Context, job: Job | None) -> None:
    """Redraw the progress of `job`, or clear it."""
    global running
    running = job
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()
    if context.workspace:
        context.workspace.status_text_set(_draw_status_bar if job else None)


def draw_progress(layout: Any, subjects: str | tuple[str, ...] = "") -> None:
    """If the job is from one of these folders of `core`."""
    if running and running.function.startswith(subjects):
        layout.progress(factor=running.fraction, text=running.stage)


def _draw_status_bar(header: Any, _context: bpy.types.Context) -> None:
    bar = header.layout.row()
    bar.ui_units_x = 16
    draw_progress(bar)
    header.layout.label(text="Esc to cancel")
