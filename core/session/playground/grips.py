"""How a hand holds a prop, a limb, a jelly or a toy."""

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.rotation_arrays import to_matrices
from ...geometry.transforms import Z, norm
from ...physics.rigid.simulation import RigidSimulation
from ...runtime.arrays import Floats
from .hands import Hand
from .toys import STEEPEST, Toy

_STRENGTH = 2500.0  # N
_FOLLOWING, _FASTEST = 25.0, 25.0  # 1/s, and m/s
_LEASH = 0.4  # metres that a pin may be ahead of its limb
_GIVE = 0.1


class PropGrip:
    """It is driven by its velocity, with a limited force, so walls and floors still stop it."""

    def __init__(self, simulation: RigidSimulation, body: int, hand: Hand) -> None:
        self._simulation, self.body, record = simulation, body, simulation.bodies[body]
        self._place, self._turn = (
            (record["place"] - hand.place) @ hand.axes,
            hand.axes.T @ to_matrices(record["turn"]),
        )

    def hold(self, hand: Hand, seconds: float) -> None:
        record, motion = self._simulation.bodies[self.body], self._simulation.velocity_of(self.body)
        error = hand.place + hand.axes @ self._place - record["place"]
        wanted = (hand.velocity + _FOLLOWING * error).clip(-_FASTEST, _FASTEST)
        change = wanted - motion[:3] - self._simulation.clock["gravity"][0] * seconds / 2
        share = min(_STRENGTH * seconds / (record["mass"] * norm(change) + 1e-12), 1)
        turn = Rotation.from_matrix(to_matrices(record["turn"]).T @ hand.axes @ self._turn).as_rotvec()
        motion += share * np.append(change, _FOLLOWING * turn - motion[3:])

    def let_go(self, hand: Hand) -> None:
        """A throw gives it the hand's own velocity and spin, unless it was too heavy to keep up."""
        record, motion = self._simulation.bodies[self.body], self._simulation.velocity_of(self.body)
        if record["mass"] * norm(hand.velocity - motion[:3]) < 0.1 * _STRENGTH:
            motion[:] = *hand.velocity, *(hand.spin @ to_matrices(record["turn"]))


class LimbGrip:
    def __init__(self, simulation: RigidSimulation, body: int, hand: Hand) -> None:
        self._simulation, self.body = simulation, body
        self._offset = simulation.centre_of(body) - hand.place

    def hold(self, hand: Hand, seconds: float) -> None:
        record, centre = self._simulation.bodies[self.body], self._simulation.centre_of(self.body)
        error = hand.place + self._offset - centre
        end = centre + error * min(_LEASH * record["scale"] / (norm(error) + 1e-12), 1)
        travel = (hand.velocity + 0.2 * _FOLLOWING * (end - centre)).clip(
            -_FASTEST / 2, _FASTEST / 2
        ) * seconds
        record["pinned"], record["pin_give"], record["pin"] = 1, _GIVE, (end - travel, end)

    def let_go(self, hand: Hand) -> None:
        self._simulation.bodies["pinned"][self.body] = 0


class JellyGrip:
    """The soft bodies' own simulation does the holding."""

    def hold(self, hand: Hand, seconds: float) -> None:
        pass

    def let_go(self, hand: Hand) -> None:
        pass


class ToyGrip:
    def __init__(self, toy: Toy, hand: Hand) -> None:
        self.toy, self._start, self._slope = toy, toy.matrix.copy(), toy.slope.copy()
        self._place, self._axes = hand.place, hand.axes

    def hold(self, hand: Hand, seconds: float) -> None:
        if self.toy.kind != "PLATFORM":
            self.toy.carry(self._start, hand.axes @ self._axes.T, hand.place - self._place)

    def let_go(self, hand: Hand) -> None:
        pass

    @staticmethod
    def slope_for(hands: list[Hand]) -> Floats:
        """Of a platform whose held points rise and fall with the hands. One hand also tips it by turning."""
        grips = [hand.grip for hand in hands if isinstance(hand.grip, ToyGrip)]
        arms = np.array([(each._place - each._start[:3, 3])[:2] for each in grips])
        rises = [(hand.place - each._place)[2] for hand, each in zip(hands, grips, strict=True)]
        slope = grips[-1]._slope + np.linalg.solve(arms.T @ arms + 0.05 * np.eye(2), arms.T @ rises)
        up = hands[0].axes @ grips[0]._axes.T @ Z
        return (slope - 0.5 * up[:2] * (len(hands) == 1)).clip(-2 * STEEPEST, 2 * STEEPEST)
