"""Where the play is in a scene, and where the player starts."""

from math import atan2, hypot
from typing import Any

import numpy as np
from mathutils import Matrix, Vector

from ....core.physics.collision.scene_bvh import MISSED
from ....core.session.playground.world import Playground
from ....core.sports.flight.state import Start
from ...physics.rigid import performers
from ...scene import coordinates
from ..plan import Plan
from . import participants
from .players import Player, cast

_AHEAD = 4.0  # metres from the camera, where there is nothing to play with yet
_TABLE_RADIUS, _LEAST_RADIUS = 0.55, 5.5  # metres of the room, and of the scene
_FURTHEST_DROP = 10.0


def middle_of(context: Any, start: Start) -> Matrix:
    """On the ground, in metres, and facing away from the player."""
    units, facing = coordinates.units_per_metre(context.scene), Matrix.Rotation(start.heading, 4, "Z")
    things = [
        *participants.characters(context),
        *performers.loose_props(context),
        *participants.soft_bodies(context),
    ]
    place = (Matrix.Translation(start.place) @ facing @ Vector((0, _AHEAD, 0))) * units
    if things:
        place = Vector(np.median([each.matrix_world.translation for each in things], axis=0))
    graph, own = (
        context.evaluated_depsgraph_get(),
        [each for thing in things for each in (thing, *thing.children)],
    )
    eye, hit = place + Vector((0, 0, 0.5 * units)), None
    while (found := context.scene.ray_cast(graph, eye, (0, 0, -1)))[0] and not hit:
        eye, hit = found[1] - Vector((0, 0, 0.01 * units)), None if found[4].original in own else found[1]
    ground = hit or Vector((place.x, place.y, place.z if things else min(place.z, 0)))
    return Matrix.Translation((ground / units)[:]) @ facing


def player_for(playground: Playground, plan: Plan, middle: Vector, in_headset: bool) -> Player:
    """At the camera. In a headset they stand on the ground under it, if there is any near."""
    player, bodies = Player(Vector(plan.start.place), plan.start.heading), playground.simulation.bodies
    if playground.settings.tabletop:
        places = [
            *bodies["place"][bodies["is_stowed"] == 0],
            *(each.matrix[:3, 3] for each in playground.toys),
            middle[:],
        ]
        radius = max(np.linalg.norm(np.array(places) - middle[:], axis=1).max(), _LEAST_RADIUS)
        player = Player.at_table(middle, plan.start.heading, float(radius) / _TABLE_RADIUS)
        return player if in_headset else Player(player.eyes, player.heading)
    share, _, shape = cast(playground, player.eyes, (0, 0, -_FURTHEST_DROP))
    if in_headset and shape != MISSED and not playground.yard.waters:
        player.eyes = player.over(player.eyes - Vector((0, 0, share * _FURTHEST_DROP)))
    return player


def pitch_for(player: Player, middle: Vector) -> float:
    x, y, z = (middle - player.eyes)[:]
    return max(atan2(z + 1, hypot(x, y)), -0.9)
