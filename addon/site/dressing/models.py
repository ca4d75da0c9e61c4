"""The standard models of trees, as a collection for each season and level of detail.

A card is a plain mesh. A full or reduced model is a mesh of loose points, on which a Geometry Nodes modifier
places copies of *parts*, such as a trunk and boughs, and joins them into one mesh. That keeps files small.
"""

from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....core.runtime.digests import digest
from ....core.runtime.disk_cache import cached
from ....core.runtime.jobs import PACKAGE
from ....core.site.vegetation import library
from ....core.site.vegetation.catalog import CARD, DETAILS, TREES
from ....core.site.vegetation.parts import FOLIAGE, Part
from ...runtime import compat
from ...scene import attributes, records
from ...scene.nodes import Nodes
from . import tree_materials

_DETAIL_NAMES = "", "Reduced", "Card"
# The kinds of record. Each has the fields "season" and "detail".
_MODELS, _MODEL, _PARTS, _PART = "tree models", "tree model", "tree parts", "tree part"


def collection_of(group: str, season: str, detail: int) -> Any:
    """Return the file's collection of a group's models, whose names sort by kind. It is made if need be."""
    if collection := _find(_MODELS, season, detail):
        return collection
    collection = _new_collection(_MODELS, f"Ridgelift {group}", season, detail)
    grown = _library(season)
    materials = tree_materials.materials_of(season, grown)
    for kind, tree in enumerate(TREES):
        name = _name(f"{kind + 1:02} {tree.name}", season, detail)  # The number keeps them in order.
        if detail == CARD:
            card = grown.cards[kind]
            mesh = _new_mesh(name, card._replace(materials=0 * card.materials), [materials[FOLIAGE]])
        else:
            mesh = _new_points(name, grown.assemblies[kind])
        model = bpy.data.objects.new(name, mesh)
        records.write(model, _MODEL, season=season, detail=detail, number=kind)
        collection.objects.link(model)
        if detail != CARD:
            modifier: Any = model.modifiers.new("Assemble", "NODES")
            modifier.node_group = records.find(bpy.data.node_groups, "tree assembly") or _new_assembly_group()
            compat.set_modifier_input(modifier, "Parts", _parts_of(season, detail, materials))
            records.update(model, triangles=library.triangle_count(grown, kind, detail))
    return collection


def triangle_count(model: Any) -> int:
    """Return how many triangles a model is drawn with. It may be any mesh object."""
    assembled = records.read(model).get("triangles", 0) if records.is_a(model, _MODEL) else 0
    return int(assembled) + attributes.triangle_count(model.data)


def coarser_than(model: Any) -> list[Any]:
    """Return the file's models of the same tree at the lower levels of detail. Other models have none."""
    if not records.is_a(model, _MODEL):
        return []
    record = records.read(model)
    collections = (_find(_MODELS, record["season"], detail) for detail in DETAILS[record["detail"] + 1 :])
    return [
        other
        for collection in filter(None, collections)
        for other in collection.objects
        if records.is_a(other, _MODEL) and records.read(other)["number"] == record["number"]
    ]


def remove_unused() -> None:
    """Delete the models and parts that nothing uses, such as another season's, which Blender would save."""
    for collection_kind, object_kind in ((_MODELS, _MODEL), (_PARTS, _PART)):
        if collections := _unused(bpy.data.collections, collection_kind):
            bpy.data.batch_remove(collections)
        if objects := _unused(bpy.data.objects, object_kind):
            bpy.data.batch_remove([*objects, *(each.data for each in objects if each.data.users == 1)])


def _unused(blocks: Any, kind: str) -> list[Any]:
    return [block for block in blocks if not block.users and records.is_a(block, kind)]


@cache
def _library(season: str) -> library.Library:
    """Return a season's trees, which are kept in the extension's folder for user data once they are grown."""
    if not PACKAGE.startswith("bl_ext."):
        return library.grow_library(season)
    sources = sorted(Path(library.__file__).parent.glob("*.py"))
    key = digest(PACKAGE, np.__version__, [source.read_text("utf-8") for source in sources])
    path = Path(bpy.utils.extension_path_user(PACKAGE)) / "trees" / f"{season.lower()}.pickle"
    return cached(path, key, lambda: library.grow_library(season))


def _name(stem: str, season: str, detail: int) -> str:
    return f"{stem} {season.title()} {_DETAIL_NAMES[detail]}".strip()


def _find(kind: str, season: str, detail: int) -> Any:
    """Return the file's own collection with this record, or None."""
    records_of = {each: records.read(each) for each in bpy.data.collections if records.is_a(each, kind)}
    matches = (each for each, its in records_of.items() if (its["season"], its["detail"]) == (season, detail))
    return records.find(matches, kind)


def _new_collection(kind: str, stem: str, season: str, detail: int) -> Any:
    collection = bpy.data.collections.new(_name(stem, season, detail))
    records.write(collection, kind, season=season, detail=detail)
    return collection


def _parts_of(season: str, detail: int, materials: list[Any]) -> Any:
    """Return the file's collection of parts, whose names sort in the library's order."""
    if collection := _find(_PARTS, season, detail):
        return collection
    collection = _new_collection(_PARTS, "Ridgelift Tree Parts", season, detail)
    for number, (stem, meshes) in enumerate(_library(season).parts.items(), 1):
        name = _name(f"Part {number:02} {stem}", season, detail)
        part = bpy.data.objects.new(name, _new_mesh(name, meshes[detail], materials))
        records.write(part, _PART)
        collection.objects.link(part)
    return collection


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


def _new_assembly_group() -> Any:
    """Return the Geometry Nodes group that puts a part on each point, and joins them into one mesh."""
    nodes = Nodes.for_modifier("Ridgelift Tree", {"Parts": "NodeSocketCollection"})
    records.write(nodes.tree, "tree assembly")
    inputs = nodes.add("NodeGroupInput")
    separated = {0: inputs["Parts"], "Separate Children": True, "Reset Children": True}
    instancing = {
        "Points": inputs["Geometry"],
        "Instance": nodes.add("GeometryNodeCollectionInfo", separated)[0],
        "Pick Instance": True,
        "Instance Index": nodes.named_attribute("part", "INT"),
        "Rotation": nodes.named_attribute("part_rotation", "FLOAT_VECTOR"),
        "Scale": nodes.named_attribute("part_scale"),
    }
    geometry = nodes.add("GeometryNodeInstanceOnPoints", instancing)[0]
    for name in ("part", "part_rotation", "part_scale"):  # Or they would be copied to every vertex.
        geometry = nodes.add("GeometryNodeRemoveAttribute", {0: geometry, "Name": name})[0]
    nodes.add("NodeGroupOutput", {0: nodes.add("GeometryNodeRealizeInstances", {0: geometry})[0]})
    nodes.arrange()
    return nodes.tree
