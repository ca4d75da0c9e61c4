"""The instruments, and the line of news above them."""

from collections.abc import Callable, Sequence
from typing import Any

from ...core.session.recording.lap_times import TimeTrial
from ...core.session.reports.findings import clock
from ...core.sports.flight.state import Event, Status
from ..scene import drawing

_NEWS_SECONDS = 3.0
_REFRESH = 0.1  # seconds. Figures that change every frame cannot be read.


Figures = Sequence[tuple[str, str, drawing.Colour]]  # each with a caption


class Hud:
    def __init__(self) -> None:
        self._news, self._news_left, self._stale = "", 0.0, 0.0
        self._card = drawing.Card()

    def announce(self, news: str) -> None:
        self._news, self._news_left, self._stale = news, _NEWS_SECONDS, 0.0

    @property
    def has_news(self) -> bool:
        return self._news_left > 0

    def refreshed(self, seconds: float, read: Callable[[], tuple[Figures, str, str]]) -> drawing.Card:
        """`read` gives the figures, a line to go below them, and a warning to go above."""
        self._news_left -= seconds
        self._stale -= seconds
        if self._stale <= 0:
            (figures, below, warning), self._stale, self._card = read(), _REFRESH, drawing.Card()
            self._card.box(-3.5 * len(figures), -1.7, 3.5 * len(figures), 2.5)
            for number, (figure, caption, colour) in enumerate(figures):
                x = 7 * number - 3.5 * (len(figures) - 1)
                self._card.text(figure, x, 0.3, 2, colour)
                self._card.text(caption, x, -1.05, 0.85, drawing.QUIET)
            self._add_line(-3.2, below, drawing.WHITE, 0.85)
            self._add_line(3.6, self._news if self._news_left > 0 else warning, drawing.AMBER, 1.1)
        return self._card

    def _add_line(self, y: float, words: str, colour: drawing.Colour, size: float) -> None:
        if words:
            half = round(0.27 * size * len(words)) + 1
            self._card.box(-half, y - 0.6 * size, half, y + 1.25 * size)
            self._card.text(words, 0, y, size, colour)


class FlightHud(Hud):
    def __init__(self, trial: TimeTrial | None) -> None:
        super().__init__()
        self._trial, self._climb = trial, 0.0

    def card(self, flight: Any, gates: int, events: int, seconds: float, hand_is_lost: bool) -> drawing.Card:
        body, player = flight.bodies[0], flight.player[0]
        self._climb += (body["velocity"][2] * player["pace"] - self._climb) * min(seconds / 0.5, 1)
        if events & Event.FINISH:
            kind = "Best time" if self._trial and self._trial.is_record else "Time"
            self.announce(f"{kind}  {clock(player['lap'], 2)}")
        elif events & Event.CATCH:
            self.announce("Drone caught")

        def read() -> tuple[Figures, str, str]:
            figures = (
                (f"{3.6 * body['airspeed'] * player['pace']:.0f}", "speed  km/h", drawing.WHITE),
                (f"{player['height']:,.0f}" if player["height"] >= 0 else "-", "height  m", drawing.WHITE),
                (f"{self._climb:+z.1f}", "climb  m/s", drawing.GREEN if self._climb > 0.1 else drawing.WHITE),
            )
            return figures, self._score(player, gates, flight.rules.drones), _warning(body, hand_is_lost)

        return self.refreshed(seconds, read)

    def _score(self, player: Any, gates: int, drones: int) -> str:
        parts = []
        if gates > 1:
            parts += [f"Gate {player['gate'] + 1} of {gates}", clock(player["lap"], 1)]
            parts += [f"best {clock(self._trial.best, 2)}"] if self._trial and self._trial.best else []
        return "     ".join(parts + ([f"Drones {player['catches']}"] if drones else []))


def _warning(body: Any, hand_is_lost: bool) -> str:
    if body["status"] == Status.PERCHED:
        return "Flap to take off"
    if body["stall"] > 0.2:
        return "Stall: lower the nose"
    return "A controller is lost: gliding" if hand_is_lost else ""


def prompt(lines: Sequence[str]) -> drawing.Card:
    card, half = drawing.Card(), max(0.4 * len(lines[0]), 0.27 * max(map(len, lines))) + 2
    card.box(-half, 2.9 - 1.9 * len(lines), half, 4.2)
    for number, words in enumerate(lines):
        card.text(
            words, 0, 2.1 - 2 * number, 1.0 if number else 1.4, drawing.QUIET if number else drawing.WHITE
        )
    return card
