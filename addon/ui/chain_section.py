"""The Bone Chain section of the Physics panel."""

from typing import Any

from ...core.physics.skeleton.settings import CHAIN_SETTINGS, PREFIX
from ..physics.rigid import chains
from . import ragdoll_overlay
from .widgets import hint, section


def draw(layout: Any, context: Any) -> None:
    """Draw the settings of the chain that the active bone is in, or the means to start one there."""
    if not (body := section(layout, "Bone Chain")):
        return
    if not (bone := ragdoll_overlay.edited_bone(context)):
        hint(body, "In Pose Mode, select the first bone of a ponytail, a tail or a strap")
        return
    first = chains.first_of(bone)
    if first and first != bone:
        body.label(text=f"From {first.name}", icon="BONE_DATA", translate=False)
    body.prop(first or bone, PREFIX + "chain")
    body.operator_menu_enum("ridgelift.set_bone_chain", "preset", text="Presets", icon="PRESET")
    if not first:
        return
    column = body.column()
    for name in CHAIN_SETTINGS[1:]:
        column.prop(first, PREFIX + name)
    body.prop(bone.id_data, PREFIX + "motion", text="Character")
