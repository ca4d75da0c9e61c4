"""A small line and heat-map plot, drawn as inline SVG."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...runtime.arrays import Floats

# Pixels
_WIDTH = 640
_LEFT_MARGIN, _RIGHT_MARGIN, _BOTTOM_MARGIN, _TOP_MARGIN = 46, 12, 36, 12
AREA_WIDTH = _WIDTH - _LEFT_MARGIN - _RIGHT_MARGIN
_TICK_LABEL_OFFSET = 14
_TEXT_HALF_HEIGHT = 3
_X_LABEL_OFFSET = 29  # below the axis
_Y_LABEL_X = 13
_CELL_GAP = 0.5

_GRID_COLOR = "#dde3ea"
_MAX_TICKS = 11
_TICK_STEPS = [digit * 10.0**power for power in range(-2, 4) for digit in (1, 2, 5)]


class Plot:
    """Labelled axes with a grid, to draw on in data coordinates. `str(plot)` is the SVG."""

    def __init__(
        self, x_range: Sequence[float], y_range: Sequence[float], height: float, x_label: str, y_label: str
    ) -> None:
        """Draw the axes. `height` is that of the area within them, in pixels."""
        self._x_range, self._y_range = x_range, y_range
        self._height = round(height) + _BOTTOM_MARGIN + _TOP_MARGIN
        self._elements = [
            f'<svg viewBox="0 0 {_WIDTH} {self._height}" font-size="10" style="background:#f5f7fa">'
        ]
        for tick in _ticks(*x_range):
            self.line([tick, tick], y_range, _GRID_COLOR, width=1)
            self.text(tick, y_range[0], f"{tick:zg}", down=_TICK_LABEL_OFFSET)
        for tick in _ticks(*y_range):
            self.line(x_range, [tick, tick], _GRID_COLOR, width=1)
            self.text(x_range[0], tick, f"{tick:zg}", right=-_TICK_LABEL_OFFSET, down=_TEXT_HALF_HEIGHT)
        self.text(np.mean(x_range), y_range[0], x_label, down=_X_LABEL_OFFSET)
        area_middle = (self._height - _BOTTOM_MARGIN + _TOP_MARGIN) / 2
        self._elements.append(
            f'<text transform="translate({_Y_LABEL_X} {area_middle}) rotate(-90)" '
            f'text-anchor="middle">{y_label}</text>'
        )

    def _to_pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Return the SVG coordinates of these points, clamped to the axes."""
        pixel_x = np.interp(x, self._x_range, (_LEFT_MARGIN, _WIDTH - _RIGHT_MARGIN))
        pixel_y = np.interp(y, self._y_range, (self._height - _BOTTOM_MARGIN, _TOP_MARGIN))
        return pixel_x, pixel_y

    def line(self, x: Any, y: Any, color: str, width: float = 2) -> None:
        """Draw a polyline through these points."""
        pixels = zip(*self._to_pixels(x, y), strict=True)
        points = " ".join(f"{pixel_x:.1f},{pixel_y:.1f}" for pixel_x, pixel_y in pixels)
        self._elements.append(
            f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="{width}"/>'
        )

    def text(self, x: Any, y: Any, label: str, right: float = 0, down: float = 0) -> None:
        """Draw a label that is centred on a point, and then moved right and down by some pixels."""
        pixel_x, pixel_y = self._to_pixels(x, y)
        self._elements.append(
            f'<text x="{pixel_x + right:.1f}" y="{pixel_y + down:.1f}" text-anchor="middle">{label}</text>'
        )

    def cell(self, x_range: Floats, y_range: Floats, color: str, tooltip: str) -> None:
        """Fill one rectangle of a heat map."""
        (left, right), (bottom, top) = self._to_pixels(x_range, y_range)
        size = f'width="{right - left - _CELL_GAP:.1f}" height="{bottom - top - _CELL_GAP:.1f}"'
        self._elements.append(
            f'<rect x="{left:.1f}" y="{top:.1f}" {size} fill="{color}"><title>{tooltip}</title></rect>'
        )

    def __str__(self) -> str:
        return "".join([*self._elements, "</svg>"])


def _ticks(low: float, high: float) -> Floats:
    """Return round values within this range, as close together as `_MAX_TICKS` allows."""
    step = min(step for step in _TICK_STEPS if step > (high - low) / _MAX_TICKS)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
