"""Detecting a text file's dialect: the delimiter between its cells, and the decimal mark in its numbers."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

from ..runtime.errors import RidgeliftError

_DELIMITERS = ";", "\t", ",", "|", None  # Of two that fit equally well, the earlier wins.
# For each decimal mark, the pattern of a separator of thousands: the other mark, an apostrophe or a space.
_GROUP_SEPARATORS = {".": r"[,'\u2019 ]", ",": r"[.'\u2019 ]"}
_MISSING_VALUES = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf", "-"}
_MAX_LINE_CHARACTERS = 100_000  # The csv module refuses a much longer cell.
# Between blanks, a cell is a quoted text, or a word with any unit in brackets after it, such as "Z (m)".
_CELL_BETWEEN_BLANKS = re.compile(r'"[^"]*"|\S+(?:\s*[(\[][^)\]]*[)\]])?')


class _Fit(NamedTuple):
    """How well a dialect fits some lines. A greater one is better."""

    rows: int  # the lines that have three or more numbers
    regularity: float  # the rows of the commonest shape, times the fraction of their cells that are numbers


@dataclass(frozen=True)
class Dialect:
    """A way of writing rows of numbers."""

    delimiter: str | None  # None stands for any run of blanks.
    decimal_mark: str  # "." or ","

    @classmethod
    def of(cls, lines: Sequence[str]) -> Self:
        """Return the dialect in which the most lines are rows of three or more numbers.

        If a comma might mark either decimals or thousands, that is an error, except between semicolons.
        """
        text = "".join(lines)
        delimiters = [delimiter for delimiter in _DELIMITERS if delimiter is None or delimiter in text]
        decimal_marks = ".," if "," in text else "."
        candidates = [cls(delimiter, mark) for delimiter in delimiters for mark in decimal_marks]
        fits = {candidate: candidate._fit(lines) for candidate in candidates}
        best_fit = max(fits.values())
        if not best_fit.rows:
            raise RidgeliftError("it has no rows of three or more numbers")
        best, *tied = (candidate for candidate in candidates if fits[candidate] == best_fit)
        if cls(best.delimiter, ",") in tied:
            numbers = (cell for line in lines for cell in best.cells(line) if best.number(cell) is not None)
            if unclear := next((cell for cell in numbers if "," in cell), None):
                if best.delimiter == ";":
                    return cls(";", ",")
                raise RidgeliftError(
                    f"the comma in {unclear} may mark decimals or thousands; use decimal points"
                )
        return best

    def cells(self, line: str) -> list[str]:
        """Return a line's cells, without their quotes or the blanks around them."""
        if not self.delimiter:
            return [cell.strip('"') for cell in _CELL_BETWEEN_BLANKS.findall(line)]
        line = line.strip("\r\n\0\x1a")[:_MAX_LINE_CHARACTERS]  # DOS ends a file with \x1a.
        (cells,) = csv.reader([line], delimiter=self.delimiter, skipinitialspace=True)
        return [cell.strip() for cell in cells]

    def number(self, cell: str) -> float | None:
        """Return the number in a cell, or None if it holds anything else."""
        cell = unicodedata.normalize("NFKC", cell)  # This makes plain spaces of those that do not break.
        if not _number_pattern(self.decimal_mark).fullmatch(cell):
            return None
        ungrouped = re.sub(_GROUP_SEPARATORS[self.decimal_mark], "", cell)
        return float(ungrouped.replace(",", ".").replace("\N{MINUS SIGN}", "-"))

    def number_or_nan(self, cell: str) -> float | None:
        """Return the number in a cell, NaN if it is empty or a word such as "n/a", and otherwise None."""
        return float("nan") if cell.lower() in _MISSING_VALUES else self.number(cell)

    def count_numbers(self, line: str) -> int:
        """Return how many of a line's cells are numbers."""
        return sum(self.number(cell) is not None for cell in self.cells(line))

    def _fit(self, lines: Sequence[str]) -> _Fit:
        """Return how well this dialect fits the lines. A row's shape is its counts of cells and numbers."""
        shapes: Counter[tuple[int, int]] = Counter()
        for line in lines:
            is_number = [self.number(cell) is not None for cell in self.cells(line) if cell]
            if sum(is_number) >= 3:
                shapes[len(is_number), sum(is_number)] += 1
        if not shapes:
            return _Fit(rows=0, regularity=0.0)
        (cell_count, number_count), row_count = shapes.most_common(1)[0]
        return _Fit(rows=shapes.total(), regularity=number_count / cell_count * row_count)


def is_comment(line: str) -> bool:
    """Return whether a line starts with a comment mark."""
    return line.lstrip().startswith(("#", "//", "%"))


@cache
def _number_pattern(decimal_mark: str) -> re.Pattern[str]:
    """Return the pattern of a number with this decimal mark, and an optional sign, groups and exponent."""
    separator = _GROUP_SEPARATORS[decimal_mark]
    grouped = rf"[1-9]\d{{0,2}}({separator}\d{{2,3}})*{separator}\d{{3}}"  # India has groups of two.
    integer = rf"(\d+|{grouped})"
    mantissa = rf"{integer}(\.\d*)?|\.\d+" if decimal_mark == "." else rf"{integer}(,\d+)?|,\d+"
    return re.compile(rf"[-+\u2212]?({mantissa})([eE][-+]?\d+)?")
