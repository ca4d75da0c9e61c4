"""The parts of the Physics panel that are for soft bodies and water.

A soft body is of the kind Jelly, which is simulated freely, or Wobble, which follows its animation. Its
settings are properties whose names begin with a prefix. `section` draws a subpanel, and returns its layout,
or None while it is closed.
"""

from typing import Any

from ...core.physics.skeleton.settings import PREFIX
from ...core.physics.soft import settings
from ...core.physics.soft.settings import SOFT_PREFIX, WATER_PREFIX
from ..physics.soft import cloth, reading, site_flags, site_nets, stand_ins, waters
from . import cloth_section
from .widgets import fields, hint, section


def draw_water(layout: Any, context: Any) -> None:
    """Draw the settings of the active box of water, or else of the first, if the scene has one."""
    water = context.object if waters.is_water(context.object) else next(iter(waters.in_scene(context)), None)
    if water and (body := section(layout, "Water")):
        fields(body.column(), water, settings.WaterSettings, WATER_PREFIX)


def draw_body(layout: Any, target: Any) -> None:
    """Draw a soft body's kind, and the settings for that kind."""
    target = stand_ins.settings_owner(target)
    if site_nets.is_net(target) or site_flags.are_flags(target):
        return
    if target.type == "MESH" and not stand_ins.source_of(target):
        layout.row().prop(target, SOFT_PREFIX + "kind", expand=True)
    if (kind := reading.kind_of(target)) in cloth.KINDS:
        cloth_section.draw(layout, target, is_cloth=kind == "CLOTH")
        return
    if target.ridgelift_soft_kind == "WOBBLE":
        fields(layout.column(), target, settings.WobbleSettings, SOFT_PREFIX)
        layout.operator("ridgelift.paint_soft_body", text="Paint Pins", icon="WPAINT_HLT").weights = "PIN"
        return
    row = layout.row(align=True)
    row.operator_menu_enum("ridgelift.soft_body_preset", "preset", icon="PRESET")
    row.operator_menu_enum("ridgelift.paint_soft_body", "weights", icon="WPAINT_HLT")
    if body := section(layout, "Matter"):
        hint(body, "A stiffness, cell count or mass of 0 is automatic")
        column = body.column()
        fields(column, target, settings.JellySettings, SOFT_PREFIX)
        for name in ("mass", "density", "friction"):
            column.prop(target, PREFIX + name)
    if body := section(layout, "Swimming"):
        fields(body.column(), target, settings.SwimSettings, SOFT_PREFIX)
