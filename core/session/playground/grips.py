"""How a hand holds a prop, a limb, a soft body or a toy.

A grip is made when the trigger is pressed. Its `hold` is called before each step of `dt` seconds, and its
`release` once at the end. A prop's `qvel` is its world velocity, then its angular velocity in its own axes. A
prop is a loose rigid object, and a toy is an obstacle, a cannon or a platform that only hands move.
`body` is an index into the simulation's arrays, and a hand's `axes` are its rotation matrix.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.rotation_arrays import to_matrices
from ...geometry.transforms import Z, norm
from ...physics.rigid.simulation import RigidSimulation
from ...runtime.arrays import Floats
from .hands import Hand
from .toys import MAX_SLOPE, Toy, clamp_length

_MAX_FORCE = 2500.0  # N, on a prop
_MAX_THROW_IMPULSE = 0.1 * _MAX_FORCE  # N s
_PROP_GAIN = 25.0  # 1/s: a prop's speed towards the hand, for each metre or radian that it lags
_MAX_PROP_SPEED = 25.0  # m/s along each axis

_LIMB_GAIN = 5.0  # 1/s
_MAX_LIMB_SPEED = 12.5  # m/s along each axis
_MAX_PIN_LEAD = 0.4  # m that a pin may be ahead of a person's limb
_PIN_COMPLIANCE = 0.1  # This softens the pin, so that it cannot press the limb through a floor.

_FIT_DAMPING = 0.05  # m². It keeps a platform's slope small along a line on which it is not held.
_MAX_HELD_SLOPE = 2 * MAX_SLOPE  # Hands can tilt a platform further than the stick can.
_WRIST_TILT = 0.5  # the fraction of a single hand's own tilt that a platform takes


class PropGrip:
    """A hold on a prop. It sets its velocity with a limited force, so walls and floors still stop it."""

    def __init__(self, simulation: RigidSimulation, body: int, hand: Hand) -> None:
        self._simulation = simulation
        self.body = body
        state = simulation.states[body]
        # The prop's pose in the hand's axes
        self._offset = (state["position"] - hand.position) @ hand.axes
        self._rotation = hand.axes.T @ to_matrices(state["rotation"])

    def hold(self, hand: Hand, dt: float) -> None:
        """Steer the prop towards the pose in the hand that it had when it was grabbed."""
        simulation = self._simulation
        state = simulation.states[self.body]
        qvel = simulation.qvel_of(self.body)
        error = hand.position + hand.axes @ self._offset - state["position"]
        velocity = (hand.velocity + _PROP_GAIN * error).clip(-_MAX_PROP_SPEED, _MAX_PROP_SPEED)
        # Gravity acts after this, and changes the step's mean velocity by half of its own impulse.
        change = velocity - qvel[:3] - simulation.clock["gravity"][0] * dt / 2
        impulse = simulation.models["mass"][self.body] * norm(change)
        fraction = min(_MAX_FORCE * dt / (impulse + 1e-12), 1)
        to_target = to_matrices(state["rotation"]).T @ hand.axes @ self._rotation
        angular_change = _PROP_GAIN * Rotation.from_matrix(to_target).as_rotvec() - qvel[3:]
        qvel += fraction * np.append(change, angular_change)

    def release(self, hand: Hand) -> None:
        """Throw the prop with the hand's own motion, unless it was too heavy to keep up with the hand."""
        simulation = self._simulation
        qvel = simulation.qvel_of(self.body)
        if simulation.models["mass"][self.body] * norm(hand.velocity - qvel[:3]) < _MAX_THROW_IMPULSE:
            qvel[:3] = hand.velocity
            qvel[3:] = hand.angular_velocity @ to_matrices(simulation.states["rotation"][self.body])


class LimbGrip:
    """A hold on one body of a ragdoll, whose centre is pinned to a point that follows the hand."""

    def __init__(self, simulation: RigidSimulation, body: int, hand: Hand) -> None:
        self._simulation = simulation
        self.body = body
        self._offset = simulation.centre_of(body) - hand.position

    def hold(self, hand: Hand, dt: float) -> None:
        """Set the pin's path for this step. It stays near the limb, even if that is stuck."""
        simulation = self._simulation
        centre = simulation.centre_of(self.body)
        error = hand.position + self._offset - centre
        end = centre + clamp_length(error, _MAX_PIN_LEAD * simulation.models["scale"][self.body])
        velocity = (hand.velocity + _LIMB_GAIN * (end - centre)).clip(-_MAX_LIMB_SPEED, _MAX_LIMB_SPEED)
        control = simulation.controls[self.body]
        control["is_pinned"] = 1
        control["pin_compliance"] = _PIN_COMPLIANCE
        control["pin_positions"] = end - velocity * dt, end

    def release(self, hand: Hand) -> None:
        """Unpin the limb."""
        self._simulation.controls["is_pinned"][self.body] = 0


class SoftGrip:
    """A mark that the hand holds a soft body. The soft bodies' own simulation does the holding."""

    def hold(self, hand: Hand, dt: float) -> None:
        pass

    def release(self, hand: Hand) -> None:
        pass


class ToyGrip:
    """A hold on a toy. A platform is tilted, and any other toy is dragged along the ground."""

    def __init__(self, toy: Toy, hand: Hand) -> None:
        self.toy = toy
        # The toy and the hand at the moment of the grab
        self._toy_matrix = toy.matrix.copy()
        self._toy_slope = toy.slope.copy()
        self._hand_position = hand.position
        self._hand_axes = hand.axes

    def hold(self, hand: Hand, dt: float) -> None:
        """Drag the toy as the hand has moved since the grab. A platform is left to `slope_for`."""
        if self.toy.kind != "PLATFORM":
            self.toy.drag(
                self._toy_matrix, hand.axes @ self._hand_axes.T, hand.position - self._hand_position
            )

    def release(self, hand: Hand) -> None:
        pass

    @staticmethod
    def slope_for(hands: list[Hand]) -> Floats:
        """Return the slope, (dz/dx, dz/dy), that the hands which hold a platform ask of it.

        It is a least-squares fit, in which each held point rises and falls with its hand. A single hand also
        tilts the platform by rotating.
        """
        grips = [hand.grip for hand in hands if isinstance(hand.grip, ToyGrip)]
        levers = np.array([(grip._hand_position - grip._toy_matrix[:3, 3])[:2] for grip in grips])
        rises = np.array(
            [(hand.position - grip._hand_position)[2] for hand, grip in zip(hands, grips, strict=True)]
        )
        base = grips[-1]._toy_slope
        # The hands may have grabbed at different slopes, so each rise is measured from the same one.
        rises += (levers * [grip._toy_slope - base for grip in grips]).sum(axis=1)
        slope = base + np.linalg.solve(levers.T @ levers + _FIT_DAMPING * np.eye(2), levers.T @ rises)
        if len(hands) == 1:
            up = hands[0].axes @ grips[0]._hand_axes.T @ Z
            slope = slope - _WRIST_TILT * up[:2]
        return slope.clip(-_MAX_HELD_SLOPE, _MAX_HELD_SLOPE)
