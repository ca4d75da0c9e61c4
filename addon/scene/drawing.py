"""Overlays for the viewport and the headset: coloured meshes, and cards of text. Colours are sRGB."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import blf
import gpu
import numpy as np
from gpu.types import GPUBatch, GPUIndexBuf, GPUVertBuf, GPUVertFormat

from ...core.geometry.polylines import line_segments
from ...core.runtime.arrays import Floats, Integers

Color = tuple[float, float, float, float]
WHITE = (1, 1, 1, 1)
GREY = (0.72, 0.78, 0.85, 1)  # for less important text
AMBER = (1, 0.75, 0.2, 1)
GREEN = (0.45, 1, 0.55, 1)
SHADE = (0.03, 0.045, 0.07, 0.88)  # behind text
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0  # the fraction of a text's width that lies left of its position
_CORNER_RADIUS = 0.4  # of a box, in lines of text
_CORNER_POINTS = 5
_DEFAULT_FONT = 0


@contextmanager
def saved_matrices() -> Iterator[None]:
    """Restore the GPU's model-view and projection matrices on leaving."""
    stack: Any = gpu.matrix
    with stack.push_pop(), stack.push_pop_projection():
        yield


@cache
def _vertex_format(name: str, width: int) -> Any:
    """Return the format of a vertex buffer with one attribute, of this many floats."""
    layout: Any = GPUVertFormat()
    layout.attr_add(id=name, comp_type="F32", len=width, fetch_mode="FLOAT")
    return layout


def _vertex_buffer(name: str, values: Floats) -> Any:
    buffer: Any = GPUVertBuf(_vertex_format(name, values.shape[1]), len(values))
    buffer.attr_fill(0, values)
    return buffer


def _submit(batch: Any, shader: Any) -> None:
    """Draw a batch. The benchmark wraps this function to tell the renderer's time from Ridgelift's."""
    batch.draw(shader)


class Figure:
    """Triangles or lines with a colour at each vertex. Only the positions may change."""

    def __init__(self, positions: Floats, colors: Floats, indices: Integers | None = None) -> None:
        """`positions` is (n, 3) float32, and `colors` is (n, 4).

        `indices` is (m, 3) for triangles or (m, 2) for lines. Without it, each two vertices are a line.
        """
        self.positions = positions
        self._colors = np.ascontiguousarray(colors, np.float32)
        self._indices = np.arange(len(positions)).reshape(-1, 2) if indices is None else indices
        self._primitive: Any = "LINES" if self._indices.shape[1] == 2 else "TRIS"
        self._index_buffer: Any = None
        self._color_buffer: Any = None
        self._batch: Any = None

    def invalidate(self) -> None:
        """Upload `positions` again before the next draw."""
        self._batch = None

    def draw(self, line_width: float = 2.0) -> None:
        """Draw under the current matrices. `line_width` is in pixels."""
        if not len(self._indices):
            return
        if not self._color_buffer:
            indices: Any = np.ascontiguousarray(self._indices, np.int32)
            self._index_buffer = GPUIndexBuf(type=self._primitive, seq=indices)
            self._color_buffer = _vertex_buffer("color", self._colors)
        if not self._batch:
            positions = _vertex_buffer("pos", self.positions)
            self._batch = GPUBatch(type=self._primitive, buf=positions, elem=self._index_buffer)
            self._batch.vertbuf_add(self._color_buffer)
        shader: Any = gpu.shader.from_builtin(
            "SMOOTH_COLOR" if self._primitive == "TRIS" else "POLYLINE_SMOOTH_COLOR"
        )
        if self._primitive == "LINES":
            shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", line_width)
        _submit(self._batch, shader)


