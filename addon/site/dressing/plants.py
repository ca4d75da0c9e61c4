"""Trees, boulders and grass: points that Geometry Nodes put models on, as many as the viewport can afford."""

from typing import Any

import bpy
import numpy as np

from ....core.site.dressing.plant_models import models_of
from ....core.site.dressing.results import COLOURS, SPARE, Plants
from ...runtime import compat
from ...scene import attributes, colliders, haze, objects, records
from ...scene.nodes import Nodes, new_material, srgb
from ..hill.clearings import CLEARED

_SHARES = {"Trees": 0.74, "Boulders": 0.06, "Grass": 0.2}  # of what the budget leaves
_HEADROOM = 0.06  # of the budget, for what is added later
_WINTER = "ridgelift_winter"
_INPUTS = {
    "Density": "NodeSocketFloat",
    "Size": "NodeSocketFloat",
    "Models": "NodeSocketCollection",
    "Viewport Models": "NodeSocketCollection",
    "Most in Viewport": "NodeSocketInt",
}


def of(holder: Any) -> list[Any]:
    return [each for each in holder.children if _is_planted(each)] if holder else []


def _is_planted(target: Any) -> bool:
    is_whole = target.modifiers and records.is_a(getattr(target.modifiers[0], "node_group", None), "plants")
    return records.is_a(target, "plants") and bool(is_whole)


def fill(holder: Any, planted: dict[str, Plants], is_winter: bool, kept: list[str]) -> None:
    """An object that is there already keeps its density and models."""
    present = {records.read(each)["group"]: each for each in of(holder)}
    for group in _SHARES:
        if group in kept and group in present:
            present[group][_WINTER] = float(is_winter)
            continue
        if (plants := planted.get(group)) is None or not len(plants.places):
            if group in present:
                present[group].data.clear_geometry()
            continue
        target = present.get(group) or _add(holder, group)
        target[_WINTER], mesh = float(is_winter), target.data
        attributes.set_geometry(mesh, plants.places)
        attributes.write(mesh, "rank", "FLOAT", plants.ranks)
        attributes.write(mesh, "kind", "INT", plants.kinds)
        attributes.write(mesh, "size", "FLOAT_VECTOR", plants.sizes)
        attributes.write(mesh, "turn", "FLOAT_VECTOR", plants.turns[:, None] * (0, 0, 1))


def _add(holder: Any, group: str) -> Any:
    added = objects.add_child(holder, f"{holder.parent.name} {group}", bpy.data.meshes.new(group))
    records.write(added, "plants", group=group)
    added.ridgelift.collides = "NEVER" if group == "Grass" else "AUTO"
    modifier = added.modifiers.new(group, "NODES")
    modifier.node_group = records.find(bpy.data.node_groups, "plants") or _new_group()
    compat.set_modifier_input(modifier, "Models", _models(group, is_light=False))
    return added


def keep_to_budget(context: Any, budget: int) -> list[str]:
    """Over all the scene's plants. Returns notes."""
    planted = [
        each
        for each in context.view_layer.objects
        if _is_planted(each) and not each.library and each.data.vertices
    ]
    for each in planted:
        compat.set_modifier_input(each.modifiers[0], "Most in Viewport", 0)
    others = sum(weight for _, weight in colliders.count_triangles(context)) if budget else 0
    left = max((1 - _HEADROOM) * budget - others, 0) if budget else np.inf
    needs = {
        each: len(each.data.vertices) * _triangles(compat.modifier_input(each.modifiers[0], "Models"), each)
        for each in planted
    }
    shares = {each: _SHARES[records.read(each)["group"]] for each in planted}
    # What one does not need goes to the others.
    for each in sorted(planted, key=lambda each: needs[each] / shares[each]):
        modifier, allowed = each.modifiers[0], left * shares[each] / sum(shares.values())
        models = (
            compat.modifier_input(modifier, "Models")
            if needs[each] <= allowed
            else _models(records.read(each)["group"], True)
        )
        count = int(min(allowed / _triangles(models, each), len(each.data.vertices)))
        compat.set_modifier_input(modifier, "Viewport Models", models)
        compat.set_modifier_input(modifier, "Most in Viewport", count)
        left -= count * _triangles(models, each)
        del shares[each]
    return [f"the scene has {others:,} triangles before any plants, which is over the VR budget"] * (
        others > budget > 0
    )


