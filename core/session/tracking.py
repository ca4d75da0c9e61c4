"""From poses at a headset's frame rate, faults and all, to inputs at the simulation's."""

from math import floor, hypot, pi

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
from ..runtime.arrays import Floats, Record, Records, record_dtype
from ..runtime.kernels import inline, kernel
from ..sports.flight.gestures import hand_for, reach_of
from ..sports.flight.settings import BOTH_HANDS
from ..sports.flight.state import INPUTS, RATE

LEFT, RIGHT, HEAD, ROOM = range(4)  # The rows of a frame's poses: a place, then a quaternion.
LONGEST_FRAME = 0.25  # seconds. The rest of a longer one is not flown.
_FASTEST_HAND, _HARDEST_JERK, _FASTEST_TWIST, _FARTHEST_HAND = 12.0, 400.0, 35.0, 2.0
_FROZEN_AFTER = 0.5  # seconds in which the head moved and a hand did not
_READY_AFTER = 0.6
_GAZE_AHEAD = (0.5**0.5, 0.5**0.5, 0.0, 0.0)

_TRACKER = record_dtype(
    places=(3, 3),
    turns=(3, 4),
    last_places=(3, 3),
    last_turns=(3, 4),
    speeds=(2, 3),
    spins=(2, 3),
    seen=3,
    frozen_at=(2, 3),
    frozen_for=2,
    centre=3,
    yaw=float,
    grips=(2, 4),
    reach=float,
    calibrated=int,
    last_stick=5,
    widest=float,
    spread_for=float,
    owed=float,  # the part of a step that time has run on by
)


class Tracker:
    """Fill `poses` and `stick`, then call `frame`.

    Poses are in any space and unit. Their ROOM row is the tracked room's own pose in that space, which
    is undone, so that the flyer's speed never feeds back into the wings.
    """

    def __init__(self, units_per_metre: float = 1.0) -> None:
        self.poses, self.stick = np.zeros((4, 7)), np.zeros(5)
        self._metres = 1 / units_per_metre
        self._state = np.zeros(1, _TRACKER)
        self._inputs = np.zeros(int(LONGEST_FRAME * RATE) + 2, INPUTS)
        self._state["turns"] = self._state["last_turns"] = IDENTITY, IDENTITY, _GAZE_AHEAD
        self._state["grips"], self._state["reach"] = IDENTITY, 0.7
        self.share = 0.0  # How far this frame is from the last step but one to the last.

    def frame(self, seconds: float) -> Records:
        """The inputs of each step that falls in a frame of this length."""
        count, self.share = _frame(self._state, self.poses, self._metres, self.stick, seconds, self._inputs)
        return self._inputs[:count]

    def now(self) -> Records:
        """The inputs at the end of the last frame."""
        return self._inputs[-1:]

    def is_spread(self, rules: Records, seconds: float) -> bool:
        """Whether the arms have been held out for a moment. Ask once a frame."""
        return _is_spread(self._state, rules, seconds)

    def recentre(self) -> None:
        """Take the head's place and the way that it faces as the neutral ones."""
        _recentre(self._state)

    def calibrate(self, rules: Records, by_arms: bool) -> None:
        """Take this grip as the neutral one. `by_arms` also takes forward from the line of the arms.

        Until then the hands count as lost.
        """
        _calibrate(self._state, rules, by_arms)

    def trust_hands(self) -> None:
        """Take the hands as they are, with no neutral grip."""
        self._state["calibrated"] = 1

    @property
    def is_calibrated(self) -> bool:
        return bool(self._state[0]["calibrated"])

    @property
    def sees_head(self) -> bool:
        return bool(self._state["seen"][0, HEAD])

    @property
    def sees_a_hand(self) -> bool:
        return bool(self._state["seen"][0, :HEAD].any())

    @property
    def origin(self) -> Records:
        """Its `centre` and `yaw` say where the neutral pose is in the room."""
        return self._state


