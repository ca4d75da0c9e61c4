"""Water, and what lives in it."""

from typing import Any

import numpy as np

from ...addon.physics.soft import jellyfish, ocean, reading, waters
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, objects
from ...core.geometry.transforms import transform_points
from ...core.physics.soft.settings import JellyfishSettings, OceanSettings
from ..base import Operator


def _add_water_round(context: Any, targets: list[Any]) -> Any:
    context.view_layer.update()
    if not targets:
        return waters.add(
            context, context.scene.cursor.location, [1.5 * coordinates.units_per_metre(context.scene)] * 3
        )
    corners = np.vstack(
        [transform_points(np.array(each.matrix_world), np.array(each.bound_box)) for each in targets]
    )
    low, high = corners.min(axis=0), corners.max(axis=0)
    return waters.add(context, (low + high) / 2, (high - low) / 2 + 0.75 * (high - low).max())


class RIDGELIFT_OT_add_water(Operator):
    """Add a box of water round the selected meshes, or at the 3D cursor. Move and scale it to suit"""

    bl_idname = "ridgelift.add_water"
    bl_label = "Add Water"

    def execute(self, context: Any) -> Any:
        def add() -> None:
            chosen = reading.chosen(context)
            objects.select_only(context, [_add_water_round(context, chosen), *chosen])

        return self.change_scene(context, add)


@with_settings(JellyfishSettings)
class RIDGELIFT_OT_add_jellyfish(Operator):
    """Add a jellyfish at the 3D cursor, ready to bake. If the scene has no water, it gets some"""

    bl_idname = "ridgelift.add_jellyfish"
    bl_label = "Add Jellyfish"

    def execute(self, context: Any) -> Any:
        def add() -> None:
            added = jellyfish.add(context, JellyfishSettings.taken_from(self), context.scene.cursor.location)
            if not waters.in_scene(context):
                water = _add_water_round(context, [added])
                water.ridgelift_water_lift, water.ridgelift_water_walls = "WEIGHTLESS", "CLOSED"
            objects.select_only(context, [added])

        return self.change_scene(context, add)


@with_settings(OceanSettings)
class RIDGELIFT_OT_add_ocean(Operator):
    """Add a lit and hazy seabed with a camera, and jellyfish that are selected and ready to bake"""

    bl_idname = "ridgelift.add_ocean"
    bl_label = "Add Ocean"

    def execute(self, context: Any) -> Any:
        return self.change_scene(
            context, lambda: objects.select_only(context, ocean.add(context, OceanSettings.taken_from(self)))
        )
