"""Buildings in Blender."""

from typing import Any


def add_now(context: Any, terrain: Any) -> list[str]:
    """Add or update the terrain's buildings with the sidebar's settings, waiting for the job.

    Return notes.
    """
    return []
