"""The Resort panel's section for the trail map."""

from typing import Any


def draw(layout: Any, context: Any) -> None:
    """Draw the section."""
