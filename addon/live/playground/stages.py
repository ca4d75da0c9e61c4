"""Where in a scene the play happens, and where the player starts.

A play is one session in the playground. The playthings are the characters, loose props and soft bodies. A
`Start` is the camera's position (`place`, in metres) and heading. In tabletop play, the scene is shrunk onto
a table in the room, which is the player's physical space.
"""

from math import atan2, hypot
from typing import Any

import numpy as np
from mathutils import Matrix, Vector

from ....core.physics.collision.scene_bvh import MISSED
from ....core.session.playground.world import Playground
from ....core.sports.flight.state import Start
from ...physics.rigid import selection
from ...scene import coordinates
from ..plan import Plan
from . import participants
from .players import Player, ray_cast

_AHEAD = 4.0  # metres from the camera, where there is nothing to play with yet
_TABLE_RADIUS = 0.55  # metres of the room
_MIN_PLAY_RADIUS = 5.5  # metres of the scene that a table shows
_MAX_DROP = 10.0  # metres from the camera down to the ground on which the player stands
_RAY_START = 0.5  # metres above the playthings, from where the floor is looked for
_RAY_SKIP = 0.01  # metres past a plaything's face
_MIN_PITCH = -0.9  # radians


def find_centre(context: Any, start: Start) -> Matrix:
    """Return a frame on the floor under the playthings, in metres, whose Y points away from the player."""
    units = coordinates.units_per_metre(context.scene)
    facing = Matrix.Rotation(start.heading, 4, "Z")
    playthings = [
        *participants.characters(context),
        *selection.loose_props(context),
        *participants.soft_bodies(context),
    ]
    position = (Matrix.Translation(start.place) @ facing @ Vector((0, _AHEAD, 0))) * units
    if playthings:
        position = Vector(np.median([each.matrix_world.translation for each in playthings], axis=0))
    ignored = [each for plaything in playthings for each in (plaything, *plaything.children)]
    floor = _floor_below(context, position + Vector((0, 0, _RAY_START * units)), ignored)
    ground = floor or Vector((position.x, position.y, position.z if playthings else min(position.z, 0)))
    return Matrix.Translation((ground / units)[:]) @ facing


def _floor_below(context: Any, origin: Vector, ignored: list[Any]) -> Vector | None:
    """Return the first point below `origin` that is on none of the `ignored` objects, in scene units."""
    depsgraph = context.evaluated_depsgraph_get()
    skip = Vector((0, 0, _RAY_SKIP * coordinates.units_per_metre(context.scene)))
    while True:
        is_hit, point, _, _, owner, _ = context.scene.ray_cast(depsgraph, origin, (0, 0, -1))
        if not is_hit:
            return None
        if owner.original not in ignored:
            return point
        origin = point - skip


def place_player(playground: Playground, plan: Plan, centre: Vector, in_headset: bool) -> Player:
    """Return the player at their starting position. `centre` is the middle of the play, in metres.

    In tabletop play they stand before the table. Otherwise they start at the camera or, in a headset and in a
    scene with no water, on any ground that is near below it.
    """
    player = Player(Vector(plan.start.place), plan.start.heading)
    states = playground.simulation.states
    if playground.settings.tabletop:
        # A stowed body, such as a shot that has not been fired, is not in play.
        positions = [
            *states["position"][states["is_stowed"] == 0],
            *(each.matrix[:3, 3] for each in playground.toys),
            centre[:],
        ]
        radius = max(np.linalg.norm(np.array(positions) - centre[:], axis=1).max(), _MIN_PLAY_RADIUS)
        player = Player.at_table(centre, plan.start.heading, float(radius) / _TABLE_RADIUS)
        return player if in_headset else Player(player.eyes, player.heading)
    fraction, _, shape = ray_cast(playground, player.eyes, (0, 0, -_MAX_DROP))
    if in_headset and shape != MISSED and not playground.setup.waters:
        player.eyes = player.eyes_over(player.eyes - Vector((0, 0, fraction * _MAX_DROP)))
    return player


def initial_pitch(player: Player, centre: Vector) -> float:
    """Return the pitch, in radians, at which the player looks at a point a metre above the centre."""
    x, y, z = (centre - player.eyes)[:]
    return max(atan2(z + 1, hypot(x, y)), _MIN_PITCH)
