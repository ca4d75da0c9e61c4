"""The pause menu."""

from collections.abc import Callable
from dataclasses import dataclass

from ...core.runtime.settings import Settings
from ..scene import drawing

_LEVELS = 0.0, 0.35, 0.7, 1.0


@dataclass(frozen=True)
class Row:
    label: str
    choose: Callable[[], None]
    value: Callable[[], str] = str


def setting_row(name: str, get: Callable[[], Settings], change: Callable[[str, object], None]) -> Row:
    """It steps through a switch's, a choice's or a share's values."""
    declared = get().declared()[name]

    def step() -> None:
        value = getattr(get(), name)
        if declared.choices:
            choices = list(declared.choices)
            change(name, choices[(choices.index(value) + 1) % len(choices)])
        elif isinstance(value, bool):
            change(name, not value)
        else:
            change(name, next((level for level in _LEVELS if level > value + 0.01), 0.0))

    def words() -> str:
        value = getattr(get(), name)
        if isinstance(value, bool):
            return "On" if value else "Off"
        return declared.choices[value] if declared.choices else f"{value:.0%}"

    return Row(declared.label, step, words)


class Menu:
    def __init__(self, rows: list[Row], hint: str) -> None:
        self.rows, self.is_open, self._hint, self._at = rows, False, hint, 0

    def toggle(self) -> None:
        self.is_open, self._at = not self.is_open, 0

    def command(self, name: str) -> None:
        """The marker button also moves down, for a controller that has no stick."""
        if name == "choose":
            self.rows[self._at].choose()
        else:
            self._at = (self._at + {"up": -1, "down": 1, "marker": 1}.get(name, 0)) % len(self.rows)

    def card(self) -> drawing.Card:
        card, top = drawing.Card(), 0.8 * len(self.rows)
        card.box(-10, -top - 2.2, 10, top + 3, (0.03, 0.045, 0.07, 0.97))
        card.text("Paused", 0, top + 0.9, 1.4)
        card.text(self._hint, 0, -top - 1.4, 0.8, drawing.QUIET)
        for number, row in enumerate(self.rows):
            y = top - 1.6 * (number + 1)
            if number == self._at:
                card.box(-9.4, y, 9.4, y + 1.6, (0.16, 0.4, 0.8, 1))
            card.text(row.label, -8.7, y + 0.45, align=drawing.LEFT)
            card.text(row.value(), 8.7, y + 0.45, colour=drawing.AMBER, align=drawing.RIGHT)
        return card
