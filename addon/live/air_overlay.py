"""Thermals and ridge lift in the viewport, following the wind and the thermals as they are edited."""

from typing import Any

from ...core.sports.flight.air import Air, GroundHeights
from ...core.sports.flight.debug_draw import air_lines
from ...core.sports.flight.settings import wind_of
from ..scene import drawing
from ..sports import airspace
from .overlay import Overlay


class AirOverlay(Overlay):
    def __init__(self, ground: GroundHeights) -> None:
        self._ground = ground
        self._drawn: tuple[object, drawing.Figure] | None = None
        super().__init__()

    def draw_in_metres(self, context: Any) -> None:
        settings, thermals = context.scene.ridgelift, airspace.thermals(context)
        wind = wind_of(settings.wind_speed, settings.wind_from)
        if not self._drawn or self._drawn[0] != (wind, thermals.tobytes()):
            lines = air_lines(Air.of(wind, thermals, self._ground))
            self._drawn = (wind, thermals.tobytes()), drawing.Figure(*lines)
        self._drawn[1].draw()
