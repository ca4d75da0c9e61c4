"""Reading points from XYZ, CSV and PTS files, whose layout is worked out from their first lines.

A column's role is what it holds: "x", "y", "z", "red", "green", "blue", "intensity" or "class". A PTS file
has a line with the number of points before each of its scans.

A dialect is the delimiter and the decimal mark. The head is the file's first lines.
"""

import io
import re
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError
from ..runtime.files import open_text
from . import text_columns
from .settings import FileSettings
from .source import DeclaredFrame, Source
from .text_dialects import Dialect, is_comment
from .text_table import Table

# The layout is worked out from the file's head, which is no longer than these.
_HEAD_LINES = 150
_HEAD_CHARACTERS = 200_000
_MAX_LINE_CHARACTERS = 10_000


def source_of(path: Path, settings: FileSettings) -> Source:
    """Return a text file as a source of points. Its count is estimated from the length of its first rows."""
    with open_text(path) as file:
        start = file.read(_HEAD_CHARACTERS) + file.readline(_MAX_LINE_CHARACTERS)
    head = list(islice(io.StringIO(start), _HEAD_LINES))
    if "\0" in "".join(head).rstrip("\0"):
        raise RidgeliftError("it is not a text file")
    table, declared = _detect_table(head, settings.columns.strip(), is_pts=path.suffix.lower() == ".pts")
    rows = head[table.header_lines :]
    count = max(path.stat().st_size * len(rows) // len("".join(rows)), 1)
    return Source(count, partial(table.batches, path), declared, may_list_voids=True, may_have_y_up=True)


def _detect_table(head: list[str], user_columns: str, is_pts: bool) -> tuple[Table, DeclaredFrame]:
    """Return the layout of a file that starts with these lines, and the units that its header names.

    `user_columns` is the Columns setting, which replaces the file's own header unless it is empty.
    """
    dialect = Dialect.of([line for line in head if not is_comment(line)])
    first_row, rows = _first_rows(head, dialect)
    width = rows.shape[1]
    if user_columns:
        headers = [re.split(r"[\s,;]+", user_columns)]
    else:  # Any line above the rows may be the header, even a comment. The nearest is tried first.
        headers = [dialect.cells(line.lstrip("#/% \t")) for line in reversed(head[:first_row])]

    for names in headers:
        roles = text_columns.roles_from_names(names)
        if text_columns.has_xyz(roles):
            _check_header_fits(names, roles, rows, line_number=first_row + 1)
            declared = text_columns.frame_of_names(names, roles)
            break
    else:
        names = next(filter(any, headers), [])
        roles = text_columns.roles_from_names(names)
        is_incomplete_header = len(names) == width and any(axis in roles for axis in "xyz")
        if user_columns or is_incomplete_header:
            raise text_columns.missing_axes_error(names, roles)
        roles = text_columns.roles_from_values(rows, is_pts)
        declared = DeclaredFrame()

    counts = [int(line) for line in head[:first_row] if line.strip().isdecimal()]
    has_count_lines = bool(counts) and (is_pts or first_row == 1)
    roles_with_numbers = {
        role: column
        for role, column in roles.items()
        if column < width and (role in ("x", "y", "z") or np.isfinite(rows[:, column]).any())
    }
    table = Table(
        dialect,
        header_lines=_count_header_lines(head[:first_row], dialect, width),
        width=width,
        roles=roles_with_numbers,
        declared_rows=counts[-1] if has_count_lines else 0,
        has_count_lines=has_count_lines,
        has_words=bool(np.isnan(rows).any()),
    )
    return table, declared


def _first_rows(head: list[str], dialect: Dialect) -> tuple[int, Floats]:
    """Return the index of the first line that is a whole row, and all such rows, with NaN for words.

    A whole row has three or more numbers, and the number of cells that is most common among such lines.
    """
    cells_by_line = {
        index: dialect.cells(line)
        for index, line in enumerate(head)
        if not is_comment(line) and dialect.count_numbers(line) >= 3
    }
    widths = [len(cells) for cells in cells_by_line.values()]
    width = max(widths, key=widths.count)
    whole_rows = {index: cells for index, cells in cells_by_line.items() if len(cells) == width}
    numbers = [[dialect.number(cell) for cell in cells] for cells in whole_rows.values()]
    return min(whole_rows), np.array(numbers, float)


def _count_header_lines(lines: list[str], dialect: Dialect, width: int) -> int:
    """Return how many of the lines above the first whole row are not rows either.

    A line of the right width with two numbers is a row that has a gap or a fault in its third coordinate.
    """
    for index, line in enumerate(lines):
        if len(dialect.cells(line)) == width and not is_comment(line) and dialect.count_numbers(line) == 2:
            return index
    return len(lines)


def _check_header_fits(names: list[str], roles: dict[str, int], rows: Floats, line_number: int) -> None:
    """Raise an error if the rows, which start at this line, are narrower than their header or oddly wider."""
    width = rows.shape[1]
    last_axis_column = max(roles[axis] for axis in "xyz")
    if width <= last_axis_column or width < len(names) - names.count(""):
        raise RidgeliftError(f"its header names {len(names)} columns, but line {line_number} has {width}")
    has_unnamed_numbers = np.isfinite(rows[:, len(names) :]).any()
    if has_unnamed_numbers and not (rows % 1).any():
        raise RidgeliftError(
            f"line {line_number} has more cells than its header: do commas also mark decimals?"
        )
