"""A trail map's title, and the band at its foot with the legend and the data's credit. Lengths are in mm."""

from collections.abc import Sequence

import numpy as np

from ..drawings.lettering import text_width
from ..lift.settings import LIFT_TYPES
from ..resort.regions import Region
from .labels import Labeller
from .linework import AREA_OPACITY, RUN_WIDTH, UNGROOMED_DASHES
from .names import shortened
from .runs import Run
from .shapes import INK, WHITE, Group, Path, Shape, Text, placed, rounded_box
from .sources import Resort
from .symbols import grade_symbol, lift_pictogram
from .view import View

_MARGIN = 9.0
_TITLE_HEIGHTS, _MAX_TITLE_WIDTH = (4.5, 8.5), 230.0
_SUBTITLE_HEIGHT, _ENTRY_HEIGHT, _CREDIT_HEIGHT = 2.8, 2.4, 1.8
_ROW_HEIGHT, _ENTRY_GAP, _PADDING = 7.5, 7.0, 3.0
_SAMPLE_LENGTH, _SYMBOL_SIZE, _PICTOGRAM_SIZE = 11.0, 3.2, 5.2
_PAPER, _GREY = "#fbfcfe", "#566277"

_Entry = tuple[str, list[Path], float]  # its words, its sample round the origin, and the sample's width


def title_layer(resort: Resort, runs: Sequence[Run], labeller: Labeller) -> Group:
    """Return the title and the resort's figures, on a dark plate at the top left that labels keep off."""
    height = float(np.clip(_MAX_TITLE_WIDTH / max(text_width(resort.title, 1), 1), *_TITLE_HEIGHTS))
    title = shortened(resort.title, height, _MAX_TITLE_WIDTH + 1)
    figures = [counted(len(runs), "run"), counted(len(resort.lifts), "lift")]
    if runs:
        heights = np.concatenate([piece.line[:, 2] for run in runs for piece in run.pieces])
        figures.insert(1, f"{sum(run.length for run in runs) / 1000:,.1f} km")
        figures.append(f"{np.ptp(heights):,.0f} m vertical")
    subtitle = " · ".join(figures)
    width = max(text_width(title, height), text_width(subtitle, _SUBTITLE_HEIGHT)) + 3 * _PADDING
    size = np.array([width, height + _SUBTITLE_HEIGHT + 3.8 * _PADDING])
    centre = size / 2 + 2 * _PADDING
    labeller.reserve(centre, size.tolist())
    shapes: list[Path | Text] = [
        Path([rounded_box(size[0], size[1], _PADDING / 2)], fill=INK, opacity=0.85),
        Text(title, np.array([0, 1.3 * _PADDING + (height - size[1]) / 2]), height, WHITE),
        Text(subtitle, np.array([0, (size[1] - _SUBTITLE_HEIGHT) / 2 - _PADDING]), _SUBTITLE_HEIGHT, WHITE),
    ]
    return Group("Title", placed(shapes, centre))


def legend_layer(resort: Resort, runs: Sequence[Run], region: Region, view: View) -> tuple[Group, float]:
    """Return the band under the picture, and its bottom. It lists only what the map has."""
    shapes: list[Shape] = []
    top = view.height
    x, y = _MARGIN, top + _PADDING + _ROW_HEIGHT / 2
    for words, sample, sample_width in (*_run_entries(runs, region), *_lift_entries(resort, region)):
        width = sample_width + _PADDING / 2 + text_width(words, _ENTRY_HEIGHT)
        if x + width > view.width - _MARGIN:
            x, y = _MARGIN, y + _ROW_HEIGHT
        text = Text(words, np.array([(sample_width + _PADDING) / 2, 0]), _ENTRY_HEIGHT, is_centred=False)
        shapes.append(Group(words, placed([*sample, text], (x + sample_width / 2, y))))
        x += width + _ENTRY_GAP
    y += _ROW_HEIGHT / 2
    if credit := shortened(resort.credit, _CREDIT_HEIGHT, view.width - 2 * _MARGIN):
        y += _PADDING
        shapes.append(Text(credit, np.array([_MARGIN, y - 1]), _CREDIT_HEIGHT, _GREY, is_centred=False))
    bottom = y + _PADDING
    band = np.array([(0, top), (view.width, top), (view.width, bottom), (0, bottom), (0, top)])
    return Group("Legend", [Path([band], fill=_PAPER), Path([band[:2]], INK, 0.6), *shapes]), bottom


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, such as "1 run" or "2 runs"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _run_entries(runs: Sequence[Run], region: Region) -> list[_Entry]:
    """Return an entry for each grade, and for ungroomed and outlined runs."""
    pieces = [piece for run in runs for piece in run.pieces]
    used = {region.signs[piece.difficulty] for piece in pieces}
    line = [np.array([(-_SAMPLE_LENGTH / 2, 0), (_SAMPLE_LENGTH / 2, 0)])]
    entries = [
        (sign.meaning, [Path(line, sign.color, RUN_WIDTH), *grade_symbol(sign, _SYMBOL_SIZE)], _SAMPLE_LENGTH)
        for sign in dict.fromkeys(region.signs.values())
        if sign in used
    ]
    if any(piece.settings.grooming != "GROOMED" and piece.area is None for piece in pieces):
        dashed = Path(line, _GREY, RUN_WIDTH, dashes=UNGROOMED_DASHES)
        entries.append(("Ungroomed or glade", [dashed], _SAMPLE_LENGTH))
    if any(piece.area is not None for piece in pieces):
        patch = Path(
            [rounded_box(_SAMPLE_LENGTH, _SYMBOL_SIZE, 1)], _GREY, RUN_WIDTH / 3, _GREY, AREA_OPACITY
        )
        entries.append(("Outlined run", [patch], _SAMPLE_LENGTH))
    return entries


def _lift_entries(resort: Resort, region: Region) -> list[_Entry]:
    """Return an entry for each type of lift."""
    used = {lift.lift_type for lift in resort.lifts}
    return [
        (words, lift_pictogram(lift_type, region.lift_color, _PICTOGRAM_SIZE), _PICTOGRAM_SIZE)
        for lift_type, words in LIFT_TYPES.items()
        if lift_type in used
    ]
