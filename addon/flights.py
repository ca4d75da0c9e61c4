"""Where flights and scores are kept."""

import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import bpy
import bpy.utils.previews

from ..core.flight import recording
from .jobs import PACKAGE


def folders() -> list[Path]:
    """Beside a saved file; and the extension's own, for an unsaved one or a folder that cannot be written."""
    if PACKAGE.startswith("bl_ext."):
        own = Path(bpy.utils.extension_path_user(PACKAGE, path="flights"))
    else:
        own = Path(tempfile.gettempdir(), "ridgelift-flights")
    return [Path(bpy.data.filepath).parent / "flights", own] if bpy.data.filepath else [own]


def scores_file() -> Path:
    """With Blender's own settings, which outlast an extension's folder and are copied on to new versions."""
    return Path(bpy.utils.user_resource("CONFIG", path="ridgelift", create=True), "high scores.json")


def new_page() -> Path:
    for path in new_paths():
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            break
    return path.with_suffix(".html")


def new_paths() -> list[Path]:
    """One name that is free in each of the folders."""
    stem = f"{Path(bpy.data.filepath).stem[:150] or 'Untitled'} {time.strftime('%Y-%m-%d %H-%M-%S')}"
    names = (f"{stem}{f' ({k})' if k > 1 else ''}{recording.SUFFIX}" for k in count(1))
    name = next(name for name in names if not any((folder / name).exists() for folder in folders()))
    return [folder / name for folder in folders()]
