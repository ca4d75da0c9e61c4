"""Reading the rows of a text file whose layout is known: with numpy if it can, and otherwise line by line.

A column's role is what it holds, such as "x", "red" or "intensity".
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..geometry.point_cloud import PointCloud
from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError
from ..runtime.files import open_text
from .source import cloud_from_columns, truncated_error
from .text_dialects import Dialect, is_comment

_BLOCK_CHARACTERS = 4_000_000
# A file's last number is compared with those of the lines before it, if there are enough of them.
_MIN_LINES_TO_COMPARE = 20
_MAX_LINES_TO_COMPARE = 40


@dataclass
class Table:
    """The layout of the rows of numbers in a text file."""

    dialect: Dialect  # the delimiter and the decimal mark
    header_lines: int  # the number of lines before the first row
    width: int  # the number of cells in a row
    roles: dict[str, int]  # the index of the column for each role that is read
    declared_rows: int = 0  # the number of rows, if the file gives it; later count lines add to it
    has_count_lines: bool = False  # whether each scan in it starts with its number of points, as in PTS
    has_words: bool = False  # whether some columns are not numbers
    stops_at_declared_rows: bool = False  # whether something else follows the rows, such as a mesh's faces

    def batches(self, path: Path, size: int) -> Iterator[PointCloud]:
        """Yield the file's points in clouds, each as soon as it has at least `size` of them."""
        pending: list[Floats] = []
        for rows in self.blocks(path):
            pending.append(rows)
            if sum(map(len, pending)) >= size:
                yield self._cloud(pending)
                pending = []
        if pending:
            yield self._cloud(pending)

    def blocks(self, path: Path) -> Iterator[Floats]:
        """Yield the file's rows a few megabytes at a time, with a column for each role in their order.

        The number on each count line that it meets is added to `declared_rows`.
        """
        lines_read = self.header_lines
        rows_read = 0
        with open_text(path) as file:
            for _ in range(self.header_lines):
                file.readline()
            while lines := file.readlines(_BLOCK_CHARACTERS):
                if self.stops_at_declared_rows:
                    if rows_read == self.declared_rows:
                        break
                    lines = lines[: self.declared_rows - rows_read]
                _check_last_number(lines, self.dialect)
                rows = self._parse_with_numpy(lines)
                if rows is None:
                    rows = self._parse_line_by_line(lines, first_line_number=lines_read + 1)
                lines_read += len(lines)
                rows_read += len(rows)
                yield rows
        if rows_read < self.declared_rows:
            raise truncated_error(rows_read, self.declared_rows)

    def _cloud(self, blocks: list[Floats]) -> PointCloud:
        return cloud_from_columns(dict(zip(self.roles, np.concatenate(blocks).T, strict=True)))

    def _parse_with_numpy(self, lines: list[str]) -> Floats | None:
        """Return the rows, or None unless every line is a plain row of the right width that numpy reads."""
        text = "".join(lines)
        delimiter = self.dialect.delimiter
        if self.dialect.decimal_mark == ",":
            if delimiter == "," or "." in text:
                return None
            text = text.replace(",", ".")
        if not text.strip():
            return None
        columns = list(self.roles.values())
        try:
            rows = np.loadtxt(  # type: ignore[call-overload,unused-ignore]
                io.StringIO(text),
                delimiter=delimiter,
                usecols=columns if self.has_words else None,
                quotechar='"',
                comments=None,
                ndmin=2,
            )
        except ValueError:
            return None
        if not self.has_words:
            return rows[:, columns] if rows.shape[1] == self.width else None
        # numpy notices a row of another width only when it reads every column.
        has_right_width = not delimiter or text.count(delimiter) == len(rows) * (self.width - 1)
        return rows if has_right_width else None

    def _parse_line_by_line(self, lines: list[str], first_line_number: int) -> Floats:
        """Return the rows, and skip the lines that have no number for any of X, Y and Z.

        A count line, which gives the number of points in the next scan, adds to `declared_rows`.
        """
        axis_columns = [self.roles[axis] for axis in "xyz"]
        rows = []
        for line_number, line in enumerate(lines, first_line_number):
            cells = [] if is_comment(line) else self.dialect.cells(line)
            if self.has_count_lines and line.strip().isdecimal():
                self.declared_rows += int(line)
                continue
            axis_cells = (cells[column] for column in axis_columns if column < len(cells))
            if any(self.dialect.number(cell) is not None for cell in axis_cells):
                self._check_width(cells, max(axis_columns), line_number, is_ended=line.endswith("\n"))
                rows.append(self._parse_cells(cells, axis_columns, line_number))
        return np.array(rows, float).reshape(-1, len(self.roles))

    def _check_width(self, cells: list[str], last_axis_column: int, line_number: int, is_ended: bool) -> None:
        """Raise an error if a row lacks a coordinate, is cut by the file's end, or has extra numbers.

        `is_ended` is whether the line ends with a line break.
        """
        if len(cells) <= last_axis_column or (len(cells) < self.width and not is_ended):
            cause = "" if is_ended else "the file is truncated: "
            raise RidgeliftError(f"{cause}line {line_number} has {len(cells)} of {self.width} columns")
        if any(self.dialect.number(cell) is not None for cell in cells[self.width :]):
            raise RidgeliftError(f"line {line_number} has {len(cells)} columns, and the others {self.width}")

    def _parse_cells(self, cells: list[str], axis_columns: list[int], line_number: int) -> list[float | None]:
        """Return a row's value for each role. A word is an error in a coordinate, and None elsewhere."""
        values = []
        for column in self.roles.values():
            value = self.dialect.number_or_nan(cells[column]) if column < len(cells) else 0.0
            if value is None and column in axis_columns:
                word = cells[column][:30]
                raise RidgeliftError(f"line {line_number} has {word!r} where a number should be")
            values.append(value)
        return values


def _check_last_number(lines: list[str], dialect: Dialect) -> None:
    """Raise an error if the file was cut inside its last number.

    Its last line then has no line break, and fewer decimals than all the lines before it have.
    """
    if len(lines) <= _MIN_LINES_TO_COMPARE or lines[-1].endswith("\n"):
        return
    delimiter = dialect.delimiter or " "
    last_cells = [line.rstrip().split(delimiter)[-1] for line in lines[-_MAX_LINES_TO_COMPARE:]]
    *usual_decimals, last_decimals = (len(cell.partition(dialect.decimal_mark)[2]) for cell in last_cells)
    has_lost_decimals = len(set(usual_decimals)) == 1 and last_decimals < usual_decimals[0]
    last_cell = last_cells[-1]
    may_be_number = not last_cell or last_cell[-1].isdigit() or last_cell[-1] in ".,-"
    if has_lost_decimals and may_be_number:
        raise RidgeliftError(f"the file is truncated: it ends in the middle of {lines[-1].strip()[:60]!r}")
