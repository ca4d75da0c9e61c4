"""A terrain's scatter rules, as the property `ridgelift_plants`, which has a group for each species."""

from dataclasses import replace
from typing import Any

import bpy
from bpy.props import EnumProperty, PointerProperty

from ....core.runtime.errors import RidgeliftError
from ....core.site.dressing import rules
from ....core.site.dressing.rules import NATURAL_RULES, ScatterRule
from ...runtime.settings import property_for
from . import own_models

_MODEL_FIELDS = "model", "models"


def property_groups(update: Any) -> list[type]:
    """Return a property group for each species, and last the one that holds them all.

    `update` is called when a rule changes.
    """
    groups = {}
    for species, rule in NATURAL_RULES.items():
        fields = {
            name: property_for(replace(declared, default=float(getattr(rule, name))), {"update": update})
            for name, declared in ScatterRule.declared().items()
        }
        fields["model"] = PointerProperty(
            type=bpy.types.Object,
            name="Model",
            description="An object of your own, with its children, to plant in place of the standard models",
            poll=lambda _rule, target: bool(own_models.assets_in(target)),
            update=update,
        )
        fields["models"] = PointerProperty(
            type=bpy.types.Collection,
            name="Models",
            description="A collection of your own, whose objects are planted at random",
            update=update,
        )
        groups[species] = _group(f"Ridgelift{species.title()}Rule", fields)
    fields = {species: PointerProperty(type=group) for species, group in groups.items()}
    items = [(species, species.title(), "") for species in groups]
    fields["species"] = EnumProperty(
        name="Species", description="The rule that the sidebar shows", items=items
    )
    return [*groups.values(), _group("RidgeliftPlants", fields)]


def _group(name: str, fields: dict[str, Any]) -> type:
    return type(name, (bpy.types.PropertyGroup,), {"__annotations__": fields})


def read(terrain: Any) -> dict[str, ScatterRule]:
    """Return the terrain's rules by species, or raise an error if one contradicts itself or has no model."""
    found = {
        species: ScatterRule.taken_from(getattr(terrain.ridgelift_plants, species))
        for species in NATURAL_RULES
    }
    rules.check(found)
    for species in NATURAL_RULES:
        for choice in filter(None, choices_of(terrain, species)):
            if not own_models.assets_in(choice):
                raise RidgeliftError(f"{choice.name} has nothing that can be planted as {species}")
    return found


def choices_of(terrain: Any, species: str) -> list[Any]:
    """Return the object and the collection that a species' rule has as models. Each may be None."""
    return [getattr(getattr(terrain.ridgelift_plants, species), name) for name in _MODEL_FIELDS]


def copy(source: Any, target: Any) -> None:
    """Give one terrain the rules and the models of another."""
    for species in NATURAL_RULES:
        old, new = (getattr(terrain.ridgelift_plants, species) for terrain in (source, target))
        for name in (*ScatterRule.declared(), *_MODEL_FIELDS):
            if getattr(new, name) != getattr(old, name):
                setattr(new, name, getattr(old, name))
