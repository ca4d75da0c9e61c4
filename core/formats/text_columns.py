"""Telling what a column holds, by its name or else by its values."""

import re
from collections.abc import Sequence

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError
from .source import COLOURS, Declared
from .units import unit_named, unit_words

_LONGITUDE = "lon long lng longitude"
_DEPTH = "depth tiefe"
_NAMES = {
    "x": f"x east easting eastings rechtswert ost {_LONGITUDE} e",
    "y": "y north northing northings hochwert nord lat latitude n",
    "z": f"z el elev elevation height alt altitude level höhe hoehe h {_DEPTH}",
    "red": "red r rf",
    "green": "green g gf",
    "blue": "blue b bf",
    "intensity": "intensity i reflectance",
    "class": "class classification",
}
_FILLERS = {
    "point",
    "pos",
    "position",
    "coord",
    "coords",
    "coordinate",
    "utm",
    "scalar",
    "diffuse",
    "deg",
    "dd",
}
_ADVICE = "add a header such as X,Y,Z, or set Columns"


def _words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[XYZ]\b)", " ", name).lower())


def named(names: Sequence[str]) -> dict[str, int]:
    """The column of each role that a name stands for. Of two, the one that is listed first wins."""
    plain = [
        "".join(word for word in _words_of(name) if word not in _FILLERS and word not in unit_words())
        for name in names
    ]
    found = {
        role: [plain.index(each) for each in known.split() if each in plain] for role, known in _NAMES.items()
    }
    roles = {role: columns[0] for role, columns in found.items() if columns}
    for role in {"x", "y", "z"} - set(roles):
        spelled = {each for each in _NAMES[role].split() if len(each) > 3}
        if columns := [at for at, name in enumerate(names) if spelled & set(_words_of(name))]:
            roles[role] = columns[0]
    return roles


def has_places(roles: dict[str, int]) -> bool:
    return {"x", "y", "z"} <= set(roles)


def declared_by(names: Sequence[str], roles: dict[str, int]) -> Declared:
    """Return the frame that headers such as "Easting (ft)" and "longitude" declare."""
    east, up = names[roles["x"]], names[roles["z"]]
    is_longitude = set(_words_of(east)) & set(_LONGITUDE.split())
    names_depths = bool(set(_words_of(up)) & set(_DEPTH.split()))
    crs = "EPSG:4326" if is_longitude else None
    return Declared(crs, unit_named(east), unit_named(up), names_depths=names_depths)


def guessed(rows: Floats, is_pts: bool) -> dict[str, int]:
    """For a file with no header, from its first rows. Text is NaN."""
    numeric = np.flatnonzero(np.isfinite(rows).any(axis=0)).tolist()
    first, second = rows[:, numeric[:2]].T
    is_numbered = len(rows) > 1 and not (first % 1).any() and (np.diff(first) > 0).all()
    if (len(numeric) > 3 and is_numbered and len(set(second)) > len(rows) / 2) or numeric[0]:
        raise RidgeliftError(
            f"its first column names the points, so east and north may come in either order; {_ADVICE}"
        )
    roles, rest = dict(zip("xyz", numeric, strict=False)), numeric[3:]
    is_shade = [
        bool(((rows[:, at] % 1 == 0) & (rows[:, at] >= 0) & (rows[:, at] < 256)).all()) for at in rest
    ]
    for start in (1, 0) if is_pts else (0, 1):
        if is_shade[start : start + 3] == [True] * 3:
            return roles | dict(zip((*["intensity"] * start, *COLOURS), rest, strict=False))
    return roles | ({"intensity": rest[0]} if len(rest) == 1 else {})


def lacking(names: Sequence[str], roles: dict[str, int]) -> RidgeliftError:
    missing = " or ".join(axis.upper() for axis in "xyz" if axis not in roles)
    return RidgeliftError(f"none of its columns ({', '.join(names)[:80]}) is {missing}; {_ADVICE}")
