"""Hands in a live simulation: spheres that dent a jelly, and hold it by soft pins while they grip."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...geometry.bvh import centre_and_half_size
from ...geometry.vectors import Vector, dot, length, load_vector, normalized, subtract
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline, kernel
from .contacts import add_place, add_probe, begin, finish, may_close
from .locating import near_cell, place_of, pulled_back, surface_near
from .state import HAND, PIN, SoftState, span

_FRICTION = 0.8
_GRIP = 120.0  # radians a second
_LEAP = 30.0  # m/s, beyond which a hand has jumped and not moved


@dataclass(frozen=True)
class Hand:
    """Where it is at the end of a step."""

    place: Floats
    axes: Floats = field(default_factory=lambda: np.eye(3))
    radius: float = 0.05
    grips: bool = False


class Hands:
    def __init__(self) -> None:
        self._last: dict[int, Hand] = {}
        self._held: dict[int, tuple[Records, Floats]] = {}  # pins, and their places in the hand's axes

    def follow(
        self, jellies: SoftState, hands: Sequence[Hand | None], seconds: float
    ) -> tuple[Records, Records]:
        """The spheres as they start this step, and the pins of their grips. None is a hand not tracked."""
        present = {
            number: hand for number, hand in enumerate(hands) if hand and np.isfinite(hand.place).all()
        }
        spheres, pins, held = np.zeros(len(present), HAND), [np.zeros(0, PIN)], {}
        for sphere, (number, hand) in zip(spheres, present.items(), strict=True):
            last = self._last.get(number, hand)
            if np.linalg.norm(hand.place - last.place) > _LEAP * seconds:
                last = hand
                self._held.pop(number, None)
            sphere["place"], sphere["velocity"] = last.place, (hand.place - last.place) / seconds
            sphere["radius"] = hand.radius
            if hand.grips:
                own, offsets = held[number] = self._held.get(number) or _grab(jellies, last)
                own["start"], own["end"] = (each.place + offsets @ each.axes.T for each in (last, hand))
                pins.append(own)
        self._last, self._held = present, {number: each for number, each in held.items() if len(each[0])}
        return spheres, np.concatenate(pins, dtype=PIN)


def _grab(jellies: SoftState, hand: Hand) -> tuple[Records, Floats]:
    """The nearest body's probes within a cell of the hand."""
    gaps = np.linalg.norm(jellies.probes["place"] - hand.place, axis=1) - hand.radius
    nearest = jellies.probes["nodes"][gaps.argmin(), 0]
    body = jellies.bodies[np.searchsorted(jellies.bodies["nodes"][:, 1], nearest, side="right")]
    (first, last), owners = body["nodes"], jellies.probes["nodes"][:, 0]
    chosen = np.flatnonzero((gaps < body["cell"]) & (first <= owners) & (owners < last))
    pins = np.zeros(len(chosen), PIN)
    pins["probe"], pins["pace"] = chosen, _GRIP
    pins["mass"] = jellies.nodes["mass"][first:last].sum() / max(len(chosen), 1)
    return pins, (jellies.probes["place"][chosen] - hand.place) @ hand.axes


@kernel
def with_hands(jellies: SoftState, hands: Records, seconds: float, contacts: Records, count: int) -> int:
    for hand in hands:
        centre = load_vector(hand.place)
        for body in jellies.bodies:
            for index in range(*span(body.patches)) if is_near(body.box, hand, seconds) else range(0, 0):
                patch = jellies.patches[index]
                if not is_near(patch.box, hand, seconds):
                    continue
                for at in range(*span(patch.probes)):
                    probe, contact = jellies.probes[at], begin(contacts, count)
                    add_probe(contact, probe)
                    count += _press(
                        jellies,
                        body,
                        hand,
                        load_vector(probe.place),
                        load_vector(probe.velocity),
                        seconds,
                        contact,
                    )
                if patch.cell >= 0:  # A hand may be smaller than the gaps between probes.
                    own = pulled_back(jellies, patch.cell, centre)
                    distance, own, _ = surface_near(jellies, body, patch.cell, own)
                    own, contact = near_cell(own, 0.0), begin(contacts, count)
                    add_place(contact, jellies.cells[patch.cell], own, 1.0)
                    place = place_of(jellies, jellies.positions, patch.cell, own)
                    velocity = place_of(jellies, jellies.velocities, patch.cell, own)
                    count += distance > 0 and _press(jellies, body, hand, place, velocity, seconds, contact)
    return count


@inline
def is_near(box: Floats, hand: Record, seconds: float) -> bool:
    middle, half = centre_and_half_size(box)
    (x, y, z), reach = (
        subtract(load_vector(hand.place), middle),
        hand.radius + seconds * length(load_vector(hand.velocity)),
    )
    return max(abs(x) - half[0], abs(y) - half[1], abs(z) - half[2]) < reach


@inline
def _press(
    jellies: SoftState,
    body: Record,
    hand: Record,
    place: Vector,
    velocity: Vector,
    seconds: float,
    contact: Record,
) -> bool:
    normal, carried = normalized(subtract(place, load_vector(hand.place))), load_vector(hand.velocity)
    gap = dot(subtract(place, load_vector(hand.place)), normal) - hand.radius
    finish(jellies, contact, body, normal, gap, carried, _FRICTION, True)
    return may_close(body, gap, normal, subtract(velocity, carried), seconds)
