"""High scores, which last from one file to the next."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...runtime.errors import RidgeliftError, about
from ...runtime.files import replacing
from ...site.hill.certificate import Certificate

VERSION, _KEPT = 1, 10
_SHAPE = "transition e1 es t gamma alpha r1 s h n w HS beta_0 beta_P beta beta_L r_L r2"
Entry = dict[str, Any]  # points, distance and date


def hill_key(certificate: Certificate, model: str, is_scanned: bool) -> str:
    """Scores compare on hills of the same shape, whatever they are called."""
    figures = asdict(certificate)
    described = [
        value if isinstance(value, str) else round(100 * value)
        for value in map(figures.__getitem__, _SHAPE.split())
    ]
    return hashlib.sha256(json.dumps([described, model, is_scanned]).encode()).hexdigest()[:16]


def _read(path: Path) -> dict[str, list[Entry]]:
    if not path.exists():
        return {}
    with about(path):
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            if stored["version"] > VERSION:
                raise RidgeliftError("these scores are from a newer Ridgelift")
            return {
                key: [
                    each | {"points": float(each["points"]), "distance": float(each["distance"])}
                    for each in entries
                ]
                for key, entries in stored["hills"].items()
            }
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise RidgeliftError("the high scores cannot be read") from error


def best(path: Path, key: str) -> list[Entry]:
    return _read(path).get(key, [])


def add(path: Path, key: str, entry: Entry) -> list[Entry]:
    """Returns the hill's list, best first. A file that cannot be read is left as it is."""
    hills = _read(path)
    hills[key] = sorted([*hills.get(key, []), entry], key=lambda each: -each["points"])[:_KEPT]
    with replacing(path) as draft:
        draft.write_text(json.dumps({"version": VERSION, "hills": hills}, indent=1), encoding="utf-8")
    return hills[key]
