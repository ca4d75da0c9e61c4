"""Where flights and scores are kept."""

import re
import shutil
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import bpy

from ...core.session.recording import flight_file
from ..runtime.jobs import PACKAGE


def _config_folder() -> Path:
    """Return our folder among Blender's settings, which outlast an extension and move to new versions."""
    return Path(bpy.utils.user_resource("CONFIG", path="ridgelift", create=True))


def folders() -> list[Path]:
    """Return the folder beside a saved file, and then the one to use if there is none or it is read-only."""
    own = _config_folder() / "flights"
    return [Path(bpy.data.filepath).parent / "flights", own] if bpy.data.filepath else [own]


def migrate_old_flights() -> None:
    """Move the flights and reports that 0.7 kept where uninstalling or a restart would delete them."""
    if PACKAGE.startswith("bl_ext."):
        old_folder = Path(bpy.utils.extension_path_user(PACKAGE, path="flights"))
    else:
        old_folder = Path(tempfile.gettempdir(), "ridgelift-flights")
    for old in sorted(old_folder.glob("*")):
        folder = _config_folder() / "flights"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            shutil.move(old, folder / _free_name(old.stem, old.suffix, [folder]))
        except OSError as error:  # It must not keep the extension from starting, and is tried again then.
            print(f"Ridgelift could not move {old} to {folder}: {error}")


def scores_file() -> Path:
    return _config_folder() / "high scores.json"


def new_page() -> Path:
    for path in new_paths():
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            break
    return path.with_suffix(".html")


def new_paths(suffix: str = flight_file.SUFFIX) -> list[Path]:
    """Return a path in each of the folders, with one name that is free in all of them."""
    stem = f"{_title()} {time.strftime('%Y-%m-%d %H-%M-%S')}"
    name = _free_name(stem, suffix, folders())
    return [folder / name for folder in folders()]


def find(suffix: str) -> list[Path]:
    """Return the existing files that `new_paths` named after the open .blend, oldest first."""
    pattern = re.compile(rf"{re.escape(_title())} \d{{4}}-\d\d-\d\d \d\d-\d\d-\d\d( \(\d+\))?")
    paths = [path for folder in folders() for path in folder.glob(f"*{suffix}")]
    return sorted((path for path in paths if pattern.fullmatch(path.stem)), key=lambda path: path.stem)


def _title() -> str:
    return Path(bpy.data.filepath).stem[:150] or "Untitled"


def _free_name(stem: str, suffix: str, among: list[Path]) -> str:
    names = (f"{stem}{f' ({k})' if k > 1 else ''}{suffix}" for k in count(1))
    return next(name for name in names if not any((folder / name).exists() for folder in among))
