"""Running a ski jump's live kernels once: in the worker to compile them, and in Blender to load them."""

from pathlib import Path

import numpy as np

from ...site.hill.certificate import Certificate
from ...sports.flight.arena import Arena
from ...sports.flight.settings import Rules
from ...sports.flight.state import INPUTS
from ...sports.ski_jump.course import Course
from ...sports.ski_jump.motion import push_fraction
from ...sports.ski_jump.posture import pose_jumpers
from ...sports.ski_jump.settings import Conditions, StanceSettings
from ...sports.ski_jump.state import Track
from ..recording.recorder import Recorder
from .jump_contest import JumpContest


def warm_up_jump(arena: Arena) -> None:
    course = Course("", Certificate(), [], [0, 0, 0], 0.0, Conditions(), StanceSettings())
    contest = JumpContest(
        arena, [], Rules(mode="SKI_JUMP"), course, recorder=Recorder(Path())
    )  # It is never saved.
    contest.step(np.zeros(1, INPUTS))
    pose_jumpers(contest.jumpers, Track.of(course.profile))
    push_fraction(0.0)
