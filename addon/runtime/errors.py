"""Errors on their way between Blender and the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...core.runtime.errors import RidgeliftError


@contextmanager
def blender_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise RidgeliftError(str(error).removeprefix("Error: ").splitlines()[0]) from error


def show(context: Any, title: str, error: RidgeliftError) -> None:
    """Where there is no operator to report it."""
    print(f"{title}: {error}")
    if not bpy.app.background:
        context.window_manager.popup_menu(
            lambda menu, _: menu.layout.label(text=str(error), translate=False), title=title, icon="ERROR"
        )
