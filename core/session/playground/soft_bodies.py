"""The playground's jellies, cloth and ropes, as the player meets them. Those that float stay in reach.

A soft body is simulated as nodes, and collides at probes on its surface. Positions are in the world, in
metres. A hand's `buzz` is its controller's vibration.
"""

from collections.abc import Sequence

import numpy as np

from ...physics.soft import hands as soft
from ...physics.soft.body import Deformable
from ...physics.soft.cloth.solver import LIVE_BUDGET
from ...physics.soft.simulation import SoftSimulation
from ...runtime.arrays import Floats
from ...sports.flight.state import DT
from .grips import SoftGrip
from .hands import Hand

_REACH = 1.2  # m from the player's head, beyond which a floating body drifts back
_DRIFT_ONSET = 4  # 1/m: how quickly the drift sets in beyond that
_DRIFT_SPEED = 0.5  # m/s
_DRIFT_GAIN = 3.0  # 1/s, at which its velocity approaches that

_STEPS_PER_BUZZ = 9
_TOUCH_RADII = 1.2  # A hand that is within this many of its radii of a body feels it.
_TOUCH_BUZZ = 0.15  # the strength of the controller's vibration


def touches_of(hands: Sequence[Hand]) -> list[soft.Hand | None]:
    """Return the hands as soft bodies feel them: as spheres, which may be grabbing."""
    return [
        soft.Hand(hand.position, hand.axes, hand.gesture.radius, isinstance(hand.grip, SoftGrip))
        if hand.gesture
        else None
        for hand in hands
    ]


def starting_boxes(bodies: Sequence[Deformable]) -> Floats:
    """Return the lowest and highest corner of each body before it is simulated, as (bodies, 6)."""
    return np.reshape([(body.positions.min(axis=0), body.positions.max(axis=0)) for body in bodies], (-1, 6))


class PlaygroundSoftBodies:
    """All of the playground's soft bodies, which its world steps."""

    def __init__(self, simulation: SoftSimulation, are_floating: bool) -> None:
        self.simulation = simulation
        if simulation.cloth:
            simulation.cloth.budget = LIVE_BUDGET
        self._arrays = arrays = simulation.arrays
        # The nodes that follow these stand for rigid bodies.
        self._positions = arrays.positions[: simulation.node_count]
        self._velocities = arrays.velocities[: simulation.node_count]
        self._start_positions = self._positions.copy()
        models = simulation.discretizations
        self._can_drift = np.array([are_floating and not len(model.pins) for model in models])
        self._first_nodes, ends = arrays.bodies["nodes"].T
        self._node_counts = ends - self._first_nodes
        owners = np.searchsorted(ends, arrays.probes["nodes"][:, 0], side="right")
        self._probe_radii = arrays.bodies["cell_size"][owners] / 2
        self.boxes = arrays.bodies["state"]["box"]  # a view of each one's lowest and highest corner
        self.radii = np.array([model.length / 2 for model in models])

    def after_step(self, hands: Sequence[Hand], head: Floats) -> None:
        """Let the hands feel what they touch, and keep floating bodies near the player's head."""
        if not self.simulation.frame % _STEPS_PER_BUZZ:
            for hand in hands:
                if hand.gesture and self.distance_to(hand.position) < _TOUCH_RADII * hand.gesture.radius:
                    hand.buzz = max(hand.buzz, _TOUCH_BUZZ)
        if self._can_drift.any():
            self._drift_towards(head)

    def _drift_towards(self, head: Floats) -> None:
        """Steer the floating bodies that are out of reach towards the player."""
        inward = head - self.centres()
        distances = np.linalg.norm(inward, axis=1, keepdims=True) + 1e-9
        errors = inward / distances * _DRIFT_SPEED - self._mean_by_body(self._velocities)
        weights = (_DRIFT_ONSET * (distances - _REACH)).clip(0, 1) * self._can_drift[:, None]
        self.push(errors * weights * _DRIFT_GAIN * DT)

    def _mean_by_body(self, node_vectors: Floats) -> Floats:
        """Return the mean of (nodes, 3) vectors over each body's nodes, as (bodies, 3)."""
        return np.add.reduceat(node_vectors, self._first_nodes) / self._node_counts[:, None]

    def centres(self) -> Floats:
        """Return the mean position of each body's nodes, (bodies, 3)."""
        return self._mean_by_body(self._positions)

    def distance_to(self, position: Floats) -> float:
        """Return roughly how far a position is from any body: to the nearest probe, less half a cell."""
        offsets = self._arrays.probes["position"] - position
        return float((np.sqrt(np.einsum("pi,pi->p", offsets, offsets)) - self._probe_radii).min())

    def push(self, velocities: Floats) -> None:
        """Add a velocity to each body, (bodies, 3), and wake those that get any."""
        self._velocities += velocities.repeat(self._node_counts, axis=0)
        self._arrays.bodies["state"]["is_asleep"][velocities.any(axis=1)] = 0

    def displacements(self) -> Floats:
        """Return how far each node is from where it began, (nodes, 3)."""
        return (self._positions - self._start_positions).astype(np.float32)
