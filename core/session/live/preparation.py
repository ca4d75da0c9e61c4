"""The jobs that the worker process does before a flight: building its arena, and compiling its kernels.

`shapes` are the scene's solid meshes that stand still, and `animation` has the rest. A row of `thermals` is a
position, a strength, a top and a radius, and a row of `gates` is a centre, a unit normal and a radius.
Lengths are in metres. An arena is all that a flight needs of the scene, and gates are the rings of a time
trial. `ground.survey` samples the heights of the scene's top surface on a grid, and `ground.ground_of` fills
their gaps and adds the ridge lift: the updraught where wind meets a slope.
"""

from collections.abc import Sequence

import numpy as np

from ...physics.collision.animated_bvh import AnimatedBvh
from ...physics.collision.animation import SceneAnimation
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

_EMPTY_SCENE_DEPTH = 200  # m below the start, at which the ground is taken to be if the scene has none


def build_arena(
    shapes: Sequence[StaticCollider],
    thermals: Floats,
    gates: Floats,
    start_height: float,
    animation: SceneAnimation | None = None,
) -> Arena:
    """Return the scene's colliders, air, summits and gates. `start_height` is the Z of the flight's start."""
    with progress.stage("Building colliders", 0, 0.6):
        colliders = SceneBvh.of(shapes)
        animated = AnimatedBvh.of(animation, first_shape=len(shapes))
    with progress.stage("Surveying the ground", 0.6, 1):
        grid, heights = ground.survey(colliders)
        ground_heights = ground.ground_of(grid, heights, start_height - _EMPTY_SCENE_DEPTH)
        air = Air.of(thermals=thermals, ground=ground_heights)
        summits = ground.find_summits(grid, heights)
        return Arena(colliders, animated, air, summits, np.array(gates, float).reshape(-1, 7))


def prepare_flight(
    shapes: Sequence[StaticCollider],
    thermals: Floats,
    gates: Floats,
    start_height: float,
    animation: SceneAnimation | None = None,
) -> Arena:
    """Return the arena, and leave a flight's kernels compiled on disk for Blender to load."""
    with progress.stage("", 0, 0.8):
        arena = build_arena(shapes, thermals, gates, start_height, animation)
    with progress.stage("Loading the flight", 0.8, 1):
        warm_up_flight(arena)
    return arena


def prepare_jump(
    shapes: Sequence[StaticCollider],
    thermals: Floats,
    gates: Floats,
    start_height: float,
    animation: SceneAnimation | None = None,
) -> Arena:
    """Return the arena, and leave the kernels of both a flight and a ski jump compiled on disk."""
    arena = prepare_flight(shapes, thermals, gates, start_height, animation)
    warm_up_jump(arena)
    return arena


def survey_ground(shapes: Sequence[StaticCollider]) -> GroundHeights:
    """Return a grid of the scene's heights, with the ridge lift over them."""
    grid, heights = ground.survey(SceneBvh.of(shapes))
    return ground.ground_of(grid, heights)


def scatter_thermals(shapes: Sequence[StaticCollider], settings: ScatterSettings) -> Floats:
    """Return positions for thermals, spread at random over the scene's top surface."""
    grid, heights = ground.survey(SceneBvh.of(shapes))
    sites = ground.thermal_sites(grid, heights, settings.count, settings.seed)
    if not len(sites):
        raise RidgeliftError("there is no visible surface to scatter thermals over")
    return sites
