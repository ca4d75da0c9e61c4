"""How a text file parts its cells and spells its numbers."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

from ..runtime.errors import RidgeliftError

_GROUPING = r"'\u2019 "
_MISSING = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf", "-"}


@cache
def _number(decimal: str) -> re.Pattern[str]:
    group = f"[{'.,'.replace(decimal, '')}{_GROUPING}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})"
    fraction = r"(\.\d*)?|\.\d+" if decimal == "." else r"(,\d+)?|,\d+"
    return re.compile(rf"[-+\u2212]?({whole}{fraction})([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Dialect:
    delimiter: str | None  # None is any run of blanks
    decimal: str

    @classmethod
    def of(cls, lines: Sequence[str]) -> Self:
        """The one under which these lines hold the most numbers, in rows of three or more."""
        tried = [cls(each, decimal) for each in (";", "\t", ",", "|", None) for decimal in ".,"]
        text = "".join(lines)
        tried = [
            each for each in tried if (each.delimiter or "") in text and (each.decimal == "." or "," in text)
        ]
        scores = [each._score(lines) for each in tried]
        if not max(scores)[0]:
            raise RidgeliftError("it has no rows of three or more numbers")
        best, *rivals = (each for each, score in zip(tried, scores, strict=True) if score == max(scores))
        if cls(best.delimiter, ",") in rivals:
            cells = (cell for line in lines for cell in best.cells(line) if best.number(cell) is not None)
            if unclear := next((cell for cell in cells if "," in cell), None):
                if best.delimiter == ";":
                    return cls(";", ",")
                raise RidgeliftError(
                    f"the comma in {unclear} may mark decimals or thousands; use decimal points"
                )
        return best

    def cells(self, line: str) -> list[str]:
        if not self.delimiter:
            return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+(?:\s*[(\[][^)\]]*[)\]])?', line)]
        (cells,) = csv.reader(
            [line.strip("\r\n\0\x1a")[:100_000]], delimiter=self.delimiter, skipinitialspace=True
        )
        return [cell.strip() for cell in cells]

    def number(self, cell: str) -> float | None:
        if not _number(self.decimal).fullmatch(cell := unicodedata.normalize("NFKC", cell)):
            return None
        digits = re.sub(f"[{'.,'.replace(self.decimal, '')}{_GROUPING}]", "", cell)
        return float(digits.replace(",", ".").replace("\u2212", "-"))

    def value(self, cell: str) -> float | None:
        """NaN for a cell that says it is empty."""
        return float("nan") if cell.lower() in _MISSING else self.number(cell)

    def numbers_in(self, line: str) -> int:
        return sum(self.number(cell) is not None for cell in self.cells(line))

    def _score(self, lines: Sequence[str]) -> tuple[int, float]:
        """The rows that agree in shape, and how little of them is not a number."""
        rows = [[self.number(cell) is not None for cell in self.cells(line) if cell] for line in lines]
        shapes = Counter((len(row), sum(row)) for row in rows if sum(row) >= 3)
        (cells, numbers), count = shapes.most_common(1)[0] if shapes else ((1, 0), 0)
        return shapes.total(), numbers / cells * count
