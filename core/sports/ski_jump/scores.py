"""The high scores of live ski jumps, kept in a JSON file that outlasts any one scene."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ...runtime.errors import RidgeliftError, about
from ...runtime.files import replacing
from ...site.hill.certificate import Certificate

VERSION = 1
_ENTRIES_PER_HILL = 10
_KEY_LENGTH = 16  # hexadecimal digits
_SHAPE_FIGURES = "e1 es t gamma alpha r1 s h n w HS beta_0 beta_P beta beta_L r_L r2"  # of a certificate
Entry = dict[str, Any]  # one jump's "points", "distance" and "date"


def hill_key(certificate: Certificate, model: str, is_scanned: bool) -> str:
    """Return a hash of the hill's shape and the flight model. The hill's name is no part of it."""
    hundredths = [round(100 * getattr(certificate, name)) for name in _SHAPE_FIGURES.split()]
    description = json.dumps([[certificate.transition, *hundredths], model, is_scanned])
    return hashlib.sha256(description.encode()).hexdigest()[:_KEY_LENGTH]


def _read(path: Path) -> dict[str, list[Entry]]:
    """Return every hill's entries by its key, or none if there is no file yet."""
    if not path.exists():
        return {}
    with about(path):
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            if stored["version"] > VERSION:
                raise RidgeliftError("these scores are from a newer Ridgelift")
            return {key: list(map(_checked, entries)) for key, entries in stored["hills"].items()}
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise RidgeliftError("the high scores cannot be read") from error


def _checked(entry: Entry) -> Entry:
    """Return the entry with its points and distance as floats, which raises an error if they are damaged."""
    return entry | {"points": float(entry["points"]), "distance": float(entry["distance"])}


def best(path: Path, key: str) -> list[Entry]:
    """Return the entries of the hill with this key, the best first."""
    return _read(path).get(key, [])


def add(path: Path, key: str, entry: Entry) -> list[Entry]:
    """Return the hill's best entries, after saving this one among them. An unreadable file is left alone."""
    hills = _read(path)
    entries = [*hills.get(key, []), entry]
    hills[key] = sorted(entries, key=lambda jump: -jump["points"])[:_ENTRIES_PER_HILL]
    with replacing(path) as draft:
        draft.write_text(json.dumps({"version": VERSION, "hills": hills}, indent=1), encoding="utf-8")
    return hills[key]
