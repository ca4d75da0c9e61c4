"""Writing a table as CSV (RFC 4180) whose text a spreadsheet does not run as a formula."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..runtime.files import replacing

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Write a header and rows as UTF-8, whole or not at all."""
    with replacing(path) as draft:
        draft.write_bytes(as_csv(columns, rows))


def as_csv(columns: Sequence[str], rows: Iterable[Sequence[str | float]]) -> bytes:
    """Return a header and rows as UTF-8.

    Text that begins like a formula gets an apostrophe before it. Pass numbers as numbers, so that a negative
    one is not taken for such text.
    """
    text = io.StringIO(newline="")
    csv.writer(text).writerows(map(_inert, row) for row in (columns, *rows))
    return text.getvalue().encode(errors="replace")


def _inert(cell: str | float) -> str | float:
    """Return a cell that a spreadsheet does not evaluate, even if it trims leading white space."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
