"""Choosing a scatter's models: the season's standard ones, and the user's own for any species.

The modifier's Models is the user's to set, and stands for every species that has no models in its rule. The
modifier instances other collections, one for each level of detail. Those are the standard ones, or *sets*
that hold the standard models and then wrappers of the user's.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ....core.runtime.arrays import Integers
from ....core.site.dressing.rules import TREE_RULES
from ....core.site.vegetation.catalog import DETAILS, TREES
from ...runtime import compat
from ...scene import attributes, records, scatters
from . import ground_models, hand_edits, models, own_models, plant_rules

_SET = "model set"  # a kind of record
_OLD_KINDS = "trees", "boulders", "grass", "light trees", "light boulders", "light grass"  # from 0.7
_STANDARD_KINDS = "tree models", ground_models.COLLECTION, *_OLD_KINDS
_SPECIES_OF_KINDS = np.array([list(TREE_RULES).index(tree.species.lower()) for tree in TREES])
_HASH_PRIME = 1_000_003


def standard(group: str, season: str, detail: int) -> Any:
    """Return the collection of a group's standard models, at this level of detail or its coarsest."""
    if group == "Trees":
        return models.collection_of(group, season, min(detail, DETAILS[-1]))
    return ground_models.collection_of(group, season, detail)


def is_standard(collection: Any) -> bool:
    """Return whether a modifier's Models, which may be None, leaves the choice to Ridgelift."""
    return not collection or records.is_a(collection, *_STANDARD_KINDS)


def set_inputs(modifier: Any, values: dict[str, Any]) -> bool:
    """Set those inputs of a modifier that differ, and return whether any did."""
    changed = {
        name: value for name, value in values.items() if compat.modifier_input(modifier, name) != value
    }
    for name, value in changed.items():
        compat.set_modifier_input(modifier, name, value)
    return bool(changed)


def apply(scatter: Any, terrain: Any, season: str) -> bool:
    """Give a scatter the models that it should have, and return whether they are other than before."""
    group, modifier = records.read(scatter)["group"], scatter.modifiers[0]
    levels = [standard(group, season, detail) for detail in range(len(scatters.LEVELS))]
    chosen = compat.modifier_input(modifier, "Models")
    if is_standard(chosen):
        chosen = None
        set_inputs(modifier, {"Models": levels[0]})
    by_species = [
        [own_models.wrappers_of(asset, group) for asset in assets]
        for assets in _assets(terrain, group, chosen)
    ]
    if pairs := {pair for its in by_species for pair in its}:
        wrappers, proxies = zip(*pairs, strict=True)
        levels = [
            set_of([*level.objects, *(proxies if name == scatters.LEVELS[-1] else wrappers)], level)
            for name, level in zip(scatters.LEVELS, levels, strict=True)
        ]
    order = scatters.models_in(levels[0])
    _write_models(scatter.data, group, [[order.index(wrapper) for wrapper, _ in its] for its in by_species])
    return set_inputs(modifier, dict(zip(scatters.LEVELS, levels, strict=True)))


def _assets(terrain: Any, group: str, shared: Any) -> list[list[own_models.Asset]]:
    """Return the user's assets for each of a group's species.

    A `shared` collection with no more assets than there are species of tree gives one to each, in turn.
    """
    names = list(TREE_RULES) if group == "Trees" else [group.lower()]
    common = own_models.assets_in(shared)
    found = []
    for number, name in enumerate(names):
        own = [
            asset
            for choice in plant_rules.choices_of(terrain, name)
            for asset in own_models.assets_in(choice)
        ]
        found.append(own or ([common[number % len(common)]] if 0 < len(common) <= len(names) else common))
    return found


def _write_models(mesh: Any, group: str, by_species: Sequence[list[int]]) -> None:
    """Store each point's model: one of its species' indices if that has any, or else its kind."""
    stored = mesh.attributes.get(scatters.OWN_MODEL)
    if not any(by_species) or not mesh.vertices:
        if stored:
            mesh.attributes.remove(stored)
        return
    indices: Integers = attributes.read(mesh, "kind")
    species = _SPECIES_OF_KINDS.take(indices, mode="wrap") if group == "Trees" else np.zeros(len(indices))
    lots = hand_edits.keys_of(attributes.read(mesh, "position")) % _HASH_PRIME
    for number, choices in enumerate(by_species):
        if choices:
            indices = np.where(species == number, np.take(choices, lots % len(choices)), indices)
    if not stored or not np.array_equal(attributes.read(mesh, stored.name), indices):
        attributes.write(mesh, scatters.OWN_MODEL, "INT", indices)
        mesh.update()


def set_of(members: Sequence[Any], source: Any) -> Any:
    """Return the file's set with just these objects. It keeps the collection `source` in the file."""
    wanted = set(members)
    if found := records.find((each for each in bpy.data.collections if set(each.objects) == wanted), _SET):
        return found
    collection = bpy.data.collections.new(f"{source.name} Set")
    records.write(collection, _SET, source=source)
    for member in wanted:
        collection.objects.link(member)
    return collection


def remove_unused() -> None:
    """Delete the sets, models and wrappers that no scatter has, which Blender would save once more."""
    kinds = _SET, ground_models.COLLECTION, ground_models.MODEL, own_models.WRAPPER, *_OLD_KINDS
    while unused := [
        block
        for blocks in (bpy.data.collections, bpy.data.objects, bpy.data.node_groups)
        for block in blocks
        if not block.users and records.is_a(block, *kinds)
    ]:
        meshes = [
            block.data for block in unused if isinstance(block, bpy.types.Object) and block.data.users == 1
        ]
        bpy.data.batch_remove([*unused, *meshes])
    models.remove_unused()
