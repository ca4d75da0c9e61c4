"""The names of the runs and lifts, each with its symbol."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Floats
from ..drawings.lettering import one_line, text_width
from ..resort.regions import Region, Sign
from .labels import Labeller
from .linework import Trace
from .runs import Run
from .shapes import WHITE, Group, Path, Text, circle, placed, rounded_box
from .sources import LiftLine
from .symbols import grade_symbol, lift_pictogram, symbol_width

# Lengths are in mm, or else in heights of a capital letter.
_COUNTS, _TEXT_HEIGHTS = (15, 60, 300), (2.8, 2.1, 1.9)  # The more names there are, the smaller they are.
_SYMBOL_SIZE, _PICTOGRAM_SIZE, _GAP, _LINE_HEIGHT = 1.25, 2.0, 0.35, 1.5
_MAX_NAME_WIDTH = 110.0
_LEADER_WIDTH = 0.24
_MIN_SIGNED_LENGTH = 8  # points. A shorter stretch gets no symbol of its own.


@dataclass(frozen=True)
class _Label:
    """A name with its symbol, drawn round the origin, and the lines that it names."""

    name: str
    shapes: list[Path | Text]
    size: tuple[float, float]
    color: str
    lines: Sequence[Floats]
    is_on_line: bool


def name_layer(
    labeller: Labeller,
    runs: Sequence[tuple[Run, Sequence[Trace]]],
    lifts: Sequence[tuple[LiftLine, Sequence[Floats]]],
    region: Region,
) -> tuple[Group, list[str]]:
    """Return the names of what is in sight, and those that found no room.

    Each run comes with the traces of its pieces, and each lift with its stretches on the paper. Lifts are
    named first, and then the shortest runs, which have the fewest places to choose from.
    """
    count = len(lifts) + sum(bool(run.name) for run, _ in runs)
    height = float(np.interp(count, _COUNTS, _TEXT_HEIGHTS))
    labels = [_lift_label(lift, lines, region.lift_color, height) for lift, lines in lifts if lines]
    run_labels, bare = [], []
    for run, traces in runs:
        by_sign: dict[Sign, list[Floats]] = {}
        for piece, trace in zip(run.pieces, traces, strict=True):
            if trace.lines:
                by_sign.setdefault(region.signs[piece.difficulty], []).extend(trace.lines)
        parts = sorted(by_sign.items(), key=lambda part: sum(map(len, part[1])))
        if parts and run.name:  # The name goes on the grade that most of the run has.
            run_labels.append(_run_label(run.name, *parts.pop(), height))
        bare += parts
        if len(run.pieces) > 1:
            outlined = [
                (piece, trace) for piece, trace in zip(run.pieces, traces, strict=True) if trace.rings
            ]
            bare += [
                (region.signs[piece.difficulty], trace.lines) for piece, trace in outlined if trace.lines
            ]
    labels += sorted(run_labels, key=lambda label: sum(map(len, label.lines)))
    groups, leaders, left_out = [], [], []
    for label in labels:
        if not (placement := labeller.place(label.lines, label.size, label.is_on_line)):
            left_out.append(label.name)
            continue
        shapes = placed(label.shapes, placement.position, placement.angle)
        if placement.leader is not None:
            dot = circle(5 * _LEADER_WIDTH) + placement.leader[0]
            leaders += [
                Path([placement.leader], WHITE, 3 * _LEADER_WIDTH),
                Path([placement.leader], label.color, _LEADER_WIDTH),
                Path([dot], fill=label.color),
            ]
        groups.append(Group(label.name, shapes))
    symbols = [shape for sign, lines in bare for shape in _lone_symbol(labeller, sign, lines, height)]
    return Group("Names", [Group("Leaders", leaders), *symbols, *groups]), left_out


def shortened(name: str, height: float, max_width: float) -> str:
    """Return a name on one line, cut short with an ellipsis if it is wider than this."""
    name = one_line(name)
    ends = np.cumsum([text_width(character, height) for character in name])
    return name if not name or ends[-1] <= max_width else name[: np.searchsorted(ends, max_width) - 1] + "…"


def _run_label(name: str, sign: Sign, lines: Sequence[Floats], height: float) -> _Label:
    """Return a run's symbol and name, in the colour of its grade."""
    text = shortened(name, height, _MAX_NAME_WIDTH)
    symbol = symbol_width(sign, _SYMBOL_SIZE * height)
    width = symbol + _GAP * height + text_width(text, height)
    start = np.array([symbol + _GAP * height - width / 2, 0])
    shapes = [
        Text(text, start, height, sign.color, WHITE, is_centred=False),
        *placed(grade_symbol(sign, _SYMBOL_SIZE * height), ((symbol - width) / 2, 0)),
    ]
    return _Label(name, shapes, (width, _LINE_HEIGHT * height), sign.color, lines, is_on_line=False)


def _lift_label(lift: LiftLine, lines: Sequence[Floats], color: str, height: float) -> _Label:
    """Return a lift's pictogram and name, in white on a coloured band."""
    text = shortened(lift.name, height, _MAX_NAME_WIDTH)
    size = _PICTOGRAM_SIZE * height
    width = size + (text_width(text, height) + 2 * _GAP * height if text else 0)
    shapes = [
        Path(
            [rounded_box(width + _LEADER_WIDTH, size + _LEADER_WIDTH, size / 5)], WHITE, _LEADER_WIDTH, color
        ),
        *placed(lift_pictogram(lift.lift_type, color, size), ((size - width) / 2, 0)),
    ]
    if text:
        shapes.append(Text(text, np.array([(size - _GAP * height) / 2, 0]), height, WHITE))
    return _Label(lift.name, shapes, (width, size), color, lines, is_on_line=True)


def _lone_symbol(labeller: Labeller, sign: Sign, lines: Sequence[Floats], height: float) -> list[Path | Text]:
    """Return a symbol near the middle of a stretch that has no name, or nothing if there is no room."""
    line = max(lines, key=len)
    size = symbol_width(sign, _SYMBOL_SIZE * height), _SYMBOL_SIZE * height
    for fraction in (0.5, 0.35, 0.65, 0.2, 0.8) if len(line) >= _MIN_SIGNED_LENGTH else ():
        if labeller.is_free(position := line[int(fraction * len(line))], size):
            labeller.reserve(position, size)
            return placed(grade_symbol(sign, size[1]), position)
    return []
