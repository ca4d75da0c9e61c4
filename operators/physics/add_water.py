"""The operators that add a box of water, a jellyfish, or a whole underwater scene."""

from typing import Any

import numpy as np

from ...addon.physics.soft import jellyfish, ocean, reading, waters
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, objects
from ...core.geometry.transforms import transform_points
from ...core.physics.soft.settings import JellyfishSettings, OceanSettings
from ..base import Operator

_DEFAULT_HALF_SIZE = 1.5  # m
_MARGIN = 0.75  # of the longest side of the objects' bounding box


def _add_water_around(context: Any, targets: list[Any]) -> Any:
    """Return a new box of water with room around these objects, or at the 3D cursor if there are none."""
    context.view_layer.update()
    if not targets:
        half_size = _DEFAULT_HALF_SIZE * coordinates.units_per_metre(context.scene)
        return waters.add(context, context.scene.cursor.location, [half_size] * 3)
    corners = np.vstack(
        [transform_points(np.array(target.matrix_world), np.array(target.bound_box)) for target in targets]
    )
    low = corners.min(axis=0)
    high = corners.max(axis=0)
    return waters.add(context, (low + high) / 2, (high - low) / 2 + _MARGIN * (high - low).max())


class RIDGELIFT_OT_add_water(Operator):
    """Add a box of water around the selected meshes, or at the 3D cursor. It can be moved and scaled"""

    bl_idname = "ridgelift.add_water"
    bl_label = "Add Water"

    def execute(self, context: Any) -> Any:
        def add() -> None:
            chosen = reading.selected_meshes(context)
            objects.select_only(context, [_add_water_around(context, chosen), *chosen])

        return self.change_scene(context, add)


@with_settings(JellyfishSettings)
class RIDGELIFT_OT_add_jellyfish(Operator):
    """Add a jellyfish at the 3D cursor, ready to bake. Water is added too if the scene has none"""

    bl_idname = "ridgelift.add_jellyfish"
    bl_label = "Add Jellyfish"

    def execute(self, context: Any) -> Any:
        def add() -> None:
            added = jellyfish.add(context, JellyfishSettings.taken_from(self), context.scene.cursor.location)
            if not waters.in_scene(context):
                # An aquarium has closed walls and makes its bodies weightless, so that they stay in view.
                waters.make_aquarium(_add_water_around(context, [added]))
            objects.select_only(context, [added])

        return self.change_scene(context, add)


@with_settings(OceanSettings)
class RIDGELIFT_OT_add_ocean(Operator):
    """Add a lit and hazy seabed with a camera, and jellyfish that are selected and ready to bake"""

    bl_idname = "ridgelift.add_ocean"
    bl_label = "Add Ocean"

    def execute(self, context: Any) -> Any:
        def add() -> None:
            objects.select_only(context, ocean.add(context, OceanSettings.taken_from(self)))

        return self.change_scene(context, add)
