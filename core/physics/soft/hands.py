"""Hands in a live simulation: spheres that dent a soft body, and hold it by springs while they grip.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. Probes are the points of its
surface that are tested for collisions, and a patch is the probes of one cell. A pin is a spring from a probe
to a moving target.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...geometry.bvh import centre_and_half_size
from ...geometry.vectors import Vector, dot, length, load_vector, normalized, subtract
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline, kernel
from .contacts import add_cell_point, add_probe, finish_contact, may_close, next_contact
from .locating import clamp_to_cell, interpolate_in_cell, nearest_surface, to_local
from .state import Body, Contact, HandSphere, Pin, SoftArrays, span

_FRICTION = 0.8
_GRIP_FREQUENCY = 120.0  # rad/s
_TELEPORT_SPEED = 30.0  # m/s; a faster hand has jumped, so it lets go and sweeps through nothing


@dataclass(frozen=True)
class Hand:
    """A hand as it is at the end of a frame."""

    position: Floats
    rotation: Floats = field(default_factory=lambda: np.eye(3))
    radius: float = 0.05  # m
    grips: bool = False


class HandTracker:
    """Remembers where the hands were and what they hold, from one frame to the next."""

    def __init__(self) -> None:
        self._previous: dict[int, Hand] = {}
        self._grips: dict[int, tuple[Records, Floats]] = {}  # pins, and their offsets in the hand's axes

    def update(self, arrays: SoftArrays, hands: Sequence[Hand | None], dt: float) -> tuple[Records, Records]:
        """Return the hands' spheres at the start of this frame, and the pins of their grips.

        A hand keeps its index in `hands` from frame to frame, and is None while it is not tracked. `dt` is
        the frame's length in seconds.
        """
        tracked = {
            index: hand for index, hand in enumerate(hands) if hand and np.isfinite(hand.position).all()
        }
        spheres = np.zeros(len(tracked), HandSphere.dtype)
        all_pins = [np.zeros(0, Pin.dtype)]
        grips = {}
        for sphere, (index, hand) in zip(spheres, tracked.items(), strict=True):
            previous = self._previous.get(index, hand)
            if np.linalg.norm(hand.position - previous.position) > _TELEPORT_SPEED * dt:
                previous = hand
                self._grips.pop(index, None)
            sphere["position"] = previous.position
            sphere["velocity"] = (hand.position - previous.position) / dt
            sphere["radius"] = hand.radius
            if hand.grips:
                pins, offsets = self._grips.get(index) or _grab(arrays, previous)
                pins["start"] = previous.position + offsets @ previous.rotation.T
                pins["end"] = hand.position + offsets @ hand.rotation.T
                all_pins.append(pins)
                if len(pins):
                    grips[index] = pins, offsets
        self._previous = tracked
        self._grips = grips
        return spheres, np.concatenate(all_pins, dtype=Pin.dtype)


def _grab(arrays: SoftArrays, hand: Hand) -> tuple[Records, Floats]:
    """Return pins for the nearest body's probes within a cell of a hand, and their offsets in its axes."""
    gaps = np.linalg.norm(arrays.probes["position"] - hand.position, axis=1) - hand.radius
    probe_nodes = arrays.probes["nodes"][:, 0]
    nearest_node = probe_nodes[gaps.argmin()]
    body = arrays.bodies[np.searchsorted(arrays.bodies["nodes"][:, 1], nearest_node, side="right")]
    first, last = body["nodes"]
    held = np.flatnonzero((gaps < body["cell_size"]) & (first <= probe_nodes) & (probe_nodes < last))
    pins = np.zeros(len(held), Pin.dtype)
    pins["probe"] = held
    pins["angular_frequency"] = _GRIP_FREQUENCY
    pins["mass"] = arrays.nodes["mass"][first:last].sum() / max(len(held), 1)
    return pins, (arrays.probes["position"][held] - hand.position) @ hand.rotation


@kernel
def find_hand_contacts(
    arrays: SoftArrays, hands: Records, duration: float, contacts: Records, count: int
) -> int:
    """Write the contacts with hand spheres after the `count` in use, and return the new count.

    `hands` are `HandSphere` records, and the search looks `duration` seconds ahead.
    """
    for hand in hands:
        centre = load_vector(hand.position)
        for body in arrays.bodies:
            if not may_reach_box(body.state.box, hand, duration):
                continue
            for index in range(*span(body.patches)):
                patch = arrays.patches[index]
                if not may_reach_box(patch.box, hand, duration):
                    continue
                for probe_index in range(*span(patch.probes)):
                    probe = arrays.probes[probe_index]
                    contact = next_contact(contacts, count)
                    add_probe(contact, probe)
                    position = load_vector(probe.position)
                    velocity = load_vector(probe.velocity)
                    count += collide_point(
                        arrays, body, hand, position, velocity, probe.radius, duration, contact
                    )
                # A hand may be smaller than the gaps between probes, so the nearest surface is tested too.
                if patch.cell >= 0:
                    local = to_local(arrays, patch.cell, centre)
                    distance, local, _ = nearest_surface(arrays, body, patch.cell, local)
                    local = clamp_to_cell(local, 0.0)
                    contact = next_contact(contacts, count)
                    add_cell_point(contact, arrays.cells[patch.cell], local, 1.0)
                    position = interpolate_in_cell(arrays, arrays.positions, patch.cell, local)
                    velocity = interpolate_in_cell(arrays, arrays.velocities, patch.cell, local)
                    if distance > 0:
                        count += collide_point(arrays, body, hand, position, velocity, 0.0, duration, contact)
    return count


@inline
def may_reach_box(box: Floats, hand: HandSphere, duration: float) -> bool:
    """Return whether a hand may touch a bounding box within `duration` seconds."""
    centre, half_size = centre_and_half_size(box)
    x, y, z = subtract(load_vector(hand.position), centre)
    reach = hand.radius + duration * length(load_vector(hand.velocity))
    return max(abs(x) - half_size[0], abs(y) - half_size[1], abs(z) - half_size[2]) < reach


@inline
def collide_point(
    arrays: SoftArrays,
    body: Body,
    hand: HandSphere,
    position: Vector,
    velocity: Vector,
    radius: float,
    duration: float,
    contact: Contact,
) -> bool:
    """Finish the contact of a body's point with a hand, and return whether it is close enough to keep."""
    normal = normalized(subtract(position, load_vector(hand.position)))
    hand_velocity = load_vector(hand.velocity)
    gap = dot(subtract(position, load_vector(hand.position)), normal) - hand.radius - radius
    finish_contact(arrays, contact, body, normal, gap, hand_velocity, _FRICTION, is_gap_exact=True)
    return may_close(body, gap, normal, subtract(velocity, hand_velocity), duration)
