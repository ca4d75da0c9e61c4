"""Resampling a headset's poses, which come once a frame and have faults, into inputs for each step.

A pose is a row of seven: a position, then a quaternion with W first. The room is the player's physical play
area, in metres with Z up. The neutral frame is in the room: its origin is where the head was on recentring,
and its +Y is the way that the player faced. `Inputs` are in that frame's axes. They are the controls for one
simulation step, of which there are `RATE` in a second. `stick` holds the five axes of the keys or
thumbsticks, from -1 to 1. The kernels take the tracker's state and the rules, which are the flight's
settings, as arrays of one record.
"""

from math import floor, hypot, pi
from typing import Annotated

import numpy as np

from ..geometry.quaternions import (
    IDENTITY,
    Quaternion,
    from_axis_angle,
    heading_of,
    inverse,
    load_quaternion,
    multiply,
    nlerp,
    rotate,
    store_quaternion,
    to_rotation_vector,
)
from ..geometry.vectors import (
    UP,
    ZERO,
    Vector,
    clamp,
    length,
    lerp,
    load_vector,
    scaled,
    store_vector,
    subtract,
)
from ..runtime.arrays import Float2, Float3, Floats, Records, Struct
from ..runtime.kernels import inline, kernel
from ..sports.flight.gestures import arm_extension, controlling_hand
from ..sports.flight.settings import BOTH_HANDS
from ..sports.flight.state import RATE, Inputs, PackedRules

LEFT, RIGHT, HEAD, ROOM = range(4)  # the rows of `Tracker.poses`. The first three are the devices.
_ROTATION = 3  # the column at which a pose's quaternion starts
_MIN_DT, _MAX_DT = 1e-4, 0.25  # s. The rest of a longer frame is not simulated.
_GAZE_AHEAD = (0.5**0.5, 0.5**0.5, 0.0, 0.0)  # the rotation of a camera that looks along +Y
_MAX_EXPONENT_BITS = 1023 + 40  # of a float64 near 10^12

# A hand that exceeds one of these has a tracking fault.
_MAX_HAND_SPEED = 12.0  # m/s
_MAX_HAND_ACCELERATION = 400.0  # m/s²
_MAX_HAND_ANGULAR_SPEED = 35.0  # rad/s
_MAX_HAND_DISTANCE = 2.0  # m from the head
_UNTRACKED_RADIUS = 0.02  # m round the room's origin

# A tracked hand always trembles. One that does not, while the head moves, is frozen.
_MIN_TREMOR_ANGLE = 1e-5  # rad
_MIN_TREMOR_DISTANCE = 0.005  # m. Far from the origin, rounding alone moves a position a little.
_FROZEN_TIME = 0.5  # s
_MIN_FROZEN_FRAMES = 8  # One long frame proves nothing.

# Calibrating to spread arms
_MIN_SPREAD, _MIN_SEATED_SPREAD = 0.3, 0.2  # m from the body's middle to a hand
_MAX_DROOP = 0.3  # m by which a hand may be further below the head than it is out
_SPREAD_GROWTH = 0.05  # m. Arms that open by this much are still moving.
_MAX_UNEVENNESS = 0.3  # the hands' difference in height, over their spread
_HOLD_TIME = 0.6  # s
_UNEVEN_HOLD_FACTOR = 3
_DEFAULT_REACH, _MIN_REACH, _MAX_REACH = 0.7, 0.2, 0.8  # m


class _TrackerState(Struct):
    """What is known of the devices, in the room. Rows are LEFT, RIGHT and, where there are three, HEAD."""

    positions: Annotated[Floats, (3, 3)]  # m
    rotations: Annotated[Floats, (3, 4)]  # quaternions
    last_positions: Annotated[Floats, (3, 3)]  # one frame earlier
    last_rotations: Annotated[Floats, (3, 4)]
    velocities: Annotated[Floats, (2, 3)]  # m/s
    angular_velocities: Annotated[Floats, (2, 3)]  # rad/s
    is_tracked: Float3  # 1 or 0
    frozen_positions: Annotated[Floats, (2, 3)]  # where each hand last trembled
    frozen_times: Float2  # the seconds since then in which the head moved
    # Calibration
    centre: Float3  # the neutral frame's origin
    yaw: float  # the neutral frame's heading, rad
    neutral_grips: Annotated[Floats, (2, 4)]  # the hands' rotations in the neutral frame, on calibrating
    reach: float  # the length of a spread arm from the chest, m
    is_calibrated: int  # 1 or 0
    held_spread: float  # m from the body's middle to a hand, when the arms came to rest
    held_time: float  # the seconds since then
    # Resampling
    last_stick: Annotated[Floats, 5]  # one frame earlier
    step_fraction: float  # the time since the last step, in steps


