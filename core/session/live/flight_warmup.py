"""Calling each of a flight's numba kernels once, so that no frame has to wait for one.

In the worker process this compiles them to the disk cache. In Blender it loads them from there. An arena is
what a flight needs of a scene: its colliders, air and gates.
"""

import numpy as np

from ...geometry.skinning import skin
from ...physics.collision.scene_bvh import sweep_sphere
from ...sports.flight import debug_draw, models
from ...sports.flight.air import Air, thermal_core
from ...sports.flight.arena import Arena
from ...sports.flight.posing import pose_hawks
from ...sports.flight.settings import Rules
from ...sports.flight.simulation import FlightSimulation
from ...sports.flight.state import Start
from ...sports.flight.thermals import allen_radius
from ..tracking import Tracker


def warm_up_flight(arena: Arena) -> None:
    """Call the kernels of tracking, flying and drawing. Only the types of their arguments matter."""
    tracker = Tracker()
    flight = FlightSimulation(arena, Rules(hawks=1), Start(place=(0.0, 0.0, 0.0), heading=0.0))
    tracker.frame(dt=0.0)
    tracker.is_spread(flight.packed_rules, dt=0.0)
    tracker.recentre()
    tracker.calibrate(flight.packed_rules, faces_from_arms=True)
    flight.pose(tracker.latest_inputs())
    flight.step(tracker.latest_inputs())
    hawk = models.hawk()
    skin(hawk, models.SKELETON, pose_hawks(flight.bodies[:1]), hawk.vertices.copy())
    debug_draw.Trails(flight.bodies).update(flight.bodies, fraction=0.0, steps=0)
    sweep_sphere(arena.colliders, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0)
    thermal_core(Air.of(thermals=np.ones(6)), 0, 0.0)
    allen_radius(1.0, 0.0)
