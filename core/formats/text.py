"""Reading points from XYZ, CSV and PTS files, as people save them."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from ..geometry.point_cloud import PointCloud
from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError
from ..runtime.files import open_text
from . import text_columns
from .settings import FileSettings
from .source import Declared, Source, cloud_of, truncated
from .text_dialects import Dialect

_HEAD_LINES, _BLOCK = 150, 4_000_000


def source_of(path: Path, settings: FileSettings) -> Source:
    with open_text(path) as file:
        head = list(islice(io.StringIO(file.read(200_000) + file.readline(10_000)), _HEAD_LINES))
    if "\0" in "".join(head).rstrip("\0"):
        raise RidgeliftError("it is not a text file")
    is_pts = path.suffix.lower() == ".pts"
    table, declared = Table.of(head, settings.columns, is_pts)
    rows = head[table.first :]
    count = max(path.stat().st_size * len(rows) // len("".join(rows)), 1)
    return Source(
        count, lambda size: table.batches(path, size), declared, may_list_voids=True, may_have_y_up=True
    )


@dataclass
class Table:
    """Rows of numbers in a text file."""

    dialect: Dialect
    first: int  # lines before them
    width: int
    roles: dict[str, int]
    promised: int = 0  # rows, where the file says
    is_pts: bool = False  # Each scan in it starts with a count.
    has_words: bool = False
    stops: bool = False  # Something else follows the promised rows.

    @classmethod
    def of(cls, head: list[str], given: str, is_pts: bool) -> tuple[Self, Declared]:
        dialect = Dialect.of([line for line in head if not _is_comment(line)])
        cells = [dialect.cells(line) for line in head]
        data = [at for at, line in enumerate(head) if not _is_comment(line) and dialect.numbers_in(line) >= 3]
        widths = [len(cells[at]) for at in data]
        width = max(widths, key=widths.count)
        first = data[widths.index(width)]
        above = [dialect.cells(line.lstrip("#/% \t")) for line in head[:first][::-1]]
        headers = [re.split(r"[\s,;]+", given.strip())] if given.strip() else above
        names = next((each for each in headers if text_columns.has_places(text_columns.named(each))), None)
        roles = text_columns.named(names or next((each for each in headers if any(each)), []))
        rows = np.array(
            [[dialect.number(c) for c in cells[at]] for at in data if len(cells[at]) == width], float
        )
        if names and not max(roles[axis] for axis in "xyz") < width >= len(names) - names.count(""):
            raise RidgeliftError(f"its header names {len(names)} columns, but line {first + 1} has {width}")
        if names and np.isfinite(rows[:, len(names) :]).any() and not (rows % 1).any():
            raise RidgeliftError(
                f"line {first + 1} has more cells than its header: do commas also mark decimals?"
            )
        if not names:
            header = next((each for each in headers if any(each)), [])
            if given.strip() or (len(header) == width and {"x", "y", "z"} & set(roles)):
                raise text_columns.lacking(header, roles)
            roles = text_columns.guessed(rows, is_pts)
        counts = [int(line) for line in head[:first] if line.strip().isdecimal()]
        is_pts = bool(counts) and (is_pts or first == 1)
        # Rows with gaps or faults may come before the first whole one.
        earlier = (at for at in range(first) if len(cells[at]) == width and not _is_comment(head[at]))
        first = next((at for at in earlier if dialect.numbers_in(head[at]) == 2), first)
        roles = {role: at for role, at in roles.items() if at < width}
        roles = {role: at for role, at in roles.items() if role in "xyz" or np.isfinite(rows[:, at]).any()}
        table = cls(
            dialect, first, width, roles, counts[-1] if is_pts else 0, is_pts, bool(np.isnan(rows).any())
        )
        return table, text_columns.declared_by(names, roles) if names else Declared()

    def batches(self, path: Path, size: int) -> Iterator[PointCloud]:
        waiting: list[Floats] = []
        for rows in self.blocks(path):
            waiting.append(rows)
            if sum(map(len, waiting)) >= size:
                yield self._cloud(waiting)
                waiting = []
        if waiting:
            yield self._cloud(waiting)

    def blocks(self, path: Path) -> Iterator[Floats]:
        """With a column for each role."""
        line, count = self.first, 0
        with open_text(path) as file:
            for _ in range(self.first):
                file.readline()
            while (lines := file.readlines(_BLOCK)) and not (self.stops and count == self.promised):
                lines = lines[: self.promised - count] if self.stops else lines
                _check_ending(lines, self.dialect)
                rows = self._quickly(lines)
                rows = self._carefully(lines, line) if rows is None else rows
                line, count = line + len(lines), count + len(rows)
                yield rows
        if count < self.promised:
            raise truncated(count, self.promised)

    def _cloud(self, blocks: list[Floats]) -> PointCloud:
        return cloud_of(dict(zip(self.roles, np.concatenate(blocks).T, strict=True)))

    def _quickly(self, lines: list[str]) -> Floats | None:
        """What numpy reads as it stands, or with decimal commas replaced."""
        text, wanted = "".join(lines), list(self.roles.values())
        if self.dialect.decimal == ",":
            if self.dialect.delimiter == "," or "." in text:
                return None
            text = text.replace(",", ".")
        with suppress(ValueError):
            if text.strip():
                rows = np.loadtxt(  # type: ignore[call-overload,unused-ignore]
                    io.StringIO(text),
                    delimiter=self.dialect.delimiter,
                    usecols=wanted if self.has_words else None,
                    quotechar='"',
                    comments=None,
                    ndmin=2,
                )
                # numpy notices a row of another width only when it reads every column.
                if not self.has_words:
                    return rows[:, wanted] if rows.shape[1] == self.width else None
                mark = self.dialect.delimiter
                return rows if not mark or text.count(mark) == len(rows) * (self.width - 1) else None
        return None

    def _carefully(self, lines: list[str], before: int) -> Floats:
        """Pass over what is plainly not a point, and name any line that might be a damaged one."""
        rows, axes = [], [self.roles[axis] for axis in "xyz"]
        for number, line in enumerate(lines, before + 1):
            cells = [] if _is_comment(line) else self.dialect.cells(line)
            if self.is_pts and line.strip().isdecimal():
                self.promised += int(line)
                continue
            if not any(self.dialect.number(cells[at]) is not None for at in axes if at < len(cells)):
                continue
            if len(cells) <= max(axes) or (len(cells) < self.width and not line.endswith("\n")):
                cut = "" if line.endswith("\n") else "the file is truncated: "
                raise RidgeliftError(f"{cut}line {number} has {len(cells)} of {self.width} columns")
            if any(self.dialect.number(cell) is not None for cell in cells[self.width :]):
                raise RidgeliftError(f"line {number} has {len(cells)} columns, and the others {self.width}")
            values = [self.dialect.value(cells[at]) if at < len(cells) else 0.0 for at in self.roles.values()]
            if bad := [
                at
                for at, value in zip(self.roles.values(), values, strict=True)
                if value is None and at in axes
            ]:
                raise RidgeliftError(f"line {number} has {cells[bad[0]][:30]!r} where a number should be")
            rows.append(values)
        return np.array(rows, float).reshape(-1, len(self.roles))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//", "%"))


def _check_ending(lines: list[str], dialect: Dialect) -> None:
    """A file cut inside its last number lacks the line's end, and decimals that all the others have."""
    if len(lines) > 20 and not lines[-1].endswith("\n"):
        *others, last = (line.rstrip().rpartition(dialect.delimiter or " ")[2] for line in lines[-40:])
        decimals = {len(each.partition(dialect.decimal)[2]) for each in others}
        is_cut = len(decimals) == 1 and len(last.partition(dialect.decimal)[2]) < min(decimals)
        if is_cut and (not last or last[-1].isdigit() or last[-1] in ".,-"):
            raise RidgeliftError(
                f"the file is truncated: it ends in the middle of {lines[-1].strip()[:60]!r}"
            )