def models_in(collection: Any) -> list[Any]:
    """In the order of their kinds, which is that of their names."""
    return (
        sorted((each for each in collection.objects if each.type == "MESH"), key=lambda each: each.name)
        if collection
        else []
    )


def _triangles(collection: Any, planted: Any) -> float:
    """For one of these plants, on average."""
    counts = np.array(
        [len(each.data.loops) - 2 * len(each.data.polygons) for each in models_in(collection)] or [1]
    )
    return float(counts[attributes.read(planted.data, "kind") % len(counts)].mean())


def _models(group: str, is_light: bool) -> Any:
    kind = f"{'light ' * is_light}{group.lower()}"
    if not (collection := records.find(bpy.data.collections, kind)):
        collection = bpy.data.collections.new(f"Ridgelift {kind.title()}")
        records.write(collection, kind)
        for number, (name, model) in enumerate(models_of(group, is_light).items(), 1):
            mesh = bpy.data.meshes.new(f"{number} {name}{' Light' * is_light}")
            attributes.set_geometry(mesh, model.vertices, model.faces)
            attributes.write_colours(mesh, model.colours)
            mesh.materials.append(records.find(bpy.data.materials, "plants") or _new_material())
            mesh.shade_flat()
            collection.objects.link(bpy.data.objects.new(mesh.name, mesh))
    return collection


def _new_group() -> Any:
    nodes = Nodes.for_modifier("Ridgelift Plants", _INPUTS)
    records.write(nodes.tree, "plants")
    for name, most in (("Density", SPARE), ("Size", 100)):
        socket = nodes.tree.interface.items_tree[name]
        socket.default_value, socket.min_value, socket.max_value = 1, 0, most
    given, in_viewport = nodes.add("NodeGroupInput"), nodes.add("GeometryNodeIsViewport")[0]

    is_spare = nodes.math(
        "GREATER_THAN",
        nodes.math("ADD", nodes.add("GeometryNodeInputIndex")[0], 1),
        given["Most in Viewport"],
    )
    is_gone = nodes.math(
        "MAXIMUM", nodes.named(CLEARED, "BOOLEAN"), nodes.math("MULTIPLY", is_spare, in_viewport)
    )
    is_shown = nodes.math(
        "SUBTRACT", nodes.math("LESS_THAN", nodes.named("rank", "FLOAT"), given["Density"]), is_gone
    )
    collection = nodes.add(
        "GeometryNodeSwitch",
        {0: in_viewport, 1: given["Models"], 2: given["Viewport Models"]},
        input_type="COLLECTION",
    )[0]
    inputs = {
        0: given[0],
        "Selection": is_shown,
        "Instance": nodes.add("GeometryNodeCollectionInfo", {0: collection, 1: True, 2: True})[0],
        "Pick Instance": True,
        "Instance Index": nodes.named("kind", "INT"),
        "Rotation": nodes.named("turn", "FLOAT_VECTOR"),
        "Scale": nodes.add(
            "ShaderNodeVectorMath",
            {0: nodes.named("size", "FLOAT_VECTOR"), 3: given["Size"]},
            operation="SCALE",
        )[0],
    }
    nodes.add("NodeGroupOutput", {0: nodes.add("GeometryNodeInstanceOnPoints", inputs)[0]})
    nodes.arrange()
    return nodes.tree


def _new_material() -> bpy.types.Material:
    material, nodes = new_material("Ridgelift Plants", "plants", "2F4D2A")
    grain = nodes.add(
        "ShaderNodeTexNoise", {"Vector": nodes.add("ShaderNodeTexCoord")["Object"], "Scale": 24, "Detail": 2}
    )[0]
    tint = nodes.math(
        "MULTIPLY",
        nodes.remap(nodes.add("ShaderNodeObjectInfo")["Random"], 0.0, 1.0, 0.7, 1.25),
        nodes.remap(grain, 0.3, 0.7, 0.55, 1.35),
    )
    colour = nodes.mix(1.0, nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0], tint, "MULTIPLY")
    lying = nodes.math("ADD", nodes.height_of(nodes.add("ShaderNodeNewGeometry")["Normal"]), grain)
    winter = nodes.add("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=_WINTER)["Fac"]
    snow = nodes.math("MULTIPLY", nodes.remap(lying, 0.86, 1.02), winter)
    nodes.finish_matte({"Base Color": nodes.mix(snow, colour, srgb(COLOURS["Snow"]))}, haze.group())
    return material
