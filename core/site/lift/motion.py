"""How a lift's carriers move: their poses through one round trip, at even steps of time.

A row of a *path* is X, Y, Z and the distance in plan from the top station. Speeds are measured along the
sagging rope, and not in plan. Lengths are in metres, and times in seconds.
"""

from dataclasses import replace

import numpy as np

from ...runtime.arrays import Floats
from ..modelling.pieces import xyz
from . import cabins, models, ropes
from .layout import Lift
from .results import Carriers, Load, Track
from .ropes import DISTANCE, LEFT, POSITION, RIGHT

_POSE_SPACING = 0.7  # at full speed. Blender moves a carrier in a straight line from each pose to the next.
_MAX_POSE_INTERVAL = 0.5
_INTEGRATION_STEP = 0.25
_BOARDING_FRACTION = 0.15  # of a station's length, in which a detachable carrier is at its slowest
_CARRIERS_PER_CABIN = 4  # on a lift with both chairs and cabins
_MIXED_CABIN_SEATS = 8
_OCCUPIED_CHAIRS, _OCCUPIED_SEATS = 0.7, 0.7  # the fractions of all chairs, and of the seats of those
_BOARDING_DISTANCE = 1.5  # from each end of the line to where riders get on or off
_CABLE_CAR_ACCELERATION = 0.6  # m/s²
_CABLE_CAR_STOP = 30.0
_CABLE_CAR_HEAD_START = 0.25  # of a trip at time 0, so that the cabins are out on the line
_BAR_HEIGHT = 0.75  # above the snow, while it pulls a skier
_BAR_TRAIL = 3.5  # behind its hanger
_PULL_OUT_LENGTH = 6.0  # over which a cord is pulled out, and wound in again


def carriers_of(lift: Lift, has_skiers: bool = False) -> list[Carriers]:
    """Return each of the moving parts of a lift that has a rope."""
    design = lift.design
    if design.family == "reversible":
        return _cable_cars(lift)
    track, distances = _circulation(lift)
    if design.family == "drag":
        return _tows(lift, track, distances)
    if design.carrier == "handle":
        return [Carriers("Handles", models.handle(), (track,))]
    is_detachable = bool(design.station_speed)
    if design.carrier == "cabin":
        return [Carriers("Cabins", cabins.gondola(design.seats, is_detachable), (track,))]
    if design.carrier == "chair":
        return [_chairs(design.seats, is_detachable, track, has_skiers)]
    is_cabin = np.arange(len(track.phases)) % _CARRIERS_PER_CABIN == 0
    cabin = cabins.gondola(_MIXED_CABIN_SEATS, is_detachable)
    return [
        _chairs(design.seats, is_detachable, replace(track, phases=track.phases[~is_cabin]), has_skiers),
        Carriers("Cabins", cabin, (replace(track, phases=track.phases[is_cabin]),)),
    ]


def _chairs(seats: int, is_detachable: bool, track: Track, has_skiers: bool) -> Carriers:
    """Return chairs that go up with their safety bars lowered, and come down empty with them raised."""
    count = len(track.phases)
    loads = [
        Load(models.safety_bar(seats, is_uphill), is_uphill, np.arange(count), np.zeros((count, 3)))
        for is_uphill in (False, True)
    ]
    if has_skiers:
        random = np.random.default_rng(0).random((count, seats + 1))
        chairs, taken = np.nonzero((random[:, :1] < _OCCUPIED_CHAIRS) & (random[:, 1:] < _OCCUPIED_SEATS))
        loads.append(Load(None, True, chairs, models.seat_positions(seats)[taken]))
    return Carriers("Chairs", models.chair(seats, is_detachable), (track,), tuple(loads))


def lengths_along(path: Floats) -> Floats:
    """Return the length of a path up to each of its points."""
    return np.append(0, np.linalg.norm(np.diff(path[:, POSITION], axis=0), axis=1).cumsum())


def interpolated(at: Floats, knots: Floats, rows: Floats) -> Floats:
    """Return rows that are interpolated linearly between those at the knots."""
    return np.column_stack([np.interp(at, knots, column) for column in rows.T])


def pose_times(period: float, speed: float) -> Floats:
    """Return the times of a round trip's poses, from 0 to its period."""
    interval = min(_POSE_SPACING / speed, _MAX_POSE_INTERVAL)
    return np.linspace(0, period, int(np.ceil(period / interval)) + 1)


def even_phases(period: float, interval: float) -> Floats:
    """Return the phases of at least two carriers, which follow each other at about this interval."""
    return np.linspace(0, 1, max(round(period / interval), 2), endpoint=False)


def rotations_along(directions: Floats) -> Floats:
    """Return the Euler angles that point a model's X in each direction, without jumps of a whole turn."""
    x, y, z = directions.T
    return xyz(0, -np.arctan2(z, np.hypot(x, y)), np.unwrap(np.arctan2(y, x)))


