"""Playing for a moment in the worker, so that Blender finds every kernel compiled."""

import numpy as np

from ...physics.collision.scene_bvh import sweep_sphere
from ...physics.locomotion import mannequin
from ...physics.locomotion.goals import Goal
from ...physics.rigid.actor import Environment
from ...physics.soft import baking as soft
from ..tracking import Tracker
from .hands import Gesture
from .settings import PlaySettings
from .setup import Yard
from .world import Playground


def warm_up_playground(with_jelly: bool) -> None:
    yard = Yard([mannequin.actor(3)], {0: Goal()}, Environment(1, 24), (), [soft.sample()] * with_jelly)
    playground, place = Playground(yard, PlaySettings()), np.zeros(3)
    for _ in range(2):
        playground.step([Gesture(place, np.eye(3)), None], place)
    sweep_sphere(yard.around.static, (0.0, 0.0, 0.0), (0.0, 0.0, 1.0), 0.1)
    (tracker := Tracker()).frame(0.1)
    tracker.recentre()
