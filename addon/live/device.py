"""The interface between the live loop and a headset or a viewport.

The `Tracker` collects a frame's input: the poses of the head and hands, and a virtual stick of flight
controls. A command is the name of a button's action, such as "menu". A card is a flat panel of text.
`Overrides` are changes to Blender's settings that are undone when the session ends.
"""

from dataclasses import dataclass
from math import radians
from typing import Any, Protocol

from mathutils import Matrix, Quaternion

from ...core.session.tracking import Tracker
from ..runtime.overrides import Overrides
from ..scene.drawing import Card

NEAR_CLIP = 0.1  # metres


class SessionLost(Exception):
    """The session cannot go on, because its device, scene or an object has gone. The message says which."""


@dataclass
class View:
    """What one frame shows. Distances are in metres."""

    body: Matrix  # from the player's frame, which has the neutral head at its origin, to the world
    head: Matrix  # the head as a camera, in the player's frame
    shows_body: bool  # whether the player is seen from outside
    vignette: float = 0.0  # from 0 for none to 1 for the narrowest view
    fade: float = 0.0  # from 0 for clear to 1 for black
    instruments: Card | None = None
    instruments_pitch: float = radians(-19)  # radians above the horizon, in a headset
    notice: Card | None = None  # a prompt, or the menu
    notice_pitch: float = 0.0  # radians above the horizon, in a headset


class Device(Protocol):
    """A source of poses and commands, and a place to show frames."""

    region_kind: str  # of its draw handlers
    frame_seconds: float  # between the modal operator's timer events
    shows_body: bool  # whether the player is seen from outside
    menu_hint: str  # how to work the pause menu

    @property
    def is_shown(self) -> bool:
        """Whether the player can see the device's pictures."""

    def start(self, context: Any) -> None:
        """Start the device, or raise a `RidgeliftError` that says why it cannot start."""

    def apply_overrides(self, overrides: Overrides, show_floor: bool) -> None:
        """Change the Blender settings that the device needs, through `overrides`."""

    def handle(self, event: Any) -> bool:
        """Take in a window event, and return whether to keep it from the rest of Blender."""

    def read(self, context: Any, tracker: Tracker) -> list[str]:
        """Fill in the tracker's poses and stick, and return the commands that were given.

        The command "pause" means that the player has just taken the headset off or left the window.
        """

    def show(self, context: Any, view: View, tracker: Tracker, flight: Any) -> None:
        """Move the viewer to `view`. `flight` is the running flight or replay, or None in the playground."""

    def eye(self, view: View) -> Matrix:
        """Return the viewer's camera-to-world matrix, in metres."""

    def drawn_player_frame(self, view: View) -> Matrix | None:
        """Return `View.body` for the picture being drawn, or None if it is not this device's picture."""

    def draw_cards(self, view: View) -> None:
        """Draw the instruments and any notice over the picture."""

    def buzz(self, context: Any, strength: float, seconds: float, hand: int | None = None) -> None:
        """Vibrate the left (0) or right (1) controller, or all of them, with a strength from 0 to 1."""

    def stop(self, context: Any, can_call_operators: bool) -> None:
        """Stop the device, or leave it as it was found.

        `can_call_operators` is false while Blender is cancelling the modal operator.
        """


def head_matrix(record: Any) -> Matrix:
    """Return the head's camera matrix in the player's frame.

    `record` is a numpy record with the position `head`, in metres, and the WXYZ quaternion `gaze`.
    """
    return Matrix.LocRotScale(record["head"].tolist(), Quaternion(record["gaze"].tolist()), None)
