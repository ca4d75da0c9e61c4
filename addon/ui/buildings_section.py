"""The Resort panel's section for buildings."""

from typing import Any


def draw(layout: Any, context: Any) -> None:
    """Draw the section."""
