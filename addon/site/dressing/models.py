"""The standard models of trees, as a collection for each season and level of detail.

A card is a plain mesh. A full or reduced model is a mesh of loose points, on which a Geometry Nodes modifier
places copies of *parts*, such as a trunk and boughs, and joins them into one mesh. That keeps files small.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import bpy
import numpy as np

from ....core.site.vegetation import library
from ....core.site.vegetation.catalog import CARD, DETAILS, FULL, PROXY, REDUCED, TREES, TreeModel
from ....core.site.vegetation.parts import FOLIAGE, Part, joined
from ...runtime import compat, user_cache
from ...scene import attributes, records
from ...scene.nodes import Nodes, Socket
from . import tree_materials

_DETAIL_NAMES = "", "Reduced", "Card", "Proxy"
# The kinds of record. Each has the fields "season" and "detail".
_MODELS, _MODEL, _PARTS = "tree models", "tree model", "tree parts"


def collection_of(group: str, season: str, detail: int) -> Any:
    """Return the file's collection of a group's models, whose names sort by kind. It is made if need be."""
    collection = _find(bpy.data.collections, _MODELS, season, detail)
    if collection and collection.objects:  # A script that deletes every object leaves it empty.
        return collection
    grown = _library(season)
    materials = tree_materials.materials_of(season, grown)
    parts = None if detail >= CARD else _parts_of(season, detail, materials)
    # The full and the reduced model of a tree share their points.
    twins = _models_by_kind(season, REDUCED if detail == FULL else FULL) if parts else {}
    collection = collection or bpy.data.collections.new(_name(f"Ridgelift {group}", season, detail))
    records.write(collection, _MODELS, season=season, detail=detail)
    for kind, tree in enumerate(TREES):
        name = _name(f"{kind + 1:02} {tree.name}", season, detail)  # The number keeps them in order.
        if parts:
            points = twins[kind].data if kind in twins else _new_points(name, grown.assemblies[kind])
            model = bpy.data.objects.new(name, points)
            modifier = _add_modifier(model, "tree assembly", {"Parts": "NodeSocketObject"}, _assemble)
            compat.set_modifier_input(modifier, "Parts", parts)
        else:
            card = grown.cards[kind][detail - CARD]._replace(materials=np.zeros(1, int))
            model = bpy.data.objects.new(name, _new_mesh(name, card, [materials[FOLIAGE]]))
        triangles = library.triangle_count(grown, kind, detail) if parts else 0
        records.write(model, _MODEL, season=season, detail=detail, number=kind, triangles=triangles)
        collection.objects.link(model)
    return collection


def triangle_count(model: Any) -> int:
    """Return how many triangles a model is drawn with. It may be any mesh object."""
    assembled = records.read(model)["triangles"] if records.is_a(model, _MODEL) else 0
    return int(assembled) + attributes.triangle_count(model.data)


def tree_of(model: Any) -> TreeModel | None:
    """Return a model's entry in the catalog, or None if it is not one of the standard trees."""
    return TREES[records.read(model)["number"]] if records.is_a(model, _MODEL) else None


def levels_of(model: Any, finest: int) -> list[Any]:
    """Return the file's models of the same tree, from a level of detail to the card, or any other alone."""
    if not records.is_a(model, _MODEL):
        return [model]
    record = records.read(model)
    details = DETAILS[max(finest, record["detail"]) : PROXY] or (PROXY,)
    coarser = [_models_by_kind(record["season"], detail).get(record["number"]) for detail in details]
    if record["detail"] >= finest:
        coarser[0] = model
    return list(filter(None, coarser)) or [model]


def remove_unused() -> None:
    """Delete the models and parts that nothing uses, such as another season's, which Blender would save."""
    if collections := _unused(bpy.data.collections, _MODELS):
        bpy.data.batch_remove(collections)
    for kind in (_MODEL, _PARTS):
        if objects := _unused(bpy.data.objects, kind):
            meshes = {each.data for each in objects}
            bpy.data.batch_remove(objects)
            bpy.data.batch_remove([mesh for mesh in meshes if not mesh.users])


def _models_by_kind(season: str, detail: int) -> dict[int, Any]:
    """Return those of a collection's models that the file has."""
    collection = _find(bpy.data.collections, _MODELS, season, detail)
    models = collection.objects if collection else ()
    return {records.read(model)["number"]: model for model in models if records.is_a(model, _MODEL)}


def _unused(blocks: Any, kind: str) -> list[Any]:
    return [block for block in blocks if not block.users and records.is_a(block, kind)]