class Tracker:
    """Turns frames of poses into steps of `Inputs`. Fill `poses` and `stick`, then call `frame`.

    Poses are in any space and unit. Their ROOM row is the room's own pose in that space, which is undone,
    so that the flyer's speed never feeds back into the wings. `rules` is an array of one `PackedRules`.
    """

    def __init__(self, units_per_metre: float = 1.0) -> None:
        self.poses = np.zeros((4, 7))
        self.stick = np.zeros(5)  # as in `Inputs`
        self.step_fraction = 0.0  # the fraction of a step by which the last frame ended after its last step
        self._metres_per_unit = 1 / units_per_metre
        self._inputs = np.zeros(int(_MAX_DT * RATE) + 2, Inputs.dtype)
        self._state = np.zeros(1, _TrackerState.dtype)
        self._state["rotations"] = self._state["last_rotations"] = IDENTITY, IDENTITY, _GAZE_AHEAD
        self._state["neutral_grips"] = IDENTITY
        self._state["reach"] = _DEFAULT_REACH

    def frame(self, dt: float) -> Records:
        """Return the `Inputs` of each step that falls in a frame of `dt` seconds. The array is reused."""
        count, self.step_fraction = _read_frame(
            self._state, self.poses, self._metres_per_unit, self.stick, dt, self._inputs
        )
        return self._inputs[:count]

    def latest_inputs(self) -> Records:
        """Return an array of the one `Inputs` at the end of the last frame."""
        return self._inputs[-1:]

    def is_spread(self, rules: Records, dt: float) -> bool:
        """Return whether the arms have been held out for a moment. Call it once a frame."""
        return _is_spread(self._state, rules, dt)

    def recentre(self) -> None:
        """Move the neutral frame to the head's position and heading."""
        _recentre(self._state)

    def calibrate(self, rules: Records, faces_from_arms: bool) -> None:
        """Take the present grip and reach as the neutral ones. Until then the hands count as lost.

        `faces_from_arms` also turns the neutral frame square to the line between the hands.
        """
        _calibrate(self._state, rules, faces_from_arms)

    def trust_hands(self) -> None:
        """Pass the hands' poses on as they are, with no calibration."""
        self._state["is_calibrated"] = 1

    @property
    def is_calibrated(self) -> bool:
        return bool(self._state[0]["is_calibrated"])

    @property
    def sees_head(self) -> bool:
        return bool(self._state["is_tracked"][0, HEAD])

    @property
    def sees_a_hand(self) -> bool:
        return bool(self._state["is_tracked"][0, :HEAD].any())

    @property
    def neutral_frame(self) -> tuple[list[float], float]:
        """The neutral frame's origin in the room, and its heading in radians."""
        state = self._state[0]
        return state["centre"].tolist(), float(state["yaw"])


@kernel
def _read_frame(
    states: Records, poses: Floats, metres_per_unit: float, stick: Floats, dt: float, inputs: Records
) -> tuple[int, float]:
    """Take in a frame's poses, and return the number of steps in it and the fraction of a step left over.

    The steps' inputs go in the first rows of `inputs`, and those at the frame's end go in the last.
    """
    state: _TrackerState = states[0]
    dt = max(dt, _MIN_DT)
    has_head_moved = _read_head(state, poses, metres_per_unit)
    for hand in (LEFT, RIGHT):
        _read_hand(state, hand, poses, metres_per_unit, dt, has_head_moved)
    steps = min(dt, _MAX_DT) * RATE
    count = floor(state.step_fraction + steps + 1e-9)
    for step in range(count):
        _interpolate_inputs(state, (step + 1 - state.step_fraction) / steps, stick, inputs[step])
    _interpolate_inputs(state, 1.0, stick, inputs[len(inputs) - 1])
    for axis in range(len(stick)):
        state.last_stick[axis] = inputs[len(inputs) - 1].stick[axis]
    state.step_fraction += steps - count
    return count, state.step_fraction


@inline
def _is_finite(values: Floats) -> bool:
    """Return whether no value is NaN, infinite or absurdly large.

    It reads the exponents' bits, because kernels are compiled with fast maths, which assumes there is no NaN.
    """
    bits = values.view(np.int64)
    for k in range(len(bits)):  # noqa: SIM110 (numba has no generators)
        if (bits[k] >> 52) & 0x7FF > _MAX_EXPONENT_BITS:
            return False
    return True


