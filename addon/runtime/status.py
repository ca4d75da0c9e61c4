"""The progress bar of the one job that is running in the background, in the status bar and the sidebar."""

from typing import Any

import bpy

from .jobs import Job

_BAR_WIDTH = 16  # in UI units

running: Job[Any] | None = None
_panel = ""  # the sidebar panel whose button started it


def show(context: bpy.types.Context, job: Job[Any] | None, panel: str = "") -> None:
    """Redraw the progress of `job` in the status bar and in this panel, or clear it if that is None.

    This also keeps the job as `running`, which the panels read.
    """
    global running, _panel
    running = job
    _panel = panel
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()
    if context.workspace:
        context.workspace.status_text_set(_draw_status_bar if job else None)


def draw_progress(layout: Any, panel: str | None = None) -> None:
    """Draw the running job's progress bar, unless the job is from another panel than this."""
    if running and panel in (None, _panel):
        layout.progress(factor=running.fraction, text=running.stage)


def _draw_status_bar(header: Any, _context: bpy.types.Context) -> None:
    """Draw the progress bar in the status bar, in place of Blender's own hints."""
    bar = header.layout.row()
    bar.ui_units_x = _BAR_WIDTH
    draw_progress(bar)
    header.layout.label(text="Esc to cancel")
