"""Trees, boulders and grass in Blender, with as many in the viewport as a triangle budget allows.

Each of those groups is a *scatter*: a mesh of loose points, on which a Geometry Nodes modifier instances
models. A point has the attributes "kind" (its model's index), "size", "turn" (Euler angles) and "rank", and
is shown if its rank is below the modifier's Density. Scatters are children of the *holder*, the empty that
holds a terrain's dressing. A *proxy* is a model of a few triangles, which stands in for one in the viewport.
"""

from typing import Any

import bpy
import numpy as np

from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats, Mask
from ....core.site.dressing.plant_models import models_of
from ....core.site.dressing.results import COLORS, MAX_DENSITY, Plants
from ...runtime import compat
from ...scene import attributes, colliders, haze, records
from ...scene.nodes import Nodes, new_material, srgb
from .. import derived
from . import hand_edits

CLEARED = "cleared"  # an attribute, which hides the plants that are in the way of a piste, a lift or a hill
_BUDGET_WEIGHTS = {"Trees": 0.74, "Boulders": 0.06, "Grass": 0.2}
_HEADROOM = 0.06  # of the budget, for what is added later
_WINTER = "ridgelift_winter"  # a property of a scatter, which the material reads: 1 in winter, or else 0
_MODIFIER_INPUTS = {
    "Density": "NodeSocketFloat",
    "Size": "NodeSocketFloat",
    "Models": "NodeSocketCollection",
    "Viewport Models": "NodeSocketCollection",
    "Most in Viewport": "NodeSocketInt",
}
_MAX_SIZE = 100
_NO_PLANTS = Plants(np.empty((0, 3)), np.empty(0), np.empty(0, int), np.empty((0, 3)), np.empty(0))

# The material. Four numbers are a Map Range: from two values, to two factors on the brightness.
_SOLID_COLOR = "2F4D2A"  # sRGB
_GRAIN_NOISE = {"Scale": 24, "Detail": 2}
_INSTANCE_TINT = 0.0, 1.0, 0.7, 1.25
_GRAIN_TINT = 0.3, 0.7, 0.55, 1.35
_SNOW_EDGE = 0.86, 1.02  # Snow sets in between these sums of the normal's Z and the grain.


def scatters_of(holder: Any) -> list[Any]:
    """Return the scatters of a holder, which may be None."""
    return list(filter(_is_scatter, holder.children)) if holder else []


def _is_scatter(target: Any) -> bool:
    """Return whether the object is a scatter whose first modifier is still the one that instances plants."""
    if not records.is_a(target, "plants") or not target.modifiers:
        return False
    return records.is_a(getattr(target.modifiers[0], "node_group", None), "plants")


def update(
    scatter: Any, plants: Plants | None, is_cleared: Mask | None, is_winter: bool, to_anchor: Floats
) -> None:
    """Give a scatter these plants, or none, less those that the user has deleted, and after the user's own.

    `to_anchor` is the 4 by 4 matrix from the site's frame to the terrain's original space.
    """
    if scatter.get(_WINTER) != float(is_winter):
        scatter[_WINTER] = float(is_winter)
        scatter.update_tag()
    plants = plants or _NO_PLANTS
    mesh = derived.own_mesh(scatter)
    is_wanted = hand_edits.wanted(mesh, plants.positions, to_anchor)
    if not derived.is_current(scatter, plants.digest):
        is_own = hand_edits.own_plants(mesh)
        own = read_points(mesh, np.eye(4)).where(is_own) if is_own.any() else _NO_PLANTS
        planted = plants.where(is_wanted)
        _write_points(mesh, own.joined(planted))
        derived.mark_current(mesh, plants.digest, planted=hand_edits.keys_of(planted.positions).tobytes())
    is_cleared = is_wanted if is_cleared is None else is_cleared[is_wanted]
    is_cleared = np.pad(is_cleared, (len(mesh.vertices) - len(is_cleared), 0))
    if CLEARED not in mesh.attributes or not np.array_equal(attributes.read(mesh, CLEARED), is_cleared):
        attributes.write(mesh, CLEARED, "BOOLEAN", is_cleared)
        mesh.update()


def read_points(mesh: Any, matrix: Floats) -> Plants:
    """Return the plants of a scatter's mesh, with their positions transformed by a 4 by 4 matrix."""
    return Plants(
        positions=transform_points(matrix, attributes.read(mesh, "position")).astype(np.float32),
        ranks=attributes.read(mesh, "rank"),
        kinds=attributes.read(mesh, "kind"),
        scales=attributes.read(mesh, "size"),
        yaws=attributes.read(mesh, "turn")[:, 2],
    )


