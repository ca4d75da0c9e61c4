"""Calling each of a live ski jump's numba kernels once, so that no frame has to wait for one.

In the worker process this compiles them to the disk cache. In Blender it loads them from there.
"""

from pathlib import Path

import numpy as np

from ...site.hill.certificate import Certificate
from ...sports.flight.arena import Arena
from ...sports.flight.settings import Rules
from ...sports.flight.state import Inputs
from ...sports.ski_jump.course import Course
from ...sports.ski_jump.motion import push_fraction
from ...sports.ski_jump.posture import pose_jumpers
from ...sports.ski_jump.settings import Conditions, StanceSettings
from ...sports.ski_jump.state import Track
from ..recording.recorder import Recorder
from .jump_contest import JumpContest


def warm_up_jump(arena: Arena) -> None:
    """Take one step of a jump on the default hill, and pose its jumper."""
    course = Course(
        name="",
        certificate=Certificate(),
        scanned=[],
        origin=[0, 0, 0],
        heading=0.0,
        conditions=Conditions(),
        stance=StanceSettings(),
    )
    recorder = Recorder(Path())  # It is never flushed, so it writes nothing.
    contest = JumpContest(arena, names=[], rules=Rules(mode="SKI_JUMP"), course=course, recorder=recorder)
    contest.step(np.zeros(1, Inputs.dtype))
    pose_jumpers(contest.jumpers, Track.of(course.profile))
    push_fraction(0.0)
