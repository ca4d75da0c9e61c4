"""The playground's soft bodies, or jellies, as the player meets them. Those that float stay in reach.

A jelly is simulated as a lattice of nodes, and collides at probes on its surface. Positions are in the world,
in metres. A hand's `buzz` is its controller's vibration.
"""

from collections.abc import Sequence

import numpy as np

from ...physics.soft import hands as soft
from ...physics.soft.body import Deformable
from ...physics.soft.simulation import SoftSimulation
from ...runtime.arrays import Floats
from ...sports.flight.state import DT
from .grips import JellyGrip
from .hands import Hand

_REACH = 1.2  # m from the player's head, beyond which a floating jelly drifts back
_DRIFT_ONSET = 4  # 1/m: how quickly the drift sets in beyond that
_DRIFT_SPEED = 0.5  # m/s
_DRIFT_GAIN = 3.0  # 1/s, at which a jelly's velocity approaches that

_STEPS_PER_BUZZ = 9
_TOUCH_RADII = 1.2  # A hand that is within this many of its radii of a jelly feels it.
_TOUCH_BUZZ = 0.15  # the strength of the controller's vibration


def touches_of(hands: Sequence[Hand]) -> list[soft.Hand | None]:
    """Return the hands as soft bodies feel them: as spheres, which may be grabbing."""
    return [
        soft.Hand(hand.position, hand.axes, hand.gesture.radius, isinstance(hand.grip, JellyGrip))
        if hand.gesture
        else None
        for hand in hands
    ]


def starting_boxes(bodies: Sequence[Deformable]) -> Floats:
    """Return the lowest and highest corner of each body before it is simulated, as (bodies, 6)."""
    return np.reshape([(body.positions.min(axis=0), body.positions.max(axis=0)) for body in bodies], (-1, 6))


class PlaygroundJellies:
    """All of the playground's jellies, which its world steps."""

    def __init__(self, simulation: SoftSimulation, are_floating: bool) -> None:
        self.simulation = simulation
        self._jellies = simulation.arrays
        # The nodes that follow these stand for rigid bodies.
        self._positions = self._jellies.positions[: simulation.node_count]
        self._velocities = self._jellies.velocities[: simulation.node_count]
        self._start_positions = self._positions.copy()
        self._are_floating = are_floating
        node_ranges = self._jellies.bodies["nodes"]
        self._first_nodes = node_ranges[:, 0]
        self._node_counts = np.diff(node_ranges)[:, 0]
        self.boxes = self._jellies.bodies["state"]["box"]  # a view of each one's bounds
        self.radii = np.array([model.jelly.lattice.length / 2 for model in simulation.discretizations])

    def after_step(self, hands: Sequence[Hand], head: Floats) -> None:
        """Let the hands feel what they touch, and keep floating jellies near the player's head."""
        if not self.simulation.frame % _STEPS_PER_BUZZ:
            for hand in hands:
                if hand.gesture and self.distance_to(hand.position) < _TOUCH_RADII * hand.gesture.radius:
                    hand.buzz = max(hand.buzz, _TOUCH_BUZZ)
        if self._are_floating:
            self._drift_towards(head)

    def _drift_towards(self, head: Floats) -> None:
        """Steer the jellies that are out of reach towards the player."""
        inward = head - self.centres()
        distances = np.linalg.norm(inward, axis=1, keepdims=True) + 1e-9
        errors = inward / distances * _DRIFT_SPEED - self._mean_by_jelly(self._velocities)
        weights = (_DRIFT_ONSET * (distances - _REACH)).clip(0, 1)
        self.push(errors * weights * _DRIFT_GAIN * DT)

    def _mean_by_jelly(self, node_vectors: Floats) -> Floats:
        """Return the mean of (nodes, 3) vectors over each jelly's nodes, as (jellies, 3)."""
        return np.add.reduceat(node_vectors, self._first_nodes) / self._node_counts[:, None]

    def centres(self) -> Floats:
        """Return the mean position of each jelly's nodes, (jellies, 3)."""
        return self._mean_by_jelly(self._positions)

    def distance_to(self, position: Floats) -> float:
        """Return roughly how far a position is from any jelly: to the nearest probe, less half a cell."""
        offsets = self._jellies.probes["position"] - position
        nearest = np.sqrt(np.einsum("pi,pi->p", offsets, offsets).min())
        return float(nearest - self._jellies.bodies["cell_size"].min() / 2)

    def push(self, velocities: Floats) -> None:
        """Add a velocity to each jelly, (jellies, 3), and wake those that get any."""
        self._velocities[:] += velocities.repeat(self._node_counts, axis=0)
        self._jellies.bodies["state"]["is_asleep"][velocities.any(axis=1)] = 0

    def displacements(self) -> Floats:
        """Return how far each node is from where it began, (nodes, 3)."""
        return (self._positions - self._start_positions).astype(np.float32)
