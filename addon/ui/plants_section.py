"""The part of the sidebar that shows the active terrain's plants: their densities and their rules."""

from typing import Any

from ...core.site.dressing.rules import ScatterRule
from ..runtime import compat
from ..site import members
from ..site.dressing import outputs, plants
from .widgets import fields, hint


def draw(layout: Any, context: Any) -> None:
    """Draw the Density of each group of plants, and then the rule and the models of one species."""
    terrain = members.terrain_of(context.view_layer.objects.active)
    if not (holder := outputs.holder_of(terrain)):
        hint(layout, "Select a dressed terrain")
        return
    densities = layout.column(align=True)
    densities.label(text="Density")
    for group, part in plants.parts_of(holder).items():
        compat.draw_modifier_input(densities, part.modifiers[0], "Density", group)
    rules = terrain.ridgelift_plants
    layout.prop(rules, "species")
    rule = getattr(rules, rules.species)
    column = layout.column()
    column.prop(rule, "model")
    column.prop(rule, "models")
    fields(column, rule, ScatterRule)
