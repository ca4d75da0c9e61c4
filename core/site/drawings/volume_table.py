"""The sheets with the table of cut, fill and net volumes."""

from collections.abc import Sequence

from . import frame
from .lettering import fitted
from .primitives import FRAME, GRID, LARGE, MEDIUM, NOTES, TABLES, Shape, Sheet, Text, line
from .sections import Sections

_HEADINGS = "Feature", "Length (m)", "Width (m)", "Cut (m³)", "Fill (m³)", "Net (m³)"
_NOTE = (
    "Net is cut less fill: a positive net is a surplus to take away, and a negative one must be brought in. "
    "Volumes are as they lie in the ground, with no allowance for bulking or compaction."
)
_ROWS_PER_SHEET = 30
_ROW_HEIGHT = 7
_NAME_WIDTH, _NUMBER_WIDTH = 160, 40
_LEFT, _RIGHT = frame.LEFT + 20, frame.RIGHT - 20
_TITLE_Y, _HEADING_Y = frame.TOP - 12, frame.TOP - 24


def volume_sheets(measured: Sequence[Sections]) -> list[Sheet]:
    """Return the table, with a row for each feature and then the total, on as many sheets as it needs."""
    rows = [_feature_row(sections) for sections in measured]
    cut, fill = sum(each.feature.cut for each in measured), sum(each.feature.fill for each in measured)
    sheets = []
    for start in range(0, len(rows), _ROWS_PER_SHEET):
        page = [_HEADINGS, *rows[start : start + _ROWS_PER_SHEET]]
        heavy_rules = {0, len(page) - 1}
        if start + _ROWS_PER_SHEET >= len(rows):
            page.append(("Total", "", "", *_volumes(cut, fill)))
        shapes: list[Shape] = [Text(NOTES, (_LEFT, _TITLE_Y), "Volumes of cut and fill", LARGE, "left")]
        for index, row in enumerate(page):
            shapes += _row_shapes(row, _HEADING_Y - index * _ROW_HEIGHT, index in heavy_rules)
        sheets.append(Sheet("Volumes", "", shapes, note=_NOTE))
    return sheets


def _feature_row(sections: Sections) -> tuple[str, ...]:
    feature = sections.feature
    sizes = f"{sections.alignment.length:,.1f}", f"{2 * feature.half_width:,.1f}"
    return feature.name, *sizes, *_volumes(feature.cut, feature.fill)


def _volumes(cut: float, fill: float) -> tuple[str, str, str]:
    return f"{cut:z,.0f}", f"{fill:z,.0f}", f"{cut - fill:z,.0f}"


def _row_shapes(row: Sequence[str], y: float, has_heavy_rule: bool) -> list[Shape]:
    """Return a row's cells, and the rule under it."""
    name, *numbers = row
    shapes: list[Shape] = [fitted(Text(TABLES, (_LEFT, y), name, MEDIUM, "left"), _NAME_WIDTH)]
    for column, number in enumerate(numbers, 1):
        shapes.append(
            Text(TABLES, (_LEFT + _NAME_WIDTH + column * _NUMBER_WIDTH, y), number, MEDIUM, "right")
        )
    rule_y = y - _ROW_HEIGHT / 2
    return [*shapes, line(FRAME if has_heavy_rule else GRID, (_LEFT, rule_y), (_RIGHT, rule_y))]