def _write_points(mesh: Any, plants: Plants) -> None:
    attributes.set_geometry(mesh, plants.positions)
    attributes.write(mesh, "rank", "FLOAT", plants.ranks)
    attributes.write(mesh, "kind", "INT", plants.kinds)
    attributes.write(mesh, "size", "FLOAT_VECTOR", plants.scales)
    attributes.write(mesh, "turn", "FLOAT_VECTOR", np.pad(plants.yaws[:, None], ((0, 0), (2, 0))))


def add_scatter(holder: Any, group: str) -> Any:
    """Return a new scatter with no points, whose modifier has the group's standard models."""
    scatter = derived.add(holder, group, bpy.data.meshes.new(group), "plants", group=group)
    scatter.name = f"{holder.parent.name} {group}"
    scatter.ridgelift.collides = "NEVER" if group == "Grass" else "AUTO"
    modifier = scatter.modifiers.new(group, "NODES")
    modifier.node_group = records.find(bpy.data.node_groups, "plants") or _new_group()
    compat.set_modifier_input(modifier, "Models", _model_collection(group, is_proxy=False))
    return scatter


def keep_to_budget(context: Any, budget: int) -> list[str]:
    """Fit all the scene's plants into a budget of viewport triangles, and return any warning. 0 is no limit.

    What the other objects leave is divided by the groups' weights. A scatter that needs more than its part
    gets proxies, and is then thinned.
    """
    scatters = [
        target
        for target in context.view_layer.objects
        if _is_scatter(target) and not target.library and target.data.vertices
    ]
    for scatter in scatters:  # With no plants shown, the count below is of everything else.
        compat.set_modifier_input(scatter.modifiers[0], "Most in Viewport", 0)
    other_triangles = sum(count for _, count in colliders.count_triangles(context)) if budget else 0
    remaining = max((1 - _HEADROOM) * budget - other_triangles, 0) if budget else np.inf
    needs = {
        scatter: len(scatter.data.vertices) * _mean_triangles(_render_models(scatter), scatter)
        for scatter in scatters
    }
    weights = {scatter: _BUDGET_WEIGHTS[records.read(scatter)["group"]] for scatter in scatters}
    # The least needy comes first, so that what it leaves goes to the others.
    for scatter in sorted(scatters, key=lambda scatter: needs[scatter] / weights[scatter]):
        allowance = remaining * weights[scatter] / sum(weights.values())
        if needs[scatter] <= allowance:
            models = _render_models(scatter)
        else:
            models = _model_collection(records.read(scatter)["group"], is_proxy=True)
        triangles_per_plant = _mean_triangles(models, scatter)
        count = int(min(allowance / triangles_per_plant, len(scatter.data.vertices)))
        compat.set_modifier_input(scatter.modifiers[0], "Viewport Models", models)
        compat.set_modifier_input(scatter.modifiers[0], "Most in Viewport", count)
        remaining -= count * triangles_per_plant
        del weights[scatter]
    if other_triangles > budget > 0:
        return [f"the scene has {other_triangles:,} triangles before any plants, which is over the VR budget"]
    return []


def _render_models(scatter: Any) -> Any:
    return compat.modifier_input(scatter.modifiers[0], "Models")


def models_in(collection: Any) -> list[Any]:
    """Return the mesh objects of a collection, or of None, sorted by name as Geometry Nodes index them."""
    if not collection:
        return []
    return sorted(
        (model for model in collection.objects if model.type == "MESH"), key=lambda model: model.name
    )


def _mean_triangles(collection: Any, scatter: Any) -> float:
    """Return the mean number of triangles in one of the scatter's plants, if it had these models."""
    counts = np.array([attributes.triangle_count(model.data) for model in models_in(collection)] or [1])
    return float(counts[attributes.read(scatter.data, "kind") % len(counts)].mean())


