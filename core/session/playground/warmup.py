"""Playing for a moment in the worker process, so that Blender finds every kernel compiled and cached.

The playground is the live physics sandbox. A walker is a character that walks by itself, and a jelly is a
soft body.
"""

import numpy as np

from ...physics.collision.scene_bvh import sweep_sphere
from ...physics.locomotion import mannequin
from ...physics.locomotion.goals import Goal
from ...physics.rigid.actor import Environment
from ...physics.soft import baking as soft
from ..tracking import Tracker
from .hands import Gesture
from .settings import PlaySettings
from .setup import PlaygroundSetup
from .world import Playground


def warm_up_playground(with_jelly: bool) -> None:
    """Run two steps with one walker, a sphere cast and a frame of tracking. The numbers are arbitrary."""
    jellies = [soft.warm_up_body()] if with_jelly else []
    setup = PlaygroundSetup(
        actors=[mannequin.actor(3)],
        goals={0: Goal()},
        environment=Environment(first_frame=1, fps=24),
        toys=(),
        jellies=jellies,
    )
    playground = Playground(setup, PlaySettings())
    origin = np.zeros(3)
    for _ in range(2):
        playground.step([Gesture(origin, np.eye(3)), None], head=origin)
    sweep_sphere(setup.colliders.static, (0.0, 0.0, 0.0), (0.0, 0.0, 1.0), 0.1)
    tracker = Tracker()
    tracker.frame(0.1)
    tracker.recentre()
