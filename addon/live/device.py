"""What the live loop needs of a headset or a viewport."""

from dataclasses import dataclass
from math import radians
from typing import Any, Protocol

from mathutils import Matrix, Quaternion

from ...core.session.tracking import Tracker
from ..runtime.overrides import Overrides
from ..scene.drawing import Card


class Lost(Exception):
    """The device has gone. The message says how."""


@dataclass
class View:
    """What a frame shows. Matrices are to the world in metres."""

    body: Matrix  # the player's level, comfortable frame, with the neutral head at its origin
    head: Matrix  # a camera's, in that frame
    shows_body: bool
    vignette: float = 0.0
    fade: float = 0.0
    instruments: Card | None = None
    instruments_pitch: float = radians(-19)  # in a headset
    notice: Card | None = None  # a prompt, or the menu
    notice_pitch: float = 0.0  # radians above the horizon, in a headset


class Device(Protocol):
    region_kind: str  # of its draw handlers
    frame_seconds: float
    shows_body: bool  # whether the player is seen from outside
    menu_hint: str

    @property
    def is_shown(self) -> bool:
        """Whether its pictures reach the player."""

    def start(self, context: Any) -> None: ...

    def borrow(self, borrowed: Overrides, show_floor: bool) -> None:
        """Change the settings that a flight needs changed."""

    def handle(self, event: Any) -> bool:
        """Whether it has taken this event of the window's."""

    def read(self, context: Any, tracker: Tracker) -> list[str]:
        """Fill in the tracker's poses and stick, and return the commands that were given.

        The command "pause" means that the player has just turned to something else.
        """

    def show(self, context: Any, view: View, tracker: Tracker, flight: Any) -> None: ...

    def eye(self, view: View) -> Matrix: ...

    def shown_body(self, view: View) -> Matrix | None:
        """The player's frame in the picture being drawn, or None if it is not this device's picture."""

    def draw_cards(self, view: View) -> None: ...

    def buzz(self, context: Any, strength: float, seconds: float, hand: int | None = None) -> None: ...

    def stop(self, context: Any, can_call_operators: bool) -> None: ...


def head_of(record: Any) -> Matrix:
    """From the `head` and `gaze` of inputs, or of a player."""
    return Matrix.LocRotScale(record["head"].tolist(), Quaternion(record["gaze"].tolist()), None)
