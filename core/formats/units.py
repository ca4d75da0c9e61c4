"""Units of length, by name or by EPSG code, with their sizes from PROJ's database."""

import re
from functools import cache

from pyproj.database import get_units_map

_DECIMETRE = "decimetre", "dm", 0.1  # EPSG has none, and PROJ 9.5 gives its own as a centimetre.
_US_SURVEY_WORDS = {"us", "usft", "ftus", "survey"}


def unit_with_code(code: int | None) -> float | None:
    """Return the metres in the unit that has this EPSG code, or None if it is no unit of length."""
    units = get_units_map(auth_name="EPSG", category="linear").values()
    return next((unit.conv_factor for unit in units if unit.code == str(code)), None)


def unit_named(text: str) -> float | None:
    """Return the metres in the unit that a text such as "Height (ft)" or "centimeters" names, or None."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    if _US_SURVEY_WORDS.intersection(words):
        return unit_words()["ftus"]
    return next((unit_words()[word] for word in words if word in unit_words()), None)


@cache
def unit_words() -> dict[str, float]:
    """Return the metres in a unit for each word that stands for one, in British and American spelling."""
    units = get_units_map(auth_name="EPSG", category="linear")
    metres_by_word = dict.fromkeys(_US_SURVEY_WORDS, units["US survey foot"].conv_factor)
    one_word_units = [
        (name, unit.proj_short_name, unit.conv_factor) for name, unit in units.items() if name.isalpha()
    ]
    for name, symbol, metres in (*one_word_units, _DECIMETRE):
        if symbol:
            spellings = {name, name.replace("metre", "meter")}
            plurals = {"feet" if word == "foot" else f"{word}s" for word in spellings}
            metres_by_word |= dict.fromkeys({symbol, *spellings, *plurals}, metres)
    return metres_by_word
