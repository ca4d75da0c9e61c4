"""The objects that the playground lends to a scene: shots, and toys if the scene has too few.

A shot is a projectile that a hand fires, and a toy is a ready-made object such as a ramp or a cannon. In
tabletop play, the scene is shrunk onto a table in front of the player.
"""

from typing import Any

import bpy
from mathutils import Matrix, Vector

from ....core.session.playground.setup import HAND_SHOTS
from ...physics import toys
from ...physics.rigid import selection
from ...runtime.transaction import all_data_blocks
from ...scene import coordinates
from . import participants

# Each toy of a tabletop: X and Y in metres from the centre of the play, and its heading in radians.
_COURSE = {"RAMP": (-2.6, 0.0, 0.0), "RUBBLE": (2.4, 0.6, 0.0), "CANNON": (0.0, 5.0, 3.1416)}
_EDGE_MARGIN = 0.75  # metres of floor that a toy needs beyond its centre
_FLOOR_TOLERANCE = 1.0  # metres above or below the centre of the play
_RETREATS = 1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3  # fractions of a toy's distance from the centre


class Extras:
    """The lent objects. `shots` has the session_uids of those that the hands fire."""

    def __init__(self, context: Any, ground: Matrix, is_tabletop: bool) -> None:
        """Add the objects round `ground`, a frame on the floor in metres, and keep the selection."""
        layer = context.view_layer
        units = coordinates.units_per_metre(context.scene)
        before = all_data_blocks()
        selected = list(layer.objects.selected)
        active = layer.objects.active

        def add(kind: str, x: float, y: float, heading: float = 0) -> None:
            matrix = ground @ Matrix.Translation((x, y, 0)) @ Matrix.Rotation(heading, 4, "Z")
            matrix.translation = matrix.translation * units
            toys.add(context, kind, matrix)

        course = {
            kind: (*_pull_onto_floor(context, ground, x, y), heading)
            for kind, (x, y, heading) in _COURSE.items()
            if is_tabletop and not toys.in_scene(context, kind)
        }
        if not (
            participants.characters(context)
            or selection.loose_props(context)
            or participants.soft_bodies(context)
        ):
            add("MANNEQUIN", 0, 0)
            add("CRATES", 1.5, -1.5)
        for kind, pose in course.items():
            add(kind, *pose)
        shots = [toys.add_piece(context, "SHOT") for _ in range(HAND_SHOTS)]
        for each in shots:
            each.scale = Vector()  # A shot has no size until it is fired.
        layer.update()
        for each in layer.objects:
            each.select_set(each in selected)
        layer.objects.active = active
        self.shots = [each.session_uid for each in shots]
        self._data_blocks = all_data_blocks() - before
        self._collections = {
            each: each.users_collection[0] for each in self._data_blocks if isinstance(each, bpy.types.Object)
        }

    def unlink(self) -> None:
        """Take the objects out of the scene, so that they do not get into a saved file."""
        for each, collection in self._collections.items():
            if each.users_collection:
                collection.objects.unlink(each)

    def link(self) -> None:
        """Undo `unlink`."""
        for each, collection in self._collections.items():
            if not each.users_collection:
                collection.objects.link(each)

    def remove(self) -> None:
        """Delete the objects, with their meshes and materials."""
        bpy.data.batch_remove(list(self._data_blocks))
        self._data_blocks = set()
        self._collections = {}


def _pull_onto_floor(context: Any, ground: Matrix, x: float, y: float) -> tuple[float, float]:
    """Return a position in the frame `ground`, in metres, moved towards its origin until it has a floor."""
    units = coordinates.units_per_metre(context.scene)
    depsgraph = context.evaluated_depsgraph_get()
    offset = Vector((x, y, 0))
    for fraction in _RETREATS:
        rim = offset * fraction + offset.normalized() * _EDGE_MARGIN
        origin = ground @ (rim + Vector((0, 0, _FLOOR_TOLERANCE))) * units
        if context.scene.ray_cast(depsgraph, origin, (0, 0, -1), distance=2 * _FLOOR_TOLERANCE * units)[0]:
            return x * fraction, y * fraction
    return x, y
