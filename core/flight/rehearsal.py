"""Running every live kernel once: in the worker to compile it, and in Blender to load it."""

import numpy as np

from ..collide.world import sweep
from ..skinning import skin
from . import models, sketches
from .air import Air, thermal_core
from .arena import Arena
from .posing import pose_hawks
from .settings import Rules
from .simulation import Simulation
from .state import Start
from .thermals import allen_radius
from .tracking import Tracker


def rehearse(arena: Arena) -> None:
    tracker, flight = Tracker(), Simulation(arena, Rules(hawks=1), Start((0.0, 0.0, 0.0), 0.0))
    tracker.frame(0.0)
    tracker.is_spread(flight.packed_rules, 0.0)
    tracker.recentre()
    tracker.calibrate(flight.packed_rules, True)
    flight.pose(tracker.now())
    flight.step(tracker.now())
    hawk = models.hawk()
    skin(hawk, models.SKELETON, pose_hawks(flight.bodies[:1]), hawk.vertices.copy())
    sketches.Trails(flight.bodies).follow(flight.bodies, 0.0, 0)
    sweep(arena.world, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0)
    thermal_core(Air.of(thermals=np.ones(6)), 0, 0.0)
    allen_radius(1.0, 0.0)