def _model_collection(group: str, is_proxy: bool) -> Any:
    """Return the file's collection of a group's standard models or their proxies. It is made if need be."""
    kind = f"light {group.lower()}" if is_proxy else group.lower()
    if collection := records.find(bpy.data.collections, kind):
        return collection
    collection = bpy.data.collections.new(f"Ridgelift {kind.title()}")
    records.write(collection, kind)
    suffix = " Light" if is_proxy else ""
    for number, (name, model) in enumerate(models_of(group, is_proxy).items(), 1):
        mesh = bpy.data.meshes.new(f"{number} {name}{suffix}")  # The number keeps them in order.
        attributes.set_geometry(mesh, model.vertices, model.faces)
        attributes.write_colors(mesh, model.colors)
        mesh.materials.append(records.find(bpy.data.materials, "plants") or _new_material())
        mesh.shade_flat()
        collection.objects.link(bpy.data.objects.new(mesh.name, mesh))
    return collection


def _new_group() -> Any:
    """Return the Geometry Nodes group that instances a model on each point of a scatter.

    It leaves out points whose rank is too high, those that earthworks have cleared, and in the viewport those
    beyond Most in Viewport. Math nodes do the logic, on 0 and 1.
    """
    nodes = Nodes.for_modifier("Ridgelift Plants", _MODIFIER_INPUTS)
    records.write(nodes.tree, "plants")
    for name, maximum in (("Density", MAX_DENSITY), ("Size", _MAX_SIZE)):
        socket = nodes.tree.interface.items_tree[name]
        socket.default_value = 1
        socket.min_value = 0
        socket.max_value = maximum
    inputs = nodes.add("NodeGroupInput")
    is_viewport = nodes.add("GeometryNodeIsViewport")[0]

    point_number = nodes.math("ADD", nodes.add("GeometryNodeInputIndex")[0], 1)
    is_over_budget = nodes.math("GREATER_THAN", point_number, inputs["Most in Viewport"])
    is_cleared = nodes.named_attribute(CLEARED, "BOOLEAN")
    is_removed = nodes.math("MAXIMUM", is_cleared, nodes.math("MULTIPLY", is_over_budget, is_viewport))
    is_within_density = nodes.math("LESS_THAN", nodes.named_attribute("rank", "FLOAT"), inputs["Density"])
    is_shown = nodes.math("SUBTRACT", is_within_density, is_removed)

    collection = nodes.add(
        "GeometryNodeSwitch",
        {"Switch": is_viewport, "False": inputs["Models"], "True": inputs["Viewport Models"]},
        input_type="COLLECTION",
    )[0]
    models = nodes.add(
        "GeometryNodeCollectionInfo", {0: collection, "Separate Children": True, "Reset Children": True}
    )[0]
    kind = nodes.named_attribute("kind", "INT")
    rotation = nodes.named_attribute("turn", "FLOAT_VECTOR")
    scale = nodes.add(
        "ShaderNodeVectorMath",
        {0: nodes.named_attribute("size", "FLOAT_VECTOR"), "Scale": inputs["Size"]},
        operation="SCALE",
    )[0]
    instancing = {
        "Points": inputs["Geometry"],
        "Selection": is_shown,
        "Instance": models,
        "Pick Instance": True,
        "Instance Index": kind,
        "Rotation": rotation,
        "Scale": scale,
    }
    nodes.add("NodeGroupOutput", {0: nodes.add("GeometryNodeInstanceOnPoints", instancing)[0]})
    nodes.arrange()
    return nodes.tree


def _new_material() -> bpy.types.Material:
    """Return a material of vertex colours, varied by instance and by noise, with snow in winter."""
    material, nodes = new_material("Ridgelift Plants", "plants", _SOLID_COLOR)
    position = nodes.add("ShaderNodeTexCoord")["Object"]
    grain = nodes.add("ShaderNodeTexNoise", {"Vector": position, **_GRAIN_NOISE})[0]
    instance_tint = nodes.remap(nodes.add("ShaderNodeObjectInfo")["Random"], *_INSTANCE_TINT)
    tint = nodes.math("MULTIPLY", instance_tint, nodes.remap(grain, *_GRAIN_TINT))
    color = nodes.mix(1.0, nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0], tint, "MULTIPLY")
    levelness = nodes.math("ADD", nodes.z_of(nodes.add("ShaderNodeNewGeometry")["Normal"]), grain)
    winter = nodes.add("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=_WINTER)["Fac"]
    snow = nodes.math("MULTIPLY", nodes.remap(levelness, *_SNOW_EDGE), winter)
    nodes.finish_matte({"Base Color": nodes.mix(snow, color, srgb(COLORS["Snow"]))}, through=haze.group())
    return material
