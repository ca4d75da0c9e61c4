"""Playing for a moment in the worker process, so that Blender finds every kernel compiled and cached.

The playground is the live physics sandbox. A walker is a character that walks by itself.
"""

from collections.abc import Collection

import numpy as np

from ...physics.collision.scene_bvh import sweep_sphere
from ...physics.locomotion import mannequin
from ...physics.locomotion.goals import Goal
from ...physics.rigid.actor import Environment
from ...physics.soft import baking as soft
from ...physics.soft.body import Cloth, Deformable
from ...physics.soft.settings import ClothSettings
from ..tracking import Tracker
from .hands import Gesture
from .settings import PlaySettings
from .setup import PlaygroundSetup
from .world import Playground


def warm_up_playground(soft_kinds: Collection[str]) -> None:
    """Run two steps with a walker and these kinds of soft body, a sphere cast and a frame of tracking."""
    jelly = soft.warm_up_body()
    soft_bodies: list[Deformable] = [jelly] if "JELLY" in soft_kinds else []
    if "CLOTH" in soft_kinds or "ROPE" in soft_kinds:
        soft_bodies.append(Cloth(jelly.mesh, settings=ClothSettings(cloth_resolution=2)))
    setup = PlaygroundSetup(
        actors=[mannequin.actor(3)],
        goals={0: Goal()},
        environment=Environment(first_frame=1, fps=24),
        toys=(),
        soft_bodies=soft_bodies,
    )
    playground = Playground(setup, PlaySettings())
    origin = np.zeros(3)
    for _ in range(2):
        playground.step([Gesture(origin, np.eye(3)), None], head=origin)
    sweep_sphere(setup.colliders.static, (0.0, 0.0, 0.0), (0.0, 0.0, 1.0), 0.1)
    tracker = Tracker()
    tracker.frame(0.1)
    tracker.recentre()
