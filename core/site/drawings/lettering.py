"""Making text printable, fitting it to a width, and keeping labels off each other."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from math import atan2, ceil, cos, degrees, radians, sin

import numpy as np

from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats
from .primitives import PAPER_HEIGHT, PAPER_WIDTH, SMALL, Point, Text

# Generous widths of Arial's characters, in heights of a capital letter
_NARROW_WIDTH, _USUAL_WIDTH, _CAPITAL_WIDTH, _FULL_WIDTH = 0.42, 0.8, 1.05, 1.4
_NARROW_CHARACTERS = " .,:;'!|()Iijlft"
_FULL_CHARACTERS = "MWmw@%…"
_UNPRINTABLE_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")  # controls, surrogates, and line and paragraph breaks
_NOT_IN_XML = "\ufffe\uffff"
_LABEL_MARGIN = 0.5  # mm
_SAMPLES_PER_MM = 2


def one_line(text: str) -> str:
    """Return the text with a space for each line break or control character."""
    return "".join(
        " " if unicodedata.category(each) in _UNPRINTABLE_CATEGORIES or each in _NOT_IN_XML else each
        for each in text
    )


def text_width(text: str, height: float = SMALL) -> float:
    """Return about how many millimetres wide the text is."""
    return height * sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if character in _NARROW_CHARACTERS:
        return _NARROW_WIDTH
    if character in _FULL_CHARACTERS or unicodedata.east_asian_width(character) in "WF":
        return _FULL_WIDTH
    return _CAPITAL_WIDTH if character.isupper() else _USUAL_WIDTH


def fitted(text: Text, width: float) -> Text:
    """Return text that is no wider than this: made smaller, and then cut short with an ellipsis."""
    full_width = text_width(text.text, text.height)
    if full_width <= width:
        return text
    if (height := text.height * width / full_width) >= SMALL:
        return replace(text, height=height)
    ends = np.cumsum([text_width(character) for character in text.text])
    kept = int(np.searchsorted(ends, width - text_width("…")))
    return replace(text, text=text.text[:kept] + "…", height=SMALL)


def upright_angle(direction: Floats) -> float:
    """Return the rotation in degrees of text that runs along a direction and is not upside down."""
    return 90 - (90 - degrees(atan2(direction[1], direction[0]))) % 180


class LabelPlacer:
    """Greedy label placement in a rectangle of the paper, on an occupancy grid of millimetre cells."""

    def __init__(self, low: Point, high: Point) -> None:
        self.low, self.high = low, high
        self._is_taken = np.zeros((PAPER_WIDTH, PAPER_HEIGHT), bool)

    def keep_clear(self, points: Floats) -> None:
        """Keep labels off a polyline."""
        samples = np.clip(resample_evenly(points, 1 / _SAMPLES_PER_MM), self.low, self.high)
        self._is_taken[tuple(samples.astype(int).T)] = True

    def place(self, candidates: Iterable[Text]) -> Text | None:
        """Return the first of these centred labels that has room, and take that room. None may have any."""
        for label in candidates:
            points = _points_under(label)
            if (points < self.low).any() or (points > self.high).any():
                continue
            cells = tuple(points.astype(int).T)
            if not self._is_taken[cells].any():
                self._is_taken[cells] = True
                return label
        return None


def _points_under(label: Text) -> Floats:
    """Return points that cover a centred label and its margin."""
    reach = np.array([text_width(label.text, label.height), label.height]) / 2 + _LABEL_MARGIN
    along, across = np.meshgrid(*(np.linspace(-r, r, ceil(2 * r * _SAMPLES_PER_MM)) for r in reach))
    cosine, sine = cos(radians(label.rotation)), sin(radians(label.rotation))
    return np.outer(along, (cosine, sine)) + np.outer(across, (-sine, cosine)) + label.position
