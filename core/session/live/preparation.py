"""The work before a flight, which the worker does."""

from collections.abc import Sequence

import numpy as np

from ...physics.collision.collider import StaticCollider
from ...physics.collision.scene_bvh import SceneBvh
from ...runtime import progress
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ...sports.flight import ground
from ...sports.flight.air import Air, GroundHeights
from ...sports.flight.arena import Arena
from ...sports.flight.settings import ScatterSettings
from .flight_warmup import warm_up_flight
from .jump_warmup import warm_up_jump


def build_arena(
    shapes: Sequence[StaticCollider], thermals: Floats, gates: Floats, start_height: float
) -> Arena:
    with progress.stage("Building colliders", 0, 0.6):
        world = SceneBvh.of(shapes)
    with progress.stage("Surveying the ground", 0.6, 1):
        grid, heights = ground.survey(world)
        air = Air.of(thermals=thermals, ground=ground.ground_of(grid, heights, start_height - 200))
        return Arena(world, air, ground.summits(grid, heights), np.array(gates, float).reshape(-1, 7))


def prepare_flight(
    shapes: Sequence[StaticCollider], thermals: Floats, gates: Floats, start_height: float
) -> Arena:
    """Also leaves the live kernels compiled on disk, so that Blender never stalls to compile them."""
    with progress.stage("", 0, 0.8):
        arena = build_arena(shapes, thermals, gates, start_height)
    with progress.stage("Loading the flight", 0.8, 1):
        warm_up_flight(arena)
    return arena


def prepare_jump(
    shapes: Sequence[StaticCollider], thermals: Floats, gates: Floats, start_height: float
) -> Arena:
    arena = prepare_flight(shapes, thermals, gates, start_height)
    warm_up_jump(arena)
    return arena


def survey_ground(shapes: Sequence[StaticCollider]) -> GroundHeights:
    return ground.ground_of(*ground.survey(SceneBvh.of(shapes)))


def scatter_thermals(shapes: Sequence[StaticCollider], settings: ScatterSettings) -> Floats:
    sites = ground.thermal_sites(*ground.survey(SceneBvh.of(shapes)), settings.count, settings.seed)
    if not len(sites):
        raise RidgeliftError("there is no visible surface to scatter thermals over")
    return sites
