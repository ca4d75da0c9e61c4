"""Turning Blender's errors into Ridgelift's, and showing an error outside an operator."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...core.runtime.errors import RidgeliftError


@contextmanager
def blender_errors() -> Iterator[None]:
    """Turn the `RuntimeError` of a failed Blender call into a `RidgeliftError` with its first line."""
    try:
        yield
    except RuntimeError as error:
        raise RidgeliftError(str(error).removeprefix("Error: ").splitlines()[0]) from error


def show(context: Any, title: str, error: RidgeliftError) -> None:
    """Print an error and show it in a popup, for code that has no operator to report it with."""
    print(f"{title}: {error}")
    if not bpy.app.background:
        context.window_manager.popup_menu(
            lambda menu, _: menu.layout.label(text=str(error), translate=False), title=title, icon="ERROR"
        )
