"""Add Toy, which adds a ready-made object for physics, such as a ramp, a cannon or a mannequin."""

from typing import TYPE_CHECKING, Any

from mathutils import Matrix

from ...addon.physics import toys
from ...addon.runtime.settings import with_settings
from ...core.session.playground.settings import ToySettings
from ..base import Operator


@with_settings(ToySettings)
class RIDGELIFT_OT_add_toy(Operator):
    """Add something to play with at the 3D cursor. A ramp, rubble or a cannon goes on the selected empty"""

    bl_idname = "ridgelift.add_toy"
    bl_label = "Add Toy"

    if TYPE_CHECKING:
        toy: str

    def execute(self, context: Any) -> Any:
        def add() -> None:
            active = context.view_layer.objects.active
            is_on_empty = active and active.type == "EMPTY" and active.select_get()
            if is_on_empty and self.toy in ("RAMP", "RUBBLE", "CANNON"):
                toys.add(context, self.toy, ground=Matrix(), parent=active)
                return
            cursor = context.scene.cursor
            heading = Matrix.Rotation(cursor.matrix.to_euler().z, 4, "Z")
            toys.add(context, self.toy, Matrix.Translation(cursor.location) @ heading)

        return self.change_scene(context, add)
