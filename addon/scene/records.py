"""What Ridgelift stores in a .blend beside plain data: one versioned record a data-block."""

from typing import Any

import bpy

from ...core.runtime.errors import RidgeliftError

VERSION = 1
_KEY = "ridgelift_record"


def write(owner: bpy.types.ID, kind: str, **fields: object) -> None:
    owner[_KEY] = {"version": VERSION, "kind": kind, **fields}


def erase(owner: bpy.types.ID) -> None:
    del owner[_KEY]


def has(owner: Any) -> bool:
    return owner is not None and _KEY in owner


def is_a(owner: Any, kind: str) -> bool:
    return has(owner) and owner[_KEY]["kind"] == kind


def read(owner: bpy.types.ID) -> Any:
    """The record's fields, which may be assigned to."""
    record = owner[_KEY]
    if record["version"] > VERSION:
        raise RidgeliftError(
            f"{owner.name} was saved by a newer Ridgelift; update the extension to work on it"
        )
    return record


def find(candidates: Any, kind: str) -> Any:
    """The first of this kind that is local to the file, or None."""
    return next((each for each in candidates if is_a(each, kind) and not each.library), None)
