"""Telling what each column of a table holds, by its name or else by its values.

What a column holds is its role: "x", "y", "z", "red", "green", "blue", "intensity" or "class". A dict of
roles gives the index of the column for each role that the table has.
"""

import re
from collections.abc import Sequence

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError
from .source import COLOR_CHANNELS, DeclaredFrame
from .units import unit_named, unit_words

_LONGITUDE_NAMES = "lon long lng longitude"
_DEPTH_NAMES = "depth tiefe"
# The names for each role in English and German, with the best first.
_NAMES = {
    "x": f"x east easting eastings rechtswert ost {_LONGITUDE_NAMES} e",
    "y": "y north northing northings hochwert nord lat latitude n",
    "z": f"z el elev elevation height alt altitude level höhe hoehe h {_DEPTH_NAMES}",
    "red": "red r rf",
    "green": "green g gf",
    "blue": "blue b bf",
    "intensity": "intensity i reflectance",
    "class": "class classification",
}
# Words that say nothing about a role, as in POINT_X and scalar_Intensity.
_FILLER_WORDS = set("point pos position coord coords coordinate utm scalar diffuse deg dd".split())  # noqa: SIM905
_MIN_DISTINCTIVE_LETTERS = 4  # A shorter name, such as "e" or "alt", counts only if it stands alone.
_ADVICE = "add a header such as X,Y,Z, or set Columns"


def roles_from_names(names: Sequence[str]) -> dict[str, int]:
    """Return the roles that the columns' names stand for. Of two names for one role, the better wins.

    An axis that no whole name stands for may be one word of a longer name, as in "Ground Elevation". If
    several names have such a word, the axis is left out, so that the user is asked.
    """
    bare_names = [_without_fillers(name) for name in names]
    roles = {}
    for role, synonyms in _NAMES.items():
        if columns := [bare_names.index(synonym) for synonym in synonyms.split() if synonym in bare_names]:
            roles[role] = columns[0]
    for axis in "xyz":
        if axis in roles:
            continue
        distinctive = {
            synonym for synonym in _NAMES[axis].split() if len(synonym) >= _MIN_DISTINCTIVE_LETTERS
        }
        columns = [index for index, name in enumerate(names) if distinctive & set(_words_of(name))]
        if len(columns) == 1:
            roles[axis] = columns[0]
    return roles


def roles_from_values(rows: Floats, is_pts: bool) -> dict[str, int]:
    """Return the roles in a file with no header, from its first rows, in which words are NaN.

    The first three columns of numbers are X, Y and Z. Three more that hold bytes are a colour, and a single
    one before those or alone is the intensity. If both fit, a PTS file is taken to have an intensity.
    """
    numeric_columns = np.flatnonzero(np.isfinite(rows).any(axis=0)).tolist()
    first, second = rows[:, numeric_columns[:2]].T
    counts_upwards = len(rows) > 1 and not (first % 1).any() and (np.diff(first) > 0).all()
    # The first column of a grid may count upwards too, but its second then repeats.
    starts_with_ids = len(numeric_columns) > 3 and counts_upwards and len(set(second)) > len(rows) / 2
    starts_with_words = numeric_columns[0] != 0
    if starts_with_ids or starts_with_words:
        raise RidgeliftError(
            f"its first column names the points, so east and north may come in either order; {_ADVICE}"
        )
    roles = dict(zip("xyz", numeric_columns, strict=False))
    others = numeric_columns[3:]
    layouts = [COLOR_CHANNELS, ("intensity", *COLOR_CHANNELS)]
    for layout in reversed(layouts) if is_pts else layouts:
        more_roles = dict(zip(layout, others, strict=False))
        if all(name in more_roles and _are_bytes(rows[:, more_roles[name]]) for name in COLOR_CHANNELS):
            return roles | more_roles
    if len(others) == 1:
        roles["intensity"] = others[0]
    return roles


def has_xyz(roles: dict[str, int]) -> bool:
    """Return whether there is a column for each of the three coordinates."""
    return {"x", "y", "z"} <= set(roles)


def frame_of_names(names: Sequence[str], roles: dict[str, int]) -> DeclaredFrame:
    """Return the system and units that names such as "Easting (ft)" and "longitude" declare."""
    x_name, z_name = names[roles["x"]], names[roles["z"]]
    is_longitude = set(_words_of(x_name)) & set(_LONGITUDE_NAMES.split())
    return DeclaredFrame(
        crs="EPSG:4326" if is_longitude else None,
        horizontal_unit=unit_named(x_name),
        vertical_unit=unit_named(z_name),
        names_depths=bool(set(_words_of(z_name)) & set(_DEPTH_NAMES.split())),
    )


def missing_axes_error(names: Sequence[str], roles: dict[str, int]) -> RidgeliftError:
    """Return the error for a header that does not name all three coordinates."""
    missing = " or ".join(axis.upper() for axis in "xyz" if axis not in roles)
    return RidgeliftError(f"none of its columns ({', '.join(names):.80}) is {missing}; {_ADVICE}")


def _words_of(name: str) -> list[str]:
    """Return the words of a name in lower case. The last letter of one such as "posX" is a word too."""
    spaced = re.sub(r"(?<=[a-z])(?=[XYZ]\b)", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower())


def _without_fillers(name: str) -> str:
    """Return a name's words run together, without filler words and units: "Point X (m)" gives "x"."""
    return "".join(word for word in _words_of(name) if word not in _FILLER_WORDS and word not in unit_words())


def _are_bytes(values: Floats) -> bool:
    """Return whether all the values are whole numbers from 0 to 255."""
    return bool(((values % 1 == 0) & (values >= 0) & (values <= 255)).all())
