"""The collections of standard models that scatters instance."""

from typing import Any

import bpy

from ....core.site.dressing.plant_models import models_of
from ....core.site.vegetation.catalog import CARD, TREES
from ...scene import attributes, records


def collection_of(group: str, season: str, detail: int) -> Any:
    """Return the file's collection of a group's models, whose names sort by kind. It is made if need be."""
    kind = f"{group.lower()} {season.lower()} {detail}"
    if collection := records.find(bpy.data.collections, kind):
        return collection
    collection = bpy.data.collections.new(f"Ridgelift {kind.title()}")
    records.write(collection, kind)
    models = models_of(group, detail == CARD)
    if group == "Trees":
        models = {tree.name: models.get(tree.species, models["Spruce"]) for tree in TREES}
    for number, (name, model) in enumerate(models.items(), 1):
        mesh = bpy.data.meshes.new(f"{number:02} {name}")
        attributes.set_geometry(mesh, model.vertices, model.faces)
        attributes.write_colors(mesh, model.colors)
        collection.objects.link(bpy.data.objects.new(mesh.name, mesh))
    return collection


def triangle_count(model: Any) -> int:
    """Return how many triangles a model object is drawn with."""
    return attributes.triangle_count(model.data)
