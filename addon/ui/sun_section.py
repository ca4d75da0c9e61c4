"""The Resort panel's section for the sun and overlays."""

from typing import Any


def draw(layout: Any, context: Any) -> None:
    """Draw the section."""


def on_change(settings: Any, context: Any) -> None:
    """Follow a change of the sidebar's values."""