@cache
def _library(season: str) -> library.Library:
    """Return a season's trees, which are kept in the extension's folder for user data once they are grown."""
    return user_cache.generated(f"{season} Trees", library, lambda: library.grow_library(season))


def _name(stem: str, season: str, detail: int) -> str:
    return f"{stem} {season.title()} {_DETAIL_NAMES[detail]}".strip()


def _find(blocks: Any, kind: str, season: str, detail: int) -> Any:
    """Return the file's own data-block with this record, or None."""
    records_of = {each: records.read(each) for each in blocks if records.is_a(each, kind)}
    matches = (each for each, its in records_of.items() if (its["season"], its["detail"]) == (season, detail))
    return records.find(matches, kind)


def _parts_of(season: str, detail: int, materials: list[Any]) -> Any:
    """Return the file's object whose instances are the parts, in the library's order.

    One mesh holds them all, since each mesh and object takes several kilobytes of a file.
    """
    if holder := _find(bpy.data.objects, _PARTS, season, detail):
        return holder
    parts = [meshes[detail] for meshes in _library(season).parts.values()]
    name = _name("Ridgelift Tree Parts", season, detail)
    mesh = _new_mesh(name, joined(parts), materials)
    holder = bpy.data.objects.new(name, mesh)
    numbers = np.repeat(np.arange(len(parts)), [len(part.quads) for part in parts])
    attributes.write(mesh, "part", "INT", numbers, "FACE")
    records.write(holder, _PARTS, season=season, detail=detail)
    _add_modifier(holder, "tree parts", {}, _split)
    return holder


def _new_mesh(name: str, part: Part, materials: list[Any]) -> Any:
    """Return a smooth mesh of a part."""
    mesh = bpy.data.meshes.new(name)
    attributes.set_geometry(mesh, part.vertices, part.quads)
    mesh.uv_layers.new(name="UVMap", do_init=False)
    attributes.write(mesh, "UVMap", "FLOAT2", part.uvs, "CORNER")
    attributes.write_colors(mesh, np.column_stack([part.tints, np.ones(len(part.tints))]))
    if part.materials.any():
        attributes.write(mesh, "material_index", "INT", part.materials, "FACE")
    for material in materials:
        mesh.materials.append(material)
    return mesh


def _new_points(name: str, assembly: library.Assembly) -> Any:
    """Return a mesh with a loose point for each copy of a part."""
    mesh = bpy.data.meshes.new(name)
    attributes.set_geometry(mesh, assembly.positions)
    attributes.write(mesh, "part", "INT", assembly.parts)
    attributes.write(mesh, "part_rotation", "FLOAT_VECTOR", assembly.rotations)
    attributes.write(mesh, "part_scale", "FLOAT", assembly.scales)
    return mesh


def _add_modifier(target: Any, kind: str, inputs: dict[str, str], build: Callable[..., Socket]) -> Any:
    """Return an object's new Geometry Nodes modifier, whose group `build` makes if the file lacks it."""
    if not (group := records.find(bpy.data.node_groups, kind)):
        nodes = Nodes.for_modifier(f"Ridgelift {kind.title()}", inputs)
        nodes.add("NodeGroupOutput", {0: build(nodes, nodes.add("NodeGroupInput"))})
        nodes.arrange()
        records.write(group := nodes.tree, kind)
    modifier = target.modifiers.new(kind.title(), "NODES")
    modifier.node_group = group
    return modifier


def _split(nodes: Nodes, inputs: Any) -> Socket:
    """Return an instance for each part of a mesh."""
    groups = {0: inputs["Geometry"], "Group ID": nodes.named_attribute("part", "INT")}
    return nodes.add("GeometryNodeSplitToInstances", groups, domain="FACE")[0]


def _assemble(nodes: Nodes, inputs: Any) -> Socket:
    """Return one mesh, with a copy of a part on each point."""
    instancing = {
        "Points": inputs["Geometry"],
        "Instance": nodes.add("GeometryNodeObjectInfo", {0: inputs["Parts"]})["Geometry"],
        "Pick Instance": True,
        "Instance Index": nodes.named_attribute("part", "INT"),
        "Rotation": nodes.named_attribute("part_rotation", "FLOAT_VECTOR"),
        "Scale": nodes.named_attribute("part_scale"),
    }
    geometry = nodes.add("GeometryNodeInstanceOnPoints", instancing)[0]
    for name in ("part", "part_rotation", "part_scale"):  # Or they would be copied to every vertex.
        geometry = nodes.add("GeometryNodeRemoveAttribute", {0: geometry, "Name": name})[0]
    return nodes.add("GeometryNodeRealizeInstances", {0: geometry})[0]