@kernel
def _frame(
    state: Records, poses: Floats, metres: float, stick: Floats, seconds: float, inputs: Records
) -> tuple[int, float]:
    tracker, seconds = state[0], max(seconds, 1e-4)
    head_moved = _read_head(tracker, poses, metres)
    for hand in (LEFT, RIGHT):
        _read_hand(tracker, hand, poses, metres, seconds, head_moved)
    steps = min(seconds, LONGEST_FRAME) * RATE
    count = floor(tracker.owed + steps + 1e-9)
    for step in range(count):
        _sample(tracker, (step + 1 - tracker.owed) / steps, stick, inputs[step])
    _sample(tracker, 1.0, stick, inputs[len(inputs) - 1])
    for k in range(len(stick)):
        tracker.last_stick[k] = inputs[len(inputs) - 1].stick[k]
    tracker.owed += steps - count
    return count, tracker.owed


@inline
def _is_number(values: Floats) -> bool:
    # By their bits: kernels are compiled on the promise that there is no NaN.
    bits = values.view(np.int64)
    for k in range(len(bits)):  # noqa: SIM110 (numba has no generators)
        if (bits[k] >> 52) & 0x7FF > 1023 + 40:
            return False
    return True


@inline
def _in_room(poses: Floats, part: int, metres: float) -> tuple[bool, Vector, Quaternion]:
    """A device that has never been tracked reads as zero, in the world or in the room."""
    if not (_is_number(poses[part]) and _is_number(poses[ROOM])) or length(load_vector(poses[part])) == 0:
        return False, ZERO, IDENTITY
    undo = inverse(load_quaternion(poses[ROOM, 3:]))
    place = scaled(rotate(undo, subtract(load_vector(poses[part]), load_vector(poses[ROOM]))), metres)
    return part == HEAD or length(place) > 0.02, place, multiply(undo, load_quaternion(poses[part, 3:]))


@inline
def _keep_last(tracker: Record, part: int) -> None:
    store_vector(tracker.last_places[part], load_vector(tracker.places[part]))
    store_quaternion(tracker.last_turns[part], load_quaternion(tracker.turns[part]))


@inline
def _twist(tracker: Record, part: int, turn: Quaternion) -> Vector:
    return to_rotation_vector(multiply(turn, inverse(load_quaternion(tracker.turns[part]))))


@inline
def _read_head(tracker: Record, poses: Floats, metres: float) -> bool:
    _keep_last(tracker, HEAD)
    seen, place, turn = _in_room(poses, HEAD, metres)
    if not seen:
        return False
    moved = length(_twist(tracker, HEAD, turn)) > 1e-5
    store_vector(tracker.places[HEAD], place)
    store_quaternion(tracker.turns[HEAD], turn)
    if not tracker.seen[HEAD]:
        tracker.seen[HEAD] = 1
        _keep_last(tracker, HEAD)
        _centre_on_head(tracker)
    return moved


@inline
def _read_hand(
    tracker: Record, hand: int, poses: Floats, metres: float, seconds: float, head_moved: bool
) -> None:
    _keep_last(tracker, hand)
    seen, place, turn = _in_room(poses, hand, metres)
    seen = seen and tracker.seen[HEAD] > 0
    seen = seen and length(subtract(place, load_vector(tracker.places[HEAD]))) < _FARTHEST_HAND
    speed = spin = ZERO
    if seen:
        twist = _twist(tracker, hand, turn)
        speed = scaled(subtract(place, load_vector(tracker.places[hand])), 1 / seconds)
        spin = scaled(twist, 1 / seconds)
        jumped = (
            not tracker.seen[hand]
            or length(speed) > _FASTEST_HAND
            or length(spin) > _FASTEST_TWIST
            or length(subtract(speed, load_vector(tracker.speeds[hand]))) > _HARDEST_JERK * seconds
        )
        store_vector(tracker.places[hand], place)
        store_quaternion(tracker.turns[hand], turn)
        if jumped:
            speed = spin = ZERO
            _keep_last(tracker, hand)
        # A tracked hand always trembles. Far from the origin, rounding alone moves its place a little.
        if length(twist) > 1e-5 or length(subtract(place, load_vector(tracker.frozen_at[hand]))) > 0.005:
            tracker.frozen_for[hand] = 0.0
            store_vector(tracker.frozen_at[hand], place)
        elif head_moved:
            tracker.frozen_for[hand] += min(seconds, _FROZEN_AFTER / 8)  # One long frame proves nothing.
    tracker.seen[hand] = seen and tracker.frozen_for[hand] < _FROZEN_AFTER
    store_vector(tracker.speeds[hand], speed)
    store_vector(tracker.spins[hand], spin)


