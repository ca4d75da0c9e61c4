"""The custom property in which a site's terrain, curves and hills keep what Ridgelift last did with them.

It is apart from the record that says what an object is, since a terrain from a scan has that too. Its fields
are listed in docs/stored-data.md.
"""

from typing import Any

import bpy

from ..scene import records

KEY = "ridgelift_site"


def has(owner: Any) -> bool:
    """Return whether an object is, or has been, a terrain with a site or one of a site's sources."""
    return KEY in owner


def read(owner: Any) -> Any:
    """Return an object's site record, or an empty mapping. One from a newer version is refused."""
    return records.read(owner, KEY) if has(owner) else {}


def ensure(owner: Any) -> Any:
    """Return an object's site record as a mapping that can be assigned to. It is made if need be."""
    if not has(owner):
        owner[KEY] = {"version": records.VERSION}
    return read(owner)


def note_made(owner: Any, parts: list[str]) -> None:
    """Store the names of the parts that have been derived for this object, so that their deletion shows."""
    ensure(owner).update({"uid": owner.session_uid, "made": "\n".join(parts)})


def made_for(owner: Any) -> list[str]:
    """Return the parts that were last derived for this object. A duplicated or appended one has none."""
    record = read(owner)
    return record["made"].splitlines() if record.get("uid") == owner.session_uid else []


def follow_loading() -> None:
    """Let the objects of a file that has just opened, which have new numbers, keep their lists of parts."""
    for owner in bpy.data.objects:
        if "uid" in owner.get(KEY, ()) and not owner.library:
            owner[KEY]["uid"] = owner.session_uid
