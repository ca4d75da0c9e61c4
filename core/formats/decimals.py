"""Writing millions of numbers as decimal text, about twenty times as fast as Python's formatting."""

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.errors import RidgeliftError
from ..runtime.kernels import kernel

_MAX_DIGITS = 18  # which fit 64 bits
_PUNCTUATION = 4  # characters besides the digits: a sign, a leading zero, a point and a separator
_ZERO, _POINT, _MINUS, _COMMA, _NEWLINE = b"0.-,\n"


def as_decimals(values: Floats, places: int, columns: int = 0) -> bytes:
    """Return the numbers between commas, rounded to this many places and without trailing zeros.

    With `columns`, a newline takes the place of the comma after that many numbers.
    """
    scaled = np.rint(values.ravel() * np.float64(10**places))
    largest = np.abs(scaled).max(initial=0)
    if not largest < 10**_MAX_DIGITS:
        raise RidgeliftError("some of its coordinates are too large, or are not numbers")
    text = np.empty(len(scaled) * (max(len(str(int(largest))), places) + _PUNCTUATION), np.uint8)
    return text[_write(scaled.astype(np.int64), places, columns, text) : -1].tobytes()


@kernel
def _write(scaled: Integers, places: int, columns: int, text: Integers) -> int:
    """Fill `text` backwards with the numbers, each followed by a separator, and return where they begin."""
    cursor = len(text)
    ten = np.uint64(10)
    for index in range(len(scaled) - 1, -1, -1):
        cursor -= 1
        text[cursor] = _NEWLINE if columns and (index + 1) % columns == 0 else _COMMA
        rest = np.uint64(abs(scaled[index]))
        decimals = places
        while decimals and not rest % ten:
            rest //= ten
            decimals -= 1
        while decimals >= 0 or rest:
            cursor -= 1
            text[cursor] = _ZERO + np.uint8(rest % ten)
            rest //= ten
            decimals -= 1
            if decimals == 0:
                cursor -= 1
                text[cursor] = _POINT
        if scaled[index] < 0:
            cursor -= 1
            text[cursor] = _MINUS
    return cursor
