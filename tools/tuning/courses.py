"""Random courses like those of the walking tests, and the cost of walking them. A lower cost is better.

Every walker is scaled to 1.75 m and 70 kg. It starts from standing at the origin, and faces -Y.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchmarks import walks
from benchmarks.falls import actor, placed, posed
from benchmarks.walks import FLOOR, FPS, Walk
from ridgelift.core.geometry.rotation_arrays import to_matrices
from ridgelift.core.physics.collision.collider import StaticCollider
from ridgelift.core.physics.locomotion import mannequin
from ridgelift.core.physics.locomotion.state import FALLING
from ridgelift.core.physics.rigid.actor import Actor, Push
from ridgelift.core.physics.rigid.state import PERSON_SIZE
from ridgelift.core.physics.skeleton.ragdoll import of_rig
from ridgelift.core.physics.skeleton.settings import BulkSettings
from ridgelift.core.runtime.errors import RidgeliftError
from tests.characters import PERSON, TODDLER
from tests.dolls import rig_of

_DURATION = 7  # s of each course
_MASS = 70  # kg

# The ranges from which a course is drawn
_FORWARD_SPEEDS = 0.3, 1.8  # m/s, as are the next two
_BACKWARD_SPEEDS = -0.5, -0.2
_TERRAIN_SPEEDS = 0.8, 1.2
_UPHILL = 10, 25  # degrees
_DOWNHILL = -20, -10
_STAIR_RISES = 0.05, 0.1  # m
_PUSH_FORCES = 250, 350  # N
_PUSH_TIMES = 3, 4  # s after the start

_BUMP_CELLS = 40  # along each side, which is more than a walker crosses
_PUSH_COURSES = 3  # for each walker
_PUSHED_SPEED = 0.6  # m/s
# A push acts within a sphere. A very large one above the walker takes in its chest, head and arms anywhere.
_PUSH_RADIUS = 1000  # m
_PUSH_HEIGHT = 1.3  # m, of the sphere's lowest point

# The terms of the cost
_FALL_COST = 10  # for a fall at the very end, and twice as much for one at the start
_SPEED_COST = 2  # for each m/s of error in the mean speed
_TILT_COST = 2  # for each radian of the chest's RMS tilt from its standing pose
_ACCELERATION_COST = 0.1  # for each m/s² of the RMS acceleration of the centre of mass
_SLIDE_COST = 20  # for each metre that a foot slides in a step


class Course(NamedTuple):
    """One walk that is asked of the controller."""

    walker: Actor
    speed: float  # m/s
    ground: StaticCollider = FLOOR
    pushes: Sequence[Push] = ()


class Score(NamedTuple):
    """The result of walking some courses."""

    cost: float  # the mean
    falls: int

    def __str__(self) -> str:
        return f"{self.cost:.4f} ({self.falls} fell)"


def draw_courses(random: np.random.Generator) -> list[Course]:
    """Return, for each of three builds, walks on the level, on slopes, bumps and stairs, and with pushes."""
    courses = []
    for walker in _walkers():
        courses += [Course(walker, random.uniform(*speeds)) for speeds in (_FORWARD_SPEEDS, _BACKWARD_SPEEDS)]
        terrains = (
            walks.slope(random.uniform(*_UPHILL)),
            walks.slope(random.uniform(*_DOWNHILL)),
            walks.stairs(random.uniform(*_STAIR_RISES)),
            walks.rough(seed=int(random.integers(2**31)), cells=_BUMP_CELLS),
        )
        courses += [Course(walker, random.uniform(*_TERRAIN_SPEEDS), ground) for ground in terrains]
        courses += [Course(walker, _PUSHED_SPEED, pushes=[_draw_push(random)]) for _ in range(_PUSH_COURSES)]
    return courses


def _walkers() -> list[Actor]:
    """Return the mannequin, and the tests' adult and short-legged figures."""
    ragdolls = mannequin.actor(3).ragdoll, of_rig(rig_of(PERSON), {}), of_rig(rig_of(TODDLER), {})
    return [
        actor(
            ragdoll, posed(ragdoll, placed(scale=PERSON_SIZE / ragdoll.size)), bulk=BulkSettings(mass=_MASS)
        )
        for ragdoll in ragdolls
    ]


def _draw_push(random: np.random.Generator) -> Push:
    """Return a level push of 0.2 s on the upper body, of a random force, direction and time."""
    frames = _DURATION * FPS + 1
    start = round(random.uniform(*_PUSH_TIMES) * FPS)
    angle = random.uniform(0, 2 * np.pi)
    forces = np.zeros((frames, 3))
    direction = np.array([np.cos(angle), np.sin(angle), 0])
    forces[start : start + walks.PUSH_FRAMES] = random.uniform(*_PUSH_FORCES) * direction
    return Push(np.tile((0, 0, _PUSH_HEIGHT + _PUSH_RADIUS), (frames, 1)), forces, _PUSH_RADIUS)


def score(courses: Sequence[Course]) -> Score:
    """Return the mean cost and the number of falls, with the gains that the controller has now."""
    results = [_score_course(course) for course in courses]
    return Score(float(np.mean([result.cost for result in results])), sum(result.falls for result in results))


def _score_course(course: Course) -> Score:
    """Return the cost of one walk: for a fall, by how early it came, and otherwise for the walk's faults."""
    try:
        walk = Walk.taken(
            [course.walker], [walks.steady_goal(course.speed)], _DURATION, course.ground, pushes=course.pushes
        )
    except RidgeliftError:  # The simulation diverged.
        return Score(2 * _FALL_COST, falls=1)
    if walk.fell:
        fraction_down = np.mean(walk.walkers["state"] >= FALLING)
        return Score(float(_FALL_COST * (1 + fraction_down)), falls=1)
    chest = to_matrices(walk.states["rotation"][:, walk.walkers[0, 0]["model"]["chest"]])
    tilts = np.arccos(np.clip((chest @ chest[0].T)[:, 2, 2], -1, 1))
    accelerations = np.linalg.norm(np.diff(walk.mass_centre, n=2, axis=0), axis=1) * FPS**2
    has_stepped = walk.walkers["steps"][-1, 0] > 0
    cost = (
        _SPEED_COST * abs(walk.speed - course.speed)
        + _TILT_COST * np.sqrt(np.mean(tilts**2))
        + _ACCELERATION_COST * np.sqrt(np.mean(accelerations**2))
        + (_SLIDE_COST * walk.slide if has_stepped else _FALL_COST)
    )
    return Score(float(cost), falls=0)