@inline
def _pose_in_room(poses: Floats, device: int, metres_per_unit: float) -> tuple[bool, Vector, Quaternion]:
    """Return whether a device is tracked, and its position and rotation in the room.

    A device that has never been tracked reads as zero, either in the world or in the room.
    """
    if not (_is_finite(poses[device]) and _is_finite(poses[ROOM])) or length(load_vector(poses[device])) == 0:
        return False, ZERO, IDENTITY
    to_room = inverse(load_quaternion(poses[ROOM, _ROTATION:]))
    offset = subtract(load_vector(poses[device]), load_vector(poses[ROOM]))
    position = scaled(rotate(to_room, offset), metres_per_unit)
    rotation = multiply(to_room, load_quaternion(poses[device, _ROTATION:]))
    return device == HEAD or length(position) > _UNTRACKED_RADIUS, position, rotation


@inline
def _keep_as_last_pose(state: _TrackerState, device: int) -> None:
    store_vector(state.last_positions[device], load_vector(state.positions[device]))
    store_quaternion(state.last_rotations[device], load_quaternion(state.rotations[device]))


@inline
def _rotation_change(state: _TrackerState, device: int, rotation: Quaternion) -> Vector:
    """Return the rotation vector that takes a device's stored rotation to this one."""
    return to_rotation_vector(multiply(rotation, inverse(load_quaternion(state.rotations[device]))))


@inline
def _read_head(state: _TrackerState, poses: Floats, metres_per_unit: float) -> bool:
    """Store the head's pose, and return whether it has rotated. Its first pose sets the neutral frame."""
    _keep_as_last_pose(state, HEAD)
    is_tracked, position, rotation = _pose_in_room(poses, HEAD, metres_per_unit)
    if not is_tracked:
        return False
    has_moved = length(_rotation_change(state, HEAD, rotation)) > _MIN_TREMOR_ANGLE
    store_vector(state.positions[HEAD], position)
    store_quaternion(state.rotations[HEAD], rotation)
    if not state.is_tracked[HEAD]:
        state.is_tracked[HEAD] = 1
        _keep_as_last_pose(state, HEAD)
        _centre_on_head(state)
    return has_moved


@inline
def _read_hand(
    state: _TrackerState, hand: int, poses: Floats, metres_per_unit: float, dt: float, has_head_moved: bool
) -> None:
    """Store a hand's pose and velocities. A jump in the pose gives no velocity, and a frozen hand is lost."""
    _keep_as_last_pose(state, hand)
    is_tracked, position, rotation = _pose_in_room(poses, hand, metres_per_unit)
    from_head = length(subtract(position, load_vector(state.positions[HEAD])))
    is_tracked = is_tracked and state.is_tracked[HEAD] > 0 and from_head < _MAX_HAND_DISTANCE
    velocity = angular_velocity = ZERO
    if is_tracked:
        rotation_change = _rotation_change(state, hand, rotation)
        velocity = scaled(subtract(position, load_vector(state.positions[hand])), 1 / dt)
        angular_velocity = scaled(rotation_change, 1 / dt)
        has_jumped = (
            not state.is_tracked[hand]
            or length(velocity) > _MAX_HAND_SPEED
            or length(angular_velocity) > _MAX_HAND_ANGULAR_SPEED
            or length(subtract(velocity, load_vector(state.velocities[hand]))) > _MAX_HAND_ACCELERATION * dt
        )
        store_vector(state.positions[hand], position)
        store_quaternion(state.rotations[hand], rotation)
        if has_jumped:
            velocity = angular_velocity = ZERO
            _keep_as_last_pose(state, hand)
        drift = length(subtract(position, load_vector(state.frozen_positions[hand])))
        if length(rotation_change) > _MIN_TREMOR_ANGLE or drift > _MIN_TREMOR_DISTANCE:
            state.frozen_times[hand] = 0.0
            store_vector(state.frozen_positions[hand], position)
        elif has_head_moved:
            state.frozen_times[hand] += min(dt, _FROZEN_TIME / _MIN_FROZEN_FRAMES)
    state.is_tracked[hand] = is_tracked and state.frozen_times[hand] < _FROZEN_TIME
    store_vector(state.velocities[hand], velocity)
    store_vector(state.angular_velocities[hand], angular_velocity)


@inline
def _interpolate_pose(state: _TrackerState, device: int, fraction: float) -> tuple[Vector, Quaternion]:
    """Return a device's position and rotation, `fraction` of the way from the last frame to this one."""
    position = lerp(load_vector(state.last_positions[device]), load_vector(state.positions[device]), fraction)
    last_rotation = load_quaternion(state.last_rotations[device])
    return position, nlerp(last_rotation, load_quaternion(state.rotations[device]), fraction)


