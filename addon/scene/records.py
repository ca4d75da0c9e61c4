"""Records: the custom property in which Ridgelift keeps its own facts about a data-block in a .blend file.

A data-block has at most one. It holds a format version, a `kind` such as "terrain" or "scan", and the fields
of that kind. Ridgelift recognises what it made by that kind, so the user is free to rename anything.
"""

from typing import Any

import bpy

from ...core.runtime.errors import RidgeliftError

VERSION = 1
_KEY = "ridgelift_record"


def write(owner: bpy.types.ID, kind: str, /, **fields: object) -> None:
    """Give a data-block a record, in place of any that it has."""
    owner[_KEY] = {"version": VERSION, "kind": kind, **fields}


def update(owner: bpy.types.ID, /, **fields: object) -> None:
    """Set some fields of a data-block's record."""
    record = read(owner)
    for name, value in fields.items():
        record.pop(name, None)  # Blender garbles bytes that are assigned over others.
        record[name] = value


def erase(owner: bpy.types.ID) -> None:
    del owner[_KEY]


def has(owner: Any) -> bool:
    """Return whether a data-block, which may be None, has a record."""
    return owner is not None and _KEY in owner


def is_a(owner: Any, *kinds: str) -> bool:
    """Return whether a data-block, which may be None, has a record of one of these kinds."""
    return has(owner) and owner[_KEY]["kind"] in kinds


def read(owner: bpy.types.ID, key: str = _KEY) -> Any:
    """Return the record as a mapping that can be assigned to. One from a newer version is refused.

    `key` names another of Ridgelift's custom properties that has a version.
    """
    record = owner[key]
    if record["version"] > VERSION:
        raise RidgeliftError(
            f"{owner.name} was saved by a newer Ridgelift; update the extension to work on it"
        )
    return record


def find(candidates: Any, kind: str) -> Any:
    """Return the first of the data-blocks that has this kind of record and is not linked, or None."""
    return next((block for block in candidates if is_a(block, kind) and not block.library), None)
