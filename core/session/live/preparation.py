"""The work before a flight, which the worker does."""

from collections.abc import Sequence

import numpy as np

from ...physics.collision.collider import Shape
from ...physics.collision.scene_bvh import World
from ...runtime import progress
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ...sports.flight import ground
from ...sports.flight.air import Air, Ground
from ...sports.flight.arena import Arena
from ...sports.flight.settings import ScatterSettings
from .flight_warmup import rehearse
from .jump_warmup import rehearse_jump


def build_arena(shapes: Sequence[Shape], thermals: Floats, gates: Floats, start_height: float) -> Arena:
    with progress.stage("Building colliders", 0, 0.6):
        world = World.of(shapes)
    with progress.stage("Surveying the ground", 0.6, 1):
        grid, heights = ground.survey(world)
        air = Air.of(thermals=thermals, ground=ground.ground_of(grid, heights, start_height - 200))
        return Arena(world, air, ground.summits(grid, heights), np.array(gates, float).reshape(-1, 7))


def prepare_flight(shapes: Sequence[Shape], thermals: Floats, gates: Floats, start_height: float) -> Arena:
    """Also leaves the live kernels compiled on disk, so that Blender never stalls to compile them."""
    with progress.stage("", 0, 0.8):
        arena = build_arena(shapes, thermals, gates, start_height)
    with progress.stage("Loading the flight", 0.8, 1):
        rehearse(arena)
    return arena


def prepare_jump(shapes: Sequence[Shape], thermals: Floats, gates: Floats, start_height: float) -> Arena:
    arena = prepare_flight(shapes, thermals, gates, start_height)
    rehearse_jump(arena)
    return arena


def survey_ground(shapes: Sequence[Shape]) -> Ground:
    return ground.ground_of(*ground.survey(World.of(shapes)))


def scatter_thermals(shapes: Sequence[Shape], settings: ScatterSettings) -> Floats:
    sites = ground.thermal_sites(*ground.survey(World.of(shapes)), settings.count, settings.seed)
    if not len(sites):
        raise RidgeliftError("there is no visible surface to scatter thermals over")
    return sites
