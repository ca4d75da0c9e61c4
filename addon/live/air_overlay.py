"""Thermals and ridge lift in the viewport, following the wind and the thermals as they are edited."""

from typing import Any

from ...core.sports.flight.air import Air, GroundHeights
from ...core.sports.flight.debug_draw import air_lines
from ...core.sports.flight.settings import wind_of
from ..scene import drawing
from ..sports import airspace
from .overlay import Overlay


class AirOverlay(Overlay):
    """Lines that show the air over the ground as it was when Show Air was pressed."""

    def __init__(self, ground: GroundHeights) -> None:
        """Start drawing. `ground` is the grid of heights over which the wind makes ridge lift."""
        self._ground = ground
        self._figure: drawing.Figure | None = None
        self._figure_key: object = None  # the wind and the thermals that `_figure` shows
        super().__init__()

    def draw_in_metres(self, context: Any) -> None:
        """Draw the lines, after rebuilding them if the wind or a thermal has changed."""
        settings = context.scene.ridgelift
        thermals = airspace.thermals(context)
        wind = wind_of(settings.wind_speed, settings.wind_from)
        key = wind, thermals.tobytes()
        if key != self._figure_key:
            self._figure = drawing.Figure(*air_lines(Air.of(wind, thermals, self._ground)))
            self._figure_key = key
        self._figure.draw()
