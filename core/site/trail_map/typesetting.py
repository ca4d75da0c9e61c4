"""Putting a name's characters in the form and order in which they are drawn, for the PNG file.

This is the part of Unicode's bidirectional algorithm and Arabic joining that a name on one line needs.
Blender's own process uses it to find which glyphs to send, so it imports nothing heavy.
"""

import re
import unicodedata
from functools import cache
from itertools import pairwise

_PRESENTATION_FORMS = *range(0xFB50, 0xFC00), *range(0xFE80, 0xFEFD)
_FORMS = ("<isolated>", "<initial>"), ("<final>", "<medial>")  # by whether it joins before, and after
_DIRECTIONS = {
    "R": "R",
    "AL": "R",
    "L": "L",
    "EN": "D",
    "AN": "D",
}  # right, left or digit
_LEADING_VOWEL = re.compile("(.)([\u093f\u09bf\u0a3f\u0abf])")  # Indic short i stands before its consonant.
_MIRRORED = str.maketrans("()[]<>", ")(][><")


def as_drawn(text: str) -> str:
    """Return the characters from left to right, with accents composed and Arabic letters joined."""
    text = _LEADING_VOWEL.sub(r"\2\1", unicodedata.normalize("NFC", text))
    directions = "".join(_DIRECTIONS.get(unicodedata.bidirectional(each), "N") for each in text)
    if "R" not in directions:
        return text
    text = _joined(text)
    if directions.lstrip("ND").startswith("R"):
        text, directions = text[::-1].translate(_MIRRORED), directions[::-1]
        reversed_spans = "[LD](?:[LDN]*L|D*)"
    else:
        reversed_spans = "R(?:[RN]*R)?"
    for match in re.finditer(reversed_spans, directions):
        start, stop = match.span()
        text = text[:start] + text[start:stop][::-1].translate(_MIRRORED) + text[stop:]
    return text


@cache
def _arabic_forms() -> dict[tuple[str, str], str]:
    """Return Arabic's presentation forms, by the letter and the name of the form."""
    decompositions = ((code, unicodedata.decomposition(chr(code)).split()) for code in _PRESENTATION_FORMS)
    return {
        (chr(int(parts[1], 16)), parts[0]): chr(code) for code, parts in decompositions if len(parts) == 2
    }


def _joined(text: str) -> str:
    """Return the text with each Arabic letter in the form that joins it to its neighbours."""
    forms = _arabic_forms()
    joins = [(a, "<initial>") in forms and (b, "<final>") in forms for a, b in pairwise(text)]
    return "".join(
        forms.get((letter, _FORMS[before][after]), letter)
        for letter, before, after in zip(text, [False, *joins], [*joins, False], strict=True)
    )