@dataclass
class Card:
    """A flat panel of boxes, lines and text. Its unit is the height of ordinary text, and Y is up."""

    # Each entry holds the arguments of the method that added it.
    boxes: list[tuple[float, float, float, float, Color]] = field(default_factory=list)
    texts: list[tuple[str, float, float, float, Color, float]] = field(default_factory=list)
    lines: list[tuple[Any, Color, float]] = field(default_factory=list)
    _figure: Figure | None = None  # the boxes, once they have been drawn

    def box(self, left: float, bottom: float, right: float, top: float, color: Color = SHADE) -> None:
        """Add a box with rounded corners."""
        self.boxes.append((left, bottom, right, top, color))

    def line(self, points: Sequence[Sequence[float]], color: Color, width: float = 0.12) -> None:
        """Add a polyline through (x, y) points."""
        if len(points) > 1:
            self.lines.append((np.column_stack([points, np.zeros(len(points))]), color, width))

    def text(
        self, text: str, x: float, y: float, size: float = 1, color: Color = WHITE, align: float = CENTRE
    ) -> None:
        """Add a line of text with its baseline at `y`.

        `size` is in the card's units, and `align` is LEFT, CENTRE or RIGHT.
        """
        self.texts.append((text, x, y, size, color, align))

    def draw_at(self, x: float, y: float, pixels_per_unit: float) -> None:
        """Draw the card with its origin at a pixel."""
        with saved_matrices():
            gpu.matrix.translate((round(x), round(y)))
            self.draw(pixels_per_unit)

    def draw(self, pixels_per_unit: float) -> None:
        """Draw under the current matrix, whose unit should be about a pixel to keep the text sharp."""
        gpu.state.blend_set("ALPHA")
        self._figure = self._figure or _rounded_boxes(tuple(self.boxes))
        with saved_matrices():
            gpu.matrix.scale_uniform(pixels_per_unit)
            self._figure.draw()
            for points, color, width in self.lines:
                Figure(*line_segments([(points, color)])).draw(width * pixels_per_unit)
        for text, x, y, size, color, align in self.texts:
            blf.size(_DEFAULT_FONT, size * pixels_per_unit)
            left = x * pixels_per_unit
            if align != LEFT:
                left -= align * blf.dimensions(_DEFAULT_FONT, text)[0]
            blf.position(_DEFAULT_FONT, round(left), round(y * pixels_per_unit), 0)
            blf.color(_DEFAULT_FONT, *color)
            blf.draw(_DEFAULT_FONT, text)


@cache
def _rounded_boxes(boxes: Sequence[tuple[float, float, float, float, Color]]) -> Figure:
    """Return the boxes as one figure, in which each is a fan of triangles."""
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, _CORNER_POINTS)).ravel() * np.pi / 2
    arc = _CORNER_RADIUS * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    count = len(angles)
    fan = np.column_stack([np.zeros(count - 2, int), range(1, count - 1), range(2, count)])
    corner_centres = [
        [
            (x1 - _CORNER_RADIUS, y1 - _CORNER_RADIUS, 0),
            (x0 + _CORNER_RADIUS, y1 - _CORNER_RADIUS, 0),
            (x0 + _CORNER_RADIUS, y0 + _CORNER_RADIUS, 0),
            (x1 - _CORNER_RADIUS, y0 + _CORNER_RADIUS, 0),
        ]
        for x0, y0, x1, y1, _ in boxes
    ]
    positions = np.repeat(np.reshape(corner_centres, (-1, 4, 3)), _CORNER_POINTS, axis=1) + arc
    return Figure(
        positions.reshape(-1, 3).astype(np.float32),
        np.repeat(np.reshape([color for *_, color in boxes], (-1, 4)), count, axis=0),
        (fan + count * np.arange(len(boxes))[:, None, None]).reshape(-1, 3),
    )


def clear_cache() -> None:
    """Free the cached boxes' GPU buffers."""
    _rounded_boxes.cache_clear()


def reset_state() -> None:
    """Turn blending, the depth test and depth writes off, as Blender expects after a draw handler."""
    gpu.state.blend_set("NONE")
    gpu.state.depth_test_set("NONE")
    gpu.state.depth_mask_set(False)
