"""Where flights, takes and high scores are kept, and how their files are named.

A flight or a take (a recording from the playground) is named after its .blend and the time, such as
"valley 2026-05-01 14-03-22.flight".
"""

import re
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

import bpy

from ...core.session.recording import flight_file
from ..runtime.jobs import PACKAGE

_DATED_STEM = re.compile(r"(?P<title>.*) (?P<date>\d{4}-\d\d-\d\d \d\d-\d\d-\d\d( \(\d+\))*)")
_MAX_TITLE_LENGTH = 150  # characters, which leaves room for the date in a file's name

_unsaved_flights: list[Path] = []  # those flown in the open file before it was first saved


def _config_folder() -> Path:
    """Return our folder among Blender's settings, which outlast an extension and move to new versions."""
    return Path(bpy.utils.user_resource("CONFIG", path="ridgelift", create=True))


def folders() -> list[Path]:
    """Return the folder beside a saved file, and then the one to use if there is none or it is read-only."""
    fallback = _config_folder() / "flights"
    return [Path(bpy.data.filepath).parent / "flights", fallback] if bpy.data.filepath else [fallback]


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
    """Return the path of the ski jump's high scores, which all .blend files share."""
    return _config_folder() / "high scores.json"


def new_page() -> Path:
    """Return a free path for an HTML report, in the first of the folders that can be made, and make that."""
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


def new_flight_paths() -> list[Path]:
    """Return `new_paths` for a flight. If the .blend is unsaved, note them for `move_unsaved_flights`."""
    paths = new_paths()
    if not bpy.data.filepath:
        _unsaved_flights.extend(paths)
    return paths


def find(suffix: str = flight_file.SUFFIX) -> list[Path]:
    """Return the existing files that `new_paths` named after the open .blend, oldest first."""
    paths = [path for folder in folders() for path in folder.glob(f"*{suffix}")]
    return sorted(filter(_is_named_after_blend, paths), key=lambda path: path.stem)


def identity(path: Path) -> str:
    """Return a name for a flight that stays the same when the flight follows its .blend."""
    name = _DATED_STEM.fullmatch(path.stem)
    return name["date"] if name else str(path.resolve())


def move_beside_blend(path: Path, companion_suffix: str) -> Path:
    """Move a file from `new_paths` beside the saved .blend, name it after that, and return its new path.

    A file of the same stem with `companion_suffix` goes with it. If they cannot move, return `path`.
    """
    stem = f"{_title()} {_DATED_STEM.fullmatch(path.stem)['date']}"
    target = folders()[0] / _free_name(stem, path.suffix, folders())
    moves = {path: target}
    if (companion := path.with_suffix(companion_suffix)).exists():
        moves[companion] = target.with_suffix(companion_suffix)
    try:
        target.parent.mkdir(exist_ok=True)
        for old, new in moves.items():  # Copy both first, so that a full disk cannot part them.
            shutil.copyfile(old, new)
    except OSError as error:
        print(f"Ridgelift could not move {path} to {target}: {error}")
        delete(moves.values())
        return path
    delete(moves)
    return target


def delete(paths: Iterable[Path]) -> None:
    """Delete files. One that cannot be deleted is only named on the console."""
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            print(f"Ridgelift could not delete {path}: {error.strerror}")


def move_unsaved_flights() -> dict[Path, Path]:
    """Move the flights from before the first save beside the .blend. Return each new path by the old one."""
    if not bpy.data.filepath:
        return {}
    paths = {old: move_beside_blend(old, ".html") for old in _unsaved_flights if old.exists()}
    _unsaved_flights[:] = [old for old, new in paths.items() if new == old]
    return paths


def forget_unsaved_flights() -> None:
    """Leave the flights of an unsaved file where they are, because that file is being closed."""
    _unsaved_flights.clear()


def _title() -> str:
    return Path(bpy.data.filepath).stem[:_MAX_TITLE_LENGTH] or "Untitled"


def _is_named_after_blend(path: Path) -> bool:
    name = _DATED_STEM.fullmatch(path.stem)
    return name is not None and name["title"] == _title()


def _free_name(stem: str, suffix: str, among: list[Path]) -> str:
    """Return a file name that none of the folders has, by adding " (2)" and so on if necessary."""
    names = (f"{stem}{f' ({k})' if k > 1 else ''}{suffix}" for k in count(1))
    return next(name for name in names if not any((folder / name).exists() for folder in among))