@inline
def _sample(tracker: Record, share: float, stick: Floats, inputs: Record) -> None:
    ahead = from_axis_angle(UP, -tracker.yaw)
    head = lerp(load_vector(tracker.last_places[HEAD]), load_vector(tracker.places[HEAD]), share)
    store_vector(inputs.head, rotate(ahead, subtract(head, load_vector(tracker.centre))))
    gaze = nlerp(load_quaternion(tracker.last_turns[HEAD]), load_quaternion(tracker.turns[HEAD]), share)
    store_quaternion(inputs.gaze, multiply(ahead, gaze))
    for hand in (LEFT, RIGHT):
        place = lerp(load_vector(tracker.last_places[hand]), load_vector(tracker.places[hand]), share)
        turn = nlerp(load_quaternion(tracker.last_turns[hand]), load_quaternion(tracker.turns[hand]), share)
        store_vector(inputs.hands[hand], rotate(ahead, subtract(place, head)))
        store_quaternion(
            inputs.turns[hand], multiply(multiply(ahead, turn), inverse(load_quaternion(tracker.grips[hand])))
        )
        store_vector(inputs.speeds[hand], rotate(ahead, load_vector(tracker.speeds[hand])))
        store_vector(inputs.spins[hand], rotate(ahead, load_vector(tracker.spins[hand])))
        inputs.tracked[hand] = tracker.seen[hand] * tracker.calibrated
    inputs.reach = tracker.reach
    for k in range(len(stick)):
        now = min(max(stick[k], -1.0), 1.0) if _is_number(stick) else 0.0
        inputs.stick[k] = tracker.last_stick[k] + share * (now - tracker.last_stick[k])


@inline
def _width(tracker: Record, hand: int, rules: Record) -> float:
    """How far a hand is out from the body's middle, or 0 if it is not seen or not in use."""
    both = rules.hands == BOTH_HANDS
    if not (tracker.seen[hand] and hand_for(hand, rules) == hand and (tracker.seen[1 - hand] or not both)):
        return 0.0
    out = subtract(load_vector(tracker.places[hand]), load_vector(tracker.places[1 - hand if both else HEAD]))
    return hypot(out[0], out[1]) / (2 if both else 1)


@kernel
def _is_spread(state: Records, ruled: Records, seconds: float) -> bool:
    tracker, rules = state[0], ruled[0]
    left, right = hand_for(LEFT, rules), hand_for(RIGHT, rules)
    width = _width(tracker, right, rules)
    hanging = tracker.places[HEAD, 2] - tracker.places[right, 2] > 0.3 + width
    tracker.spread_for += min(seconds, LONGEST_FRAME)
    if width < (0.2 if rules.seated else 0.3) or hanging or width > tracker.widest + 0.05:
        tracker.spread_for, tracker.widest = 0.0, width
    # Arms that are not level would make a poor neutral pose, so they get time to settle.
    uneven = abs(tracker.places[left, 2] - tracker.places[right, 2]) > 0.3 * width
    return tracker.spread_for > _READY_AFTER * (3 if uneven else 1)


@inline
def _centre_on_head(tracker: Record) -> None:
    store_vector(tracker.centre, load_vector(tracker.places[HEAD]))
    # The ears' line, which keeps its meaning when the head looks straight down.
    tracker.yaw = heading_of(rotate(load_quaternion(tracker.turns[HEAD]), (1.0, 0.0, 0.0))) + pi / 2


@kernel
def _recentre(state: Records) -> None:
    _centre_on_head(state[0])


@kernel
def _calibrate(state: Records, ruled: Records, by_arms: bool) -> None:
    tracker, rules = state[0], ruled[0]
    if by_arms and rules.hands == BOTH_HANDS:
        tracker.yaw = (
            heading_of(subtract(load_vector(tracker.places[RIGHT]), load_vector(tracker.places[LEFT])))
            + pi / 2
        )
    tracker.calibrated, tracker.spread_for = 1, 0.0
    for hand in (LEFT, RIGHT):
        store_quaternion(
            tracker.grips[hand],
            multiply(from_axis_angle(UP, -tracker.yaw), load_quaternion(tracker.turns[hand])),
        )
    used = hand_for(RIGHT, rules)
    reach = reach_of(_width(tracker, used, rules), tracker.places[used, 2] - tracker.places[HEAD, 2])
    tracker.reach = clamp(reach, 0.2, 0.8)
