"""Running a ski jump's live kernels once: in the worker to compile them, and in Blender to load them."""

from pathlib import Path

import numpy as np

from ..flight.arena import Arena
from ..flight.recorder import Recorder
from ..flight.settings import Rules
from ..flight.state import INPUTS
from ..hill.certificate import Certificate
from .contest import Contest
from .course import Course
from .motion import push_share
from .posture import pose_jumpers
from .settings import Conditions, StanceSettings
from .state import Track


def rehearse_jump(arena: Arena) -> None:
    course = Course("", Certificate(), [], [0, 0, 0], 0.0, Conditions(), StanceSettings())
    contest = Contest(
        arena, [], Rules(mode="SKI_JUMP"), course, recorder=Recorder(Path())
    )  # It is never saved.
    contest.step(np.zeros(1, INPUTS))
    pose_jumpers(contest.jumpers, Track.of(course.profile))
    push_share(0.0)