@inline
def _interpolate_inputs(state: _TrackerState, fraction: float, stick: Floats, inputs: Inputs) -> None:
    """Write the inputs at `fraction` of the way from the last frame to this one.

    In `inputs`, `hands` are positions from the head, `turns` are rotations from the calibrated grip, `speeds`
    are velocities and `spins` are angular velocities.
    """
    to_neutral = from_axis_angle(UP, -state.yaw)
    head, gaze = _interpolate_pose(state, HEAD, fraction)
    store_vector(inputs.head, rotate(to_neutral, subtract(head, load_vector(state.centre))))
    store_quaternion(inputs.gaze, multiply(to_neutral, gaze))
    for hand in (LEFT, RIGHT):
        position, rotation = _interpolate_pose(state, hand, fraction)
        store_vector(inputs.hands[hand], rotate(to_neutral, subtract(position, head)))
        from_grip = inverse(load_quaternion(state.neutral_grips[hand]))
        store_quaternion(inputs.turns[hand], multiply(multiply(to_neutral, rotation), from_grip))
        store_vector(inputs.speeds[hand], rotate(to_neutral, load_vector(state.velocities[hand])))
        store_vector(inputs.spins[hand], rotate(to_neutral, load_vector(state.angular_velocities[hand])))
        inputs.tracked[hand] = state.is_tracked[hand] * state.is_calibrated
    inputs.reach = state.reach
    for axis in range(len(stick)):
        value = min(max(stick[axis], -1.0), 1.0) if _is_finite(stick) else 0.0
        inputs.stick[axis] = state.last_stick[axis] + fraction * (value - state.last_stick[axis])


@inline
def _hand_spread(state: _TrackerState, hand: int, rules: PackedRules) -> float:
    """Return a hand's horizontal distance from the body's middle, or 0 if it is lost or not in use.

    The middle is half way between the hands or, in one-handed play, under the head.
    """
    uses_both = rules.hands == BOTH_HANDS
    is_in_use = controlling_hand(hand, rules) == hand
    if not (state.is_tracked[hand] and is_in_use and (state.is_tracked[1 - hand] or not uses_both)):
        return 0.0
    reference = 1 - hand if uses_both else HEAD
    offset = subtract(load_vector(state.positions[hand]), load_vector(state.positions[reference]))
    return hypot(offset[0], offset[1]) / (2 if uses_both else 1)


@kernel
def _is_spread(states: Records, rule_rows: Records, dt: float) -> bool:
    """Time how long the arms have been out and still, and return whether that is long enough."""
    state: _TrackerState = states[0]
    rules: PackedRules = rule_rows[0]
    # These are the hands that move each wing. In one-handed play they are the same hand.
    left, right = controlling_hand(LEFT, rules), controlling_hand(RIGHT, rules)
    spread = _hand_spread(state, right, rules)
    is_narrow = spread < (_MIN_SEATED_SPREAD if rules.seated else _MIN_SPREAD)
    is_hanging = state.positions[HEAD, 2] - state.positions[right, 2] > _MAX_DROOP + spread
    state.held_time += min(dt, _MAX_DT)
    if is_narrow or is_hanging or spread > state.held_spread + _SPREAD_GROWTH:
        state.held_time = 0.0
        state.held_spread = spread
    # Arms that are not level would make a poor neutral pose, so they get more time to settle.
    is_uneven = abs(state.positions[left, 2] - state.positions[right, 2]) > _MAX_UNEVENNESS * spread
    return state.held_time > _HOLD_TIME * (_UNEVEN_HOLD_FACTOR if is_uneven else 1)


@inline
def _centre_on_head(state: _TrackerState) -> None:
    """Set the neutral frame's origin and heading to the head's."""
    store_vector(state.centre, load_vector(state.positions[HEAD]))
    # The line through the ears still gives a heading when the head looks straight down.
    to_right_ear = rotate(load_quaternion(state.rotations[HEAD]), (1.0, 0.0, 0.0))
    state.yaw = heading_of(to_right_ear) + pi / 2


@kernel
def _recentre(states: Records) -> None:
    _centre_on_head(states[0])


@kernel
def _calibrate(states: Records, rule_rows: Records, faces_from_arms: bool) -> None:
    """Store the neutral grips and the reach, as `Tracker.calibrate` describes."""
    state: _TrackerState = states[0]
    rules: PackedRules = rule_rows[0]
    if faces_from_arms and rules.hands == BOTH_HANDS:
        left_to_right = subtract(load_vector(state.positions[RIGHT]), load_vector(state.positions[LEFT]))
        state.yaw = heading_of(left_to_right) + pi / 2
    state.is_calibrated = 1
    state.held_time = 0.0
    for hand in (LEFT, RIGHT):
        grip = multiply(from_axis_angle(UP, -state.yaw), load_quaternion(state.rotations[hand]))
        store_quaternion(state.neutral_grips[hand], grip)
    used_hand = controlling_hand(RIGHT, rules)
    height = state.positions[used_hand, 2] - state.positions[HEAD, 2]
    reach = arm_extension(_hand_spread(state, used_hand, rules), height)
    state.reach = clamp(reach, _MIN_REACH, _MAX_REACH)