def _circulation(lift: Lift) -> tuple[Track, Floats]:
    """Return the track of carriers that hang plumb from a loop, and each pose's distance from the top."""
    path = ropes.loop(lift)
    lengths = lengths_along(path)
    steps, step = np.linspace(0, lengths[-1], int(lengths[-1] / _INTEGRATION_STEP) + 2, retstep=True)
    speeds = _speeds(lift, np.interp(steps[:-1] + step / 2, lengths, path[:, DISTANCE]))
    times = np.append(0, np.cumsum(step / speeds))
    period = float(times[-1])
    poses = interpolated(np.interp(pose_times(period, lift.design.speed), times, steps), lengths, path)
    positions = poses[:, POSITION]
    wrapped = np.vstack([positions[-2], positions, positions[1]])
    rotations = rotations_along(wrapped[2:] - wrapped[:-2]) * (0, 0, 1)
    distances = poses[:, DISTANCE]
    is_out = (distances > _BOARDING_DISTANCE) & (distances < distances.max() - _BOARDING_DISTANCE)
    is_uphill = is_out & (np.arange(len(distances)) > distances.argmax())
    phases = even_phases(period, lift.design.interval)
    return Track(positions, rotations, period, phases, is_uphill=is_uphill), distances


def _speeds(lift: Lift, distances: Floats) -> Floats:
    """Return a carrier's speed at these distances from the top. A detachable one brakes evenly."""
    design = lift.design
    top, bottom = lift.stations
    fractions = np.minimum(distances / top.length, (lift.profile.distances[-1] - distances) / bottom.length)
    slowest = design.station_speed or design.speed
    return np.sqrt(np.interp(fractions, (_BOARDING_FRACTION, 1), (slowest**2, design.speed**2)))


def _tows(lift: Lift, hangers: Track, distances: Floats) -> list[Carriers]:
    """Return a drag lift's hangers, cords and bars. A bar follows the snow up, and is then wound in."""
    samples = lift.profile.distances
    boxes = hangers.positions - (0, 0, models.SPRING_BOX_DROP)
    wound_in = boxes - (0, 0, models.STEM_LENGTH)
    behind = distances + _BAR_TRAIL
    pulled_out = ropes.path_at(lift, LEFT, behind.clip(max=samples[-1]))[:, POSITION]
    pulled_out[:, 2] = np.interp(behind, samples, lift.beneath[:, 1]) + _BAR_HEIGHT
    is_going_up = np.arange(len(distances)) > distances.argmax()
    extensions = is_going_up * np.clip(
        np.minimum(distances, samples[-1] - distances) / _PULL_OUT_LENGTH, 0, 1
    )
    bars = wound_in + extensions[:, None] * (pulled_out - wound_in)

    x, y, z = (boxes - bars).T
    yaws = hangers.rotations[:, 2]
    ahead, left = x * np.cos(yaws) + y * np.sin(yaws), y * np.cos(yaws) - x * np.sin(yaws)
    rotations = xyz(-np.arctan2(left, np.hypot(ahead, z)), np.arctan2(ahead, z), yaws)  # Z points at the box.
    track = replace(hangers, positions=bars, rotations=rotations)
    return [
        Carriers("Hangers", models.spring_box(), (hangers,)),
        Carriers("Cords", models.cord(), (replace(track, stretches=np.linalg.norm(boxes - bars, axis=1)),)),
        Carriers("Bars", models.bar(lift.design.carrier), (track,)),
    ]


def _cable_cars(lift: Lift) -> list[Carriers]:
    """Return two cabins that shuttle in opposite directions, and the carriages that they hang from."""
    paths = [ropes.run(lift, side)[:, POSITION] for side in (RIGHT, LEFT)]
    fractions, trip, period = _shuttling(lengths_along(paths[0])[-1], lift.design.speed)
    head_start = _CABLE_CAR_HEAD_START * trip / period
    carriages = []
    for path, direction, phase in zip(paths, (1, -1), (head_start, head_start + 0.5), strict=True):
        knots = lengths_along(path) / lengths_along(path)[-1]
        rotations = rotations_along(direction * np.gradient(path, axis=0))  # Each hanger is on the outside.
        poses = (interpolated(fractions, knots, rows) for rows in (path, rotations))
        carriages.append(Track(next(poses), next(poses), period, np.array([phase])))
    plumb = tuple(replace(track, rotations=track.rotations * (0, 0, 1)) for track in carriages)
    return [
        Carriers("Cabins", cabins.cable_car(lift.design.seats), plumb),
        Carriers("Carriages", cabins.carriage(), tuple(carriages)),
    ]


def _shuttling(length: float, speed: float) -> tuple[Floats, float, float]:
    """Return a cable car's fraction of the way down at each pose, and the times of a trip and a round trip.

    It accelerates evenly to its speed, or as near as a short line allows, brakes likewise, and waits.
    """
    speed = min(speed, np.sqrt(length * _CABLE_CAR_ACCELERATION))
    ramp = speed / _CABLE_CAR_ACCELERATION
    trip = length / speed + ramp
    period = 2 * (trip + _CABLE_CAR_STOP)

    def travelled(times: Floats) -> Floats:
        starting, braking = times.clip(0, ramp), (times - trip + ramp).clip(0, ramp)
        return (
            speed * (times - ramp).clip(0, trip - ramp)
            + _CABLE_CAR_ACCELERATION * (starting**2 - braking**2) / 2
        )

    times = pose_times(period, speed)
    return (travelled(times) - travelled(times - period / 2)) / length, trip, period
