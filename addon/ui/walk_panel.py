"""The Walk panel.

A walker is a selected armature, whose settings are properties that begin with `WALK_PREFIX`. A toy is a
ready-made object, such as a ramp or a cannon. A cycle is a looping walk.
"""

from typing import Any

from ...core.physics.locomotion.settings import STYLES, WALK_PREFIX, WalkBakeSettings
from ...core.session.playground.settings import CANNON, CannonSettings
from ..physics import toys
from ..physics.rigid import bake_actions, selection
from ..runtime import status
from .widgets import Sidebar, button, fields, section


class RIDGELIFT_PT_walk(Sidebar):
    bl_label = "Walk"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.layout
        values = context.scene.ridgelift
        walkers = selection.walkers(context)
        button(layout, "ridgelift.bake_walk", "MOD_DYNAMICPAINT", values, WalkBakeSettings)
        status.draw_progress(layout, "physics")
        if bake_actions.baked_among(walkers):
            layout.operator("ridgelift.discard_ragdoll", text="Back to Original", icon="LOOP_BACK")
        if walkers:
            _draw_walker(layout, walkers[0], values)
        layout.operator_menu_enum("ridgelift.add_toy", "toy", icon="ADD")
        if toys.kind_of(context.object) == "CANNON":
            fields(layout.column(), context.object, CannonSettings, CANNON)


def _draw_walker(layout: Any, walker: Any, values: Any) -> None:
    """Draw a character's speed, goal and style. `values` is the scene's settings."""
    column = layout.column()
    column.use_property_split = column.use_property_decorate = True
    column.prop(walker, WALK_PREFIX + "speed")
    column = layout.column()
    column.use_property_split = True
    column.use_property_decorate = False
    column.prop(values, "cycle")
    if not values.cycle:
        names = ("target", "punches") if walker.ridgelift_walk_target else ("path", "target")
        for name in names:
            column.prop(walker, WALK_PREFIX + name)
    if body := section(layout, "Style"):
        body.use_property_decorate = True
        column = body.column()
        for name in (*STYLES, "width", "assist"):
            column.prop(walker, WALK_PREFIX + name)
