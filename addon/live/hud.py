"""The head-up display: the instruments, and the line of messages above them.

The numbers that lay out a `Card` are positions and sizes in heights of ordinary text, with Y up.

A card is a flat panel: `box` takes its left, bottom, right and top, and `text` takes X, Y and a size. `body`
and `player` are numpy records of the player's motion and of their progress in the games.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ...core.session.recording.lap_times import TimeTrial
from ...core.session.reports.findings import format_time
from ...core.sports.flight.state import Event, Status
from ..scene import drawing

KMH_PER_MPS = 3.6
_MESSAGE_SECONDS = 3.0
_REFRESH_SECONDS = 0.1  # Figures that change every frame cannot be read.
_CLIMB_SMOOTHING_SECONDS = 0.5
_CLIMBING = 0.1  # m/s, above which the climb rate is green
_STALL_WARNING = 0.2  # of a full stall
_CHARACTER_HALF_WIDTH = 0.27  # of the text's size


Readings = Sequence[tuple[str, str, drawing.Color]]  # each value, its caption and its colour


class Hud:
    """A row of readings with captions, a line of text below, and a message or a warning above."""

    def __init__(self) -> None:
        self._message = ""
        self._message_seconds_left = 0.0
        self._until_refresh = 0.0
        self._card = drawing.Card()

    def announce(self, message: str) -> None:
        """Show a message above the instruments for a few seconds."""
        self._message = message
        self._message_seconds_left = _MESSAGE_SECONDS
        self._until_refresh = 0.0

    @property
    def has_message(self) -> bool:
        """Whether a message is showing."""
        return self._message_seconds_left > 0

    def refreshed(self, dt: float, read: Callable[[], tuple[Readings, str, str]]) -> drawing.Card:
        """Return the card after `dt` more seconds, rebuilt if that is due.

        `read` returns the readings, a line to go below them, and a warning to go above.
        """
        self._message_seconds_left -= dt
        self._until_refresh -= dt
        if self._until_refresh <= 0:
            self._until_refresh = _REFRESH_SECONDS
            self._lay_out(*read())
        return self._card

    def _lay_out(self, figures: Readings, footer: str, warning: str) -> None:
        """Build the card, with a column for each reading."""
        self._card = drawing.Card()
        self._card.box(-3.5 * len(figures), -1.7, 3.5 * len(figures), 2.5)
        for column, (figure, caption, color) in enumerate(figures):
            x = 7 * column - 3.5 * (len(figures) - 1)
            self._card.text(figure, x, 0.3, size=2, color=color)
            self._card.text(caption, x, -1.05, size=0.85, color=drawing.GREY)
        self._add_line(-3.2, footer, drawing.WHITE, size=0.85)
        self._add_line(3.6, self._message if self.has_message else warning, drawing.AMBER, size=1.1)

    def _add_line(self, y: float, text: str, color: drawing.Color, size: float) -> None:
        """Add a centred line of text on a box of its own, unless it is empty."""
        if text:
            half_width = round(_CHARACTER_HALF_WIDTH * size * len(text)) + 1
            self._card.box(-half_width, y - 0.6 * size, half_width, y + 1.25 * size)
            self._card.text(text, 0, y, size, color)


class FlightHud(Hud):
    """The airspeed, height and climb rate of a bird or a hawk, and its score in any game."""

    def __init__(self, trial: TimeTrial | None) -> None:
        """Set up the display. `trial` keeps the best time round the gates, and is None in a replay."""
        super().__init__()
        self._trial = trial
        self._climb_rate = 0.0

    def card(self, flight: Any, gates: int, events: int, dt: float, hand_is_lost: bool) -> drawing.Card:
        """Return the card for a frame of `dt` seconds, and announce any finished lap or caught drone.

        `flight` is the simulation or the replay, `gates` is the number of gates, and `events` has the frame's
        `Event` bits. `hand_is_lost` is whether a controller has lost tracking.
        """
        body = flight.bodies[0]
        player = flight.player[0]
        climb_rate = body["velocity"][2] * player["pace"]  # in real time, since `pace` is the time scale
        self._climb_rate += (climb_rate - self._climb_rate) * min(dt / _CLIMB_SMOOTHING_SECONDS, 1)
        if events & Event.FINISH:
            kind = "Best time" if self._trial and self._trial.is_record else "Time"
            self.announce(f"{kind}  {format_time(player['lap'], decimals=2)}")
        elif events & Event.CATCH:
            self.announce("Drone caught")

        def read() -> tuple[Readings, str, str]:
            figures = (
                (f"{KMH_PER_MPS * body['airspeed'] * player['pace']:.0f}", "speed  km/h", drawing.WHITE),
                (f"{player['height']:,.0f}" if player["height"] >= 0 else "-", "height  m", drawing.WHITE),
                (
                    f"{self._climb_rate:+z.1f}",
                    "climb  m/s",
                    drawing.GREEN if self._climb_rate > _CLIMBING else drawing.WHITE,
                ),
            )
            return figures, self._score(player, gates, flight.rules.drones), _warning(body, hand_is_lost)

        return self.refreshed(dt, read)

    def _score(self, player: Any, gates: int, drones: int) -> str:
        """Return a line with the next gate, the lap time and the drones caught, for the games in play."""
        parts = []
        if gates > 1:
            parts += [f"Gate {player['gate'] + 1} of {gates}", format_time(player["lap"], decimals=1)]
            if self._trial and self._trial.best:
                parts.append(f"best {format_time(self._trial.best, decimals=2)}")
        if drones:
            parts.append(f"Drones {player['catches']}")
        return "     ".join(parts)


def _warning(body: Any, hand_is_lost: bool) -> str:
    """Return the most urgent advice for the player, or an empty string."""
    if body["status"] == Status.PERCHED:
        return "Flap to take off"
    if body["stall"] > _STALL_WARNING:
        return "Stall: lower the nose"
    return "A controller is lost: gliding" if hand_is_lost else ""


def prompt(lines: Sequence[str]) -> drawing.Card:
    """Return a card with a heading, which is the first line, and smaller lines below it."""
    card = drawing.Card()
    half_width = max(0.4 * len(lines[0]), _CHARACTER_HALF_WIDTH * max(map(len, lines))) + 2
    card.box(-half_width, 2.9 - 1.9 * len(lines), half_width, 4.2)
    for number, text in enumerate(lines):
        size, color = (1.0, drawing.GREY) if number else (1.4, drawing.WHITE)
        card.text(text, 0, 2.1 - 2 * number, size, color)
    return card
