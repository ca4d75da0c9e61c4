"""The pause menu.

It is worked by named commands. "marker" is the button that drops a tester's marker during a flight.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ...core.runtime.settings import Settings
from ..scene import drawing

_FRACTION_STEPS = 0.0, 0.35, 0.7, 1.0
_MOVES = {"up": -1, "down": 1, "marker": 1}  # the rows by which each command moves the selection
_BACKGROUND_COLOR = 0.03, 0.045, 0.07, 0.97
_SELECTION_COLOR = 0.16, 0.4, 0.8, 1


@dataclass(frozen=True)
class Row:
    """A line of the menu: its label, what choosing it does, and a function for the text on its right."""

    label: str
    choose: Callable[[], None]
    value: Callable[[], str] = str


def setting_row(name: str, get: Callable[[], Settings], change: Callable[[str, object], None]) -> Row:
    """Return a row that steps a setting through its values. It may be a switch, a choice or a fraction.

    `get` returns the present settings, and `change` is called with the name and the next value.
    """
    declared = get().declared()[name]

    def step() -> None:
        value = getattr(get(), name)
        if declared.choices:
            choices = list(declared.choices)
            change(name, choices[(choices.index(value) + 1) % len(choices)])
        elif isinstance(value, bool):
            change(name, not value)
        else:
            change(name, next((level for level in _FRACTION_STEPS if level > value + 0.01), 0.0))

    def value_text() -> str:
        value = getattr(get(), name)
        if isinstance(value, bool):
            return "On" if value else "Off"
        return declared.choices[value] if declared.choices else f"{value:.0%}"

    return Row(declared.label, step, value_text)


class Menu:
    """A list of rows, one of which is selected."""

    def __init__(self, rows: list[Row], hint: str) -> None:
        self.rows = rows
        self.is_open = False
        self._hint = hint
        self._selected = 0

    def toggle(self) -> None:
        """Open or close the menu, and select its first row."""
        self.is_open = not self.is_open
        self._selected = 0

    def command(self, name: str) -> None:
        """Choose the selected row, or move the selection.

        The "marker" button also moves down, for controllers that have no stick.
        """
        if name == "choose":
            self.rows[self._selected].choose()
        else:
            self._selected = (self._selected + _MOVES.get(name, 0)) % len(self.rows)

    def card(self) -> drawing.Card:
        """Return the menu as a card to draw. Its numbers are positions and sizes in heights of text."""
        card = drawing.Card()
        top = 0.8 * len(self.rows)
        card.box(-10, -top - 2.2, 10, top + 3, _BACKGROUND_COLOR)
        card.text("Paused", 0, top + 0.9, size=1.4)
        card.text(self._hint, 0, -top - 1.4, size=0.8, color=drawing.GREY)
        for number, row in enumerate(self.rows):
            y = top - 1.6 * (number + 1)
            if number == self._selected:
                card.box(-9.4, y, 9.4, y + 1.6, _SELECTION_COLOR)
            card.text(row.label, -8.7, y + 0.45, align=drawing.LEFT)
            card.text(row.value(), 8.7, y + 0.45, color=drawing.AMBER, align=drawing.RIGHT)
        return card
