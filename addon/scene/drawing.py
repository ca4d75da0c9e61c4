"""Drawing over the viewport and in the headset, in sRGB colours. Only for draw handlers."""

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

Colour = tuple[float, float, float, float]
WHITE, QUIET, AMBER, GREEN = (1, 1, 1, 1), (0.72, 0.78, 0.85, 1), (1, 0.75, 0.2, 1), (0.45, 1, 0.55, 1)
SHADE = (0.03, 0.045, 0.07, 0.88)
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


@contextmanager
def own_matrices() -> Iterator[None]:
    """What is done to the matrices inside is undone afterwards."""
    stack: Any = gpu.matrix
    with stack.push_pop(), stack.push_pop_projection():
        yield


@cache
def _layout(name: str, width: int) -> Any:
    layout: Any = GPUVertFormat()
    layout.attr_add(id=name, comp_type="F32", len=width, fetch_mode="FLOAT")
    return layout


def _buffer(name: str, values: Floats) -> Any:
    buffer: Any = GPUVertBuf(_layout(name, values.shape[1]), len(values))
    buffer.attr_fill(0, values)
    return buffer


def _submit(batch: Any, shader: Any) -> None:
    """Apart, so that the benchmark can tell the renderer's time from ours."""
    batch.draw(shader)


class Figure:
    """Triangles or lines, as `corners` has three columns or two. Their places may change; the rest stays."""

    def __init__(self, places: Floats, colours: Floats, corners: Integers | None = None) -> None:
        self.positions, self._colours = places, np.ascontiguousarray(colours, np.float32)
        self._corners = np.arange(len(places)).reshape(-1, 2) if corners is None else corners
        self._kind: Any = "LINES" if self._corners.shape[1] == 2 else "TRIS"
        self._fixed: Any = None
        self._batch: Any = None

    def moved(self) -> None:
        self._batch = None

    def draw(self, line_width: float = 2.0) -> None:
        if not len(self._corners):
            return
        if not self._fixed:
            corners: Any = np.ascontiguousarray(self._corners, np.int32)
            self._fixed = GPUIndexBuf(type=self._kind, seq=corners), _buffer("color", self._colours)
        if not self._batch:
            self._batch = GPUBatch(type=self._kind, buf=_buffer("pos", self.positions), elem=self._fixed[0])
            self._batch.vertbuf_add(self._fixed[1])
        shader: Any = gpu.shader.from_builtin(
            "SMOOTH_COLOR" if self._kind == "TRIS" else "POLYLINE_SMOOTH_COLOR"
        )
        if self._kind == "LINES":
            shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", line_width)
        _submit(self._batch, shader)


@dataclass
class Card:
    """Boxes and text, in units of a line of ordinary text, with Y up."""

    boxes: list[tuple[float, float, float, float, Colour]] = field(default_factory=list)
    texts: list[tuple[str, float, float, float, Colour, float]] = field(default_factory=list)
    lines: list[tuple[Any, Colour, float]] = field(default_factory=list)
    _figure: Figure | None = None

    def box(self, left: float, bottom: float, right: float, top: float, colour: Colour = SHADE) -> None:
        self.boxes.append((left, bottom, right, top, colour))

    def line(self, points: Sequence[Sequence[float]], colour: Colour, width: float = 0.12) -> None:
        if len(points) > 1:
            self.lines.append((np.column_stack([points, np.zeros(len(points))]), colour, width))

    def text(
        self, words: str, x: float, y: float, size: float = 1, colour: Colour = WHITE, align: float = CENTRE
    ) -> None:
        self.texts.append((words, x, y, size, colour, align))

    def draw_at(self, x: float, y: float, pixels_per_unit: float) -> None:
        with own_matrices():
            gpu.matrix.translate((round(x), round(y)))
            self.draw(pixels_per_unit)

    def draw(self, pixels_per_unit: float) -> None:
        """Under a matrix whose unit is about a pixel, which keeps the glyphs sharp."""
        gpu.state.blend_set("ALPHA")
        self._figure = self._figure or _rounded(tuple(self.boxes))
        with own_matrices():
            gpu.matrix.scale_uniform(pixels_per_unit)
            self._figure.draw()
            for points, colour, width in self.lines:
                Figure(*line_segments([(points, colour)])).draw(width * pixels_per_unit)
        for words, x, y, size, colour, align in self.texts:
            blf.size(0, size * pixels_per_unit)
            left = x * pixels_per_unit - (align and align * blf.dimensions(0, words)[0])
            blf.position(0, round(left), round(y * pixels_per_unit), 0)
            blf.color(0, *colour)
            blf.draw(0, words)


@cache
def _rounded(boxes: Sequence[tuple[float, float, float, float, Colour]]) -> Figure:
    turn = (np.arange(4)[:, None] + np.linspace(0, 1, 5)).ravel() * np.pi / 2
    arc, count = 0.4 * np.column_stack([np.cos(turn), np.sin(turn), 0 * turn]), len(turn)
    fan = np.column_stack([np.zeros(count - 2, int), range(1, count - 1), range(2, count)])
    centres = [
        [
            (x1 - 0.4, y1 - 0.4, 0),
            (x0 + 0.4, y1 - 0.4, 0),
            (x0 + 0.4, y0 + 0.4, 0),
            (x1 - 0.4, y0 + 0.4, 0),
        ]
        for x0, y0, x1, y1, _ in boxes
    ]
    places = np.repeat(np.reshape(centres, (-1, 4, 3)), 5, axis=1) + arc
    return Figure(
        places.reshape(-1, 3).astype(np.float32),
        np.repeat(np.reshape([box[4] for box in boxes], (-1, 4)), count, axis=0),
        (fan + count * np.arange(len(boxes))[:, None, None]).reshape(-1, 3),
    )


def forget() -> None:
    """Free what is kept on the GPU."""
    _rounded.cache_clear()


def reset_state() -> None:
    gpu.state.blend_set("NONE")
    gpu.state.depth_test_set("NONE")
    gpu.state.depth_mask_set(False)
