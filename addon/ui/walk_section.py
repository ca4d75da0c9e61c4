"""The part of the Physics panel that is for walking.

A character is an armature, whose settings for walking are properties that begin with `WALK_PREFIX`. A cycle
is a looping walk.
"""

from typing import Any

from ...core.physics.locomotion.settings import STYLES, WALK_PREFIX
from ...core.physics.skeleton.settings import BakeSettings
from .widgets import passing, section


def draw(layout: Any, context: Any, character: Any, walks: bool) -> None:
    """Draw whether a character walks and where to, and if it `walks`, its speed and style."""
    column = layout.column()
    column.use_property_split = True
    column.use_property_decorate = walks
    column.prop(character, WALK_PREFIX + "when")
    if character.ridgelift_walk_when != "NEVER":
        for name in ("target", "punches") if character.ridgelift_walk_target else ("path", "target"):
            column.prop(character, WALK_PREFIX + name)
    if not walks:
        return
    column.prop(character, WALK_PREFIX + "speed")
    if body := section(layout, "Style of Walk"):
        body.use_property_decorate = True
        column = body.column()
        for name in (*STYLES, "width", "assist"):
            column.prop(character, WALK_PREFIX + name)
        cycle = body.operator("ridgelift.bake_walk", text="Bake Cycle in Place", icon="FILE_REFRESH")
        passing(cycle, context.scene.ridgelift, BakeSettings).cycle = True
